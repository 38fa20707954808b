"""Hands the receiver what a Collector's Kafka exporter writes, so that it is repartitioned by trace like the rest."""

import asyncio
import logging
from functools import partial

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.otlp.batch import Batch, Signal
from spanjudge.collectors.otlp.from_json import load_json
from spanjudge.collectors.otlp.ingest import Busy, Refusal, Sink
from spanjudge.daemon.errors import UserError
from spanjudge.daemon.log.kafka.clients import Cluster
from spanjudge.daemon.log.kafka.group import Member
from spanjudge.daemon.log.kafka.probe import Probe
from spanjudge.daemon.log.kafka.topics import topic_name
from spanjudge.daemon.log.protocol import Partition, Position, Topic
from spanjudge.daemon.log.settings import KafkaSettings

_WAIT_SECONDS = 5.0
logger = logging.getLogger(__name__)


async def relay(settings: KafkaSettings, sink: Sink) -> None:
    """Runs until cancelled. Receivers share the topic's partitions, and commit only what the sink has accepted."""
    topic = settings.collector_topic
    if topic is None or topic in {topic_name(settings, own) for own in Topic}:
        raise UserError(f"kafka.collector_topic must name a topic of the Collector's own, not {topic}")
    cluster = Cluster(settings, has_answered=True)
    probe = Probe(cluster, [])
    try:
        await Member(cluster, probe, topic_name(settings, "collector"), topic, partial(_forward, sink)).run()
    finally:
        probe.close()
        await cluster.stopped()


async def _forward(sink: Sink, partition: Partition) -> None:
    offset, warned = partition.committed.offset, False
    while True:
        records = await partition.read(offset, _WAIT_SECONDS)
        for record in records:
            try:
                await _deliver(sink, await asyncio.to_thread(_parse, record.value))
            except InputError as error:
                sink.refused(Refusal.MALFORMED)
                if not warned:
                    logger.warning("Skipping what is not OTLP traces in the Collector's topic: %s", error)
                warned = True
            offset = record.offset + 1
        if records:
            await partition.commit(Position(offset, offset, offset))


def _parse(value: bytes) -> Batch:
    if value.startswith(b"{"):
        return Batch.from_json(Signal.TRACES, load_json(value))
    return Batch.from_protobuf(Signal.TRACES, value)


async def _deliver(sink: Sink, batch: Batch) -> None:
    while True:
        try:
            return await sink.accept(batch)
        except Busy as busy:
            await asyncio.sleep(busy.retry_after)
