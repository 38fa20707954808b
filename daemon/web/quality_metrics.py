"""The metrics that a reporter serves from its store."""

import sqlite3
from collections.abc import Iterator, Mapping
from itertools import compress

import msgspec

from spanjudge.daemon.config import Settings
from spanjudge.daemon.diagnosis.sightings import TROUBLES, sightings
from spanjudge.daemon.metrics import catalog
from spanjudge.daemon.metrics.catalog import Metric, Sample
from spanjudge.daemon.metrics.tally import Tally
from spanjudge.daemon.metrics.windows import TOOL_WINDOW, WINDOWS
from spanjudge.daemon.store import incidents, quiets, rates, watched
from spanjudge.daemon.store.rates import Series
from spanjudge.daemon.web.exposition import Column, with_label, written, written_from_json
from spanjudge.judges.calibration import Agreement, corrected_rate, wilson

Tallies = Mapping[int, Tally]
ZERO_SECONDS = 3600
MEASURES: dict[str, tuple[Metric, tuple[str, ...]]] = {
    "selection": (catalog.SELECTION_ACCURACY, ()),
    "precision_1": (catalog.RETRIEVAL_PRECISION, ("1",)),
    "precision_3": (catalog.RETRIEVAL_PRECISION, ("3",)),
    "mrr": (catalog.RETRIEVAL_MRR, ()),
    "tokens_saved": (catalog.RETRIEVAL_TOKENS_SAVED, ()),
}


def stored_metrics(db: sqlite3.Connection, settings: Settings, now: float) -> Iterator[Column | Sample]:
    yield Sample(catalog.LINK, {"url": settings.page_url}, 1)
    with rates.snapshot(db):
        counters = [_counter(db, metric) for metric in catalog.STORED if metric.kind == "counter"]
    yield from counters
    yield from last_times(rates.counts(db, [catalog.TURNS, *TROUBLES]))
    yield from _incidents(db, now)
    yield from watch_samples(db)
    with rates.snapshot(db):
        every, blame = rates.current_series(db), rates.blame(db, now)
        windows = {name: rates.tallies(db, window, now) for name, window in WINDOWS.items()}
    labels = [written(catalog.RATED, series.rated) for series in every]
    yield from _judges(db, every, labels, settings)
    for name, tallies in windows.items():
        judged = [tallies.get(series.ids[""]) for series in every]
        yield from _estimates([*filter(None, judged)], with_label(compress(labels, judged), "window", name))
    agreements = rates.agreements(db)
    recent = next(windows[name] for name, window in WINDOWS.items() if window is TOOL_WINDOW)
    for series in every:
        if agreement := agreements.get((series.rated.judge, series.version)):
            yield from _corrected(series, windows, agreement)
        if len(series.ids) > 1:
            yield from _measures(series, windows)
            yield from _failing_tool(series, recent, blame)


def _counter(db: sqlite3.Connection, metric: Metric) -> Column:
    rows = rates.counter(db, metric)
    exemplars = {index: msgspec.json.decode(text) for index, (_, _, text) in enumerate(rows) if text}
    return Column(metric, [written_from_json(text) for text, _, _ in rows], [value for _, value, _ in rows], exemplars)


def last_times(counts: list[rates.Count]) -> list[Sample]:
    """When each trouble was last seen, and each agent's latest turn."""
    last_turns: dict[tuple[str, ...], float] = {}
    for sample, at in counts:
        if sample.metric is catalog.TURNS:
            agent = tuple(sample.labels[name] for name in catalog.AGENT)
            last_turns[agent] = max(at, last_turns.get(agent, 0))
    return [*sightings(counts), *(catalog.LAST_TURN.sample(*agent, value=at) for agent, at in last_turns.items())]


def _incidents(db: sqlite3.Connection, now: float) -> Iterator[Sample]:
    # A zero, unlike an absence, tells an incident that is over from a reporter that is restarting.
    alerting: dict[tuple[str, ...], bool] = {}
    quieted = quiets.in_force(db, now)
    for incident, headline in incidents.with_headlines(db, open_after=now - ZERO_SECONDS):
        alerts = incident.closed_at is None and not any(quiets.covers(quiet, incident) for quiet in quieted)
        key = *incident.agent_key, incident.severity
        alerting[key] = alerts or alerting.get(key, False)
        if alerts:
            judge = next((signal.name for signal in headline.signals[:1] if signal.kind == "judge"), "")
            said = headline.kind, judge, headline.id, headline.summary
            yield catalog.INCIDENT_BEGAN.sample(*key, *said, value=headline.began_at)
    yield from (catalog.INCIDENT.sample(*labels, value=alerts) for labels, alerts in alerting.items())


