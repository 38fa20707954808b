"""Small ways to read a log in tests."""

import asyncio
import inspect
from contextlib import asynccontextmanager, suppress

from spanjudge.daemon.log.protocol import LogUnavailable


async def read_all(log, topic, offset=0):
    """Every record from an offset, by partition."""
    found = {}

    async def reader(partition):
        records = found[partition.number] = []
        while run := await partition.read(records[-1].offset + 1 if records else offset, 0):
            records += run

    await log.follow(topic, reader)
    return found


async def values(log, topic):
    return [record.value for record in (await read_all(log, topic))[0]]


async def on_first_partition(log, topic, action):
    results = []

    async def reader(partition):
        if partition.number == 0:
            results.append(await action(partition))

    await log.follow(topic, reader)
    return results[0]


async def commit(log, topic, position):
    await on_first_partition(log, topic, lambda partition: partition.commit(position))


async def committed(log, topic):
    return await on_first_partition(log, topic, lambda partition: asyncio.sleep(0, partition.committed))


async def refusal(log, topic, value=b"x"):
    """Why an append was refused, or None."""
    try:
        await log.append(topic, [(0, value)])
    except LogUnavailable as error:
        return error.cause
    return None


async def until(probe, expected=True):
    found = None
    with suppress(TimeoutError):
        async with asyncio.timeout(90):
            while True:
                found = probe()
                if inspect.isawaitable(found):
                    found = await found
                if found == expected:
                    break
                await asyncio.sleep(0.05)
    assert found == expected


@asynccontextmanager
async def running(coroutine):
    task = asyncio.create_task(coroutine)
    try:
        yield task
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
