"""The attributes of a request's spans, each parsed and held once.

The spans of one request repeat most of theirs: the model, the instructions, the tools and the history.
"""

from collections.abc import Sequence
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

from spanjudge.collectors.otlp.attributes import bounded, plain_value
from spanjudge.collectors.span import Attributes

LONGEST_SHARED = 16_384
"""Bytes. A longer one is seldom repeated whole, and slow to look up."""


def _packed_request() -> Any:
    """OTLP's own schema, except that each attribute of a span or an event stays in its bytes."""
    file = FileDescriptorProto.FromString(trace_pb2.DESCRIPTOR.serialized_pb)
    span = next(message for message in file.message_type if message.name == "Span")
    for message in (span, *span.nested_type):
        attributes = next(field for field in message.field if field.name == "attributes")
        attributes.type = attributes.TYPE_BYTES
        attributes.ClearField("type_name")
    pool = DescriptorPool()
    for schema in (
        common_pb2.DESCRIPTOR.serialized_pb,
        resource_pb2.DESCRIPTOR.serialized_pb,
        file.SerializeToString(),
    ):
        pool.AddSerializedFile(schema)
    return GetMessageClass(pool.FindMessageTypeByName(trace_pb2.TracesData.DESCRIPTOR.full_name))


PackedRequest = _packed_request()


class Unpacker:
    """Serves one `PackedRequest`."""

    def __init__(self) -> None:
        self._known: dict[bytes, tuple[str, Any, int]] = {}
        self._keys: dict[str, str] = {}

    def unpack(self, pairs: Sequence[bytes]) -> tuple[Attributes, int]:
        """With about how many bytes they hold."""
        attributes, size, known = {}, 0, self._known.get
        for packed in pairs[:]:  # A slice is quicker to go through than the container.
            key, value, weight = (len(packed) < LONGEST_SHARED and known(packed)) or self._parse(packed)
            attributes[key] = value
            size += weight
        return attributes, size

    def _parse(self, packed: bytes) -> tuple[str, Any, int]:
        pair = common_pb2.KeyValue.FromString(packed)
        key, sent = self._keys.setdefault(key := pair.key, key), pair.value
        value = bounded(sent.string_value) or sent.int_value or plain_value(sent)
        parsed = key, value, len(key) + value.__sizeof__() if type(value) is str else len(packed)
        if len(packed) < LONGEST_SHARED and not isinstance(value, (list, dict)):  # A reader could change those.
            self._known[packed] = parsed
        return parsed
