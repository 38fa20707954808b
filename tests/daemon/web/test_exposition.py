import json

import pytest
from prometheus_client import parser
from prometheus_client.openmetrics import parser as strict_parser

from spanjudge.daemon.metrics import catalog
from spanjudge.daemon.web.exposition import Column, expose, with_label, written, written_from_json


@pytest.mark.parametrize("agent", ["plain", 'a "b"', "c:\\d\\", "two\nlines", '",x="y', "100%s {é}"])
@pytest.mark.parametrize(("accept", "reader"), [("", parser), ("application/openmetrics-text", strict_parser)])
def test_the_client_library_reads_back_what_is_written(agent, accept, reader):
    whose = dict(zip(catalog.AGENT, ("shop", "", agent, "real"), strict=True))
    rated = written(catalog.RATED, ("grounding", *whose.values()))
    found = [
        Column(catalog.TURNS, [written_from_json(json.dumps(whose))], [3.0], {0: ("abc", agent, 12.5)}),
        Column(catalog.PASS_RATE, with_label([rated], "window", agent), [1 / 3]),
        Column(catalog.ACCURACY, [], []),
        catalog.LINK.sample(agent, value=1e-7),
        catalog.OPEN_TRACES.sample(value=2**60),
    ]
    parts, _ = expose(found, accept)
    read = [
        each for family in reader.text_string_to_metric_families(b"".join(parts).decode()) for each in family.samples
    ]
    assert [(each.name, each.labels, each.value) for each in read] == [
        (catalog.TURNS.name, whose, 3),
        (catalog.PASS_RATE.name, {"judge": "grounding", **whose, "window": agent}, 1 / 3),
        (catalog.LINK.name, {"url": agent}, 1e-7),
        (catalog.OPEN_TRACES.name, {}, 2**60),
    ]
    exemplar = read[0].exemplar
    assert (exemplar and exemplar.labels) == ({"trace_id": "abc", "turn_id": agent} if accept else None)
