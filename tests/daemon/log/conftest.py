from contextlib import AsyncExitStack

import pytest

from spanjudge.daemon.log.kafka import KafkaLog
from spanjudge.daemon.log.settings import KafkaSettings, LogSettings
from spanjudge.daemon.log.sqlite import SqliteLog


@pytest.fixture
async def closing():
    async with AsyncExitStack() as stack:

        def later(log):
            stack.push_async_callback(log.close)
            return log

        yield later


@pytest.fixture
def open_sqlite(tmp_path, closing):
    async def open_log(name="", **limits):
        return closing(await SqliteLog.open(tmp_path / name, LogSettings(**limits)))

    return open_log


@pytest.fixture
def kafka_settings(kafka):
    return kafka.settings(partitions=2)


@pytest.fixture
def open_kafka(kafka_settings, closing):
    async def open_log(name="", kafka=None, **limits):
        settings = kafka_settings | {"topic_prefix": kafka_settings["topic_prefix"] + name} | (kafka or {})
        return closing(await KafkaLog.open(KafkaSettings(**settings), LogSettings(**limits)))

    return open_log


@pytest.fixture(params=["sqlite", "kafka"])
def kind(request):
    return request.param


@pytest.fixture
def open_log(request, kind):
    return request.getfixturevalue(f"open_{kind}")
