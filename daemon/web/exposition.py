"""Metrics as Prometheus reads them. Many agents make tens of thousands of lines, so those are written in columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.openmetrics.exposition import CONTENT_TYPE_LATEST as OPENMETRICS

from spanjudge.daemon.metrics import catalog
from spanjudge.daemon.metrics.catalog import Metric, Sample

CHUNK_LENGTH = 2**16
LABELS_KEPT = 50_000
"""Sets of labels, as written. An agent has some 90 for its counters, and 20 for its judges."""


class Column(NamedTuple):
    """Many samples of one metric."""

    metric: Metric
    labels: Sequence[str]
    """As `written` gives them."""
    values: Sequence[float]
    exemplars: Mapping[int, tuple[str, str, float]] = {}
    """By position: a trace id, a turn id and a time."""


def expose(found: Iterable[Column | Sample], accept: str) -> tuple[Iterator[bytes], str]:
    """The parts of the body, and its content type. Exemplars need OpenMetrics, which Prometheus asks for."""
    is_open = "application/openmetrics-text" in accept
    return _chunks(_parts(found, is_open)), OPENMETRICS if is_open else CONTENT_TYPE_PLAIN_0_0_4


def _chunks(parts: Iterable[str]) -> Iterator[bytes]:
    """Each chunk takes a system call, so short parts go together."""
    held = ""
    for part in parts:
        if len(held := held + part) >= CHUNK_LENGTH:
            yield held.encode()
            held = ""
    yield held.encode()


def _parts(found: Iterable[Column | Sample], is_open: bool) -> Iterator[str]:
    families: dict[Metric, list[Column | Sample]] = {metric: [] for metric in (*catalog.STORED, *catalog.LIVE)}
    for each in found:
        families[each.metric].append(each)
    for metric, members in families.items():
        name = metric.name.removesuffix("_total") if is_open else metric.name
        yield f"# HELP {name} {_escaped(metric.help) if is_open else metric.help}\n# TYPE {name} {metric.kind}\n"
        columns = [each for each in members if isinstance(each, Column)]
        if samples := [each for each in members if isinstance(each, Sample)]:
            labels = [written(tuple(each.labels), tuple(each.labels.values())) for each in samples]
            columns.append(Column(metric, labels, [float(each.value) for each in samples]))
        yield from (_lines(column, is_open) for column in columns if column.values)
    if is_open:
        yield "# EOF\n"


def _lines(column: Column, is_open: bool) -> str:
    name = column.metric.name
    # JSON spells a number several times quicker than `repr` does.
    figures = msgspec.json.encode(column.values).decode()[1:-1].replace("null", "NaN").split(",")
    for index, (trace_id, turn_id, at) in column.exemplars.items() if is_open else ():
        figures[index] += f" # {_written([('trace_id', trace_id), ('turn_id', turn_id)])}1.0 {at}"
    # Each line is a name, labels and a figure. Slices put them in place without a loop.
    pieces = [f"\n{name}"] * (3 * len(figures) + 1)
    pieces[0], pieces[1::3], pieces[2::3], pieces[-1] = name, column.labels, figures, "\n"
    return "".join(pieces)


@lru_cache(LABELS_KEPT)
def written(names: tuple[str, ...], values: tuple[str, ...]) -> str:
    return _written(zip(names, values, strict=True))


@lru_cache(LABELS_KEPT)
def written_from_json(labels: str) -> str:
    return _written(msgspec.json.decode(labels).items())


def with_label(labels: Iterable[str], name: str, value: str) -> list[str]:
    ending = f',{name}="{_escaped(value)}"}} '
    return [text[:-2] + ending for text in labels]


def _written(labels: Iterable[tuple[str, str]]) -> str:
    """All that stands between a metric's name and its value."""
    pairs = ",".join([f'{name}="{_escaped(value)}"' for name, value in sorted(labels)])
    return f"{{{pairs}}} " if pairs else " "


def _escaped(text: str) -> str:
    return text.replace("\\", r"\\").replace("\n", r"\n").replace('"', r"\"")
