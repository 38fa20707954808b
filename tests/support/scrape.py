"""What `/metrics` would say of a store, without a daemon."""

from prometheus_client.parser import text_string_to_metric_families

from spanjudge.daemon.metrics import catalog
from spanjudge.daemon.web.exposition import expose
from spanjudge.daemon.web.quality_metrics import stored_metrics


def stored_samples(db, settings, now):
    parts, _ = expose(stored_metrics(db, settings, now), "")
    metrics = {metric.name: metric for metric in catalog.STORED}
    families = text_string_to_metric_families(b"".join(parts).decode())
    return [catalog.Sample(metrics[s.name], s.labels, s.value) for family in families for s in family.samples]
