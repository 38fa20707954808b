"""Reads counts and rates from the store."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from spanjudge.daemon.metrics import catalog
from spanjudge.daemon.metrics.catalog import Metric, Sample
from spanjudge.daemon.metrics.tally import Tally
from spanjudge.daemon.metrics.windows import TOOL_WINDOW, Window
from spanjudge.judges.calibration import Agreement


class Rated(NamedTuple):
    """One judge of one agent."""

    judge: str
    service: str
    environment: str
    agent: str
    traffic: str


class Series(NamedTuple):
    rated: Rated
    version: str
    ids: dict[str, int]
    """By measure. The pass rate's is under the empty name."""


Count = tuple[Sample, float]
"""With the time at which it was last counted."""


@contextmanager
def snapshot(db: sqlite3.Connection) -> Iterator[None]:
    """A commit can land between any two statements. The connection is shared, so nothing may be awaited in here."""
    with db:
        db.execute("BEGIN")
        yield


def current_series(db: sqlite3.Connection) -> list[Series]:
    """Each under the version that its judge spoke with last, so that a changed prompt starts its rates afresh."""
    query = """SELECT judge, service, environment, agent, traffic, version, json_group_object(measure, id)
               FROM series GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 1, 2, 3, 4, 5, max(at), min(id)"""
    latest = {row[:5]: row[5:] for row in db.execute(query)}
    return [Series(Rated(*rated), version, msgspec.json.decode(ids)) for rated, (version, ids) in latest.items()]


def tallies(db: sqlite3.Connection, window: Window, now: float) -> dict[int, Tally]:
    """By series id, for those with a pass or a fail in the window. Tools are left to `blame`."""
    narrow, wide = window.stretches(now)
    rows = db.execute(
        """WITH stretches (width, since, until) AS (VALUES (?, ?, ?), (?, ?, ?))
           SELECT id, sum(verdicts), sum(weight), sum(weight_passed), sum(weight_squared), sum(weighted_score)
           FROM series CROSS JOIN stretches CROSS JOIN buckets USING (width)
           WHERE measure NOT GLOB 'tool:*' AND series = id AND start >= since AND start < until GROUP BY id""",
        (*narrow, *wide),
    )
    return {row[0]: Tally(*row[1:]) for row in rows}


def blame(db: sqlite3.Connection, now: float) -> dict[int, float]:
    """By the id of a tool's series, the weight of the recent fails that name it."""
    query = """SELECT id, sum(weight) FROM series CROSS JOIN buckets
               WHERE measure GLOB 'tool:*' AND series = id AND width = ? AND start >= ? GROUP BY id"""
    return dict(db.execute(query, (TOOL_WINDOW.width, TOOL_WINDOW.start(now))))


def history(db: sqlite3.Connection, series_id: int, width: int, since: float) -> list[tuple[int, Tally]]:
    rows = db.execute(
        """SELECT start, verdicts, weight, weight_passed, weight_squared, weighted_score
           FROM buckets WHERE series = ? AND width = ? AND start >= ? AND verdicts ORDER BY start""",
        (series_id, width, since),
    )
    return [(start, Tally(*sums)) for start, *sums in rows]


def counts(db: sqlite3.Connection, metrics: Iterable[Metric] = catalog.STORED) -> list[Count]:
    named = {metric.name: metric for metric in metrics}
    query = f"SELECT metric, labels, value, at FROM counters WHERE metric IN ({','.join('?' * len(named))})"
    rows = db.execute(query, list(named))
    return [(Sample(named[name], msgspec.json.decode(labels), value), at) for name, labels, value, at in rows]


def counter(db: sqlite3.Connection, metric: Metric) -> list[tuple[str, float, str | None]]:
    """The labels, value and exemplar of each of its series. The first and the last are left in JSON."""
    return db.execute("SELECT labels, value, exemplar FROM counters WHERE metric = ?", (metric.name,)).fetchall()


def agreements(db: sqlite3.Connection) -> dict[tuple[str, str], Agreement]:
    """By judge and version, from the review queue alone: labels from elsewhere are not a random sample."""
    cells: defaultdict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    query = "SELECT judge, version, result, label, count(*) FROM labels WHERE source = 'review' GROUP BY 1, 2, 3, 4"
    for judge, version, result, label, count in db.execute(query):
        cells[judge, version][result, label] = count
    return {
        key: Agreement(said["pass", "pass"], said["pass", "fail"], said["fail", "fail"], said["fail", "pass"])
        for key, said in cells.items()
    }
