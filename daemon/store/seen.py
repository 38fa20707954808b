"""Tells a report from its repeats."""

import hashlib
import sqlite3
from collections.abc import Sequence

import msgspec

from spanjudge.daemon.records import Report
from spanjudge.daemon.store.database import get_state, set_state

GENERATION_SECONDS = 24 * 3600
GENERATION_SIZE = 2_000_000
"""An id is remembered for a day or for this many further reports, whichever ends first, and at most twice as long."""


def first_sightings(db: sqlite3.Connection, reports: Sequence[Report], now: float) -> list[Report]:
    """`now` is the log's time, so that a rebuilt store forgets at the same points."""
    generation, size = get_state(db, "generation"), get_state(db, "generation_size")
    if size >= GENERATION_SIZE or now - get_state(db, "generation_since") >= GENERATION_SECONDS:
        generation, size = 1 - generation, 0
        db.execute(f"DELETE FROM seen_{generation}")
        set_state(db, "generation", generation)
        set_state(db, "generation_since", now)

    by_id: dict[int, Report] = {}
    for report in reports:
        by_id.setdefault(int.from_bytes(hashlib.blake2b(report.key.encode(), digest_size=8).digest()) >> 1, report)
    inserted = db.execute(
        f"""INSERT OR IGNORE INTO seen_{generation} SELECT value FROM json_each(?)
            WHERE NOT EXISTS (SELECT 1 FROM seen_{1 - generation} AS older WHERE older.id = value) RETURNING id""",
        (msgspec.json.encode(list(by_id)).decode(),),
    )
    fresh = {row[0] for row in inserted}
    set_state(db, "generation_size", size + len(fresh))
    return [report for key, report in by_id.items() if key in fresh]
