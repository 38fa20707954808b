"""The body of a `Batch`, as spans and log records. Every span passes through here, so it is written for speed."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.trace.v1 import trace_pb2

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.otlp.attributes import bounded, plain_attributes, plain_value
from spanjudge.collectors.otlp.packed import PackedRequest, Unpacker
from spanjudge.collectors.otlp.signals import LAYOUTS, Signal
from spanjudge.collectors.span import Event, LogRecord, Source, Span

_ERROR = trace_pb2.Status.STATUS_CODE_ERROR
_REMOTE_PARENT = trace_pb2.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK
_NO_SPAN = "0" * 16
_EVENT_BYTES = 128


def decode(signal: Signal, body: bytes | memoryview) -> list[Span] | list[LogRecord]:
    try:
        return decode_spans(body) if signal == Signal.TRACES else decode_logs(body)
    except DecodeError as error:
        raise InputError(f"not an OTLP protobuf request: {error}") from error


def decode_spans(body: bytes | memoryview) -> list[Span]:
    unpacker, scopes = Unpacker(), _scopes(Signal.TRACES, PackedRequest.FromString(body))
    return [_span(wire, source, unpacker) for source, spans in scopes for wire in spans[:]]


def decode_logs(body: bytes | memoryview) -> list[LogRecord]:
    scopes = _scopes(Signal.LOGS, LAYOUTS[Signal.LOGS].request.FromString(body))
    return [_log_record(wire, source) for source, records in scopes for wire in records]


def _scopes(signal: Signal, request: Any) -> Iterator[tuple[Source, Any]]:
    layout = LAYOUTS[signal]
    for resource in layout.resources(request):
        sender = plain_attributes(resource.resource.attributes)
        for scope in layout.scopes(resource):
            yield Source(sender, scope.scope.name, scope.scope.version), layout.records(scope)


def _span(wire: Any, source: Source, unpacker: Unpacker) -> Span:
    attributes, size = unpacker.unpack(wire.attributes)
    name, trace_state, parent_id = bounded(wire.name), wire.trace_state, wire.parent_span_id.hex()
    span = Span(
        wire.trace_id.hex(),
        wire.span_id.hex(),
        "" if parent_id == _NO_SPAN else parent_id,
        name,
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
    if wire.status.code == _ERROR:
        span.error = bounded(wire.status.message)
        span.size += len(span.error)
    if sent := wire.events[:]:
        events = []
        for event in sent:
            attributes, size = unpacker.unpack(event.attributes)
            events.append(Event(name := event.name, event.time_unix_nano, attributes))
            span.size += size + len(name) + _EVENT_BYTES
        span.events = tuple(events)
    return span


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
