"""Reads one partition. Each has a consumer to itself, so that a slow reader holds up no other."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from spanjudge.daemon.log.kafka.clients import DEADLINE_SECONDS, RETRY_SECONDS, Cluster, until_answered
from spanjudge.daemon.log.kafka.messages import has_pieces, is_piece, to_record
from spanjudge.daemon.log.kafka.probe import Probe
from spanjudge.daemon.log.packing import READ_BYTES, READ_RECORDS
from spanjudge.daemon.log.protocol import LogUnavailable, Position, Reader, Record

Commit = Callable[[TopicPartition, Position], Awaitable[None]]
logger = logging.getLogger(__name__)


async def run_reader(
    reader: Reader, cluster: Cluster, probe: Probe, group: str, where: TopicPartition, commit: Commit
) -> None:
    (committed,) = await until_answered(lambda: probe.positions(group, [where]))
    partition = KafkaPartition(cluster, probe, where, committed, commit)
    try:
        await reader(partition)
    finally:
        partition.close()


class KafkaPartition:
    def __init__(self, cluster: Cluster, probe: Probe, where: TopicPartition, committed: Position, commit: Commit):
        self.number: int = where.partition
        self.committed = committed
        self._probe = probe
        self._where = where
        self._commit = commit
        self._consumer = cluster.consumer(self._seek, fetch_max_wait_ms=5000)
        self._fetched: deque[ConsumerRecord] = deque()
        self._fetch_from = 0
        self._read_from = 0

    async def read(self, offset: int, wait: float) -> list[Record]:
        if offset != self._read_from:
            self.close()
            self._read_from = self._fetch_from = offset
        until = time.monotonic() + wait
        while True:
            try:
                if not self._fetched and not await self._fetch(until):
                    return []
                if records := await self._take():
                    self._read_from = records[-1].offset + 1
                    return records
            except LogUnavailable:
                self._consumer.discard()
                await asyncio.sleep(RETRY_SECONDS)

    async def commit(self, position: Position) -> None:
        await self._commit(self._where, position)

    def close(self) -> None:
        self._consumer.discard()
        self._fetched.clear()

    def _seek(self, consumer: AIOKafkaConsumer) -> None:
        consumer.assign([self._where])
        consumer.seek(self._where, self._fetch_from)

    async def _fetch(self, until: float) -> bool:
        """False if there is nothing more. A consumer that gives nothing while the broker has more is replaced."""
        wait = max(0.0, until - time.monotonic())
        async with self._consumer.use(wait + 2 * DEADLINE_SECONDS) as consumer:
            while not (found := await consumer.getmany(timeout_ms=wait * 1000, max_records=READ_RECORDS)):
                # Silence may be an outage, and a reader that took it for a quiet time would close traces early.
                if await self._probe.end(self._where) == await consumer.position(self._where):
                    return False
                wait = 0.1
        messages = found[self._where]
        self._warn_of_jump(messages[0].offset)
        self._fetched += messages
        self._fetch_from = messages[-1].offset + 1
        return True

    def _warn_of_jump(self, first: int) -> None:
        name = f"{self._where.topic}/{self.number}"
        if first < self._fetch_from:
            logger.warning("%s ends before offset %d, so it is read from its start", name, self._fetch_from)
        elif self._fetch_from <= self.committed.offset and 0 < self.committed.offset < first:
            logger.warning("Records %d to %d of %s were deleted unread", self.committed.offset, first - 1, name)

    async def _take(self) -> list[Record]:
        records: list[Record] = []
        size = 0
        while self._fetched and size < READ_BYTES:
            message = self._fetched[0]
            if records and has_pieces(message):  # Fetching them may fail, or be cancelled.
                break
            if not is_piece(message):
                records.append(await to_record(message, partial(self._probe.message, self._where)))
                size += len(records[-1].value)
            self._fetched.popleft()
        return records
