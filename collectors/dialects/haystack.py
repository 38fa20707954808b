"""Haystack's own tracing."""

from collections.abc import Sequence

from spanjudge.collectors.dialects.facts import Facts
from spanjudge.collectors.span import Event, Span

MARKS: tuple[str, ...] = ()


def describe(span: Span, events: Sequence[Event]) -> Facts | None:
    return None
