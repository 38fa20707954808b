"""Gathers the records of some files into traces, beside the turns that they hold."""

import logging
import math
import pickle
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from spanjudge.collectors.assembly import Assembler, AssemblySettings
from spanjudge.collectors.errors import InputError
from spanjudge.collectors.files.paths import batches_by_file
from spanjudge.collectors.files.saved_turns import SavedTurn
from spanjudge.collectors.otlp.batch import Batch
from spanjudge.collectors.otlp.decode import decode
from spanjudge.collectors.span import LogRecord, Span, Trace

logger = logging.getLogger(__name__)


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """For sorting more than fits in memory. SQLite moves it to a nameless temporary file as it grows."""
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise InputError(f"can't sort the traces in a temporary file ({error}): set TMPDIR to a larger disk") from error


def read_traces_and_turns(paths: Iterable[Path | str]) -> Iterator[Trace | SavedTurn]:
    """A trace may be spread over several files. They come file by file: traces by when they began, then turns.

    A turn comes once, and not at all if its trace's spans are given too, since those are not redacted.
    """
    with scratch_database() as database:
        database.execute("CREATE TABLE parts (trace TEXT, file INTEGER, began REAL, records BLOB)")
        database.execute("CREATE INDEX by_trace ON parts (trace)")
        database.execute("CREATE TABLE turns (turn TEXT UNIQUE, trace TEXT, file INTEGER, body BLOB)")
        files: dict[Path, int] = {}
        repeats = 0
        for path, part in batches_by_file(paths):
            file = files.setdefault(path, len(files))
            if isinstance(part, SavedTurn):
                row = part.turn.turn_id, part.turn.trace_id, file, msgspec.json.encode(part)
                repeats += not database.execute("INSERT OR IGNORE INTO turns VALUES (?, ?, ?, ?)", row).rowcount
            else:
                database.executemany("INSERT INTO parts VALUES (?, ?, ?, ?)", _parts(part, file))
        repeats += database.execute("DELETE FROM turns WHERE trace IN (SELECT trace FROM parts)").rowcount
        if repeats:
            logger.warning("Turns that were given twice, and count once: %d", repeats)

        in_order = """SELECT min(file), NULL, min(began), trace FROM parts GROUP BY trace
                      UNION ALL SELECT file, rowid, NULL, NULL FROM turns ORDER BY 1, 2, 3, 4"""
        settings = AssemblySettings()
        for _, turn, _, trace_id in database.execute(in_order):
            if turn:
                ((body,),) = database.execute("SELECT body FROM turns WHERE rowid = ?", (turn,))
                yield msgspec.json.decode(body, type=SavedTurn)
            elif trace := _assembled(database, trace_id, settings):
                yield trace


def _assembled(database: sqlite3.Connection, trace_id: str, settings: AssemblySettings) -> Trace | None:
    assembler = Assembler(settings)  # The daemon's own, with time standing still until it has all.
    assembler.room = sys.maxsize
    for (records,) in database.execute("SELECT records FROM parts WHERE trace = ? ORDER BY rowid", (trace_id,)):
        assembler.add(pickle.loads(records), offset=0, now=0.0)
    closed = assembler.close_one(math.inf)
    return closed.trace if closed else None


def _parts(batch: Batch, file: int) -> Iterator[tuple[str, int, float | None, bytes]]:
    """What the batch holds of each trace."""
    by_trace: defaultdict[str, list[Span | LogRecord]] = defaultdict(list)
    for record in decode(batch.signal, batch.body):
        by_trace[record.trace_id].append(record)
    for trace_id, records in by_trace.items():
        began = min((record.start_ns / 1e9 for record in records if isinstance(record, Span)), default=None)
        yield trace_id, file, began, pickle.dumps(records)
