import select
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanjudge.collectors.turn import Gap, ToolCall, ToolDefinition
from spanjudge.judges.checks.tool_arguments import ToolArguments
from tests.support.checked_turns import call, turn

judge = ToolArguments().judge

REFUND = ToolDefinition(
    "refund",
    parameters={
        "type": "object",
        "properties": {
            "payment_id": {"type": "string", "pattern": "^PAY-"},
            "amount": {"type": "number", "minimum": 0},
            "reason": {"anyOf": [{"enum": ["late", "broken"]}, {"type": "null"}]},
            "lines": {"type": "array", "items": {"$ref": "#/$defs/Line"}},
        },
        "required": ["payment_id"],
        "additionalProperties": False,
        "$defs": {"Line": {"type": "object", "properties": {"qty": {"type": "integer"}}}},
    },
)


def checked(schema, value):
    return judge(turn(call("t", {"x": value}), tools=[ToolDefinition("t", None, {"properties": {"x": {}}} | schema)]))


def of_x(schema):
    return {"properties": {"x": schema}}


def test_arguments_that_satisfy_the_schema_pass():
    arguments = {"payment_id": "PAY-1", "amount": 5, "reason": None, "lines": [{"qty": 2}]}
    assert judge(turn(call("refund", arguments), tools=[REFUND])).result == "pass"


@pytest.mark.parametrize(
    ("arguments", "kind", "field", "message"),
    [
        ({"amount": "5"}, "wrong_type", "amount", 'refund: amount is "5", which breaks the rule type: number'),
        ({"amount": -1}, "invalid_value", "amount", "refund: amount is -1, which breaks the rule minimum: 0"),
        ({"reason": "sad"}, "not_in_enum", "reason", "enum: late or broken"),
        ({"lines": [{"qty": 1.5}]}, "wrong_type", "qty", "lines[0].qty is 1.5"),
        ({"note": "hi"}, "unknown_argument", "note", "refund: note is not in the schema"),
        ({"payment_id": "ORD-1"}, "invalid_value", "payment_id", "pattern: ^PAY-"),
    ],
)
def test_a_fault_names_the_call_the_field_and_the_value(arguments, kind, field, message):
    calls = call("refund", {"payment_id": "PAY-1"}), call("refund", {"payment_id": "PAY-1"} | arguments)
    (fault,) = judge(turn(*calls, tools=[REFUND])).faults
    assert (fault.kind, fault.call, fault.tool, fault.field) == (kind, 1, "refund", field)
    assert message in fault.message


def test_empty_arguments_are_judged_and_absent_ones_are_not():
    (fault,) = judge(turn(call("refund", {}), tools=[REFUND])).faults
    assert (fault.kind, fault.field) == ("missing_argument", "payment_id")
    assert judge(turn(ToolCall("refund"), tools=[REFUND])).cause == "no_content"


def test_a_tool_that_was_not_on_offer_fails_only_if_the_list_is_whole():
    (fault,) = judge(turn(call("refunds"), tools=[REFUND])).faults
    assert (fault.kind, fault.tool, fault.expected) == ("unknown_tool", "refunds", "refund")
    assert judge(turn(call("refunds"), tools=[REFUND], tools_whole=False)).result == "not_applicable"
    assert judge(turn(call("web_search", runner="provider"), tools=[REFUND])).result == "not_applicable"
    assert judge(turn(call("refund"), gaps=[Gap.NO_TOOL_SCHEMAS])).cause == "no_tool_schemas"


def test_arguments_that_do_not_parse_fail_unless_they_were_cut_or_are_free_text():
    broken = '{"payment_id": "PAY-1'
    assert judge(turn(ToolCall("refund", raw_arguments=broken), tools=[REFUND])).faults[0].kind == "unparsable"
    cut = ToolCall("refund", raw_arguments=broken, arguments_cut=True)
    assert judge(turn(cut, tools=[REFUND])).cause == "values_cut"
    shell = ToolCall("shell", raw_arguments="ls -l")
    assert judge(turn(shell, tools=[ToolDefinition("shell")])).result == "not_applicable"


