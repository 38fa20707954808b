"""Mastra, whose spans follow the GenAI conventions but keep most of their content under `mastra.`."""

from collections.abc import Sequence

from spanjudge.collectors.dialects import genai
from spanjudge.collectors.dialects.content.values import decode, text_of
from spanjudge.collectors.dialects.facts import AGENT, MODEL, TOOL, Facts, first_value
from spanjudge.collectors.span import Event, Span

_STEPS = ("model_step", "model_inference")
_KINDS = {
    "agent_run": AGENT,
    **dict.fromkeys(("model_generation", *_STEPS), MODEL),
    **dict.fromkeys(("tool_call", "mcp_tool_call", "provider_tool_call"), TOOL),
}


def describe(span: Span, events: Sequence[Event]) -> Facts | None:
    get = span.attributes.get
    name = str(get("mastra.span.type"))
    if name not in _KINDS:
        return None
    facts = genai.read(span, events, _KINDS[name])
    facts.outputs = (get(f"mastra.{name}.output"), *facts.outputs)
    # A step's input is a summary without arguments or results. The generation around the steps has the real one.
    facts.inputs = () if name in _STEPS else (get(f"mastra.{name}.input"), *facts.inputs)
    facts.conversation_id = facts.conversation_id or text_of(get("mastra.metadata.threadId"))
    if facts.kind is TOOL:
        facts.runner = "provider" if name == "provider_tool_call" else "tool"
        result = decode(first_value(facts.outputs))
        if type(result) is dict and result.get("error") is True:
            facts.error = text_of(result.get("message")) or ""
    return facts
