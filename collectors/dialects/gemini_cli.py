"""Gemini CLI, which names its operations its own way, and records a tool's whole request and response."""

from collections.abc import Sequence

from spanjudge.collectors.dialects import genai
from spanjudge.collectors.dialects.content.values import at_path, decode, text_of
from spanjudge.collectors.dialects.facts import AGENT, MODEL, TOOL, Facts
from spanjudge.collectors.span import Event, Span

SCOPE = "gemini-cli"
_KINDS = {"llm_call": MODEL, "tool_call": TOOL, "user_prompt": AGENT, "agent_call": AGENT}


def describe(span: Span, events: Sequence[Event]) -> Facts | None:
    get = span.attributes.get
    kind = _KINDS.get(str(get("gen_ai.operation.name")))
    if kind is None:
        return None
    facts = genai.read(span, events, kind)
    if kind is TOOL:
        outcome = decode(get("gen_ai.output.messages"))
        facts.call_id = text_of(get("gen_ai.tool.call_id"))
        facts.inputs = (at_path(decode(get("gen_ai.input.messages")), "args"),)
        facts.outputs = (at_path(outcome, "response", "responseParts", 0, "functionResponse", "response"),)
        facts.result_key, facts.deferred = "output", at_path(outcome, "status") == "cancelled"
        if at_path(outcome, "status") == "error":
            facts.error = text_of(at_path(facts.outputs[0], "error")) or ""
    return facts
