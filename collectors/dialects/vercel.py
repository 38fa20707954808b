"""The Vercel AI SDK's own `ai.*` attributes, from before it took up the GenAI conventions."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from spanjudge.collectors.dialects.content.values import decode, is_cut, text_of
from spanjudge.collectors.dialects.facts import AGENT, MODEL, TOOL, Facts
from spanjudge.collectors.span import Attributes, Event, Span

_RUNS = ("ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject")
_SESSION_KEYS = ("sessionId", "session_id", "conversationId", "conversation_id", "threadId", "chatId")


def describe(span: Span, events: Sequence[Event]) -> Facts | None:
    get = span.attributes.get
    operation = str(get("ai.operationId"))
    if operation == "ai.toolCall":
        arguments = get("ai.toolCall.args"), get("ai.toolCall.input")
        result = get("ai.toolCall.result"), get("ai.toolCall.output")
        name = text_of(get("ai.toolCall.name")) or span.name
        return Facts(span, TOOL, arguments, result, tool=name, call_id=text_of(get("ai.toolCall.id")))
    if not operation.startswith(_RUNS):
        return None
    sessions = (text_of(get(f"ai.telemetry.metadata.{key}")) for key in _SESSION_KEYS)
    return Facts(
        span,
        AGENT if operation in _RUNS else MODEL,
        (get("ai.prompt.messages"), get("ai.prompt")),
        (partial(_reply, span.attributes),),
        (get("ai.prompt.tools"),),
        agent=text_of(get("ai.telemetry.functionId")),
        model=text_of(get("ai.model.id")),
        response_id=text_of(get("ai.response.id")),
        finish_reason=get("ai.response.finishReason"),
        conversation_id=next(filter(None, sessions), None),
    )


def _reply(attributes: Attributes) -> Any:
    text = attributes.get("ai.response.text", attributes.get("ai.response.object"))
    calls = decode(attributes.get("ai.response.toolCalls"))
    if type(calls) is str and is_cut(calls):
        return '[{"role":"assistant","toolCalls":' + calls
    return None if text is None and calls is None else [{"role": "assistant", "content": text, "toolCalls": calls}]
