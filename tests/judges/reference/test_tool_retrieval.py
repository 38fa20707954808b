import msgspec
import pytest

from spanjudge.collectors.turn import ToolCall, ToolDefinition
from spanjudge.judges.reference import reference_judges
from spanjudge.judges.reference.settings import ReferenceSettings
from tests.support.references import JUDGES, call, turn_with, write_lines

RETRIEVAL = JUDGES["tool_retrieval"]
TOOLS = [ToolDefinition(name, "x" * 55) for name in "abcde"]  # 100 characters as JSON, so 25 tokens, each.


def retrieved(names, made=(), expected=None, **fields):
    return turn_with(made, expected, {"retrieved_tools": names}, **fields)


@pytest.mark.parametrize(
    ("right", "rank", "score", "at_1", "at_3"),
    [("a", 1, 1, 1, 1), ("dc", 3, 1 / 3, 0, 1), ("d", 4, 0.25, 0, 0), ("e", None, 0, 0, 0)],
)
def test_the_rank_of_the_first_right_tool(right, rank, score, at_1, at_3):
    verdict = RETRIEVAL.judge(retrieved(list("abcd"), [call("a")], list(right)))
    figures = [verdict.details[name] for name in ("rank", "precision_at_1", "precision_at_3")]
    assert (verdict.score, figures) == (score, [rank, at_1, at_3])


def test_without_a_reference_the_right_tools_are_those_called_with_success():
    failed = [ToolCall("a", failed=True), ToolCall("b", result="Error: timed out", has_result=True)]
    assert RETRIEVAL.judge(retrieved(list("abc"), [*failed, call("c")])).details["rank"] == 3
    assert RETRIEVAL.judge(retrieved(list("abc"), failed)).result == "not_applicable"


def test_tokens_saved_are_known_only_with_the_other_tools(tmp_path):
    assert RETRIEVAL.judge(retrieved(["a", "b"], [call("a")], tools=TOOLS)).details["tokens_saved"] == 75
    narrowed = retrieved(["a", "b"], [call("a")], tools=TOOLS[:2])
    assert RETRIEVAL.judge(narrowed).details["tokens_saved"] is None

    catalog = write_lines(tmp_path / "tools.json", [[{"function": tool} for tool in msgspec.to_builtins(TOOLS)]])
    informed = reference_judges(ReferenceSettings(tool_catalog=catalog), {})[-1]
    assert informed.judge(narrowed).details["tokens_saved"] == 75


@pytest.mark.parametrize("names", ["[oops", [1], {"a": 1}])
def test_a_malformed_list_is_an_error(names):
    assert RETRIEVAL.judge(retrieved(names, [call("a")])).result == "error"
