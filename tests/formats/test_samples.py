"""What each released format stored still opens whole. `make_sample.py` says what a sample holds."""

import base64
import gzip
import itertools
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest
from aiokafka import OffsetAndMetadata

from spanjudge.collectors.otlp.decode import decode_spans
from spanjudge.collectors.reading import read_trace
from spanjudge.daemon import records
from spanjudge.daemon.config import Settings
from spanjudge.daemon.log import packing
from spanjudge.daemon.log.kafka.messages import to_position, to_record
from spanjudge.daemon.log.protocol import Topic
from spanjudge.daemon.log.settings import LogSettings
from spanjudge.daemon.log.sqlite import SqliteLog
from spanjudge.daemon.store import database, folding, incidents, quiets, rates, turns, watched
from spanjudge.daemon.watch.watcher import Watcher
from tests.support.scrape import stored_samples

SAMPLES = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.fixture(params=SAMPLES, ids=lambda sample: sample.name)
def sample(request, tmp_path):
    for packed in request.param.glob("*.gz"):
        (tmp_path / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    (tmp_path / "kafka.json").write_bytes((request.param / "kafka.json").read_bytes())
    return tmp_path


async def unread_in_sqlite(folder):
    log, positions, values = await SqliteLog.open(folder, LogSettings(), tidy=False), {}, {}
    for topic in Topic:

        async def read(partition, topic=topic):
            positions[topic] = partition.committed
            values[topic] = [record.value for record in await partition.read(partition.committed.mark, 0)]

        await log.follow(topic, read)
    await log.close()
    return positions, values


async def unread_in_kafka(folder):
    positions, values = {}, {}
    for topic, copy in json.loads((folder / "kafka.json").read_text()).items():
        positions[topic] = to_position(OffsetAndMetadata(*copy["commit"] or (-1, "")))
        values[topic] = []
        for sent in copy["messages"][positions[topic].mark :]:
            headers = [(name, value.encode()) for name, value in sent["headers"].items()]
            place = {"topic": topic, "partition": 0, "offset": 0, "timestamp": 0}
            message = SimpleNamespace(headers=headers, value=base64.b64decode(sent["value"]), **place)
            values[topic].append((await to_record(message, None)).value)
    return positions, values


def total(db, name, now=0.0, **labels):
    found = stored_samples(db, Settings(), now)
    return sum(s.value for s in found if s.metric.name == f"spanjudge_{name}" and labels.items() <= s.labels.items())


def test_todays_formats_have_a_sample():
    assert int(SAMPLES[-1].name) == max(packing.FORMAT, database.FORMAT)


def test_the_store(sample):
    with closing(database.Database(sample)) as store:
        db = store.reader
        assert (total(db, "turns_total"), total(db, "verdicts_total")) == (3, 21)
        assert total(db, "window_verdicts", judge="tool_output_utilization", window="24h") == 3
        assert rates.agreements(db)["grounding", "1"].false_fails == 1
        kept = [turns.load(db, turn_id) for (turn_id,) in db.execute("SELECT turn_id FROM turns").fetchall()]
    assert [len(evidence.verdicts) for evidence in kept] == [7, 7, 7]
    for evidence in kept:
        assert evidence.turn.tool_calls[0].arguments["id"] in evidence.turn.user_input
        assert evidence.verdicts[-1].faults[0].message
        assert evidence.verdicts[-1].model_call.prompt


@pytest.mark.parametrize("sample", SAMPLES[1:], indirect=True, ids=lambda sample: sample.name)
def test_the_incidents_and_the_watchers_state(sample):
    watcher = Watcher(Settings(), {})
    with closing(database.Database(sample)) as store:
        (acceptance,) = quiets.newest(store.reader, 10)
        incident = incidents.find(store.reader, acceptance.incident_id)
        for state in watched.states(store.reader):
            watcher.restore(state)
    assert (incident.accepted, incident.signals[0].name, acceptance.reason) == (True, "no_lookups", "meant")
    assert watcher.unaccept(incident.id)


@pytest.mark.parametrize("unread", [unread_in_sqlite, unread_in_kafka])
async def test_the_log(sample, unread):
    positions, values = await unread(sample)
    assert msgspec.json.decode(positions[Topic.TASKS].note, type=records.JudgeNote).tokens > 0

    (spans,) = values[Topic.SPANS]
    assert (spans[:1], len(decode_spans(spans[1:]))) == (records.Payload.TRACES, 4)

    tasks = [records.decode_task(value) for value in values[Topic.TASKS]]
    assert [records.decode_evidence(task.evidence).turn.answer[:7] for task in tasks] == ["You owe"] * 4

    (letter,) = map(records.decode_dead_letter, values[Topic.DEAD_LETTERS])
    assert read_trace(records.decode_job(letter.value[1:]).trace).turns[0].tool_calls[0].name == "find_order"

    entries = [entry for value in values[Topic.VERDICTS] for entry in records.decode_entries(value)]
    with closing(database.Database(sample)) as store:
        async with store.transaction() as db:
            folding.fold(db, entries, Settings(), entries[0].at)
        assert (total(store.reader, "turns_total"), total(store.reader, "verdicts_total")) == (5, 31)


def test_a_migration_that_is_cut_short_leaves_the_store_as_it_was(tmp_path):
    (tmp_path / "store.db").write_bytes(gzip.decompress((SAMPLES[0] / "store.db.gz").read_bytes()))
    for statements in itertools.count(1):
        with closing(sqlite3.connect(tmp_path / "store.db", isolation_level=None)) as db:
            before, begun = list(db.iterdump()), itertools.count()
            db.set_authorizer(lambda *_, n=statements, begun=begun: sqlite3.SQLITE_DENY if next(begun) > 5 * n else 0)
            try:
                database.migrate(db)
                break
            except sqlite3.DatabaseError:
                pass
        with closing(sqlite3.connect(tmp_path / "store.db")) as db:
            assert list(db.iterdump()) == before
    assert statements > 2
    with closing(database.Database(tmp_path)) as store:
        assert total(store.reader, "turns_total") == 3


async def test_a_later_verdict_in_format_1_joins_its_stored_turn(tmp_path):
    copy = json.loads((SAMPLES[0] / "kafka.json").read_text())["verdicts"]["messages"]
    entries = [
        entry for sent in copy for entry in records.decode_entries(packing.unpack(base64.b64decode(sent["value"])))
    ]
    with closing(database.Database(tmp_path)) as store:
        async with store.transaction() as db:
            folding.fold(db, entries, Settings(), entries[0].at)
        later = [entry for entry in entries if isinstance(entry, records.Report) and entry.counts is None]
        assert [len(turns.load(store.reader, entry.turn_id).verdicts) for entry in later] == [7] * 6


def test_a_kind_of_entry_from_a_later_release_costs_no_other(caplog):
    skip = records.Skip("shop", "", "no_spans", 2)
    assert records.decode_entries(records.encode([{"type": "telegram", "at": 1}, skip])) == [skip]
    assert "upgrade" in caplog.text
