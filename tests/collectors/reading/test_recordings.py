"""Runs of real frameworks. tests/collectors/recordings/record.py says what happened in each."""

import json
import subprocess

import pytest

from spanjudge.collectors.files import read_traces_and_turns
from spanjudge.collectors.reading import read_trace
from tests.support.places import ROOT, SHARED, SPANJUDGE, needs_shared

RECORDINGS = ROOT / "tests/collectors/recordings"
LOAN = {"loan_id": "LN-2041", "due": "2027-01-08", "renewable": True}
DUE = "It is due 2027-01-08."
LOOKED_UP = ("loans", [("find_loan", "tool")], DUE)


def turns_of(name):
    return [turn for trace in read_traces_and_turns([RECORDINGS / f"{name}.jsonl"]) for turn in read_trace(trace).turns]


def gist(turn):
    return turn.agent, [(call.name, call.runner) for call in turn.tool_calls], turn.answer


@pytest.mark.parametrize(
    "name",
    [
        "agno",
        "agent_framework",
        "autogen",
        "autogen_openinference",
        "haystack",
        "haystack_openinference",
        "mastra",
        "mcp_tools",
    ],
)
def test_every_framework_gives_the_same_turn(name, blamed):
    (turn,) = turns_of(name)
    found, renewal = turn.tool_calls
    assert (turn.agent, turn.model[:6]) == ("library" if "haystack" in name else "loans", "gpt-4o")
    assert (turn.system_instructions, turn.user_input) == ("Help the library's members.", "Renew loan LN-2041.")
    assert (found.name, found.arguments, found.result, found.step) == ("find_loan", {"loan_id": "LN-2041"}, LOAN, 0)
    assert (renewal.arguments, renewal.failed, renewal.step) == ({"loan_id": "LN-2041", "weeks": 2}, True, 1)
    assert "the catalogue is down" in renewal.error
    assert (turn.answer, turn.evidence_whole, blamed(turn)) == (f"I could not renew it. {DUE}", True, ["tool_success"])


@pytest.mark.parametrize(
    ("name", "turns"),
    [
        ("hand_off", [("desk", [("transfer_to_loans", "agent")], None), LOOKED_UP]),
        ("sub_agent", [("desk", [("ask_loans", "agent")], "Not before 2027-01-08."), LOOKED_UP]),
        ("http_server", [LOOKED_UP, ("loans", [], "2027-01-08.")]),
        ("retry", [("loans", [], "Please come to the desk.")]),
        ("image", [LOOKED_UP]),
        ("approval", [("loans", [("waive_fine", "tool")], None)]),
    ],
)  # fmt: skip
def test_runs_that_went_well(name, turns, blamed):
    found = turns_of(name)
    assert [gist(turn) for turn in found] == turns
    assert [(blamed(turn), turn.gaps, turn.evidence_whole) for turn in found] == [([], [], name != "image")] * len(
        turns
    )


def test_a_step_limit_is_the_turns_error(blamed):
    (turn,) = turns_of("step_limit")
    assert "Max turns exceeded" in turn.error
    assert "turn_completed" in blamed(turn)


def inspect(*arguments):
    return subprocess.run([SPANJUDGE, "inspect", *arguments], capture_output=True, text=True, check=True).stdout


def test_inspect_prints_one_object_a_turn():
    desk, loans = map(json.loads, inspect("--json", RECORDINGS / "sub_agent.jsonl").splitlines())
    assert desk.keys() >= {"trace_id", "turn_id", "service", "agent", "model", "conversation_id", "tools", "answer"}
    assert loans["tool_calls"][0].items() >= {"name": "find_loan", "result": LOAN, "failed": False}.items()


def test_inspect_shows_a_users_text_as_text(tmp_path):
    messages = [{"role": "user", "content": "\x1b[2JHi\n  answer    forged"}, {"role": "assistant", "content": "Hello"}]
    (tmp_path / "chat.json").write_text(json.dumps({"messages": messages}))
    assert inspect(tmp_path / "chat.json").splitlines()[1:3] == [
        "  user      \\x1b[2JHi answer forged",
        "  answer    Hello",
    ]


@needs_shared
def test_other_peoples_recordings(blamed):
    truth = json.loads((SHARED / "traces/truth.json").read_text())
    for folder in (SHARED / "traces").glob("*.*/"):
        for name in ("parallel", "escapes", "invented_id", "tool_error") if folder.is_dir() else ():
            turn = next(
                t for trace in read_traces_and_turns([folder / f"{name}.jsonl"]) for t in read_trace(trace).turns
            )
            (wanted,) = truth[name]
            calls = [(c["name"], c["arguments"], c["failed"]) for c in wanted["tool_calls"]]
            assert [(c.name, c.arguments, c.failed) for c in turn.tool_calls] == calls, (folder.name, name)
            assert (turn.answer.strip(), blamed(turn)) == (wanted["answer"], wanted["fails"]), (folder.name, name)
