"""Pieces of PromQL that give the same answer with one replica or many."""

from collections.abc import Iterable
from textwrap import indent

from spanjudge.daemon.metrics.catalog import Metric

REPLICA = ("instance", "pod")
INSTALLATION = ("job", "namespace")
"""What tells two installations apart in one Prometheus."""
LINE = 100


def names(labels: Iterable[str]) -> str:
    return f"({', '.join(labels)})"


def select(metric: Metric, *matchers: str) -> str:
    return f"{metric.name}{{{', '.join(matchers)}}}" if matchers else metric.name


def enclose(body: str, opening: str = "(") -> str:
    if "\n" in body or len(opening + body) > LINE:
        return f"{opening}\n{indent(body, '  ')}\n)"
    return f"{opening}{body})"


def lines(*parts: str) -> str:
    return "\n".join(parts)


def agreed(query: str, *also_without: str) -> str:
    """Each reporter serves the whole of a stored metric, so replicas are never added up."""
    return enclose(query, f"max without {names((*REPLICA, *also_without))} (")


def total(query: str, by: Iterable[str]) -> str:
    return enclose(query, f"sum by {names(by)} (")


def one_line(query: str) -> str:
    return " ".join(line.strip() for line in query.splitlines()).replace("( ", "(").replace(" )", ")")
