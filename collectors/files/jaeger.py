"""A trace as Jaeger's page and query API give it."""

from typing import Any

import msgspec

from spanjudge.collectors.otlp.from_json import key_values


class Tag(msgspec.Struct):
    key: str
    value: Any = None


class Process(msgspec.Struct, rename="camel"):
    service_name: str | None = None
    tags: list[Tag] | None = None


class Reference(msgspec.Struct):
    span_id: str = msgspec.field(name="spanID")
    trace_id: str | None = msgspec.field(name="traceID", default=None)
    kind: str = msgspec.field(name="refType", default="CHILD_OF")


class Log(msgspec.Struct):
    timestamp: int = 0
    fields: list[Tag] | None = None


class JaegerSpan(msgspec.Struct, rename="camel"):
    """Times are in microseconds."""

    trace_id: str = msgspec.field(name="traceID")
    span_id: str = msgspec.field(name="spanID")
    operation_name: str | None = None
    start_time: int = 0
    duration: int = 0
    references: list[Reference] | None = None
    tags: list[Tag] | None = None
    logs: list[Log] | None = None
    process_id: str | None = msgspec.field(name="processID", default=None)
    process: Process | None = None


class JaegerTrace(msgspec.Struct):
    spans: list[JaegerSpan]
    processes: dict[str, Process] | None = None


def request(document: dict[str, Any]) -> dict[str, Any]:
    trace = msgspec.convert(document, JaegerTrace, strict=False)
    processes = trace.processes or {}
    return {
        "resourceSpans": [
            _resource_spans(span, span.process or processes.get(span.process_id or "") or Process())
            for span in trace.spans
        ]
    }


def _resource_spans(span: JaegerSpan, process: Process) -> dict[str, Any]:
    """Jaeger has no fields for a scope or a status, and keeps them in tags."""
    tags = _plain(span.tags)
    scope = {
        part: tags.pop(f"otel.scope.{part}", None) or tags.pop(f"otel.library.{part}", None)
        for part in ("name", "version")
    }
    failed = tags.pop("error", None) in (True, "true")
    status = {"code": tags.pop("otel.status_code", "ERROR" if failed else None)}
    converted = {
        "traceId": span.trace_id.zfill(32),  # Jaeger leaves leading zeros off.
        "spanId": span.span_id.zfill(16),
        "parentSpanId": _parent(span).zfill(16),
        "name": span.operation_name,
        "startTimeUnixNano": span.start_time * 1000,
        "endTimeUnixNano": (span.start_time + span.duration) * 1000,
        "status": status | {"message": tags.pop("otel.status_description", None)},
        "traceState": tags.pop("w3c.tracestate", None),
        "droppedAttributesCount": tags.pop("otel.dropped_attributes_count", None),
        "events": [_event(log) for log in span.logs or ()],
        "attributes": key_values(tags),
    }
    resource = _plain(process.tags) | ({"service.name": process.service_name} if process.service_name else {})
    return {"resource": {"attributes": key_values(resource)}, "scopeSpans": [{"scope": scope, "spans": [converted]}]}


def _parent(span: JaegerSpan) -> str:
    """OpenTelemetry's links become FOLLOWS_FROM references, so those are no parents."""
    for reference in span.references or ():
        if reference.kind == "CHILD_OF" and reference.trace_id in (None, span.trace_id):
            return reference.span_id
    return ""


def _event(log: Log) -> dict[str, Any]:
    fields = _plain(log.fields)
    name = str(fields.pop("event", ""))
    return {"name": name, "timeUnixNano": log.timestamp * 1000, "attributes": key_values(fields)}


def _plain(tags: list[Tag] | None) -> dict[str, Any]:
    return {tag.key: tag.value for tag in tags or ()}
