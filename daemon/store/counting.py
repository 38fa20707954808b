"""Folds reports into the counters and the buckets, in memory first, so that each row is written once."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

import msgspec

from spanjudge.collectors.turn import Gap
from spanjudge.daemon.config.settings import label_name
from spanjudge.daemon.metrics import catalog
from spanjudge.daemon.metrics.catalog import Metric
from spanjudge.daemon.metrics.tally import Tally
from spanjudge.daemon.metrics.windows import FINEST, TOOL_WINDOW, WINDOWS
from spanjudge.daemon.records import Counts, Outcome, Report, Skip, Subject, Usage, encode
from spanjudge.daemon.store.hours import Hours, judge_key, release_of
from spanjudge.daemon.store.names import Names
from spanjudge.judges.verdict import RATED, Result

CALL_OUTCOMES = ("ok", "failed", "deferred", "unknown")
BLINDING_GAPS = {Gap.NO_CONTENT, Gap.ATTRIBUTES_DROPPED, Gap.VALUES_CUT, Gap.SPANS_CUT}
_TOTALS: dict[str, tuple[Metric, tuple[str, ...]]] = {
    "cached_tokens": (catalog.AGENT_TOKENS, ("cached",)),
    "model_calls": (catalog.AGENT_MODEL_CALLS, ()),
    "seconds": (catalog.TURN_SECONDS, ()),
}


_RESULTS = tuple(Result)
_Key = tuple[Metric, Subject | None, tuple[str, ...]]
"""A counter's series. Last come the values of the metric's labels that are not the subject's, in order."""


