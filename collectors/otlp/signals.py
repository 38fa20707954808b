"""The two kinds of telemetry that spanjudge reads, and why a record of either may be left out."""

from enum import StrEnum
from operator import attrgetter
from typing import Any, NamedTuple

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)


class Signal(StrEnum):
    TRACES = "traces"
    LOGS = "logs"


class Rejection(StrEnum):
    BAD_TRACE_ID = "bad_trace_id"
    BAD_SPAN_ID = "bad_span_id"
    MALFORMED = "malformed"
    WRONG_SIGNAL = "wrong_signal"
    UNTRACED_LOG = "untraced_log"
    """An application's ordinary log record. It is of no use here, and no mistake of the sender's."""


class Layout(NamedTuple):
    """Both signals nest records in scopes in resources, under names of their own."""

    request: Any
    response: Any
    rejected_field: str
    resources: "attrgetter[Any]"
    scopes: "attrgetter[Any]"
    records: "attrgetter[Any]"


LAYOUTS = {
    Signal.TRACES: Layout(
        ExportTraceServiceRequest,
        ExportTraceServiceResponse,
        "rejected_spans",
        attrgetter("resource_spans"),
        attrgetter("scope_spans"),
        attrgetter("spans"),
    ),
    Signal.LOGS: Layout(
        ExportLogsServiceRequest,
        ExportLogsServiceResponse,
        "rejected_log_records",
        attrgetter("resource_logs"),
        attrgetter("scope_logs"),
        attrgetter("log_records"),
    ),
}

RECORD_TYPES = ("Span", "LogRecord")
"""The messages that are rejected one by one, so that the rest of their request is kept."""
