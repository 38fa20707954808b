"""Membership of a consumer group. The member fetches nothing itself: it learns its partitions, and commits."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import KafkaError

from spanjudge.daemon.log.kafka.clients import RETRY_SECONDS, Cluster
from spanjudge.daemon.log.kafka.messages import to_commit
from spanjudge.daemon.log.kafka.partition import run_reader
from spanjudge.daemon.log.kafka.probe import Probe
from spanjudge.daemon.log.protocol import LogUnavailable, Position, Reader

_COMMIT_SECONDS = 2.0
_REBALANCE_SECONDS = 30

logger = logging.getLogger(__name__)


class Member(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, cluster: Cluster, probe: Probe, group: str, topic: str, reader: Reader) -> None:
        self._cluster = cluster
        self._probe = probe
        self._group = group
        self._topic = topic
        self._reader = reader
        self._readers: set[asyncio.Task[None]] = set()
        self._failure: asyncio.Future[None] = asyncio.Future()
        session_ms = round(cluster.settings.session_timeout_seconds * 1000)
        self._consumer = cluster.consumer(
            lambda consumer: consumer.subscribe([topic], listener=self),
            group_id=group,
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=min(500, session_ms // 5),  # A member hears of a rebalance by its heartbeat.
            rebalance_timeout_ms=_REBALANCE_SECONDS * 1000,
            metadata_max_age_ms=3000,  # Or a topic that is made after we joined would be found only in 5 minutes.
        )

    async def run(self) -> None:
        """Until cancelled, or until a reader raises."""
        polling = asyncio.create_task(self._poll())
        polling.add_done_callback(self._note_failure)
        try:
            await self._failure
        finally:
            polling.cancel()
            try:
                await self._stop_readers()  # Before leaving, so that their last commits count.
            finally:
                self._consumer.discard()

    async def _poll(self) -> None:
        while True:
            try:
                async with self._consumer.use(2 * _REBALANCE_SECONDS) as consumer:
                    await consumer.getmany(timeout_ms=1000)
            except LogUnavailable:
                await self._stop_readers()
                await asyncio.sleep(RETRY_SECONDS)

    async def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        consumer: AIOKafkaConsumer | None = self._consumer.current
        # A discarded consumer can still complete a rebalance while it stops.
        if consumer is None or self._failure.done() or self._readers or consumer.assignment() != set(assigned):
            return
        if not consumer.partitions_for_topic(self._topic):
            logger.warning("Waiting for the Kafka topic %s to be created", self._topic)
        consumer.pause(*assigned)  # Every rebalance forgets pauses.
        for where in assigned:
            reading = run_reader(self._reader, self._cluster, self._probe, self._group, where, self._commit)
            task = asyncio.create_task(reading)
            task.add_done_callback(self._readers.discard)
            task.add_done_callback(self._note_failure)
            self._readers.add(task)

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        await self._stop_readers()

    async def _stop_readers(self) -> None:
        for task in self._readers:
            if not task.cancelling():
                task.cancel()
        if self._readers:
            await asyncio.wait(self._readers)

    def _note_failure(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()) and not self._failure.done():
            self._failure.set_exception(error)

    async def _commit(self, where: TopicPartition, position: Position) -> None:
        # Not through `use`: a lost commit is no reason to leave the group.
        if consumer := self._consumer.current:
            with suppress(KafkaError, TimeoutError):
                async with asyncio.timeout(_COMMIT_SECONDS):
                    await consumer.commit({where: to_commit(position)})