def watch_samples(db: sqlite3.Connection) -> Iterator[Sample]:
    for each in watched.readiness(db):
        agent = each.service, each.environment, each.agent, each.traffic
        yield catalog.WATCH_READY.sample(*agent, value=each.ready)
        yield catalog.WATCH_IDENTIFIED.sample(*agent, value=each.identified)


def _judges(db: sqlite3.Connection, every: list[Series], labels: list[str], settings: Settings) -> Iterator[Column]:
    quiet, names = {*settings.judges.report_only, *settings.judges.disabled}, catalog.JUDGE_INFO.labels
    about = [written(names, (*s.rated, s.version, "false" if s.rated.judge in quiet else "true")) for s in every]
    yield Column(catalog.JUDGE_INFO, about, [1.0] * len(about))
    objectives = [settings.objective(*series.rated[:4]) for series in every]
    yield Column(catalog.OBJECTIVE, [*compress(labels, objectives)], [*filter(None, objectives)])
    baselines = watched.usual(db)
    usuals = [baselines.get((series.rated, series.version)) for series in every]
    known = [*compress(labels, usuals)]
    yield Column(catalog.BASELINE, known, [usual.pass_rate for usual in usuals if usual])
    yield Column(catalog.BASELINE_VERDICTS, known, [usual.verdicts for usual in usuals if usual])


def _estimates(tallies: list[Tally], labels: list[str]) -> Iterator[Column]:
    pass_rates, sizes = [tally.rate for tally in tallies], [tally.effective_size for tally in tallies]
    bounds = [*map(wilson, pass_rates, sizes)]
    yield Column(catalog.PASS_RATE, labels, pass_rates)
    yield Column(catalog.PASS_RATE_LOWER, labels, [lower for lower, _ in bounds])
    yield Column(catalog.PASS_RATE_UPPER, labels, [upper for _, upper in bounds])
    yield Column(catalog.WINDOW_VERDICTS, labels, [float(tally.verdicts) for tally in tallies])
    yield Column(catalog.EFFECTIVE_VERDICTS, labels, sizes)
    yield Column(catalog.ACCURACY, labels, [tally.accuracy for tally in tallies])


def _corrected(series: Series, windows: Mapping[str, Tallies], agreement: Agreement) -> Iterator[Sample]:
    for name, tallies in windows.items():
        tally = tallies.get(series.ids[""])
        if tally and (corrected := corrected_rate(tally.rate, tally.effective_size, agreement)):
            labels = {**series.rated._asdict(), "window": name}
            yield Sample(catalog.CORRECTED, labels, corrected.value)
            yield Sample(catalog.CORRECTED_LOWER, labels, corrected.lower)
            yield Sample(catalog.CORRECTED_UPPER, labels, corrected.upper)


def _measures(series: Series, windows: Mapping[str, Tallies]) -> Iterator[Sample]:
    for measure in series.ids.keys() & MEASURES.keys():
        metric, more = MEASURES[measure]
        for name, tallies in windows.items():
            if pooled := tallies.get(series.ids[measure]):
                # Only selection can have nothing to divide by, and with no calls none was wrong.
                yield metric.sample(*series.rated[1:], name, *more, value=pooled.accuracy if pooled.weight else 1.0)


def _failing_tool(series: Series, tallies: Tallies, blame: Mapping[int, float]) -> Iterator[Sample]:
    if blamed := [(blame[series_id], measure) for measure, series_id in series.ids.items() if series_id in blame]:
        whole, (weight, measure) = tallies[series.ids[""]], max(blamed)
        if (share := weight / max(weight, whole.weight - whole.weight_passed)) >= 0.5:
            yield catalog.FAILING_TOOL.sample(*series.rated, measure.removeprefix("tool:"), value=share)
