import itertools
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanjudge.collectors.turn import Gap, ToolCall, ToolDefinition, Turn
from spanjudge.judges.protocol import Answer
from spanjudge.judges.reference.assignment import cheapest_assignment
from spanjudge.judges.reference.calls import made_calls
from spanjudge.judges.verdict import ModelCall
from tests.support.references import CASCADE, JUDGES, call, cascade, turn_with

WEATHER = call("weather", city="Paris", days=3)
VALUES = JUDGES["tool_argument_values"]


@pytest.mark.parametrize(
    ("made", "scores"),
    [
        ([WEATHER], (1, 1, 1)),
        ([call("weather", city="Paris", days=4)], (1, 1, 0.5)),
        ([call("weather", city="Paris")], (1, 0, 0)),
        ([call("weather", city="Paris", days=3, unit="C")], (1, 0, 0)),
        ([call("forecast", city="Paris", days=3)], (0, 0, 0)),
        ([WEATHER, call("clock")], (0, 0, 0)),
        ([WEATHER, WEATHER], (0, 0, 0)),
        ([], (0, 0, 0)),
        ([call("weather", kwargs=WEATHER["arguments"])], (1, 1, 1)),
        ([call("weather", kwargs=json.dumps(WEATHER["arguments"]))], (1, 1, 1)),
        ([call("weather", kwargs={"city": "Paris"}, days=3)], (1, 0, 0)),
        ([ToolCall("weather", raw_arguments='```json\n{"city": "Paris", "days": 3}\n```')], (1, 1, 1)),
        ([ToolCall("weather", raw_arguments='{"city": ')], (1, 0, 0)),
    ],
)
def test_a_failed_gate_scores_zero_further_down(made, scores):
    assert cascade(turn_with(made, [WEATHER])) == scores


def test_a_fault_names_the_call_the_argument_and_both_values():
    turn = turn_with([call("clock"), call("weather", city="Paris", days=4)], [WEATHER, call("clock")])
    (fault,) = VALUES.judge(turn).faults
    assert (fault.call, fault.tool, fault.field, fault.expected, fault.actual) == (1, "weather", "days", 3, 4)


@pytest.mark.parametrize(
    "expected",
    [
        WEATHER,
        json.dumps([WEATHER]),
        f"```json\n{json.dumps([WEATHER])}\n```",
        [json.dumps(WEATHER)],
        [{"type": "tool_use", "name": "weather", "input": WEATHER["arguments"]}],
        [call("weather", city=["Lyon", "Paris"], days=[3], unit=["", "C"])],
        [call("weather", kwargs=WEATHER["arguments"])],
        [{"type": "function", "function": {"name": "weather", "arguments": json.dumps(WEATHER["arguments"])}}],
        [{"weather": {"city": ["Lyon", "Paris"], "days": [3], "unit": ["", "C"]}}],
        [call("weather", city={"any_of": ["Lyon", "Paris"]}, days=3, unit={"any_of": ["C"], "optional": True})],
    ],
)
def test_forms_of_reference(expected):
    assert cascade(turn_with([WEATHER], expected)) == (1, 1, 1)
    assert cascade(turn_with([call("weather", city="Rome", days=3)], expected)) == (1, 1, 0.5)


@pytest.mark.parametrize(("unit", "score"), [("C", 1), (None, 1), ("F", 0)])
def test_an_optional_argument_must_be_right_when_given(unit, score):
    expected = [call("weather", unit={"any_of": ["C"], "optional": True})]
    assert cascade(turn_with([call("weather", unit=unit)], expected)) == (1, 1, score)


NAMES = {"type": "array", "items": {"type": "string"}}


