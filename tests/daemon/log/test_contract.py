"""What both logs promise. Opening one twice stands for a second process, or a restart."""

import asyncio
import random
import time

import pytest

from spanjudge.daemon.log.protocol import Backlog, Position, Topic
from tests.support.logs import commit, committed, on_first_partition, read_all, refusal, running, until, values


@pytest.fixture
async def log(open_log):
    return await open_log()


async def test_values_come_back_in_order_from_their_own_topic_and_partition(log, open_log):
    last = log.partitions(Topic.SPANS) - 1
    began = time.time()
    await log.append(Topic.SPANS, [(last, b"one"), (last, b""), (last, b"\0three")])
    await log.append(Topic.TASKS, [(0, b"task")])
    await log.append(Topic.SPANS, [])

    found = await read_all(await open_log(), Topic.SPANS)

    records = found.pop(last)
    assert [record.value for record in records] == [b"one", b"", b"\0three"]
    assert records[0].offset < records[1].offset < records[2].offset
    assert all(began - 0.01 <= record.at <= time.time() for record in records)
    assert not any(found.values())


async def test_concurrent_appends_all_land_once(log):
    sent = [b"%d" % number for number in range(1500)]
    await asyncio.gather(*(log.append(Topic.VERDICTS, [(0, value)]) for value in sent))
    assert sorted(await values(log, Topic.VERDICTS)) == sorted(sent)


async def test_a_reader_may_go_back_and_forth(log):
    await log.append(Topic.VERDICTS, [(0, b"a"), (0, b"b"), (0, b"c")])
    a, b, c = (await read_all(log, Topic.VERDICTS))[0]

    async def jump(partition):
        return [(await partition.read(record.offset, 0))[0] for record in (c, a, b, b)]

    assert await on_first_partition(log, Topic.VERDICTS, jump) == [c, a, b, b]


async def test_large_values_of_two_writers_stay_whole_and_can_be_read_from_their_offsets(log, open_log):
    sent = [random.Random(seed).randbytes(3_000_000) for seed in range(2)]
    writers = zip([log, await open_log()], sent, strict=True)
    await asyncio.gather(*(writer.append(Topic.VERDICTS, [(0, value), (0, b"small")]) for writer, value in writers))

    records = (await read_all(log, Topic.VERDICTS))[0]
    assert sorted(record.value for record in records) == sorted([*sent, b"small", b"small"])
    assert (await read_all(log, Topic.VERDICTS, records[0].offset))[0] == records


async def test_a_read_is_bounded_however_well_values_compress(log):
    await log.append(Topic.VERDICTS, [(0, bytes(400_000))] * 50)
    run = await on_first_partition(log, Topic.VERDICTS, lambda partition: partition.read(0, 0))
    assert 0 < sum(len(record.value) for record in run) < 2_000_000
    assert len(await values(log, Topic.VERDICTS)) == 50


async def test_a_waiting_reader_is_woken(log):
    reading = on_first_partition(log, Topic.VERDICTS, lambda partition: partition.read(0, 3600))
    async with running(reading) as task:
        await asyncio.sleep(0.2)
        await log.append(Topic.VERDICTS, [(0, b"news")])
        assert [record.value for record in await task] == [b"news"]


async def test_a_reader_finds_what_another_process_appends(log, open_log):
    seen = []

    async def reader(partition):
        offset = 0
        while True:
            for record in await partition.read(offset, 0.05):
                seen.append(record.value)
                offset = record.offset + 1

    async with running(log.share(Topic.SPANS, reader)):
        await (await open_log()).append(Topic.SPANS, [(0, b"retried")])
        await until(lambda: seen, [b"retried"])


async def test_a_position_outlives_its_reader(log, open_log):
    assert await committed(log, Topic.VERDICTS) == Position()
    position = Position(offset=2, mark=3, recall=1, note=' 語"' * 666)
    await commit(log, Topic.VERDICTS, position)
    assert await committed(await open_log(), Topic.VERDICTS) == position
    assert await committed(log, Topic.TASKS) == Position()


async def test_a_commit_made_while_being_cancelled_counts(log):
    started = []

    async def reader(partition):
        started.append(partition.number)
        try:
            await asyncio.Future()
        finally:
            await partition.commit(Position(note="last words"))

    async with running(log.share(Topic.TASKS, reader)):
        await until(lambda: sorted(started), list(range(log.partitions(Topic.TASKS))))
    assert (await committed(log, Topic.TASKS)).note == "last words"


@pytest.mark.parametrize("way", ["share", "follow"])
async def test_a_reader_that_raises_ends_the_reading_with_its_error(log, way):
    async def reader(partition):
        if partition.number == 0:
            raise KeyError("the reader's own")
        await asyncio.Future()

    with pytest.raises(KeyError, match="the reader's own"):
        await getattr(log, way)(Topic.SPANS, reader)


async def test_the_backlog_is_what_lies_past_the_mark(log):
    assert await log.backlog(Topic.TASKS) == Backlog()
    for value in (b"a", b"b", b"c"):
        await log.append(Topic.TASKS, [(0, value)])
        await asyncio.sleep(0.01)
    a, b, c = (await read_all(log, Topic.TASKS))[0]
    assert await log.backlog(Topic.TASKS) == Backlog(3, a.at)
    await commit(log, Topic.TASKS, Position(a.offset, mark=b.offset))
    assert await log.backlog(Topic.TASKS) == Backlog(2, b.at)
    await commit(log, Topic.TASKS, Position(a.offset, mark=c.offset + 1))
    assert await log.backlog(Topic.TASKS) == Backlog()


async def test_only_spans_are_refused_for_a_backlog_and_only_until_it_is_read(open_log):
    log = await open_log(max_backlog_seconds=1)
    await until(lambda: refusal(log, Topic.SPANS), "backlog")
    assert await refusal(log, Topic.VERDICTS) is None

    end = (await read_all(log, Topic.SPANS))[0][-1].offset + 1
    await commit(log, Topic.SPANS, Position(mark=end))
    await until(lambda: refusal(log, Topic.SPANS), None)


async def test_retried_dead_letters_are_erased_and_their_offsets_never_reused(log):
    await log.append(Topic.DEAD_LETTERS, [(0, b"old")])
    (old,) = (await read_all(log, Topic.DEAD_LETTERS))[0]
    await commit(log, Topic.DEAD_LETTERS, Position(old.offset + 1, old.offset + 1, old.offset + 1))
    await until(lambda: values(log, Topic.DEAD_LETTERS), [])

    await log.append(Topic.DEAD_LETTERS, [(0, b"new")])
    (new,) = (await read_all(log, Topic.DEAD_LETTERS))[0]
    assert new.offset > old.offset


async def test_identity_tells_logs_apart(log, open_log):
    assert log.identity == (await open_log()).identity != (await open_log("other")).identity
