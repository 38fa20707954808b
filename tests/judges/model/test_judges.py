import pytest
from msgspec.structs import replace

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.turn import Case, Message, ToolCall
from spanjudge.judges.model import model_judges, prompted
from spanjudge.judges.model.settings import ModelSettings, Rubric
from tests.support.model_server import failing, material_of, passing

UTILIZATION = "tool_output_utilization"
CENTS = {
    "where": "claim",
    "call": "",
    "quote": "refunded $1,250",
    "source": "c1",
    "path": "orders[0].cents",
    "expected": "1250 cents",
    "actual": "$1,250",
    "kind": "mismatch",
    "explanation": "1,250 cents were quoted as $1,250",
}
NAMES = [judge.name for judge in model_judges(ModelSettings(), [], {})]
LONG_RESULT = [{"row": number} for number in range(9000)]


def faults(*changes):
    return {"reasoning": "", "faults": [CENTS | change for change in changes]}


def tools(wrong=(), excessive=(), missing=()):
    return {"reasoning": "", "wrong_tools": wrong, "excessive_tools": excessive, "missing_tools": missing}


def goals(*marks):
    return {"reasoning": "", "goals": [{"text": f"goal {n}", "evidence": "", "met": m} for n, m in enumerate(marks)]}


@pytest.mark.parametrize("name", NAMES)
async def test_every_judge_can_pass_and_fail_under_a_short_fixed_prompt(judge, server, turn, name):
    for server.answer, result, score in ((passing, "pass", 1), (failing, "fail", 0)):
        verdict = await judge(name, replace(turn, answer=f"An answer that will {result}."))
        assert (verdict.result, verdict.score, bool(verdict.faults)) == (result, score, result == "fail")
    [system] = {body["messages"][0]["content"] for body in server.requests}
    assert len(system.split()) <= 625


@pytest.mark.parametrize("name", NAMES)
async def test_a_turn_without_content_is_not_sent(judge, server, turn, name):
    bare = replace(turn, user_input=None, answer=None, tool_calls=[ToolCall("refund")])
    assert (await judge(name, bare)).cause == "no_content" and not server.requests


def test_a_version_follows_the_prompt_the_rubric_and_the_model(monkeypatch):
    def versions(question="Polite?", thresholds=None, **settings):
        judges = model_judges(ModelSettings(**settings), [Rubric(name="tone", question=question)], thresholds or {})
        return {(judge.name, judge.version) for judge in judges}

    def moved(**change):
        return {name for name, _ in versions(**change) - before}

    before = versions()
    assert moved(timeout_seconds=5) == set()
    assert moved(question="Kind?") == {"tone"}
    assert moved(per_judge={"tool_outcome": "other"}) == {"tool_outcome"}
    assert moved(thresholds={"goal_completion": 0.5}) == {"goal_completion"}
    assert moved(name="other") == {*NAMES, "tone"}
    load = prompted.load_prompt
    monkeypatch.setattr(prompted, "load_prompt", lambda name: (load(name)[0], load(name)[1] + " Be brief."))
    assert UTILIZATION in moved()


async def test_a_fault_is_placed_in_the_turn(judge, turn):
    misuse = {"where": "use", "call": "c2", "quote": '"order": "A-71"', "path": "$.orders[0]['id']"}
    claim, use = (await judge(UTILIZATION, turn, faults({}, misuse))).faults
    assert (claim.verified, claim.source, claim.call, claim.tool, claim.field) == (True, 0, None, "find_order", "cents")
    assert (use.verified, use.source, use.call, use.tool, use.field) == (True, 0, 1, "refund", "id")


@pytest.mark.parametrize(
    "change",
    [
        {"quote": "$1,25"},
        {"quote": "$250"},
        {"quote": ""},
        {"path": "orders[1].cents"},
        {"source": "c9"},
        {"where": "use", "call": "c2"},
    ],
)
async def test_a_fault_that_does_not_check_out_is_marked(judge, turn, change):
    assert [fault.verified for fault in (await judge(UTILIZATION, turn, faults(change))).faults] == [False]


