"""How to connect an agent, and what `spanjudge doctor` makes of what has arrived."""

from collections.abc import Iterable

import msgspec

from spanjudge.daemon.config.settings import reachable
from spanjudge.daemon.diagnosis.findings import Diagnosis, diagnose
from spanjudge.daemon.diagnosis.sightings import sightings
from spanjudge.daemon.metrics.catalog import Sample
from spanjudge.daemon.store import rates
from spanjudge.daemon.web.quality_metrics import last_times, watch_samples
from spanjudge.daemon.web.query import Query


class Endpoints(msgspec.Struct):
    http: str
    grpc: str
    needs_token: bool


class Checkup(Diagnosis):
    endpoints: Endpoints | None
    """None when another process receives the spans."""


def doctor(query: Query) -> Checkup:
    settings, endpoints = query.settings, None
    if "receiver" in settings.roles:
        scheme = "https" if settings.receiver.tls else "http"
        http, grpc = (f"{scheme}://{reachable(address)}" for address in (settings.http, settings.grpc))
        endpoints = Endpoints(http, grpc, bool(settings.receiver.tokens))
    found = diagnosis_of(query, rates.counts(query.db), watch_samples(query.db))
    return Checkup(found.spans, found.agents, found.findings, endpoints)


def diagnosis_of(query: Query, counts: list[rates.Count], more: Iterable[Sample] = ()) -> Diagnosis:
    live = query.backend.metrics
    samples = [
        *(sample for sample, _ in counts),
        *last_times(counts),
        *live.samples(),
        *sightings(live.counted()),
        *more,
    ]
    return diagnose(samples, query.settings.judges.active_rules)
