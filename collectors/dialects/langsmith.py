"""LangSmith, which puts every span's input in `gen_ai.prompt` and its output in `gen_ai.completion`."""

from collections.abc import Sequence

from spanjudge.collectors.dialects import genai
from spanjudge.collectors.dialects.content.values import unless_blank
from spanjudge.collectors.dialects.facts import MODEL, STEP, TOOL, Facts
from spanjudge.collectors.dialects.langgraph import apply_metadata
from spanjudge.collectors.span import Event, Span

_KINDS = {"llm": MODEL, "tool": TOOL, "chain": STEP}


def describe(span: Span, events: Sequence[Event]) -> Facts | None:
    get = span.attributes.get
    kind = _KINDS.get(str(get("langsmith.span.kind")).lower())
    if kind is None:
        return None
    facts = genai.read(span, events, kind)
    if kind is TOOL:
        facts.inputs += (unless_blank(get("gen_ai.prompt")),)
        facts.outputs += (unless_blank(get("gen_ai.completion")),)
        facts.result_key = "output"
    return apply_metadata(facts, span.name, span.attributes, "langsmith.metadata.")
