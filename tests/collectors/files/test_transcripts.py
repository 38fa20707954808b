import json
import re

import pytest

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.files import read_traces_and_turns
from spanjudge.collectors.reading import read_trace
from tests.support.places import ROOT

TOOL = {"name": "price", "description": "Looks up a price", "parameters": {"type": "object"}}


def says(role, content=None, **fields):
    return {"role": role, "content": content} | fields


def call(call_id, item):
    return {"id": call_id, "type": "function", "function": {"name": "price", "arguments": json.dumps({"item": item})}}


ROW = {
    "id": 17,
    "model": "small-1",
    "spanjudge.expected.answer": ["3 euros"],
    "tools": [{"type": "function", "function": TOOL}],
    "messages": [
        says("developer", "Be brief."),
        says("assistant", "Welcome."),
        says("user", "Hi"),
        says("assistant", "Hello"),
        says("user", [{"type": "text", "text": "Tea and café?"}]),
        says("assistant", tool_calls=[call("a", "tea"), call("b", "café")]),
        says("tool", "timed out", tool_call_id="b", is_error=True),
        says("tool", '{"euros": 3}', tool_call_id="a"),
        says("assistant", "3 euros"),
        says("user", "Thanks"),
    ],
}


@pytest.fixture
def readings(tmp_path):
    def readings(*rows):
        (tmp_path / "chat").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return [read_trace(trace) for trace in read_traces_and_turns([tmp_path / "chat"])]

    return readings


@pytest.fixture
def turns(readings):
    return lambda *rows: [turn for reading in readings(*rows) for turn in reading.turns]


def test_each_user_turn_is_a_turn_with_the_earlier_ones_as_history(turns):
    first, second = turns(ROW)
    assert (first.user_input, first.answer, first.tool_calls) == ("Hi", "Hello", [])
    assert (second.user_input, second.answer, second.system_instructions) == ("Tea and café?", "3 euros", "Be brief.")
    assert [message.text for message in second.history] == ["Welcome.", "Hi", "Hello"]
    assert [(made.arguments, made.result, made.failed) for made in second.tool_calls] == [
        ({"item": "tea"}, {"euros": 3}, False),
        ({"item": "café"}, "timed out", True),
    ]
    assert (second.model, second.tools[0].parameters, second.gaps) == ("small-1", {"type": "object"}, [])
    assert first.conversation_id == second.conversation_id
    assert first.trace_id != second.trace_id


def test_a_rows_case_is_about_its_last_turn(turns):
    first, second = turns(ROW)
    assert (first.case, second.case.id, second.case.expected_answer) == (None, "17", ["3 euros"])
    assert turns(ROW | {"case_id": "refund"})[-1].case.id == "refund"
    assert turns(ROW | {"id": 7.0})[-1].case.id == "7"


def test_ids_are_the_same_each_time_and_repeated_rows_stay_apart(turns):
    once, twice = ([turn.turn_id for turn in turns(*rows)] for rows in ([ROW], [ROW, ROW]))
    assert twice[:2] == once
    assert len(set(twice)) == 4


def test_rows_come_in_their_order_and_may_be_bare_lists(turns):
    questions = [f"question {number}" for number in range(20)]
    rows = [[says("user", question), says("assistant", "yes")] for question in questions]
    assert [turn.user_input for turn in turns(*rows)] == [turn.user_input for turn in turns(rows)] == questions


def test_lists_may_be_json_text(turns):
    packed = turns(ROW | {"messages": json.dumps(ROW["messages"]), "tools": json.dumps(ROW["tools"])})[-1]
    assert (packed.tools, packed.tool_calls) == (turns(ROW)[-1].tools, turns(ROW)[-1].tool_calls)


@pytest.mark.parametrize(
    "exchange",
    [
        [says("assistant", function_call=call("", "tea")["function"]), says("function", "3", name="price")],
        [
            says("assistant", [{"type": "tool_use", "id": "a", "name": "price", "input": {"item": "tea"}}]),
            says("user", [{"type": "tool_result", "tool_use_id": "a", "content": "3"}]),
        ],
    ],
)
def test_other_ways_to_write_a_call(turns, exchange):
    [turn] = turns({"messages": [says("user", "Tea?"), *exchange, says("assistant", "3 euros")]})
    assert [(made.name, made.arguments, str(made.result)) for made in turn.tool_calls] == [
        ("price", {"item": "tea"}, "3")
    ]


@pytest.mark.parametrize("system", ["The fee is $19.99.", [{"type": "text", "text": "The fee is $19.99."}]])
def test_instructions_may_stand_beside_the_messages(turns, system):
    [turn] = turns({"system": system, "messages": [says("user", "Fee?"), says("assistant", "$19.99")]})
    assert turn.system_instructions == "The fee is $19.99."
    assert turns(ROW | {"system": system})[-1].system_instructions == "Be brief."


def test_a_call_with_no_result_is_no_failure(turns):
    [turn] = turns([says("user", "Tea?"), says("assistant", tool_calls=[call("a", "tea")])])
    assert [(made.has_result, made.failed) for made in turn.tool_calls] == [(False, False)]


def test_an_image_is_evidence_that_no_judge_has(turns):
    [turn] = turns([says("user", [{"type": "image_url", "image_url": {"url": "a.png"}}]), says("assistant", "A cat")])
    assert not turn.evidence_whole


def test_a_row_with_no_reply_is_a_counted_skip(readings):
    [reading] = readings([says("user", "Anyone?")])
    assert reading.skipped


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"messages": 3}, "`messages` must be a list"),
        ({"messages": [says("user"), {"content": "Hi"}]}, "message 2: Object missing required field `role`"),
        ({"messages": [says("narrator")]}, "message 1: the role 'narrator'"),
        ({"messages": [says("assistant", tool_calls=[{"id": "a"}])]}, "message 1: a tool call has no name"),
    ],
)
def test_a_bad_row_is_named(turns, row, message):
    with pytest.raises(InputError, match=re.escape(f"chat: line 2: {message}")):
        turns(ROW, row)


def test_the_example_in_the_docs(turns):
    example = re.search(r"```json\n(.*?)```", (ROOT / "docs/reference/files.md").read_text("utf-8"), re.DOTALL)[1]
    [turn] = turns(json.loads(example))
    assert (turn.case.id, turn.answer, turn.tool_calls[0].result) == ("tea", turn.case.expected_answer, {"euros": 3})
