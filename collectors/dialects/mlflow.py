"""MLflow Tracing, which encodes every attribute as JSON, plain text too."""

from collections.abc import Sequence

from spanjudge.collectors.dialects.content.values import decode, text_of
from spanjudge.collectors.dialects.facts import AGENT, MODEL, STEP, TOOL, Facts
from spanjudge.collectors.dialects.langgraph import apply_metadata
from spanjudge.collectors.span import Event, Span

_KINDS = {"CHAT_MODEL": MODEL, "LLM": MODEL, "TOOL": TOOL, "AGENT": AGENT, "CHAIN": STEP, "WORKFLOW": STEP}


def describe(span: Span, events: Sequence[Event]) -> Facts | None:
    get = span.attributes.get
    kind = _KINDS.get(str(decode(get("mlflow.spanType"))))
    if kind is None:
        return None
    facts = Facts(span, kind, (get("mlflow.spanInputs"),), (get("mlflow.spanOutputs"),))
    facts.conversation_id = text_of(decode(get("session.id")))
    if kind is MODEL:
        facts.tools = (get("mlflow.chat.tools"),)
        facts.model = text_of(decode(get("mlflow.llm.model") or get("model")))
    elif kind is TOOL:
        facts.tool = span.name
    elif kind is AGENT:
        facts.agent = span.name
    metadata = decode(get("metadata"))
    return apply_metadata(facts, span.name, metadata) if type(metadata) is dict else facts
