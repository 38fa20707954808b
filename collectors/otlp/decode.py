"""The body of a `Batch`, as spans and log records. Every span passes through here, so it is written for speed."""

from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessages
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.otlp.attributes import AttributeReader, bounded, plain_attributes, plain_value
from spanjudge.collectors.otlp.limits import VALUE_LENGTH
from spanjudge.collectors.otlp.signals import LAYOUTS, Signal
from spanjudge.collectors.span import Event, LogRecord, Source, Span

_ERROR = trace_pb2.Status.STATUS_CODE_ERROR
_REMOTE_PARENT = trace_pb2.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK
_WENT_WELL = b"", trace_pb2.Status(code=trace_pb2.Status.STATUS_CODE_OK).SerializeToString()
_NO_SPAN = "0" * 16
_EVENT_BYTES = 128


def _request_with_raw_fields(*names: str) -> Any:
    """OTLP's own schema, but that these fields of a span stay as bytes. Most repeat, and need be parsed only once."""
    modules = common_pb2, resource_pb2, trace_pb2
    files = [FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb) for module in modules]
    span = next(message for message in files[-1].message_type if message.name == "Span")
    for field in span.field:
        if field.name in names:
            field.type = FieldDescriptorProto.TYPE_BYTES
            field.ClearField("type_name")
    return GetMessages(files)[trace_pb2.TracesData.DESCRIPTOR.full_name]


_SpansRequest = _request_with_raw_fields("attributes", "status")


def decode(signal: Signal, body: bytes) -> list[Span] | list[LogRecord]:
    return decode_spans(body) if signal == Signal.TRACES else decode_logs(body)


def decode_spans(body: bytes | memoryview) -> list[Span]:
    spans, reader = [], AttributeReader()
    try:
        for resource in _SpansRequest.FromString(body).resource_spans:
            sender = plain_attributes(resource.resource.attributes)
            for scope in resource.scope_spans:
                source = Source(sender, scope.scope.name, scope.scope.version)
                spans += [_span(wire, source, reader) for wire in scope.spans[:]]
    except (DecodeError, UnicodeDecodeError) as error:
        raise _malformed(error) from error
    return spans


def decode_logs(body: bytes | memoryview) -> list[LogRecord]:
    try:
        request = LAYOUTS[Signal.LOGS].request.FromString(body)
    except DecodeError as error:
        raise _malformed(error) from error
    logs = []
    for resource in request.resource_logs:
        sender = plain_attributes(resource.resource.attributes)
        for scope in resource.scope_logs:
            source = Source(sender, scope.scope.name, scope.scope.version)
            logs += [_log_record(wire, source) for wire in scope.log_records]
    return logs


def _malformed(error: Exception) -> InputError:
    return InputError(f"not an OTLP protobuf request: {error}")


def _span(wire: Any, source: Source, reader: AttributeReader) -> Span:
    attributes, size = reader.read(wire.attributes[:])  # A slice is quicker to go through than the container.
    parent_id, name, trace_state = wire.parent_span_id.hex(), wire.name, wire.trace_state
    span = Span(
        wire.trace_id.hex(),
        wire.span_id.hex(),
        "" if parent_id == _NO_SPAN else parent_id,
        name if len(name) <= VALUE_LENGTH else bounded(name),
        wire.start_time_unix_nano,
        wire.end_time_unix_nano,
        attributes,
        source,
        size + len(name) + len(trace_state),
        wire.flags & _REMOTE_PARENT != 0,
        None,
        (),
        wire.dropped_attributes_count,
        trace_state,
    )
    if wire.status not in _WENT_WELL and (status := trace_pb2.Status.FromString(wire.status)).code == _ERROR:
        span.error = bounded(status.message)
        span.size += len(span.error)
    if events := wire.events:
        span.events = tuple(map(_event, events))
        span.size += sum(event.ByteSize() + _EVENT_BYTES for event in events)
    return span


def _event(wire: Any) -> Event:
    return Event(wire.name, wire.time_unix_nano, plain_attributes(wire.attributes))


def _log_record(wire: Any, source: Source) -> LogRecord:
    attributes, span_id = plain_attributes(wire.attributes), wire.span_id.hex()
    return LogRecord(
        wire.trace_id.hex(),
        "" if span_id == _NO_SPAN else span_id,
        wire.event_name or str(attributes.get("event.name") or ""),  # Older SDKs lack the field.
        wire.time_unix_nano or wire.observed_time_unix_nano,
        plain_value(wire.body),
        attributes,
        source,
        wire.ByteSize(),
    )