@pytest.mark.parametrize(
    ("schema", "listed", "given", "score"),
    [
        ({"type": "string"}, ["ann", "bob"], "ann", 1),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, ["ann", "bob"], "ann", 1),
        (None, ["ann", "bob"], "ann", 1),
        (None, ["ann", "bob"], ["ann", "bob"], 1),
        (None, ["ann", "bob"], ["ann"], 0),
        (NAMES, ["ann", "bob"], "ann", 0),
        ({"type": ["array", "null"]}, ["ann", "bob"], "ann", 0),
        ({"anyOf": [NAMES, {"type": "string"}]}, ["ann", "bob"], "ann", 0),
        (NAMES, [["ann"], ["bob"]], ["bob"], 1),
        ({"type": "array", "items": NAMES}, [["ann"], ["bob"]], ["bob"], 0),
    ],
)
def test_a_bare_list_is_a_choice_unless_the_tool_takes_such_a_list(schema, listed, given, score):
    tools = schema and [ToolDefinition("mail", parameters={"properties": {"to": schema}})]
    assert cascade(turn_with([call("mail", to=given)], [call("mail", to=listed)], tools=tools))[2] == score


@pytest.mark.parametrize(
    "expected",
    [
        "[{oops",
        "weather",
        7,
        [7],
        [{"arguments": {}}],
        [{"name": "weather", "arguments": [1]}],
        [{"name": "weather", "argumnets": {}}],
        [{"weather": {"city": []}}],
        [call("weather", city={"any_of": "Paris"})],
        [call("weather", city=json.loads("[" * 50 + "]" * 50))],
        [WEATHER] * 101,
    ],
)
def test_a_malformed_reference_is_an_error(expected):
    turn = turn_with([WEATHER], expected)
    assert cascade(turn) == ("error",) * 3
    assert JUDGES["tool_trajectory"].judge(turn).cause == "malformed_reference"


@pytest.mark.parametrize(
    "text", ["{}", "```json\n{}\n```", "I will call:\n```\n[{}]\n```", "<tool_call>{}</tool_call>"]
)
def test_calls_written_in_the_answer(text):
    assert cascade(turn_with([], [WEATHER], answer=text.format(json.dumps(WEATHER)))) == (1, 1, 1)


def test_no_call_may_be_the_right_answer():
    assert cascade(turn_with([], [], answer='{"name": "Ann"}')) == (1, 1, 1)
    assert cascade(turn_with([WEATHER], [])) == (0, 0, 0)


def test_a_crash_is_no_decision_to_call_nothing():
    turn = turn_with([], [], answer=None, error="provider outage")
    assert cascade(turn) == (0, 0, 0)
    assert JUDGES["tool_trajectory"].judge(turn).result == "fail"


def test_a_retry_of_a_failed_call_is_no_second_call():
    assert cascade(turn_with([ToolCall(**WEATHER, failed=True), WEATHER], [WEATHER])) == (1, 1, 1)


def test_a_failed_call_with_other_text_for_arguments_is_no_retry():
    calls = [ToolCall("run", raw_arguments="a", failed=True), ToolCall("run", raw_arguments="b", step=1)]
    assert [made.arguments for made in made_calls(Turn(trace_id="t", turn_id="t", tool_calls=calls))] == ["a", "b"]


def test_missing_evidence_counts_neither_way():
    na = "not_applicable"
    assert cascade(turn_with([ToolCall("weather")], [WEATHER])) == (1, na, na)
    assert cascade(turn_with([ToolCall("weather", raw_arguments='{"ci', arguments_cut=True)], [WEATHER])) == (1, na, na)
    assert cascade(turn_with([], [WEATHER], answer=None)) == (na, na, na)
    assert cascade(turn_with([], [WEATHER], gaps=[Gap.SPANS_CUT])) == (na, na, na)
    assert cascade(turn_with([WEATHER], ["weather"])) == (1, na, na)
    assert cascade(turn_with([], [WEATHER], answer=None, error="provider outage")) == (0, 0, 0)


@pytest.mark.parametrize("name", JUDGES)
def test_without_a_reference_no_judge_applies(name):
    for turn in (Turn(trace_id="t", turn_id="t"), turn_with([WEATHER])):
        assert JUDGES[name].judge(turn).cause == "no_reference"


def test_parallel_calls_match_in_any_order_even_when_one_suits_two_references():
    expected = [{"f": {"x": [1, 2]}}, {"f": {"x": [1]}}, {"f": {"y": [1]}}, {"g": {}}]
    for made in itertools.permutations([call("f", x=1), call("f", x=2), call("f", y=1), call("g")]):
        assert cascade(turn_with(made, expected)) == (1, 1, 1)
    assert cascade(turn_with([call("f", x=1), call("f", x=3)], expected[:2])) == (1, 1, 0.5)


