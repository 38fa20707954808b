"""The calls that a reference expects, read from any of the forms in which people write them."""

import re
from dataclasses import dataclass
from typing import Any

from spanjudge.collectors.turn import Turn
from spanjudge.judges.reference.calls import ARGUMENT_KEYS, decoded, name_and_arguments, unwrapped
from spanjudge.judges.reference.wording import quoted
from spanjudge.judges.verdict import Verdict

MAX_CALLS = 100
MAX_DEPTH = 20
_CALL_KEYS = {"name", "id", "type", "function", *ARGUMENT_KEYS}
_TOOL_NAME = re.compile(r"[\w.:/-]+")


class MalformedReference(Exception):
    def verdict(self) -> Verdict:
        return Verdict.error("malformed_reference", f"The reference is malformed: {self}")


@dataclass(frozen=True)
class Allowed:
    """What one argument may be. An object among the values maps each of its own keys to an `Allowed`."""

    values: tuple[Any, ...]
    optional: bool = False

    def plain(self) -> Any:
        """As JSON, for people and models to read."""
        values = [_plain(value) for value in self.values]
        return values[0] if len(values) == 1 else {"any_of": values}


@dataclass(frozen=True)
class ExpectedCall:
    name: str
    arguments: dict[str, Allowed] | None
    """None when the reference names only the tool."""


def expected_calls(turn: Turn) -> list[ExpectedCall] | Verdict:
    """The calls that the turn should make, or the verdict of a judge that can't do without them."""
    if turn.case is None or turn.case.expected_tool_calls is None:
        return Verdict.not_applicable("no_reference", "No tool calls are expected of this turn")
    listed = decoded(turn.case.expected_tool_calls)
    listed = [listed] if isinstance(listed, dict) else listed
    try:
        if not isinstance(listed, list):
            raise MalformedReference(f"expected a JSON list of calls, not {quoted(listed)}")
        if len(listed) > MAX_CALLS:
            raise MalformedReference(f"it lists more than {MAX_CALLS} calls")
        return [_call(decoded(item), turn) for item in listed]
    except MalformedReference as error:
        return error.verdict()


def argument_schema(turn: Turn, tool: str, argument: str) -> dict[str, Any]:
    parameters = next((offered.parameters for offered in turn.tools or () if offered.name == tool), None)
    properties = (parameters or {}).get("properties")
    schema = properties.get(argument) if isinstance(properties, dict) else None
    return schema if isinstance(schema, dict) else {}


def _call(item: Any, turn: Turn) -> ExpectedCall:
    if isinstance(item, str) and _TOOL_NAME.fullmatch(item):
        return ExpectedCall(item, None)
    if isinstance(item, dict) and len(item) == 1 and not item.keys() & _CALL_KEYS:
        return _bfcl_call(*next(iter(item.items())))
    name, arguments = name_and_arguments(item)
    if name is None:
        raise MalformedReference(f"a call has no name: {quoted(item)}")
    if arguments is None:
        if unknown := item.keys() - _CALL_KEYS:  # Likely the arguments, which would silently go unchecked.
            raise MalformedReference(f"the call to {name} has the unknown field {quoted(min(map(str, unknown)))}")
        return ExpectedCall(name, None)
    if not isinstance(arguments := unwrapped(arguments), dict):
        raise MalformedReference(f"the arguments of {name} are not an object: {quoted(arguments)}")
    allowed = {}
    for key, value in arguments.items():
        if _lists_choices(value, argument_schema(turn, name, key)):
            choices = _value(value, 0)  # The whole list stays right too, as it may be what the tool takes.
            allowed[str(key)] = Allowed((*choices, choices), optional="" in choices)
        else:
            allowed[str(key)] = _allowed(key, value, 0)
    return ExpectedCall(name, allowed)


def _lists_choices(value: Any, schema: dict[str, Any]) -> bool:
    """Whether a bare list may hold allowed values. It does not if the tool is known to take just such a list."""
    if not (value and isinstance(value, list)):
        return False
    if "array" not in _types(schema):
        return True
    items = _types(schema.get("items"))
    return bool(items) and "array" not in items and all(isinstance(item, list) or item == "" for item in value)


def _types(schema: Any) -> list[Any]:
    """Those of a union too, which is how an optional argument is often written."""
    if not isinstance(schema, dict):
        return []
    union = schema.get("anyOf") or schema.get("oneOf")
    members = [schema, *union] if isinstance(union, list) else [schema]
    named = [member["type"] for member in members if isinstance(member, dict) and "type" in member]
    return [name for each in named for name in (each if isinstance(each, list) else [each])]


def _allowed(key: str, value: Any, depth: int) -> Allowed:
    if not (isinstance(value, dict) and "any_of" in value):
        return Allowed((_value(value, depth),))
    choices, optional = value["any_of"], value.get("optional", False)
    if not isinstance(choices, list) or not isinstance(optional, bool) or value.keys() - {"any_of", "optional"}:
        raise MalformedReference(f"{key} must be like {{any_of: [...], optional: true}}")
    if not choices:
        raise MalformedReference(f"{key} allows no value at all")
    return Allowed(tuple(_value(choice, depth) for choice in choices), optional)


def _value(value: Any, depth: int) -> Any:
    if isinstance(value, dict):
        return {str(key): _allowed(key, inner, _deeper(depth)) for key, inner in value.items()}
    return [_value(item, _deeper(depth)) for item in value] if isinstance(value, list) else value


def _bfcl_call(name: Any, arguments: Any) -> ExpectedCall:
    """BFCL writes `{tool: {argument: [allowed values]}}`, where an empty text makes the argument optional."""
    if not isinstance(arguments, dict) or not all(isinstance(choices, list) for choices in arguments.values()):
        raise MalformedReference(f"a call has no name: {quoted({name: arguments})}")
    return ExpectedCall(str(name), {str(key): _bfcl_allowed(key, choices, 0) for key, choices in arguments.items()})


def _bfcl_allowed(key: str, choices: list[Any], depth: int) -> Allowed:
    if not choices:
        raise MalformedReference(f"{key} allows no value at all")
    values = [_bfcl_value(choice, depth) for choice in choices]
    if depth:  # BFCL writes an object inside an object now with lists of choices, now as it stands.
        values += [_value(choice, depth) for choice in choices if isinstance(choice, dict)]
    return Allowed(tuple(values), optional="" in choices)


def _bfcl_value(value: Any, depth: int) -> Any:
    if isinstance(value, dict):
        return {
            str(key): _bfcl_allowed(key, inner if isinstance(inner, list) and inner else [inner], _deeper(depth))
            for key, inner in value.items()
        }
    return [_bfcl_value(item, _deeper(depth)) for item in value] if isinstance(value, list) else value


def _deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise MalformedReference(f"a value is nested more than {MAX_DEPTH} deep")
    return depth + 1


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: allowed.plain() for key, allowed in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value
