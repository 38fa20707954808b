"""OTLP/JSON to protobuf.

Protobuf's own `ParseDict` reads hex ids as base64, loses a request over one bad value, and is several times slower.
"""

import base64
import json
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import accumulate
from typing import Any, NamedTuple

import msgspec
from google.protobuf.descriptor import FieldDescriptor

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.otlp import limits
from spanjudge.collectors.otlp.signals import LAYOUTS, RECORD_TYPES, Rejection, Signal

_ID_BYTES = {"trace_id": 16, "span_id": 8, "parent_span_id": 8}
_FORMER_NAMES = {
    "resource_spans": ("batches",),  # Tempo still uses all three.
    "scope_spans": ("instrumentationLibrarySpans", "instrumentation_library_spans"),
    "scope": ("instrumentationLibrary", "instrumentation_library"),
}
_INTEGERS = {
    FieldDescriptor.CPPTYPE_INT32: range(-(2**31), 2**31),
    FieldDescriptor.CPPTYPE_INT64: range(-(2**63), 2**63),
    FieldDescriptor.CPPTYPE_UINT32: range(2**32),
    FieldDescriptor.CPPTYPE_UINT64: range(2**64),
}
_UNFIT = (TypeError, ValueError, OverflowError)


def load_json(body: bytes) -> Any:
    """A request's JSON, as leniently as senders need: they write NaN, half a surrogate pair, or a byte order mark."""
    most = 4 * limits.REQUEST_ITEMS  # An attribute takes two braces and two commas.
    if len(body) > most and any(marks > most for marks in accumulate(_punctuation(body))):
        raise limits.TooLarge(f"over {most:,} JSON values: send smaller batches")
    try:
        try:
            return msgspec.json.decode(body)
        except ValueError:
            return json.loads(body.decode("utf-8-sig", "replace"), strict=False)
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"not JSON: {error}") from error


def _punctuation(body: bytes) -> Iterator[int]:
    """For each stretch of the JSON, how many commas and opening brackets lie outside strings."""
    plain = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    in_string = 0
    for start in range(0, len(plain), limits.MIB):
        pieces = plain[start : start + limits.MIB].split(b'"')
        yield sum(map(b"".join(pieces[in_string::2]).count, b",[{"))
        in_string = (in_string + len(pieces) - 1) % 2


def signals_in(document: dict[str, Any]) -> list[Signal]:
    return [signal for signal in Signal if not document.keys().isdisjoint(_fields(LAYOUTS[signal].request.DESCRIPTOR))]


def from_json(signal: Signal, document: Any, rejected: Counter[str]) -> Any:
    """The request that `document` spells. Records that can't be read are left out, and counted in `rejected`."""
    request = LAYOUTS[signal].request()
    try:
        _fill(request, document, rejected, 0)
    except _UNFIT as error:
        raise InputError(f"not an OTLP/JSON request: {error}") from error
    return request


class _Field(NamedTuple):
    name: str
    repeated: bool
    convert: Callable[[Any], Any] | None
    """None for a message."""
    message_type: str


@cache
def _fields(descriptor: Any) -> dict[str, _Field]:
    """By every name that a field goes by."""
    return {
        key: _Field(field.name, field.is_repeated, _converter(field), getattr(field.message_type, "name", ""))
        for field in descriptor.fields
        for key in (field.json_name, field.name, *_FORMER_NAMES.get(field.name, ()))
    }


def _fill(message: Any, document: Any, rejected: Counter[str], nesting: int) -> None:
    if not isinstance(document, dict):
        raise TypeError(f"{message.DESCRIPTOR.name} must be an object")
    fields = _fields(message.DESCRIPTOR)
    for key, value in document.items():
        if value is None or (field := fields.get(key)) is None:
            continue
        if field.repeated:
            if not isinstance(value, list):
                raise TypeError(f"{key} must be a list")
            _extend(getattr(message, field.name), field, value, rejected, nesting)
        elif field.convert:
            setattr(message, field.name, field.convert(value))
        elif field.message_type == "AnyValue":
            _fill_value(getattr(message, field.name), value, rejected, nesting)
        else:
            getattr(message, field.name).SetInParent()
            _fill(getattr(message, field.name), value, rejected, nesting)