async def test_a_result_from_the_history_can_be_misreported(judge, turn):
    later = replace(turn, history=[Message("assistant", tool_calls=turn.tool_calls)], tool_calls=[])
    [fault] = (await judge(UTILIZATION, later, faults({"source": "h1"}))).faults
    assert (fault.verified, fault.source, fault.tool) == (True, None, "find_order")


async def test_a_misuse_in_an_earlier_turn_is_not_counted_again(judge, turn):
    misuse = faults({"where": "use", "call": "h2", "quote": "A-71", "source": "h1", "path": "orders[0].id"})
    repeated = replace(turn, history=[Message("assistant", tool_calls=turn.tool_calls)])
    assert (await judge(UTILIZATION, repeated, misuse)).result == "fail"
    assert (await judge(UTILIZATION, replace(repeated, tool_calls=[]), misuse)).result == "pass"


@pytest.mark.parametrize("loss", [{"result": LONG_RESULT}, {"result_cut": True}, {"result": None, "has_result": False}])
async def test_what_was_cut_is_never_called_fabricated(judge, turn, loss):
    invented = {"kind": "fabricated", "path": ""}
    assert (await judge(UTILIZATION, turn, faults(invented))).result == "fail"
    turn.tool_calls[1] = replace(turn.tool_calls[1], **loss)
    assert (await judge(UTILIZATION, turn, faults(invented))).cause == "evidence_missing"
    assert [fault.kind for fault in (await judge(UTILIZATION, turn, faults(invented, {}))).faults] == ["mismatch"]


async def test_nothing_is_omitted_from_an_answer_that_was_cut(judge, turn):
    omitted = faults({"kind": "omitted", "quote": ""})
    assert (await judge(UTILIZATION, turn, omitted)).faults[0].verified
    assert (await judge(UTILIZATION, replace(turn, answer_cut=True), omitted)).result == "not_applicable"


async def test_selection_sees_only_the_names_of_calls(judge, server, turn):
    await judge("tool_selection", turn)
    shown = material_of(server.requests[0])
    assert '["find_order","refund"]' in shown and "weather" in shown
    assert "newest" not in shown and "A-17" not in shown


@pytest.mark.parametrize(
    ("found", "score", "details"),
    [
        (tools(excessive=["refund"]), 1, (2, 0, ["refund"], [], 1)),
        (tools(wrong=["refund"]), 0, (1, 1, [], [], 0.5)),
        (tools(wrong=["`Refund()`"]), 0, (1, 1, [], [], 0.5)),
        (tools(missing=["functions.weather"]), 0, (2, 0, [], ["weather"], 1)),
        (tools(wrong=["weather"], missing=["refund", "never_offered"]), 1, (2, 0, [], [], 1)),
    ],
)
async def test_selection_is_scored_by_our_code(judge, turn, found, score, details):
    verdict = await judge("tool_selection", turn, found)
    assert verdict.score == score
    assert verdict.details == dict(
        zip(("correct", "wrong", "excessive_tools", "missing_tools", "accuracy"), details, strict=True)
    )


async def test_selection_needs_definitions_but_no_calls(judge, turn):
    assert (await judge("tool_selection", replace(turn, tools=turn.tools[1:]))).cause == "no_tool_definitions"
    idle = replace(turn, tool_calls=[])
    verdict = await judge("tool_selection", idle, tools(missing=["refund"]))
    assert (verdict.result, verdict.details["accuracy"]) == ("fail", 1)
    partly_seen = replace(idle, evidence_whole=False)
    assert (await judge("tool_selection", partly_seen, tools(missing=["refund"]))).cause == "evidence_missing"


