from pathlib import Path

from spanjudge.daemon.log.protocol import Log
from spanjudge.daemon.log.settings import KafkaSettings, LogSettings
from spanjudge.daemon.log.sqlite import SqliteLog


async def open_log(data: Path, limits: LogSettings, kafka: KafkaSettings, *, visiting: bool = False) -> Log:
    """Kafka if any broker is named, else the embedded log. A visitor neither creates topics nor trims."""
    if not kafka.brokers:
        return await SqliteLog.open(data, limits, tidy=not visiting)
    from spanjudge.daemon.log.kafka import KafkaLog

    return await KafkaLog.open(kafka, limits, create=not visiting)
