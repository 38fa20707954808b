"""The judge stage: takes tasks from the log, holds conversations until they are quiet, and keeps within the caps."""

import asyncio
import time
from collections import OrderedDict

import msgspec

from spanjudge.daemon.log.protocol import Partition, Position, Record, Topic
from spanjudge.daemon.metrics import catalog
from spanjudge.daemon.records import DeadLetter, Task, decode_evidence, decode_task
from spanjudge.daemon.sampling import Budget, Chance, Spend
from spanjudge.daemon.stages.context import Context
from spanjudge.daemon.stages.cursor import Cursor
from spanjudge.daemon.stages.hearing import Bench, Hearing

MAX_HELD_BYTES = 64_000_000
"""Past this, a process judges its oldest conversations without waiting for them to go quiet."""


class JudgeStage:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._bench = Bench(context)
        self._workers: set[_Worker] = set()

    @property
    def busy(self) -> bool:
        return any(worker.in_flight for worker in self._workers)

    async def run(self) -> None:
        async with self._bench:
            await self._context.log.share(Topic.TASKS, self._read)

    async def _read(self, partition: Partition) -> None:
        worker = _Worker(self._context, self._bench, partition)
        self._workers.add(worker)
        try:
            async with worker.cursor, asyncio.TaskGroup() as group:
                group.create_task(worker.take_tasks(group))
                while True:
                    await asyncio.sleep(0.25)
                    worker.room = MAX_HELD_BYTES // len(self._workers)
                    await worker.cursor.secure(worker.position())
                    self._show_budgets()
        finally:
            self._workers.remove(worker)

    def _show_budgets(self) -> None:
        metrics = self._context.metrics
        metrics.set(catalog.BUDGET_USED, value=max(worker.budget_used for worker in self._workers))
        metrics.set(catalog.SAMPLING_THROTTLE, value=min(worker.budget.throttle for worker in self._workers))


class _Worker:
    """Lives as long as its partition is assigned."""

    def __init__(self, context: Context, bench: Bench, partition: Partition) -> None:
        self._context, self._bench, self._number = context, bench, partition.number
        self._resumed = partition.committed
        self._partitions = context.log.partitions(Topic.TASKS)
        spend = msgspec.json.decode(self._resumed.note, type=Spend) if self._resumed.note else None
        self.budget = Budget(self._partitions, spend)
        self.cursor = Cursor(partition, self._resumed.offset)
        self.in_flight: set[int] = set()
        self.room = MAX_HELD_BYTES
        self._held: OrderedDict[tuple[str, str], tuple[Record, Task]] = OrderedDict()
        self._held_bytes = 0
        self._unfinished: set[int] = set()
        """The offsets of tasks that have been read and are neither held nor done."""
        self._unfinished_turns: set[int] = set()
        self._next_start = 0.0
        self._out_of_budget = False

    @property
    def budget_used(self) -> float:
        return 1.0 if self._out_of_budget else self.budget.used(self._context.current.settings.sampling, time.time())

    def position(self) -> Position:
        """Held conversations keep `offset` back. `mark` moves on past them, so that done work is not done again."""
        mark = max(self._resumed.mark, min(self._unfinished_turns, default=self.cursor.next))
        oldest_held = next((record.offset for record, _ in self._held.values()), self.cursor.next)
        offset = min(oldest_held, min(self._unfinished, default=oldest_held))
        return Position(offset, mark, offset, msgspec.json.encode(self.budget.spend).decode())

    async def take_tasks(self, group: asyncio.TaskGroup) -> None:
        while True:
            records = await self.cursor.read()
            for record in records:
                await self._release_quiet(group, max(self.cursor.clock, record.at))
                await self._take(group, record)
                self.cursor.reach(record)
            await self._release_quiet(group, self.cursor.now)

    async def _take(self, group: asyncio.TaskGroup, record: Record) -> None:
        try:
            task = decode_task(record.value)
            decode_evidence(task.evidence)
        except msgspec.DecodeError as error:
            await self._context.bury(DeadLetter("judge", repr(error), Topic.TASKS, self._number, record.value))
            return
        if task.conversation:
            self._hold(record, task)
        elif record.offset >= self._resumed.mark:
            self._unfinished_turns.add(record.offset)
            await self._start(group, record, task)

    def _hold(self, record: Record, task: Task) -> None:
        key = task.judge, task.conversation
        if key in self._held:
            if self._held[key][1].ended_ns > task.ended_ns:
                return
            self._held_bytes -= len(self._held.pop(key)[0].value)
        self._held[key] = record, task
        self._held_bytes += len(record.value)

    async def _release_quiet(self, group: asyncio.TaskGroup, now: float) -> None:
        quiet = self._context.current.settings.sampling.conversation_quiet_seconds
        while self._held:
            key, (record, task) = next(iter(self._held.items()))
            if record.at + quiet > now and self._held_bytes <= self.room:
                return
            del self._held[key]
            self._held_bytes -= len(record.value)
            # A conversation is counted when it went quiet, or it would be too old for the shortest window.
            task.at = min(now, record.at + quiet)
            await self._start(group, record, task)

    async def _start(self, group: asyncio.TaskGroup, record: Record, task: Task) -> None:
        self._unfinished.add(record.offset)
        sampling = self._context.current.settings.sampling
        chance = self.budget.thin(sampling, Chance(task.draw, task.probability, task.floor), record.at, time.time())
        if not chance.won:
            self._context.metrics.add(catalog.TASKS_THINNED, task.judge)
            self._finish(record)
            return
        task.probability = chance.probability
        hearing = Hearing(self._context, self._bench, self._number, record, task)
        if hearing.estimate[0]:
            await self._wait_for_caps(hearing)
        await self._bench.slots.acquire()
        self.budget.charge(time.time(), *hearing.estimate)
        self.in_flight.add(record.offset)
        # A callback, unlike `finally`, runs even for a task that is cancelled before it starts.
        group.create_task(self._hear(record, hearing)).add_done_callback(lambda _: self._bench.slots.release())

    async def _wait_for_caps(self, hearing: Hearing) -> None:
        while not hearing.expired:
            sampling = self._context.current.settings.sampling
            self._out_of_budget = self.budget.used(sampling, time.time(), *hearing.estimate) > 1
            wait = self._next_start - time.monotonic()
            if wait <= 0 and not self._out_of_budget and not self._context.stopping:
                if sampling.max_per_minute:
                    # A second of credit keeps an uneven flow, or a slow timer, from falling below the cap.
                    gap = 60 * self._partitions / sampling.max_per_minute
                    self._next_start = max(self._next_start, time.monotonic() - 1) + gap
                return
            await asyncio.sleep(min(wait, 0.5) if wait > 0 else 0.5)

    async def _hear(self, record: Record, hearing: Hearing) -> None:
        tokens, dollars = await hearing.hold()
        self.budget.charge(time.time(), tokens - hearing.estimate[0], dollars - hearing.estimate[1])
        self._finish(record)

    def _finish(self, record: Record) -> None:
        for offsets in (self._unfinished, self._unfinished_turns, self.in_flight):
            offsets.discard(record.offset)
