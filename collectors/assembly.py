"""Gathers spans that arrive split, repeated and in any order into traces.

An assembler serves one partition of the log. It knows time only by the records' own clock, so reading the same
records again closes the same traces.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterable
from typing import Literal

import msgspec
from pydantic import BaseModel, Field

from spanjudge.collectors.otlp.limits import SPANS_PER_TRACE
from spanjudge.collectors.span import LogRecord, Span, Trace

REMEMBER_SECONDS = 600
"""Twice as long as a Collector retries."""
OBJECT_BYTES = 700
"""What Python adds to each span or trace that it holds."""

Reason = Literal["complete", "idle", "age", "memory"]


class AssemblySettings(BaseModel, extra="forbid", frozen=True, use_attribute_docstrings=True):
    grace_seconds: float = Field(2.0, ge=0, le=600)
    """How long a trace with its root and every parent waits for more."""
    idle_seconds: float = Field(300.0, gt=0, le=86400)
    """How long a trace that lacks its root or a parent waits for more."""
    max_age_seconds: float = Field(1800.0, gt=0, le=86400)
    """A trace that is still growing is judged at this age, as far as it has come."""
    max_open_bytes: int = Field(128_000_000, ge=1_000_000)
    """The memory of one process for open traces. Past it, the oldest are judged early."""


class _Judged(msgspec.Struct, gc=False):
    """What is remembered of a trace that gave turns. Ids are joined by spaces, which takes a third of the memory."""

    inside: str
    """The spans of those turns. Whatever arrives beneath them is late."""
    outside: str
    """The other spans. More turns may yet arrive beneath them."""
    sealed: bool
    """A turn was judged without its top, so there is no telling which later spans belong to it."""


class OpenTrace(msgspec.Struct, gc=False):
    trace: Trace
    first_offset: int
    recall: int
    """Where a reader must start, to know at `first_offset` what the assembler knew then."""
    opened_at: float
    earlier: _Judged | None
    touched_at: float = 0.0
    missing: set[str] = set()
    rooted: bool = False
    size: int = 0


class Closed(msgspec.Struct, gc=False):
    trace: Trace
    reason: Reason
    at: float
    first_offset: int
    recall: int
    """The first record of any trace that was open then."""
    size: int
    earlier: _Judged | None


class _Memory(msgspec.Struct, gc=False):
    at: float
    recall: int
    size: int
    kept: _Judged | Trace


class _Recent:
    """Closed traces, oldest first, within an age and a size."""

    def __init__(self) -> None:
        self.by_id: OrderedDict[str, _Memory] = OrderedDict()
        self._size = 0

    def put(self, trace_id: str, memory: _Memory) -> None:
        self.drop(trace_id)
        self.by_id[trace_id] = memory
        self._size += memory.size

    def drop(self, trace_id: str) -> None:
        if memory := self.by_id.pop(trace_id, None):
            self._size -= memory.size

    def trim(self, now: float, room: int) -> int | None:
        """Returns the offset from which the rest could be learnt again."""
        while self.by_id:
            trace_id, oldest = next(iter(self.by_id.items()))
            if self._size <= room and oldest.at > now - REMEMBER_SECONDS:
                return oldest.recall
            self.drop(trace_id)
        return None


class Assembler:
    def __init__(self, settings: AssemblySettings) -> None:
        self._settings = settings
        self.room = settings.max_open_bytes
        """This partition's share of the memory."""
        self.late_spans = 0
        self._open: OrderedDict[str, OpenTrace] = OrderedDict()
        # Each open trace is in one of these two, which are ordered by when they were last touched.
        self._settling: OrderedDict[str, OpenTrace] = OrderedDict()
        self._waiting: OrderedDict[str, OpenTrace] = OrderedDict()
        self._size = self._settling_size = 0
        self._giant = ""
        """The latest trace to take over half the room."""
        self._judged = _Recent()
        # Kept whole, because an early root names the agent of a turn that comes after it. Kept apart, because
        # ordinary traffic would otherwise crowd out the judged.
        self._turnless = _Recent()
        self._now = 0.0

    def __len__(self) -> int:
        return len(self._open)

    @property
    def settling(self) -> bool:
        return bool(self._settling)

    def needs(self, next_offset: int) -> tuple[int, int]:
        """The first record of an open trace, and the earlier one from which a restarted reader should catch up."""
        for oldest in self._open.values():
            return oldest.first_offset, oldest.recall
        return next_offset, self._horizon(next_offset)

    def add(self, items: Iterable[Span | LogRecord], offset: int, now: float) -> None:
        self._now = now
        recall = self._horizon(offset)
        by_trace: defaultdict[str, list[Span | LogRecord]] = defaultdict(list)
        for item in items:
            by_trace[item.trace_id].append(item)
        for trace_id, arrived in by_trace.items():
            held = self._open.get(trace_id)
            if held is None:
                held = OpenTrace(Trace(trace_id), offset, recall, now, None)
                if not (arrived := self._resume(held, arrived)):
                    continue
                self._open[trace_id] = held
            else:
                self._unqueue(trace_id)
                arrived = self._unjudged(held, arrived)
            self._fill(held, arrived)
            held.touched_at = now
            if held.rooted and not held.missing:
                self._settling[trace_id] = held
                self._settling_size += held.size
            else:
                self._waiting[trace_id] = held
            if held.size > self.room / 2:
                self._giant = trace_id

    def close_one(self, now: float) -> Closed | None:
        """A trace that is due, if there is one. Tell `remember` what came of it before adding more."""
        settings, self._now = self._settings, now
        for held in self._settling.values():
            if held.touched_at + settings.grace_seconds <= now:
                return self._close(held, "complete", held.touched_at)
            break
        for held in self._waiting.values():
            if held.touched_at + settings.idle_seconds <= now:
                return self._close(held, "idle", held.touched_at + settings.idle_seconds)
            break
        for held in self._open.values():
            if held.opened_at + settings.max_age_seconds <= now:
                return self._close(held, "age", held.opened_at + settings.max_age_seconds)
            break
        if self._size > self.room:
            held = self._least_loss()
            return self._close(held, "memory", held.touched_at)
        return None

    def remember(self, closed: Closed, anchors: Collection[str]) -> None:
        """`anchors` are the spans of the turns that the trace gave."""
        trace, earlier = closed.trace, closed.earlier
        if not anchors and not earlier:
            self._turnless.put(trace.trace_id, _Memory(closed.at, closed.recall, closed.size, trace))
            return
        judged = _Judged(" ".join(trace.spans), "", False)
        if not _is_one_turn(trace, anchors):
            inside = _beneath(anchors, trace.spans)
            sealed = closed.reason != "age" and not trace.complete and not trace.spans.keys() >= set(anchors)
            judged = _Judged(" ".join(inside), " ".join(trace.spans.keys() - inside), sealed)
        if earlier:
            judged.inside += " " + earlier.inside[: 17 * SPANS_PER_TRACE]
            judged.outside += " " + earlier.outside[: 17 * SPANS_PER_TRACE]
        size = len(judged.inside) + len(judged.outside) + OBJECT_BYTES // 2
        self._judged.put(trace.trace_id, _Memory(closed.at, closed.recall, size, judged))

    def _least_loss(self) -> OpenTrace:
        """A giant goes alone. A whole trace loses only its grace, unless a flood of others would leave it none."""
        if giant := self._open.get(self._giant):
            return giant
        return next(iter((self._settling if self._settling_size > self.room / 4 else self._waiting).values()))

    def _oldest_open(self, otherwise: int) -> int:
        return next(iter(self._open.values())).first_offset if self._open else otherwise

    def _horizon(self, offset: int) -> int:
        known = self._judged.trim(self._now, self.room // 6), self._turnless.trim(self._now, self.room // 16)
        return min(self._oldest_open(offset), *(offset if recall is None else recall for recall in known))

    def _resume(self, held: OpenTrace, arrived: list[Span | LogRecord]) -> list[Span | LogRecord]:
        """What a newly opened trace starts with, given what is remembered under its id."""
        trace_id = held.trace.trace_id
        memory = self._judged.by_id.get(trace_id) or self._turnless.by_id.get(trace_id)
        if memory is None:
            return arrived
        if isinstance(memory.kept, _Judged):
            held.earlier = memory.kept
            return self._unjudged(held, arrived)
        before = memory.kept
        if all(isinstance(item, Span) and item.span_id in before.spans for item in arrived):
            return []
        self._turnless.drop(trace_id)
        return [*before.spans.values(), *before.logs, *arrived]

    def _unjudged(self, held: OpenTrace, arrived: list[Span | LogRecord]) -> list[Span | LogRecord]:
        if (earlier := held.earlier) is None:
            return arrived
        fresh = []
        for item in arrived:
            if earlier.sealed or item.span_id in earlier.inside or item.span_id in earlier.outside:
                self.late_spans += isinstance(item, Span)
            else:
                fresh.append(item)
        return fresh

    def _fill(self, held: OpenTrace, arrived: list[Span | LogRecord]) -> None:
        trace, spans, missing, earlier = held.trace, held.trace.spans, held.missing, held.earlier
        size = 0 if held.size else OBJECT_BYTES
        for item in arrived:
            if isinstance(item, LogRecord):
                if len(trace.logs) >= SPANS_PER_TRACE:
                    trace.cut = True
                    continue
                trace.logs.append(item)
            elif item.span_id in spans:
                continue
            else:
                parent = item.parent_id
                top = not parent or item.remote_parent
                # Past the limit, only what completes the trace is taken.
                if len(spans) >= SPANS_PER_TRACE and item.span_id not in missing and (held.rooted or not top):
                    trace.cut = True
                    continue
                spans[item.span_id] = item
                missing.discard(item.span_id)
                if top or (earlier and (parent in earlier.inside or parent in earlier.outside)):
                    held.rooted = True
                elif parent not in spans:
                    missing.add(parent)
            size += item.size + OBJECT_BYTES
        held.size += size
        self._size += size

    def _unqueue(self, trace_id: str) -> None:
        if held := self._settling.pop(trace_id, None):
            self._settling_size -= held.size
        else:
            del self._waiting[trace_id]

    def _close(self, held: OpenTrace, reason: Reason, at: float) -> Closed:
        trace, recall = held.trace, self._oldest_open(held.first_offset)
        del self._open[trace.trace_id]
        self._unqueue(trace.trace_id)
        self._size -= held.size
        trace.complete = held.rooted and not held.missing
        if earlier := held.earlier:
            stragglers = [
                span.span_id
                for span in trace.spans.values()
                if span.parent_id and not span.remote_parent and span.parent_id in earlier.inside
            ]
            late = _beneath(stragglers, trace.spans)
            trace.spans = {span_id: span for span_id, span in trace.spans.items() if span_id not in late}
            earlier.inside = " ".join((*late, earlier.inside))
            self.late_spans += len(late)
        return Closed(trace, reason, at, held.first_offset, recall, held.size, earlier)


def _is_one_turn(trace: Trace, anchors: Collection[str]) -> bool:
    """The usual trace, which needs no walk: the only span without its parent here is an anchor."""
    spans = trace.spans
    tops = [span_id for span_id, span in spans.items() if span.parent_id not in spans]
    return len(tops) == 1 and tops[0] in anchors


def _beneath(tops: Collection[str], spans: dict[str, Span]) -> set[str]:
    """The given ids, and every span below them."""
    children = defaultdict(list)
    for span in spans.values():
        children[span.parent_id].append(span.span_id)
    found, queue = set(tops), list(tops)
    while queue:
        below = children.pop(queue.pop(), ())
        found.update(below)
        queue.extend(below)
    return found
