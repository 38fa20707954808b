"""Langfuse's SDKs, where a span's name is the name of its agent or tool."""

from collections.abc import Sequence

from spanjudge.collectors.dialects import genai
from spanjudge.collectors.dialects.content.values import text_of
from spanjudge.collectors.dialects.facts import AGENT, MODEL, STEP, TOOL, Facts
from spanjudge.collectors.dialects.langgraph import apply_metadata
from spanjudge.collectors.span import Event, Span

_KINDS = {"generation": MODEL, "tool": TOOL, "agent": AGENT, "chain": STEP, "span": STEP}


def describe(span: Span, events: Sequence[Event]) -> Facts | None:
    get = span.attributes.get
    kind = _KINDS.get(str(get("langfuse.observation.type")).lower())
    borrowed = genai.describe(span, events)
    if kind is None or (kind is STEP and borrowed):
        return borrowed
    facts = Facts(span, kind, (get("langfuse.observation.input"),), (get("langfuse.observation.output"),))
    facts.model = text_of(get("langfuse.observation.model.name"))
    facts.conversation_id = text_of(get("session.id") or get("langfuse.session.id"))
    if kind is MODEL:
        facts.tools = (get("langfuse.observation.metadata.tools"), get("langfuse.observation.model.parameters"))
    if get("langfuse.observation.level") == "ERROR":
        facts.error = text_of(get("langfuse.observation.status_message")) or ""
    if borrowed:
        facts.absorb(borrowed)
    if kind is TOOL:
        facts.tool = facts.tool or span.name
    elif kind is AGENT:
        facts.agent = facts.agent or span.name
    return apply_metadata(facts, span.name, span.attributes, "langfuse.observation.metadata.")
