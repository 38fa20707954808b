"""A trace's spans with their facts, and who stands above whom. Parents may be missing, or form a cycle."""

from collections.abc import Iterator

import msgspec

from spanjudge.collectors.dialects import describe, may_describe
from spanjudge.collectors.dialects.content.values import as_text, decode
from spanjudge.collectors.dialects.facts import AGENT, TOOL, Facts
from spanjudge.collectors.span import Event, LogRecord, Span, Trace

MAX_ANCESTORS = 64


class Tree:
    __slots__ = ("_owners", "facts", "spans", "trace")

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.spans = trace.spans
        self._owners: dict[str, Facts | None] = {}
        logged = _events_by_span(trace.logs) if trace.logs else {}
        found = []
        for span in trace.spans.values():
            if may_describe(span):
                events = (*span.events, *logged[span.span_id]) if span.span_id in logged else span.events
                if (facts := describe(span, events)) is not None:
                    found.append((span.start_ns, span.end_ns, span.size, span.span_id, facts))
        found.sort()  # Where a coarse clock ties two model calls, the later one has the longer history.
        self.facts = {span_id: facts for _, _, _, span_id, facts in found}
        """By span id, in the order in which the spans started."""

    def above(self, span: Span) -> Iterator[Span]:
        """Its ancestors, nearest first."""
        for _ in range(MAX_ANCESTORS):
            parent = self.spans.get(span.parent_id)
            if parent is None:
                return
            yield (span := parent)

    def is_orphan(self, span: Span) -> bool:
        """Whether its parent should have come, and did not."""
        return bool(span.parent_id) and not span.remote_parent and span.parent_id not in self.spans

    def owner(self, span: Span) -> Facts | None:
        """The nearest agent or tool above a span."""
        at = span.parent_id
        path = []
        while at not in self._owners:
            facts = self.facts.get(at)
            if facts is not None and (facts.kind is AGENT or facts.kind is TOOL):
                self._owners[at] = facts
                break
            self._owners[at] = None  # Until the walk ends, so that a cycle ends it.
            path.append(at)
            if at in self.spans:
                at = self.spans[at].parent_id
        owner = self._owners[at]
        for at in path:
            self._owners[at] = owner
        return None if owner is not None and owner.span is span else owner


def _events_by_span(logs: list[LogRecord]) -> dict[str, list[Event]]:
    """Log records as events, in order and without those that a retry repeated."""
    events: dict[str, list[Event]] = {}
    seen = set()
    for record in sorted(logs, key=lambda record: record.time_ns):
        identity = record.span_id, record.time_ns, record.event_name, _fingerprint(record)
        if identity not in seen:
            seen.add(identity)
            body = decode(record.body)
            attributes = {**record.attributes, **body} if type(body) is dict else record.attributes
            name = record.event_name or as_text(record.attributes.get("event.name"))
            events.setdefault(record.span_id, []).append(Event(name, record.time_ns, attributes))
    return events


def _fingerprint(record: LogRecord) -> bytes:
    return msgspec.json.encode((record.body, record.attributes))
