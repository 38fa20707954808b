"""Reads people's labels, and the turns that await one."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator

import msgspec

REVIEW_POOL = 2000
"""The review queue draws from this many of the newest sampled turns."""
BATCH = 500


class Labelled(msgspec.Struct, gc=False):
    trace_id: str
    turn_id: str
    judge: str
    version: str
    result: str
    label: str
    source: str
    at: float
    reason: str
    """The judge's. Empty once the turn is no longer stored."""


_SELECT = """SELECT labels.trace_id, turn_id, labels.judge, labels.version, labels.result, label, source, labels.at,
                    coalesce(reason, '')
             FROM labels LEFT JOIN turns USING (turn_id)
             LEFT JOIN verdicts ON verdicts.turn = turns.id AND verdicts.judge = labels.judge"""


def of_turn(db: sqlite3.Connection, turn_id: str) -> dict[str, Labelled]:
    """By judge."""
    labels = (Labelled(*row) for row in db.execute(f"{_SELECT} WHERE turn_id = ?", (turn_id,)))
    return {label.judge: label for label in labels}


def in_batches(db: sqlite3.Connection) -> Iterator[list[Labelled]]:
    """No statement stays open between two batches, so the caller may let others run."""
    query = f"{_SELECT} WHERE (labels.turn_id, labels.judge) > (?, ?) ORDER BY labels.turn_id, labels.judge LIMIT ?"
    after = "", ""
    while batch := [Labelled(*row) for row in db.execute(query, (*after, BATCH))]:
        yield batch
        after = batch[-1].turn_id, batch[-1].judge


def awaiting_review(db: sqlite3.Connection) -> dict[tuple[str, str], list[str]]:
    """Turn ids, by judge and version.

    A turn that was labelled on its own page stays in: people open fails, so leaving those out would skew the sample.
    """
    rows = db.execute(
        """SELECT judge, version, turn_id
           FROM (SELECT id, turn_id FROM turns WHERE sampled ORDER BY id DESC LIMIT ?) AS pool
           CROSS JOIN verdicts ON turn = id AND result IN ('pass', 'fail')
           WHERE NOT EXISTS (
               SELECT 1 FROM labels WHERE turn_id = pool.turn_id AND judge = verdicts.judge AND source = 'review'
           )""",
        (REVIEW_POOL,),
    )
    waiting = defaultdict(list)
    for judge, version, turn_id in rows:
        waiting[judge, version].append(turn_id)
    return waiting
