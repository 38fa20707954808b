"""OTLP's attributes as plain values."""

import base64
import json
import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from spanjudge.collectors.otlp.limits import CUT_MARK, NESTING, VALUE_LENGTH
from spanjudge.collectors.otlp.wire import varint_at
from spanjudge.collectors.span import Attributes

_KEY_TAG, _VALUE_TAG, _TEXT_TAG = b"\x0a", b"\x12", b"\x0a"
_SHORT_FRAMING, _LONG_FRAMING = 6, 10
"""Three tags and three lengths. A text of over 2 MB needs more, and is left to the parser."""
_NO_TEXT = "", 0, -1
_SHORT_BYTES = 128


class AttributeReader:
    """Serves one request. Most attributes repeat from span to span, and those are decoded and held once."""

    def __init__(self) -> None:
        self._short: dict[bytes, tuple[str, Any]] = {}
        self._latest: dict[str, tuple[bytes, str]] = {}
        """The last long text under each key, such as a tool list. To compare with it is quicker than to hash."""

    def read(self, pairs: list[bytes]) -> tuple[Attributes, int]:
        """Takes each `KeyValue` as bytes, and also returns their size.

        A text is sliced out, which takes half the time that the parser does.
        """
        attributes, total, short, latest = {}, 0, self._short, self._latest
        for pair in pairs:
            total += (size := len(pair))
            if size > _SHORT_BYTES:
                key, start, end = _find_text(pair[: pair[1] + _LONG_FRAMING])
                if end != size:
                    key, value = _parse(pair)
                elif key in latest and latest[key][0] == pair:
                    value = latest[key][1]
                else:
                    value = pair[start:].decode()
                    latest[key] = pair, value
            elif pair in short:
                key, value = short[pair]
            else:
                key, start, end = _find_text(pair[: pair[1] + _SHORT_FRAMING]) if size > _SHORT_FRAMING else _NO_TEXT
                key, value = read = (key, pair[start:].decode()) if end == size else _parse(pair)
                if type(value) not in (list, dict):  # Those could be changed in place, so each span has its own.
                    short[pair] = read
            attributes[key] = value
        return attributes, total


def _parse(pair: bytes) -> tuple[str, Any]:
    parsed = KeyValue.FromString(pair)
    return parsed.key, parsed.value.int_value or plain_value(parsed.value)


@lru_cache(maxsize=8192)
def _find_text(head: bytes) -> tuple[str, int, int]:
    """The key of the `KeyValue` that opens so, and where its text starts and ends."""
    key_end = 2 + head[1]
    if not (head.startswith(_KEY_TAG) and head[1] < 0x80 and head.startswith(_VALUE_TAG, key_end)):
        return _NO_TEXT
    try:
        value_length, value_start = varint_at(head, key_end + 1)
        length, start = varint_at(head, value_start + 1)
    except DecodeError:
        return _NO_TEXT
    if not head.startswith(_TEXT_TAG, value_start) or start + length != value_start + value_length:
        return _NO_TEXT
    return head[2:key_end].decode(), start, start + length


def plain_attributes(pairs: Iterable[KeyValue], nesting: int = 0) -> Attributes:
    return {pair.key: plain_value(pair.value, nesting) for pair in pairs}


def plain_value(value: AnyValue, nesting: int = 0) -> Any:
    match value.WhichOneof("value"):
        case "string_value":
            return bounded(value.string_value)
        case "int_value":
            return value.int_value
        case "bool_value":
            return value.bool_value
        case "double_value":  # JSON has no NaN or Infinity, so they go on as those words.
            return value.double_value if math.isfinite(value.double_value) else json.dumps(value.double_value)
        case "array_value" | "kvlist_value" if nesting >= NESTING:
            return CUT_MARK
        case "array_value":
            return [plain_value(item, nesting + 1) for item in value.array_value.values]
        case "kvlist_value":
            return plain_attributes(value.kvlist_value.values, nesting + 1)
        case "bytes_value":
            try:
                return bounded(value.bytes_value.decode())
            except UnicodeDecodeError:
                return bounded(base64.b64encode(value.bytes_value).decode())
    return None


def bounded(text: str) -> str:
    return text if len(text) <= VALUE_LENGTH else text[:VALUE_LENGTH] + CUT_MARK
