"""One small module for each way of writing agent runs into spans. Each turns one span into `Facts`."""

from collections.abc import Callable, Sequence

from spanjudge.collectors.dialects import (
    adk,
    genai,
    haystack,
    langfuse,
    langsmith,
    mastra,
    mlflow,
    openinference,
    openllmetry,
    vercel,
)
from spanjudge.collectors.dialects.facts import Facts
from spanjudge.collectors.span import Event, Span

Dialect = Callable[[Span, Sequence[Event]], Facts | None]
"""Takes a span, and its events and log records in the order of their times."""

DIALECTS: dict[str, Dialect] = {
    "openinference.span.kind": openinference.describe,
    "langsmith.span.kind": langsmith.describe,
    "mlflow.spanType": mlflow.describe,
    "mastra.span.type": mastra.describe,
    "ai.operationId": vercel.describe,
    "langfuse.observation.type": langfuse.describe,
    "traceloop.span.kind": openllmetry.describe,
    "llm.request.type": openllmetry.describe,
    "gcp.vertex.agent.llm_request": adk.describe,
    "gen_ai.operation.name": genai.describe,
    "mcp.method.name": genai.describe,
    "gen_ai.request.model": genai.describe,
    "gen_ai.tool.name": genai.describe,
    **dict.fromkeys(haystack.MARKS, haystack.describe),
}
"""By the attribute that marks their spans. Many borrow from the GenAI conventions, so those are tried late."""
_MARKS = frozenset(DIALECTS)


def may_describe(span: Span) -> bool:
    """A quick test, which most spans that are no part of an agent's run fail."""
    return not _MARKS.isdisjoint(span.attributes) or span.dropped_attributes > 0 or span.source.scope == genai.ADK_SCOPE


def describe(span: Span, events: Sequence[Event]) -> Facts | None:
    """None for a span that is no part of an agent's run."""
    attributes = span.attributes
    for mark, dialect in DIALECTS.items():
        if mark in attributes and (facts := dialect(span, events)) is not None:
            facts.dialect = mark
            return facts
    if span.dropped_attributes:  # A long history can crowd out a model span's mark.
        return openinference.describe_unmarked(span, events) or openllmetry.describe_unmarked(span, events)
    return adk.describe_unmarked(span, events) if span.source.scope == genai.ADK_SCOPE else None
