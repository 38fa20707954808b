"""Keeps failed and sampled turns with their verdicts, and reads one back."""

import sqlite3

import msgspec
import zstandard

from spanjudge.collectors.turn import Turn
from spanjudge.daemon.records import Evidence, Report, Subject, encode
from spanjudge.daemon.store.database import get_state, set_state
from spanjudge.judges.verdict import Result, Verdict

ROW_BYTES = 200
"""What a row and its index entries add, roughly."""
LONGEST_REASON = 400

_compress = zstandard.ZstdCompressor(level=1).compress
_decompress = zstandard.ZstdDecompressor().decompress


class _Heading(msgspec.Struct, gc=False):
    trace_id: str
    version: str = ""
    conversation_id: str | None = None


class _Arrived(msgspec.Struct, gc=False):
    """Evidence whose turn is stored as it came."""

    turn: msgspec.Raw
    verdicts: list[Verdict]


_decode_arrived = msgspec.json.Decoder(_Arrived).decode
_decode_heading = msgspec.json.Decoder(_Heading).decode


def keep(db: sqlite3.Connection, report: Report) -> str:
    """Returns the turn's trace id."""
    evidence = _decode_arrived(report.evidence)
    heading, subject = _decode_heading(evidence.turn), report.subject
    row, size = db.execute(
        """INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)
           ON CONFLICT DO UPDATE SET sampled = sampled OR excluded.sampled RETURNING id, size""",
        (
            *(report.turn_id, heading.trace_id, heading.conversation_id, report.at),
            *(subject.service, subject.environment, subject.agent, subject.traffic, subject.model),
            *(heading.version, report.sampled),
        ),
    ).fetchone()
    bodies = [] if size else [(row, "", _compress(evidence.turn))]
    judged_now = {outcome.judge for outcome in report.outcomes}
    verdicts = [verdict for verdict in evidence.verdicts if not size or verdict.judge in judged_now]
    bodies += [(row, verdict.judge, _compress(encode(verdict))) for verdict in verdicts]
    db.executemany("INSERT OR REPLACE INTO bodies VALUES (?, ?, ?)", bodies)
    db.executemany(
        "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(row, v.judge, v.version, report.at, v.result.value, v.score, *_in_brief(v, subject)) for v in verdicts],
    )
    added = sum(len(body) + ROW_BYTES for _, _, body in bodies)
    db.execute("UPDATE turns SET size = size + ? WHERE id = ?", (added, row))
    db.execute("INSERT INTO state VALUES ('kept_bytes', ?1) ON CONFLICT DO UPDATE SET value = value + ?1", (added,))
    return heading.trace_id


def _in_brief(verdict: Verdict, subject: Subject) -> tuple[str, str, str, str | None]:
    kind = verdict.faults[0].kind if verdict.faults else verdict.cause
    rated = verdict.judge, subject.service, subject.environment, subject.agent, subject.traffic
    listed = encode(rated).decode() if verdict.result in (Result.FAIL, Result.ERROR) else None
    return verdict.reason[:LONGEST_REASON], verdict.tool[:LONGEST_REASON], kind[:LONGEST_REASON], listed


def drop_oldest(db: sqlite3.Connection, older_than: float, max_bytes: int, at_most: int) -> int:
    """Returns how many turns it dropped."""
    kept, last, dropped = get_state(db, "kept_bytes"), 0, 0
    for row, at, size in db.execute("SELECT id, at, size FROM turns ORDER BY id LIMIT ?", (at_most,)):
        if kept <= max_bytes and at >= older_than:
            break
        kept, last, dropped = kept - size, row, dropped + 1
    if dropped:
        db.execute("DELETE FROM turns WHERE id <= ?", (last,))
        set_state(db, "kept_bytes", kept)
    return dropped


def load(db: sqlite3.Connection, turn_id: str) -> Evidence | None:
    query = "SELECT judge, body FROM bodies JOIN turns ON turns.id = turn WHERE turn_id = ? ORDER BY bodies.rowid"
    bodies = {judge: _decompress(body) for judge, body in db.execute(query, (turn_id,))}
    if not bodies:
        return None
    turn = msgspec.json.decode(bodies.pop(""), type=Turn)
    return Evidence(turn, [msgspec.json.decode(body, type=Verdict) for body in bodies.values()])
