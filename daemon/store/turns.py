"""Keeps failed and sampled turns with their verdicts, and reads one back."""

import sqlite3
from collections.abc import Sequence

import msgspec
import zstandard

from spanjudge.daemon.records import Evidence, Report, Subject, decode_evidence, encode
from spanjudge.daemon.store.database import get_state, set_state
from spanjudge.judges.verdict import GONE_WRONG, Result, Verdict

ROW_BYTES = 200
"""What a row and its index entries add, roughly."""
LONGEST_REASON = 400

_compress = zstandard.ZstdCompressor(level=1).compress
_decompress = zstandard.ZstdDecompressor().decompress


class _Heading(msgspec.Struct, gc=False):
    trace_id: str
    version: str = ""
    conversation_id: str | None = None


class _Skimmed(msgspec.Struct, gc=False):
    """Of evidence, what the rows need."""

    turn: _Heading
    verdicts: list[Verdict]


_skim = msgspec.json.Decoder(_Skimmed).decode


def keep(db: sqlite3.Connection, reports: Sequence[Report]) -> list[str]:
    """Returns each turn's trace id."""
    trace_ids, bodies, rows, kept = [], [], [], 0
    for report in reports:
        evidence, subject = _skim(report.evidence), report.subject
        known = db.execute("SELECT id, sampled FROM turns WHERE turn_id = ?", (report.turn_id,)).fetchone()
        if known:
            row, was_sampled = known
            said = {outcome.judge for outcome in report.outcomes}
            packed = {v.judge: _compress(encode(v)) for v in evidence.verdicts if v.judge in said}
            listed = [v for v in evidence.verdicts if v.judge in said or (v.result == Result.PASS and not was_sampled)]
        else:
            packed = {"": _compress(report.evidence)}
            # Only the review queue looks a pass up.
            listed = [v for v in evidence.verdicts if report.sampled or v.result in GONE_WRONG]
        size = sum(map(len, packed.values())) + ROW_BYTES * (1 + len(listed))
        if known:
            db.execute(
                "UPDATE turns SET size = size + ?, sampled = sampled OR ? WHERE id = ?", (size, report.sampled, row)
            )
        else:
            turn = evidence.turn
            ids, place = (report.turn_id, turn.trace_id, turn.conversation_id, report.at), _place(subject)
            values = *ids, *place, subject.model, turn.version, report.sampled, size
            row = db.execute("INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values).lastrowid
        bodies += [(row, judge, body) for judge, body in packed.items()]
        rows += [(row, v.judge, v.version, report.at, v.result.value, v.score, *_in_brief(v, subject)) for v in listed]
        trace_ids.append(evidence.turn.trace_id)
        kept += size
    db.executemany("INSERT OR REPLACE INTO bodies VALUES (?, ?, ?)", bodies)
    db.executemany("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    set_state(db, "kept_bytes", get_state(db, "kept_bytes") + kept)
    return trace_ids


def _place(subject: Subject) -> tuple[str, str, str, str]:
    return subject.service, subject.environment, subject.agent, subject.traffic


def _in_brief(verdict: Verdict, subject: Subject) -> tuple[str, str, str, str | None]:
    kind = verdict.faults[0].kind if verdict.faults else verdict.cause
    listed = encode((verdict.judge, *_place(subject))).decode() if verdict.result in GONE_WRONG else None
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
    first = decode_evidence(bodies.pop(""))
    later = {judge: msgspec.json.decode(body, type=Verdict) for judge, body in bodies.items()}
    return Evidence(first.turn, list(({verdict.judge: verdict for verdict in first.verdicts} | later).values()))