@given(
    st.integers(0, 5).flatmap(
        lambda n: st.lists(st.lists(st.integers(0, 9), min_size=n, max_size=n), min_size=n, max_size=n)
    )
)
def test_no_assignment_is_cheaper(costs):
    def total(columns):
        return sum(row[column] for row, column in zip(costs, columns, strict=True))

    columns = cheapest_assignment(costs)
    assert sorted(columns) == list(range(len(costs)))
    assert total(columns) == min(map(total, itertools.permutations(range(len(costs)))))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("0123456789:-/+ aeTZpm.,٣²", max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "name", "any_of"]), inner),
    max_leaves=6,
)


@given(JSON, JSON)
def test_no_value_crashes_a_judge(expected, actual):
    case = {"expected_answer": expected, "retrieved_tools": actual}
    for reference in (expected, [call("f", x=expected)], [{"f": {"x": [expected]}}]):
        turn = turn_with([call("f", x=actual)], reference, case, answer=str(actual))
        for judge in JUDGES.values():
            assert 0 <= (judge.judge(turn).score or 0) <= 1


class Gazetteer:
    """A model that knows two abbreviations."""

    name = "gazetteer"

    def __init__(self, mangle=list):
        self.asked, self.mangle = [], mangle

    async def ask(self, question):
        self.asked = [json.loads(item) for item in re.findall(r'"item \d+">\n(.*)\n', question.material)]
        known = {("New York", "NYC"), ("Los Angeles", "LA")}
        items = [
            {"number": number, "reason": "", "same": (item["expected"], item["actual"]) in known}
            for number, item in enumerate(self.asked, 1)
        ]
        return Answer(ModelCall(model=self.name), {"items": self.mangle(items)})


async def test_the_model_is_asked_only_about_values_in_doubt():
    expected = [call("trip", to="New York", seats=2, on="2024-05-01")]
    turn, model = turn_with([call("trip", to="NYC", seats=3, on="1 May 2024")], expected), Gazetteer()
    assert VALUES.settle(turn) is None
    verdict = await VALUES.ask(turn, model)
    assert [item["argument"] for item in model.asked] == ["to"]
    assert (verdict.score, verdict.model_call.model) == (2 / 3, "gazetteer")
    assert VALUES.settle(turn_with([call("trip", to="new york", seats=3, on="1 May 2024")], expected)).score == 2 / 3


def test_without_a_model_a_value_in_doubt_does_not_match_and_says_so():
    verdict = VALUES.judge(turn_with([call("trip", to="NYC")], [call("trip", to="New York")]))
    assert (verdict.result, verdict.details["in_doubt"]) == ("fail", 1)
    assert "no model" in verdict.reason


async def test_calls_are_paired_again_after_the_model_has_spoken():
    expected = [call("trip", to="New York"), call("trip", to="Los Angeles")]
    for made in itertools.permutations([call("trip", to="LA"), call("trip", to="NYC")]):
        assert (await VALUES.ask(turn_with(made, expected), Gazetteer())).score == 1


@pytest.mark.parametrize("mangle", [lambda items: [], lambda items: items * 2])
async def test_a_reply_that_skips_or_repeats_a_value_is_tried_once_more_and_is_then_an_error(mangle):
    turn = turn_with([call("trip", to="NYC")], [call("trip", to="New York")])
    assert (await VALUES.ask(turn, Gazetteer(mangle))).result == "error"
    attempts = iter([mangle, list])
    assert (await VALUES.ask(turn, Gazetteer(lambda items: next(attempts)(items)))).result == "pass"


def test_two_members_of_an_enum_are_never_a_typo():
    tools = [ToolDefinition("plan", parameters={"properties": {"kind": {"enum": ["trial", "trail"]}}})]
    turn = turn_with([call("plan", kind="trail")], [call("plan", kind="trial")], tools=tools)
    assert [JUDGES[name].judge(turn).score for name in CASCADE] == [1, 1, 0]


def test_a_stray_space_around_an_expected_name_is_no_other_tool():
    assert cascade(turn_with([WEATHER], [{**WEATHER, "name": f" {WEATHER['name']} "}])) == (1, 1, 1)
