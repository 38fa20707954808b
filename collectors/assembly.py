"""Gathers spans that arrive split, repeated and in any order into traces.

An assembler serves one partition of the log. It knows time only by the records' own clock, so reading the same
records again closes the same traces.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Literal, Self

import msgspec
from pydantic import BaseModel, Field

from spanjudge.collectors.closed_traces import Judged, Memory, Recent, spans_of_turns
from spanjudge.collectors.open_trace import OBJECT_BYTES, Item, OpenTrace
from spanjudge.collectors.otlp.limits import SPANS_PER_TRACE
from spanjudge.collectors.span import Span, Trace

PAUSE_IDLES = 12
"""How many idle times a turn may pause between two of its steps."""
USUAL_TURN_SECONDS = 1800
"""Up to this age a trace that keeps growing stays open, however much of the log it holds back."""
SMALL_SHARE = 0.001
"""A trace that takes less of the room than this is not to blame when it runs out."""

Reason = Literal["complete", "idle", "age", "memory"]


class AssemblySettings(BaseModel, extra="forbid", frozen=True):
    grace_seconds: float = Field(2.0, ge=0, le=600)
    """How long a trace with its root and every parent waits for more."""
    retry_seconds: float = Field(15.0, ge=0, le=600)
    """How long it waits instead if the span of a tool or a model call seems to be missing."""
    idle_seconds: float = Field(300.0, gt=0, le=86400)
    """How long a trace that lacks its root or a parent waits for more. In mid-turn it waits 12 times as long."""
    max_age_seconds: float = Field(10800.0, gt=0, le=86400)
    """A trace that is still open is judged at this age, as far as it has come."""
    max_replay_bytes: int = Field(4 * 2**30, ge=2**20)
    """A trace that has paused, or is 30 minutes old, is judged once its partition has taken this much since it began.
    The log keeps all of that, and a restart reads it again. Without Kafka it is at most half of `log.max_bytes`."""
    max_open_bytes: int = Field(128_000_000, ge=1_000_000)
    """The memory of one process for open traces. Past it, the largest is judged early."""


class Closed(msgspec.Struct, gc=False):
    trace: Trace
    reason: Reason
    at: float
    recall: int
    """The first record of any trace that was open then."""
    held: OpenTrace
    may_wait: bool
    """Whether `Assembler.wait_longer` would give it more time."""

    @property
    def gave_way(self) -> bool:
        """Whether a limit ended it before it was whole."""
        return self.reason in ("age", "memory") and not self.trace.complete


class _Queue:
    """Open traces that wait equally long, in the order in which they were last touched."""

    def __init__(self, reason: Reason, seconds: float, longer: Self | None = None) -> None:
        self.reason, self.seconds = reason, seconds
        self.longer = longer if longer and longer.seconds > seconds else None
        self.traces: OrderedDict[str, OpenTrace] = OrderedDict()
        self.size = 0


class Assembler:
    def __init__(self, settings: AssemblySettings, process: list["Assembler"] | None = None) -> None:
        """`process` has the assemblers that share one room, and this one joins them."""
        self._settings = settings
        self._process = [] if process is None else process
        self._process.append(self)
        self.room = settings.max_open_bytes
        self.late_spans = 0
        self._open: OrderedDict[str, OpenTrace] = OrderedDict()
        """Oldest first. One that has closed stays until it is remembered."""
        self._retrying = _Queue("complete", settings.retry_seconds)
        self._settling = _Queue("complete", settings.grace_seconds, self._retrying)
        self._paused = _Queue("idle", settings.idle_seconds * PAUSE_IDLES)
        self._waiting = _Queue("idle", settings.idle_seconds, self._paused)
        self._queues = self._settling, self._retrying, self._paused, self._waiting
        self._queue_of: dict[str, _Queue] = {}
        self._by_size: defaultdict[int, OrderedDict[str, OpenTrace]] = defaultdict(OrderedDict)
        """By the power of two of their size, which finds a large one among a million at once."""
        self._size = self._logged = 0
        self._judged = Recent()
        # Kept whole, because an early root names the agent of a turn that comes after it. Kept apart, because
        # ordinary traffic would otherwise crowd out the judged.
        self._turnless = Recent()
        self._now = 0.0

    def __len__(self) -> int:
        return len(self._queue_of)

    @property
    def settling(self) -> bool:
        return bool(self._settling.traces)

    @property
    def crowded(self) -> bool:
        """Whether this assembler or another of the process has yet to close a trace for memory."""
        return sum(each._size for each in self._process) > self.room

    def needs(self, next_offset: int) -> tuple[int, int]:
        """The first record of an open trace, and the earlier one from which a restarted reader should catch up."""
        for oldest in self._open.values():
            return oldest.first_offset, oldest.recall
        return next_offset, self._horizon(next_offset)

    def add(self, items: Iterable[Item], offset: int, now: float, record_bytes: int = 0) -> None:
        self._now = now
        self._logged += record_bytes
        recall = self._horizon(offset)
        by_trace: defaultdict[str, list[Item]] = defaultdict(list)
        for item in items:
            by_trace[item.trace_id].append(item)
        for trace_id, arrived in by_trace.items():
            held = self._open.get(trace_id)
            if held is None:
                held = OpenTrace(Trace(trace_id), offset, recall, now, self._logged)
                if not (arrived := self._resume(held, arrived)):
                    continue
                self._open[trace_id] = held
            else:
                self._unqueue(held)
                arrived = self._unjudged(held, arrived)
            held.take(arrived)
            held.touched_at = now
            self._enqueue(held, self._settling if held.complete else self._waiting)

    def close_one(self, now: float) -> Closed | None:
        """A trace that is due, if there is one. Call `remember` or `wait_longer` with it before adding more."""
        self._now = now
        for queue in self._queues:
            for held in queue.traces.values():
                if (due := held.touched_at + queue.seconds) <= now:
                    at = held.touched_at if queue.reason == "complete" else due
                    return self._close(held, queue.reason, at, may_wait=queue.longer is not None)
                break
        for trace_id, held in self._open.items():
            if trace_id in self._queue_of:
                if self._too_old(held):
                    return self._close(held, "age", min(now, held.opened_at + self._settings.max_age_seconds))
                break
        if self.crowded and (least_loss := self._least_loss()):
            return self._close(least_loss, "memory", least_loss.touched_at)
        return None

    def wait_longer(self, closed: Closed) -> None:
        """Takes back a trace that `may_wait`, since what it holds says that more is to come."""
        self._enqueue(closed.held, self._retrying if closed.held.complete else self._paused)

    def remember(self, closed: Closed, anchors: Collection[str]) -> None:
        """`anchors` are the spans of the turns that the trace gave."""
        trace, held, earlier = closed.trace, closed.held, closed.held.earlier
        del self._open[trace.trace_id]
        if not anchors and not earlier and held.size <= self._share // 32:
            self._turnless.put(trace.trace_id, Memory(closed.at, closed.recall, held.size, held.trace))
            return
        judged = spans_of_turns(trace, anchors)
        judged.sealed = closed.reason != "age" and not trace.complete and not trace.spans.keys() >= set(anchors)
        judged.gave_way, judged.cut = closed.gave_way, not anchors and (trace.cut or not trace.complete)
        if earlier:
            late = held.trace.spans.keys() - trace.spans.keys()
            self._count_late(earlier, len(late))
            judged.inside = " ".join((judged.inside, *late, earlier.inside[: 17 * SPANS_PER_TRACE]))
            judged.outside += " " + earlier.outside[: 17 * SPANS_PER_TRACE]
        size = len(judged.inside) + len(judged.outside) + len(judged.awaited) + OBJECT_BYTES // 2
        self._judged.put(trace.trace_id, Memory(closed.at, closed.recall, size, judged))

    def _too_old(self, held: OpenTrace) -> bool:
        age, settings = self._now - held.opened_at, self._settings
        unusual = age >= USUAL_TURN_SECONDS or held.trace.trace_id in self._paused.traces
        return age >= settings.max_age_seconds or (unusual and self._logged - held.logged > settings.max_replay_bytes)

    def _least_loss(self) -> OpenTrace | None:
        """None if another assembler holds it.

        Traces that are whole, or may be dead, go first, unless a flood of others would leave them no time at all.
        """
        for index, queue in enumerate(self._queues[:-1]):
            if sum(each._queues[index].size for each in self._process) > self.room / 4:
                return next(iter(queue.traces.values()), None)
        power = max(power for each in self._process for power in each._by_size)
        if 2**power < self.room * SMALL_SHARE:  # A flood of tiny traces, among which any real turn is the largest.
            fullest = max(self._process, key=lambda each: each._waiting.size)
            return next(iter(self._waiting.traces.values())) if fullest is self else None
        largest = self._by_size.get(power)
        return max(islice(largest.values(), 8), key=lambda held: held.size) if largest else None

    @property
    def _share(self) -> int:
        return self.room // len(self._process)

    def _oldest_open(self, otherwise: int) -> int:
        return next(iter(self._open.values())).first_offset if self._open else otherwise

    def _horizon(self, offset: int) -> int:
        known = self._judged.trim(self._now, self._share // 6), self._turnless.trim(self._now, self._share // 16)
        return min(self._oldest_open(offset), *(offset if recall is None else recall for recall in known))

    def _resume(self, held: OpenTrace, arrived: list[Item]) -> list[Item]:
        """What a newly opened trace starts with, given what is remembered under its id."""
        trace_id = held.trace.trace_id
        memory = self._judged.by_id.get(trace_id) or self._turnless.by_id.get(trace_id)
        if memory is None:
            return arrived
        if isinstance(memory.kept, Judged):
            held.earlier, held.trace.cut = memory.kept, memory.kept.cut
            return self._unjudged(held, arrived)
        before = memory.kept
        if all(isinstance(item, Span) and item.span_id in before.spans for item in arrived):
            return []
        self._turnless.drop(trace_id)
        held.trace.cut = before.cut
        return [*before.spans.values(), *before.logs, *arrived]

    def _unjudged(self, held: OpenTrace, arrived: list[Item]) -> list[Item]:
        if (earlier := held.earlier) is None:
            return arrived
        fresh = []
        for item in arrived:
            known = item.span_id in earlier.inside or item.span_id in earlier.outside
            if known or earlier.sealed:
                is_new = not known or item.span_id in earlier.awaited
                self._count_late(earlier, is_new and isinstance(item, Span))
            else:
                fresh.append(item)
        return fresh

    def _count_late(self, earlier: Judged, spans: int) -> None:
        if not earlier.gave_way:
            self.late_spans += spans

    def _enqueue(self, held: OpenTrace, queue: _Queue) -> None:
        trace_id = held.trace.trace_id
        self._queue_of[trace_id] = queue
        queue.traces[trace_id] = self._by_size[held.size.bit_length()][trace_id] = held
        queue.size += held.size
        self._size += held.size

    def _unqueue(self, held: OpenTrace) -> None:
        trace_id, power = held.trace.trace_id, held.size.bit_length()
        queue = self._queue_of.pop(trace_id)
        del queue.traces[trace_id], self._by_size[power][trace_id]
        if not self._by_size[power]:
            del self._by_size[power]
        queue.size -= held.size
        self._size -= held.size

    def _close(self, held: OpenTrace, reason: Reason, at: float, may_wait: bool = False) -> Closed:
        self._unqueue(held)
        return Closed(held.readable(), reason, at, self._oldest_open(held.first_offset), held, may_wait)