def test_a_call_that_could_not_be_checked_withholds_the_pass_but_not_a_fail():
    unknown = ToolCall("refund")
    assert judge(turn(call("refund", {"payment_id": "PAY-1"}), unknown, tools=[REFUND])).result == "not_applicable"
    assert judge(turn(call("refund", {}), unknown, tools=[REFUND])).result == "fail"


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "STRING", "nullable": True}, None, 1),
        ({"type": "float"}, 1.5, "1.5"),
        ({"type": "any", "enum": [1, "a"]}, "a", "b"),
        ({"type": "string", "required": True, "default": None, "maxLength": None}, "a", 1),
        ({"type": "string", "format": "date-time"}, "2026-03-14", 1),
        ({"type": "string", "pattern": r"^(?!\.)\w+@\w+$"}, "a@b", 1),
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, 1, 0),
        ({"type": "number", "multipleOf": 0.01}, 19.99, 19.999),
        ({"items": [{"type": "string"}, {"type": "integer"}]}, ["a", 1], ["a", "b"]),
        ({"type": "array", "items": {"$ref": "#/properties/x"}}, [[[[]]]], [[[[1]]]]),
    ],
)
def test_schemas_as_frameworks_write_them(schema, good, bad):
    assert checked(of_x(schema), good).result == "pass"
    assert checked(of_x(schema), bad).result == "fail"


def doubling(link):
    levels = {f"d{n}": link({"$ref": f"#/$defs/d{n + 1}"}) for n in range(28)}
    return of_x({"$ref": "#/$defs/d0"}) | {"$defs": levels | {"d28": {"type": "null"}}}


def nested(depth, wrap=lambda value: [value], core=1):
    for _ in range(depth):
        core = wrap(core)
    return core


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (of_x({"minimum": "five"}), 1),
        (of_x({"$ref": "#/$defs/nowhere"}), 1),
        (of_x({"$ref": "#/properties/x"}), 1),
        (doubling(lambda ref: {"anyOf": [ref, ref]}), 1),
        (of_x({"type": "array", "anyOf": [{"items": {"$ref": "#/properties/x"}}] * 2}), nested(30)),
        (of_x(nested(25, lambda s: {"allOf": [s], "unevaluatedProperties": False}, {})), {"a": 1}),
        (of_x(nested(5000, lambda s: {"not": s}, {})), 1),
        (of_x({"not": {"pattern": "(?=a)b"}}), "c"),
        (of_x({"type": "array"}), nested(5000)),
        (of_x({"pattern": "a[ab]{2000}c"}), "ab" * 500_000),
        (of_x({"items": {"enum": list(range(20_000))}}), list(range(20_000))),
        (of_x({"type": "number"}), float("nan")),
        (of_x({"enum": ["\ud800"]}), "a"),
    ],
    ids=lambda _: "",
)
def test_a_broken_or_runaway_schema_is_not_the_agents_fault(schema, value):
    assert checked(schema, value).cause == "unusable_schema"


def test_references_that_double_without_overlapping_are_cheap():
    assert checked(doubling(lambda ref: {"properties": {"a": ref, "b": ref}}), {"a": {"b": {}}}).result == "pass"


def test_a_backtracking_pattern_runs_in_linear_time():
    assert checked(of_x({"pattern": "^(a+)+$"}), "a" * 10_000 + "!").result == "fail"


def test_a_schema_causes_no_fetch_and_no_file_read(tmp_path):
    file = tmp_path / "schema.json"
    file.write_text('{"type": "string"}')
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/schema.json"
        assert checked(of_x({"$ref": url}), 1).cause == "unusable_schema"
        assert checked(of_x({"$ref": file.as_uri()}), 1).cause == "unusable_schema"
        assert checked({"$schema": url, "$id": url} | of_x({"type": "string"}), 1).result == "fail"
        assert select.select([server], [], [], 0)[0] == []


def test_tools_of_one_name_keep_their_own_schemas_however_many_there_are():
    assert all(checked(of_x({"const": n}), n).result == "pass" for n in range(1200))


KEYWORDS = ["type", "properties", "items", "anyOf", "oneOf", "not", "enum", "required", "$ref", "pattern", "x", "#"]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from([*KEYWORDS, "string", "#/properties"]),
    lambda parts: st.lists(parts, max_size=3) | st.dictionaries(st.sampled_from(KEYWORDS), parts, max_size=3),
    max_leaves=10,
)


@given(values, values)
def test_any_schema_gives_a_verdict_that_explains_itself(schema, value):
    verdict = checked(of_x(schema), value)
    assert verdict.result == "pass" or verdict.faults or verdict.cause == "unusable_schema"