class Counting:
    """Serves one transaction."""

    def __init__(self, db: sqlite3.Connection, names: Names, now: float) -> None:
        self._db, self._names, self._now = db, names, now
        self._counters: defaultdict[_Key, float] = defaultdict(float)
        self._exemplars: dict[_Key, tuple[str, str, float]] = {}
        self._tallies: defaultdict[tuple[str, ...], defaultdict[int, Tally]] = defaultdict(lambda: defaultdict(Tally))
        self._hours = Hours()

    def reports(self, reports: Sequence[Report]) -> None:
        """Their subjects are already capped."""
        by_subject = defaultdict(list)
        for report in reports:
            by_subject[report.subject].append(report)
            if report.usage:
                self._usage(report.outcomes[0].judge, report.usage)
        for subject, its in by_subject.items():
            self._reports_on(subject, its)

    def _reports_on(self, subject: Subject, reports: list[Report]) -> None:
        """Most are alike, so each kind is counted once, times its number."""
        counts = [report.counts for report in reports if report.counts]
        for (gaps, instrumentation), times in Counter([(c.gaps, c.instrumentation) for c in counts]).items():
            self._turn(subject, gaps, instrumentation, times)
        for (scope, key), times in Counter([(c.instrumentation, k) for c in counts for k in c.unread_keys]).items():
            self._unread((subject.service, subject.environment), self._names.word("scope", scope, times), key, times)
        for (name, outcome), times in Counter([call for c in counts for call in c.calls]).items():
            tool = self._names.tool(subject, name, times)
            for each in CALL_OUTCOMES:
                self._add(catalog.TOOL_CALLS, subject, tool, each, by=times * (each == outcome.replace("empty", "ok")))
        self._effort(subject, counts)
        alike = defaultdict(list)
        for report in reports:
            alike[release_of(report), report.weight, report.at // FINEST].append(report)
        for (release, weight, step), its in alike.items():
            judged = _outcomes_in(its)
            part = self._hours.add_turns(subject.whose, release, its)
            for said, times in judged.items():
                self._count(subject, said, weight, times)
                if tally := self._tally(subject, said, weight, int(step) * FINEST, times):
                    part.tally(judge_key(said.judge, said.version), tally)

    def reverse(self, report: Report, counted_at: float, first_time: bool) -> None:
        """Turns a pass into a fail or back, in the rates. A counter can't go down, so there each result counts once."""
        (said,), subject = report.outcomes, report.subject
        moved = report.weight if said.result == Result.PASS else -report.weight
        tallies = self._tallies[said.judge, *subject.whose, said.version, ""]
        tallies[int(counted_at) // FINEST * FINEST] += Tally(weight_passed=moved, weighted_score=moved)
        part = self._hours.part(subject.whose, release_of(report), counted_at)
        part.tally(judge_key(said.judge, said.version), Tally(weight_passed=moved, weighted_score=moved))
        if first_time:
            self._count(subject, said, report.weight, 1)

    def skip(self, skip: Skip) -> None:
        # Capped apart, so that services without agents can't crowd out those with.
        place = self._names.service(skip.service, skip.environment, skip.traces, "skipped")
        self._add(catalog.SKIPPED, None, *place, self._names.word("reason", skip.reason, skip.traces), by=skip.traces)
        for key in skip.unread_keys:
            self._unread(place, "", key, skip.traces)

    def exemplar(self, report: Report, trace_id: str) -> None:
        for outcome in report.outcomes:
            if outcome.result == "fail":
                key = catalog.VERDICTS, report.subject, (outcome.judge, "fail")
                self._exemplars[key] = trace_id, report.turn_id, report.at

    def write(self) -> None:
        self._hours.write(self._db, self._now)
        examples = {key: encode(example).decode() for key, example in self._exemplars.items()}
        self._db.executemany(
            """INSERT INTO counters VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = value + excluded.value,
               at = max(at, excluded.at), exemplar = coalesce(excluded.exemplar, exemplar)""",
            [(key[0].name, _labels(*key), by, self._now, examples.get(key)) for key, by in self._counters.items()],
        )
        rows = []
        for series, tallies in self._tallies.items():
            (series_id,) = self._db.execute(
                """INSERT INTO series VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET at = excluded.at RETURNING id""",
                (*series, self._now),
            ).fetchone()
            for window in [TOOL_WINDOW] if series[-1].startswith("tool:") else WINDOWS.values():
                for start, tally in tallies.items():
                    rows.append((series_id, window.width, window.bucket(start), *msgspec.structs.astuple(tally)))
        self._db.executemany(
            """INSERT INTO buckets VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
               verdicts = verdicts + excluded.verdicts, weight = weight + excluded.weight,
               weight_passed = weight_passed + excluded.weight_passed,
               weight_squared = weight_squared + excluded.weight_squared,
               weighted_score = weighted_score + excluded.weighted_score""",
            rows,
        )

    def _add(self, metric: Metric, subject: Subject | None, *labels: str, by: float) -> None:
        """Adding 0 makes a series exist, so that its first real count shows as an increase."""
        self._counters[metric, subject, labels] += by

    def _turn(self, subject: Subject, gaps: tuple[str, ...], instrumentation: str, times: int) -> None:
        self._add(catalog.TURNS, subject, by=times)
        self._add(catalog.UNJUDGEABLE, subject, by=0 if BLINDING_GAPS.isdisjoint(gaps) else times)
        for gap in gaps:
            self._add(catalog.GAPS, subject, self._names.word("scope", instrumentation, times), gap, by=times)

    def _unread(self, place: tuple[str, ...], scope: str, key: str, times: int) -> None:
        self._add(catalog.UNREAD_KEYS, None, *place, scope, self._names.word("key", key, times), by=times)

    def _effort(self, subject: Subject, counts: list[Counts]) -> None:
        """What the agent's turns took. A figure that no span records gets no series, rather than a zero."""
        totals: defaultdict[str, float] = defaultdict(float)
        by_tool: defaultdict[str, float] = defaultdict(float)
        for each in counts:
            for name, value in each.measures.items():
                totals[name] += value
            for (tool, _), seconds in zip(each.calls, each.call_seconds, strict=False):
                if seconds is not None:
                    by_tool[tool] += seconds
        if "tokens" in totals:
            output = sum(each.output_tokens for each in counts)
            self._add(catalog.AGENT_TOKENS, subject, "input", by=totals["tokens"] - output)
            self._add(catalog.AGENT_TOKENS, subject, "output", by=output)
        for name, (metric, labels) in _TOTALS.items():
            if name in totals:
                self._add(metric, subject, *labels, by=totals[name])
        for tool, seconds in by_tool.items():
            self._add(catalog.TOOL_SECONDS, subject, self._names.tool(subject, tool, 0), by=seconds)

    def _usage(self, judge: str, usage: Usage) -> None:
        self._add(catalog.MODEL_TOKENS, None, judge, usage.model, "prompt", by=usage.prompt_tokens)
        self._add(catalog.MODEL_TOKENS, None, judge, usage.model, "completion", by=usage.completion_tokens)
        self._add(catalog.MODEL_SECONDS, None, judge, usage.model, by=usage.seconds)
        if usage.cost is not None:
            self._add(catalog.MODEL_COST, None, judge, usage.model, by=usage.cost)

    def _count(self, subject: Subject, outcome: Outcome, weight: float, times: int) -> None:
        judge, result, total = outcome.judge, outcome.result, weight * times
        for each in _RESULTS:
            self._add(catalog.VERDICTS, subject, judge, each, by=times * (each == result))
        if outcome.exempted:
            self._add(catalog.EXEMPTIONS, subject, judge, by=times)
        if outcome.score is None or result not in RATED:
            self._add(
                catalog.UNJUDGED, subject, judge, self._names.word("reason", outcome.cause or "other", times), by=times
            )
            return
        for each in (Result.PASS, Result.FAIL):
            self._add(catalog.WEIGHTED_VERDICTS, subject, judge, each, by=total * (each == result))
        self._add(catalog.WEIGHTED_SCORE, subject, judge, by=total * outcome.score)
        self._add(catalog.SQUARED_WEIGHTS, subject, judge, by=total * weight)

    def _tally(self, subject: Subject, outcome: Outcome, weight: float, start: int, times: int) -> Tally | None:
        judge, result, total = outcome.judge, outcome.result, weight * times
        if outcome.score is None or result not in RATED:
            return None
        tally = Tally(times, total, total * (result == Result.PASS), total * weight, total * outcome.score)
        measures = {"": tally}
        for name, numerator, denominator in outcome.measures:
            measures[name] = Tally(times, total * denominator, weighted_score=total * numerator)
        if outcome.tool and result == Result.FAIL:
            for tool in outcome.tools or (outcome.tool,):  # Format 1 has only the first.
                measures[f"tool:{self._names.tool(subject, tool, 0)}"] = tally
        rated = judge, *subject.whose, outcome.version
        for measure, more in measures.items():
            self._tallies[*rated, measure][start] += more
        return tally


def _outcomes_in(reports: list[Report]) -> Counter[Outcome]:
    """Most turns go the same way. As JSON their outcomes are quicker to compare than field by field."""
    alike = defaultdict(list)
    for report in reports:
        alike[encode(report.outcomes)].append(report.outcomes)
    judged: Counter[Outcome] = Counter()
    for same in alike.values():
        judged.update(dict.fromkeys(same[0], len(same)))
    return judged


@lru_cache(maxsize=20_000)  # Some 65 for each agent, and every fold writes them all.
def _labels(metric: Metric, subject: Subject | None, values: tuple[str, ...]) -> str:
    own, given = Subject.__struct_fields__ if subject else (), iter(values)
    labels = {name: getattr(subject, name) if name in own else next(given) for name in metric.labels}
    if subject and metric.extra_labels:
        # To Prometheus an empty label is no label, and two rows for one series would freeze it.
        labels.update(sorted((label_name(name), value) for name, value in subject.extra if value))
    return msgspec.json.encode(labels).decode()