async def test_outcome_leaves_visible_failures_to_the_check(judge, turn):
    turn.tool_calls[0].result, turn.tool_calls[1].result = {"error": "timed out"}, "<h1>Back soon, sorry!</h1>"
    failures = [{"call": c, "quote": "Back soon", "kind": "hidden_error", "explanation": ""} for c in ("c1", "c2")]
    [fault] = (await judge("tool_outcome", turn, {"reasoning": "", "failures": failures})).faults
    assert (fault.tool, fault.call, fault.where, fault.verified) == ("refund", 1, "result", True)


async def test_correctness_blames_neither_history_nor_an_unseen_ending(judge, turn):
    turn.history = [Message("assistant", tool_calls=[ToolCall("weather")])]
    found = {
        "reasoning": "",
        "mistaken_calls": [{"call": "h1", "explanation": ""}],
        "ending": "",
        "ends_sensibly": False,
    }
    assert [fault.kind for fault in (await judge("trace_correctness", turn, found)).faults] == ["bad_ending"]
    assert (await judge("trace_correctness", replace(turn, answer=None), found)).result == "not_applicable"


@pytest.mark.parametrize(("met", "total"), [(3, 4), (2, 3), (199, 200)])
async def test_partial_credit_is_exact_and_no_pass(judge, turn, met, total):
    verdict = await judge("goal_completion", turn, goals(*[True] * met, *[False] * (total - met)))
    assert (verdict.result, verdict.score) == ("fail", met / total)
    assert verdict.details["goals"][-1] == {"text": f"goal {total - 1}", "met": False}


async def test_a_threshold_lets_partial_credit_pass_and_no_goal_is_no_verdict(judge, turn):
    verdict = await judge("goal_completion", turn, goals(True, False), thresholds={"goal_completion": 0.5})
    assert (verdict.result, verdict.score, verdict.faults) == ("pass", 0.5, [])
    assert (await judge("goal_completion", turn, goals())).cause == "no_goal"


async def test_given_criteria_are_the_list(judge, server, turn):
    turn.case = Case(goal="Money back", success_criteria=["Refund issued", "Receipt sent"])
    short = {"reasoning": "", "criterion_1": {"evidence": "", "met": True}}
    verdict = await judge("goal_completion", turn, short, short | {"criterion_2": {"evidence": "", "met": False}})
    assert verdict.details["goals"] == [{"text": "Refund issued", "met": True}, {"text": "Receipt sent", "met": False}]
    assert "Money back" in material_of(server.requests[0]) and "Receipt sent" in material_of(server.requests[0])


@pytest.mark.parametrize("criteria", [{"a": 1}, [1], '["cut off', ["many"] * 51])
async def test_malformed_criteria_are_an_error(judge, turn, criteria):
    assert (await judge("goal_completion", replace(turn, case=Case(success_criteria=criteria)))).cause == "bad_criteria"


async def test_a_rubric_makes_a_judge(judge, server, turn):
    rubric = Rubric(name="tone", question="Is it {polite}?", scope="conversation")
    verdict = await judge("tone", turn, {"reasoning": "Curt.", "verdict": "fail"}, rubrics=[rubric])
    assert (verdict.result, verdict.reason) == ("fail", "Curt.")
    assert "Is it {polite}?" in verdict.model_call.prompt and "whole conversation" in verdict.model_call.prompt


def test_a_rubric_may_replace_a_shipped_rubric_and_no_other_judge():
    assert len(model_judges(ModelSettings(), [Rubric(name="task_adherence", question="?")], {})) == len(NAMES)
    with pytest.raises(InputError, match="tool_selection"):
        model_judges(ModelSettings(), [Rubric(name="tool_selection", question="?")], {})


async def test_an_error_without_a_message_is_an_error_all_the_same(judge, server, turn):
    crashed = replace(turn, tool_calls=[], answer=None, error="")
    assert (await judge("tool_selection", crashed)).cause == "turn_failed"
    found = {"reasoning": "", "mistaken_calls": [], "ending": "It crashed.", "ends_sensibly": False}
    assert (await judge("trace_correctness", crashed, found)).result == "fail"
    assert "error that ended the turn" in material_of(server.requests[0])
