"""Spans written out one by one: the SDK's console exporter, and the many dumps that resemble it.

They agree on what a span holds, and differ in what they call it and how they spell ids and times.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.otlp.from_json import any_value, key_values

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_REMOTE_PARENT = 0x300


def is_record(document: dict[str, Any]) -> bool:
    ids = document | _object(document, "context")
    return not ids.keys().isdisjoint(("span_id", "spanId")) and ("name" in document or "body" in document)


def request(record: dict[str, Any]) -> dict[str, Any]:
    resource = _object(record, "resource")
    sender = {"attributes": _attributes(resource.get("attributes", resource))}
    scope = _object(record, "scope", "instrumentation_scope", "instrumentationScope")
    scope = {"name": scope.get("name"), "version": scope.get("version")}
    ids = record | _object(record, "context")
    common = {
        "traceId": _id(_first(ids, "trace_id", "traceId"), 32),
        "spanId": _id(_first(ids, "span_id", "spanId"), 16),
        "attributes": _attributes(record.get("attributes")),
        "droppedAttributesCount": _first(record, "dropped_attributes", "droppedAttributesCount"),
    }
    if "name" in record:
        spans = {"scope": scope, "spans": [common | _span(record)]}
        return {"resourceSpans": [{"resource": sender, "scopeSpans": [spans]}]}
    logs = {"scope": scope, "logRecords": [common | _log(record)]}
    return {"resourceLogs": [{"resource": sender, "scopeLogs": [logs]}]}


def _span(record: dict[str, Any]) -> dict[str, Any]:
    parent, status = _object(record, "parent"), _object(record, "status")
    events = _first(record, "events", "span_events") or []
    if not isinstance(events, list) or not all(isinstance(event, dict) for event in events):
        raise InputError("a span's events must be a list of objects")
    return {
        "name": record["name"],
        "parentSpanId": _id(_first(record, "parent_id", "parent_span_id", "parentSpanId") or parent.get("span_id"), 16),
        "flags": _REMOTE_PARENT if parent.get("is_remote") else record.get("flags"),
        "startTimeUnixNano": _nanoseconds(_first(record, "start_time", "startTime", "startTimeUnixNano")),
        "endTimeUnixNano": _nanoseconds(_first(record, "end_time", "endTime", "endTimeUnixNano")),
        "status": {
            "code": _first(status or record, "status_code", "code", "status") or None,
            "message": _first(status, "description", "message") or record.get("status_message"),
        },
        "events": [
            {
                "name": _first(event, "name", "event_name"),
                "timeUnixNano": _nanoseconds(_first(event, "timestamp", "timeUnixNano")),
                "attributes": _attributes(event.get("attributes")),
            }
            for event in events
        ],
    }


def _log(record: dict[str, Any]) -> dict[str, Any]:
    return {
        "eventName": _first(record, "event_name", "eventName"),
        "timeUnixNano": _nanoseconds(_first(record, "timestamp", "observed_timestamp", "timeUnixNano")),
        "body": any_value(record["body"]),
    }


def _first(record: dict[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)


def _object(record: dict[str, Any], *keys: str) -> dict[str, Any]:
    value = _first(record, *keys)
    return value if isinstance(value, dict) else {}


def _attributes(attributes: Any) -> Any:
    """A plain object, unless the dump kept OTLP's list."""
    return key_values(attributes) if isinstance(attributes, dict) else attributes


def _id(value: Any, digits: int) -> Any:
    if isinstance(value, int):
        return f"{value:0{digits}x}"
    return value[2:] if isinstance(value, str) and value.startswith("0x") and len(value) == digits + 2 else value


def _nanoseconds(time: Any) -> Any:
    if isinstance(time, str) and not time.isdigit():
        try:
            moment = datetime.fromisoformat(time)
        except ValueError:
            raise InputError(f"the time {time!r:.40} is neither ISO 8601 nor a count of nanoseconds") from None
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000
    # Only seconds since the epoch are written with a fraction.
    return round(time * 1e9) if isinstance(time, float) and 0 < time < 1e10 else time