def _extend(target: Any, field: _Field, items: list[Any], rejected: Counter[str], nesting: int) -> None:
    if field.convert:
        target.extend(map(field.convert, items))
        return
    fill = _fill_value if field.message_type == "AnyValue" else _fill
    for item in items:
        try:
            fill(target.add(), item, rejected, nesting)
        except _UNFIT:
            if field.message_type not in RECORD_TYPES:
                raise
            del target[-1]
            rejected[Rejection.MALFORMED] += 1


def _fill_value(value: Any, document: Any, rejected: Counter[str], nesting: int) -> None:
    """One odd value never costs its span: what does not fit its type, such as an integer of 65 bits, becomes text."""
    if not isinstance(document, dict):
        document = any_value(document, nesting)
    if nesting >= limits.NESTING and any(isinstance(inner, dict) for inner in document.values()):
        value.string_value = limits.CUT_MARK
        return
    try:
        _fill(value, document, rejected, nesting + 1)
    except _UNFIT:
        inner = next(iter(document.values()))
        value.string_value = limits.CUT_MARK if isinstance(inner, dict | list) else _text(str(inner))


def any_value(value: Any, nesting: int = 0) -> dict[str, Any]:
    """A plain JSON value, as OTLP/JSON spells it."""
    match value:
        case None:
            return {}
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": value}
        case float():
            return {"doubleValue": value}
        case list() | dict() if nesting >= limits.NESTING:
            return {"stringValue": limits.CUT_MARK}
        case list():
            return {"arrayValue": {"values": [any_value(item, nesting + 1) for item in value]}}
        case dict():
            return {"kvlistValue": {"values": key_values(value, nesting + 1)}}
    return {"stringValue": value}


def key_values(attributes: dict[str, Any], nesting: int = 0) -> list[dict[str, Any]]:
    return [{"key": key, "value": any_value(value, nesting)} for key, value in attributes.items()]


def _converter(field: Any) -> Callable[[Any], Any] | None:
    if field.name in _ID_BYTES:
        return partial(_id, _ID_BYTES[field.name])
    if field.cpp_type in _INTEGERS:
        return partial(_integer, _INTEGERS[field.cpp_type])
    if field.enum_type:
        # Named in full, as STATUS_CODE_ERROR, or by the last word alone.
        return partial(_enum, {value.name.rpartition("_")[2]: value.number for value in field.enum_type.values})
    scalars: dict[int, Callable[[Any], Any]] = {
        FieldDescriptor.TYPE_STRING: _text,
        FieldDescriptor.TYPE_BYTES: _base64,
        FieldDescriptor.TYPE_DOUBLE: float,
        FieldDescriptor.TYPE_BOOL: lambda value: value in (True, "true"),
    }
    return scalars.get(field.type)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected text, not {type(value).__name__}")
    if value.isascii():
        return value
    return value.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")  # Protobuf holds no half pair.


def _base64(value: Any) -> bytes:
    return base64.b64decode(_text(value).rstrip("=") + "==", altchars=b"-_")


def _id(size: int, value: Any) -> bytes:
    """Hex or base64, whichever gives the right length. Anything else gets a length that validation will reject."""
    if value == "":
        return b""
    try:
        decoded = bytes.fromhex(value) if len(value) == 2 * size else _base64(value)
    except _UNFIT:
        return b"?"
    return decoded if len(decoded) == size else b"?"


def _integer(bounds: range, value: Any) -> int:
    try:
        number = int(value)
    except ValueError:
        number = int(float(value))  # As "1.7e18".
    if number not in bounds or (isinstance(value, float) and number != value):
        raise ValueError("a number does not fit its field")
    return number


def _enum(numbers: dict[str, int], value: Any) -> int:
    if isinstance(value, str) and not value.isdigit():
        return numbers.get(value.upper().rpartition("_")[2], 0)
    return _integer(_INTEGERS[FieldDescriptor.CPPTYPE_INT32], value)
