"""When each counted trouble was last seen. A counter never falls, so this is what tells that a cure has worked."""

from collections.abc import Iterable, Iterator

from spanjudge.daemon.diagnosis import advice
from spanjudge.daemon.metrics import catalog
from spanjudge.daemon.metrics.catalog import Sample

PAST_SECONDS = 3600
TROUBLES = {
    *(catalog.GAPS, catalog.UNJUDGED, catalog.SKIPPED, catalog.CAPS_REACHED),
    *(catalog.RECORDS_REJECTED, catalog.REQUESTS_REFUSED, catalog.LATE_SPANS, catalog.TRACES_CLOSED),
}
_NO_TROUBLE = {*advice.NO_FAULT, "complete", "idle"}


def sightings(counted: Iterable[tuple[Sample, float]]) -> Iterator[Sample]:
    """From counters, each with the time at which it last rose."""
    latest: dict[tuple[str, ...], float] = {}
    for sample, at in counted:
        if sample.metric in TROUBLES and sample.value > 0:
            labels = sample.labels
            reason = labels.get("reason") or labels.get("cap") or "late_spans"
            if reason not in _NO_TROUBLE:
                place = [labels.get(name, "") for name in ("service", "environment", "agent")]
                key = *place, advice.ALSO_KNOWN_AS.get(reason, reason)
                latest[key] = max(at, latest.get(key, 0))
    return (catalog.LAST_SEEN.sample(*key, value=at) for key, at in latest.items())
