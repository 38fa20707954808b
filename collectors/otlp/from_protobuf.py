"""Parses a protobuf request, and saves what can be saved of one that the parser refuses.

The parser is all or nothing: half a surrogate pair, a deep value or one broken span would lose the whole batch.
"""

from collections import Counter
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.otlp import limits
from spanjudge.collectors.otlp.signals import LAYOUTS, RECORD_TYPES, Rejection, Signal
from spanjudge.collectors.otlp.wire import DELIMITED, field_at, varint

_CONTAINERS = ("ArrayValue", "KeyValueList")
_CUT_VALUE = AnyValue(string_value=limits.CUT_MARK).SerializeToString()
_TEXT_BYTES = bytes(range(32, 256))


def from_protobuf(signal: Signal, body: bytes, rejected: Counter[str]) -> tuple[Any, bytes]:
    """The request, and bytes that parse to it: the same object as `body` unless it had to be mended."""
    request = LAYOUTS[signal].request
    if not _may_be_crowded(body):
        try:
            return request.FromString(body), body
        except DecodeError:
            pass
    try:
        body = _Mender(rejected).message(request.DESCRIPTOR, memoryview(body), 0)
        return request.FromString(body), body
    except DecodeError as error:
        raise InputError(f"not an OTLP protobuf request: {error}") from error


def _may_be_crowded(body: bytes) -> bool:
    """A short item has a length byte below 32, which text seldom has. Counting those is quick."""
    return len(body) > 2 * limits.REQUEST_ITEMS and len(body.translate(None, _TEXT_BYTES)) > limits.REQUEST_ITEMS


class _Mender:
    """Writes a request again, field by field, in a form that parses."""

    def __init__(self, rejected: Counter[str]) -> None:
        self._rejected = rejected
        self._items = 0

    def message(self, descriptor: Any, data: memoryview, nesting: int) -> bytes:
        mended = bytearray()
        fields = descriptor.fields_by_number
        end = 0
        while end < len(data):
            begin = end
            tag, start, end = field_at(data, begin)
            field = fields.get(tag >> 3)
            if field is None or field.is_repeated:
                self._count()
            if field is None:
                continue
            if tag & 7 != DELIMITED:
                mended += data[begin:end]
            elif nesting >= limits.NESTING and field.message_type and field.message_type.name in _CONTAINERS:
                mended += _CUT_VALUE
            elif (content := self._content(field, data[start:end], nesting)) is not None:
                mended += varint(tag) + varint(len(content)) + content
        return bytes(mended)

    def _content(self, field: Any, data: memoryview, nesting: int) -> bytes | None:
        if field.type == FieldDescriptor.TYPE_STRING:
            return str(data, "utf-8", "replace").encode()
        if (inner := field.message_type) is None:
            return bytes(data)
        try:
            return self.message(inner, data, nesting + (inner.name in _CONTAINERS))
        except DecodeError:
            if inner.name not in RECORD_TYPES:
                raise
            self._rejected[Rejection.MALFORMED] += 1
            return None

    def _count(self) -> None:
        self._items += 1
        if self._items > limits.REQUEST_ITEMS:
            raise limits.TooLarge(f"over {limits.REQUEST_ITEMS:,} spans, attributes and values: send smaller batches")
