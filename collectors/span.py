"""Telemetry as the dialects read it: plain values, with no trace of the wire format."""

from typing import Any

import msgspec

Attributes = dict[str, Any]
"""Values are text, numbers, booleans, None, or lists and maps of those."""


class Source(msgspec.Struct, frozen=True, gc=False):
    """Who sent a span. One object serves every span of a resource and scope."""

    resource: Attributes = {}
    scope: str = ""
    scope_version: str = ""


class Event(msgspec.Struct, gc=False):
    name: str
    time_ns: int = 0
    attributes: Attributes = {}


class Span(msgspec.Struct, gc=False):
    """Ids are lower-case hex."""

    trace_id: str
    span_id: str
    parent_id: str
    """Empty for a root."""
    name: str
    start_ns: int
    end_ns: int
    attributes: Attributes
    source: Source
    size: int = 0
    """About how many bytes it holds."""
    remote_parent: bool = False
    error: str | None = None
    """The status message when the status is ERROR (it may be empty), else None."""
    events: tuple[Event, ...] = ()
    dropped_attributes: int = 0
    trace_state: str = ""


class LogRecord(msgspec.Struct, gc=False):
    """A log record that belongs to a span. Several generations of the GenAI conventions put content here."""

    trace_id: str
    span_id: str
    event_name: str
    time_ns: int
    body: Any
    attributes: Attributes
    source: Source
    size: int = 0


class Trace(msgspec.Struct, gc=False):
    trace_id: str
    spans: dict[str, Span] = {}
    """By span id, in no meaningful order."""
    logs: list[LogRecord] = []
    """In no meaningful order, and a retry may have repeated some."""
    complete: bool = True
    """False when the root or a parent never arrived."""
    cut: bool = False
    """True when spans were left out to stay within a limit."""
