"""Keeps failed and sampled turns with their verdicts, and reads one back."""

import sqlite3
from collections.abc import Iterable, Iterator

import msgspec
import zstandard

from spanjudge.daemon.records import Agent, Evidence, Report, Subject, decode_evidence, encode
from spanjudge.daemon.store import shares
from spanjudge.judges.verdict import GONE_WRONG, RATED, Verdict

ROW_BYTES = 200
"""What a row and its index entries add, roughly."""
LONGEST_REASON = 400
MAX_LISTED_FAULTS = 20
_AGENT = "service, environment, agent, traffic"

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


def keep(db: sqlite3.Connection, report: Report) -> str | None:
    """Stores the evidence or the later verdict that a report brings. Returns the trace id, if the turn is stored."""
    query = f"SELECT id, trace_id, sampled, {_AGENT} FROM turns WHERE turn_id = ?"
    if stored := db.execute(query, (report.turn_id,)).fetchone():
        row, trace_id, sampled, *agent = stored
        bodies, verdicts = {}, []
    elif report.evidence:
        evidence = _skim(report.evidence)
        trace_id, sampled, agent = evidence.turn.trace_id, report.sampled, report.subject.whose
        bodies, verdicts = {"": _compress(report.evidence)}, evidence.verdicts
    else:
        return None
    if report.verdict:
        later = msgspec.json.decode(report.verdict, type=Verdict)
        bodies[later.judge], verdicts = _compress(report.verdict), [*verdicts, later]
    # Only the review queue looks a pass up.
    listed = [v for v in verdicts if v.result in GONE_WRONG or v.judge in bodies or (sampled and v.result in RATED)]
    size = sum(map(len, bodies.values())) + ROW_BYTES * (1 + len(listed))
    if stored:
        db.execute("UPDATE turns SET size = size + ? WHERE id = ?", (size, row))
    else:
        row = _add_turn(db, report, evidence.turn, size)
    for judge, body in bodies.items():
        db.execute("INSERT OR REPLACE INTO bodies VALUES (?, ?, ?)", (row, judge, body))
    rows = [(row, v.judge, v.version, report.at, str(v.result), v.score, *_in_brief(v, report.subject)) for v in listed]
    db.executemany("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    shares.grow(db, Agent._make(agent), _kind(sampled), size)
    return str(trace_id)


def _add_turn(db: sqlite3.Connection, report: Report, turn: _Heading, size: int) -> int | None:
    slices = report.origin.slices if report.origin else {}
    model = slices.get("model", report.subject.model)  # A label's cap may have made the subject's `other`.
    ids = report.turn_id, turn.trace_id, turn.conversation_id
    values = *ids, report.at, *report.subject.whose, model, turn.version, report.sampled, size, encode(slices).decode()
    return db.execute("INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values).lastrowid


def _kind(sampled: bool) -> shares.Kind:
    return "sample" if sampled else "fails"


def _in_brief(verdict: Verdict, subject: Subject) -> tuple[str | None, ...]:
    listed = encode((verdict.judge, *subject.whose)).decode() if verdict.result in GONE_WRONG else None
    kind, several = verdict.faults[0].kind if verdict.faults else verdict.cause, None
    if len(verdict.faults) > 1:
        kinds = list(dict.fromkeys(((f.tool or "")[:LONGEST_REASON], f.kind[:LONGEST_REASON]) for f in verdict.faults))
        several = encode(kinds[:MAX_LISTED_FAULTS]).decode() if len(kinds) > 1 else None
    return verdict.reason[:LONGEST_REASON], verdict.tool[:LONGEST_REASON], kind[:LONGEST_REASON], listed, several


def take_out_of_sample(db: sqlite3.Connection, row: int) -> None:
    """Passes and fails leave the sample alike, or it would not stay blind. A fail then stays on as any other."""
    if not _has_gone_wrong(db, row):
        drop(db, row)
        return
    ((size, *agent),) = db.execute(f"UPDATE turns SET sampled = 0 WHERE id = ? RETURNING size, {_AGENT}", (row,))
    shares.grow(db, Agent(*agent), "sample", -size)
    shares.grow(db, Agent(*agent), "fails", size)


def drop(db: sqlite3.Connection, row: int) -> None:
    gone_wrong = _has_gone_wrong(db, row)
    query = f"DELETE FROM turns WHERE id = ? RETURNING at, size, sampled, {_AGENT}"
    ((at, size, sampled, *agent),) = db.execute(query, (row,))
    shares.grow(db, Agent(*agent), _kind(sampled), -size)
    if gone_wrong:
        shares.note_dropped_fail(db, Agent(*agent), at)


def _has_gone_wrong(db: sqlite3.Connection, row: int) -> bool:
    return bool(db.execute("SELECT 1 FROM verdicts WHERE turn = ? AND rated IS NOT NULL", (row,)).fetchone())


def stored_among(db: sqlite3.Connection, turn_ids: Iterable[str]) -> Iterator[tuple[str, float]]:
    """Each with the time of its arrival, in the order given."""
    for turn_id in turn_ids:
        yield from db.execute("SELECT turn_id, at FROM turns WHERE turn_id = ?", (turn_id,)).fetchall()


def load(db: sqlite3.Connection, turn_id: str) -> Evidence | None:
    query = "SELECT judge, body FROM bodies JOIN turns ON turns.id = turn WHERE turn_id = ? ORDER BY bodies.rowid"
    bodies = {judge: _decompress(body) for judge, body in db.execute(query, (turn_id,))}
    if not bodies:
        return None
    first = decode_evidence(bodies.pop(""))
    later = {judge: msgspec.json.decode(body, type=Verdict) for judge, body in bodies.items()}
    return Evidence(first.turn, list(({verdict.judge: verdict for verdict in first.verdicts} | later).values()))
