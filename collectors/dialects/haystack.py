"""Haystack's own tracing: its agent's spans, and the chat generators of a pipeline."""

from collections.abc import Sequence

from spanjudge.collectors.dialects.content.values import text_of
from spanjudge.collectors.dialects.facts import AGENT, MODEL, TOOL, Facts
from spanjudge.collectors.span import Event, Span

_AGENT, _MODEL, _TOOL, _COMPONENT = MARKS = (
    "haystack.agent.max_steps",
    "haystack.agent.step.llm.input",
    "haystack.tool.name",
    "haystack.component.type",
)


def describe(span: Span, events: Sequence[Event]) -> Facts | None:
    get = span.attributes.get
    if _AGENT in span.attributes:
        agent = Facts(span, AGENT, tools=(get("haystack.agent.tools"),), max_steps=get(_AGENT))
        return _with_content(agent, "haystack.agent")
    if _MODEL in span.attributes:
        return _with_content(Facts(span, MODEL), "haystack.agent.step.llm")
    if _TOOL in span.attributes:
        error = "" if get("haystack.tool.error") else None
        return _with_content(Facts(span, TOOL, tool=text_of(get(_TOOL)), error=error), "haystack.agent.step.tool")
    is_model = str(get(_COMPONENT)).endswith("Generator")
    return _with_content(Facts(span, MODEL), "haystack.component") if is_model else None


def _with_content(facts: Facts, prefix: str) -> Facts:
    get = facts.span.attributes.get
    facts.inputs, facts.outputs = (get(f"{prefix}.input"),), (get(f"{prefix}.output"),)
    return facts
