"""The body of a `Batch`, as spans and log records. Every span passes through here, so it is written for speed."""

import base64
import json
import math
from collections.abc import Iterable
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.otlp.limits import CUT_MARK, NESTING, VALUE_LENGTH
from spanjudge.collectors.otlp.signals import LAYOUTS, Signal
from spanjudge.collectors.span import Attributes, Event, LogRecord, Source, Span

_ERROR = trace_pb2.Status.STATUS_CODE_ERROR
_REMOTE_PARENT = trace_pb2.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK
_NO_SPAN = "0" * 16
_EVENT_BYTES = 128
_LONG_TEXT = 200


def decode(signal: Signal, body: bytes) -> list[Span] | list[LogRecord]:
    return decode_spans(body) if signal == Signal.TRACES else decode_logs(body)


def decode_spans(body: bytes | memoryview) -> list[Span]:
    spans = []
    latest: dict[str, str] = {}
    for resource in _parse(Signal.TRACES, body).resource_spans:
        sender = _attributes(resource.resource.attributes)
        for scope in resource.scope_spans:
            source = Source(sender, scope.scope.name, scope.scope.version)
            spans += [_span(wire, source, latest) for wire in scope.spans[:]]
    return spans


def decode_logs(body: bytes | memoryview) -> list[LogRecord]:
    logs = []
    for resource in _parse(Signal.LOGS, body).resource_logs:
        sender = _attributes(resource.resource.attributes)
        for scope in resource.scope_logs:
            source = Source(sender, scope.scope.name, scope.scope.version)
            for record in scope.log_records:
                attributes = _attributes(record.attributes)
                span_id = record.span_id.hex()
                logs.append(
                    LogRecord(
                        record.trace_id.hex(),
                        "" if span_id == _NO_SPAN else span_id,
                        record.event_name or str(attributes.get("event.name") or ""),  # Older SDKs lack the field.
                        record.time_unix_nano or record.observed_time_unix_nano,
                        _value(record.body),
                        attributes,
                        source,
                        record.ByteSize(),
                    )
                )
    return logs


def _parse(signal: Signal, body: bytes | memoryview) -> Any:
    try:
        return LAYOUTS[signal].request.FromString(body)
    except DecodeError as error:
        raise InputError(f"not an OTLP protobuf request: {error}") from error


def _span(wire: trace_pb2.Span, source: Source, latest: dict[str, str]) -> Span:
    """Most values are text and most others integers, and to guess so is quicker than to ask.

    `latest` is the last long text under each key. Tool lists and instructions repeat, and one copy serves them all.
    """
    attributes: Attributes = {}
    size = 0
    for pair in wire.attributes[:]:  # A slice is quicker to go through than protobuf's own container.
        key, value = pair.key, pair.value
        if text := value.string_value:
            size += (length := len(text))
            if length > _LONG_TEXT:
                text = latest[key] = same if (same := latest.get(key)) == text else text
            attributes[key] = text
        elif number := value.int_value:
            attributes[key] = number
        else:
            attributes[key] = _value(value)
            size += value.ByteSize()
    parent_id, name, status, trace_state = wire.parent_span_id.hex(), wire.name, wire.status, wire.trace_state
    error = status.message if status.code == _ERROR else None
    size += len("".join(attributes)) + len(name) + len(error or "") + len(trace_state)
    span = Span(
        wire.trace_id.hex(),
        wire.span_id.hex(),
        "" if parent_id == _NO_SPAN else parent_id,
        name,
        wire.start_time_unix_nano,
        wire.end_time_unix_nano,
        attributes,
        source,
        size,
        wire.flags & _REMOTE_PARENT != 0,
        error,
        (),
        wire.dropped_attributes_count,
        trace_state,
    )
    if events := wire.events:
        span.events = tuple(map(_event, events))
        span.size += sum(event.ByteSize() + _EVENT_BYTES for event in events)
    if size > VALUE_LENGTH:
        span.attributes = _attributes(wire.attributes)
        span.name, span.error = _text(span.name), span.error and _text(span.error)
    return span


def _event(event: trace_pb2.Span.Event) -> Event:
    return Event(event.name, event.time_unix_nano, _attributes(event.attributes))


def _attributes(pairs: Iterable[KeyValue], nesting: int = 0) -> Attributes:
    return {pair.key: _value(pair.value, nesting) for pair in pairs}


def _value(value: AnyValue, nesting: int = 0) -> Any:
    match value.WhichOneof("value"):
        case "string_value":
            return _text(value.string_value)
        case "int_value":
            return value.int_value
        case "bool_value":
            return value.bool_value
        case "double_value":  # JSON has no NaN or Infinity, so they go on as those words.
            return value.double_value if math.isfinite(value.double_value) else json.dumps(value.double_value)
        case "array_value" | "kvlist_value" if nesting >= NESTING:
            return CUT_MARK
        case "array_value":
            return [_value(item, nesting + 1) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values, nesting + 1)
        case "bytes_value":
            try:
                return _text(value.bytes_value.decode())
            except UnicodeDecodeError:
                return _text(base64.b64encode(value.bytes_value).decode())
    return None


def _text(text: str) -> str:
    return text if len(text) <= VALUE_LENGTH else text[:VALUE_LENGTH] + CUT_MARK
