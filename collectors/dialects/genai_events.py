"""Content that the GenAI conventions put in span events or log records, over three generations."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from spanjudge.collectors.dialects.content.values import decode, is_cut, salvage, text_of
from spanjudge.collectors.dialects.facts import TOOL, Facts
from spanjudge.collectors.otlp.limits import CUT_MARK
from spanjudge.collectors.span import Attributes, Event

_WHOLE_EXCHANGES = ("gen_ai.client.inference.operation.details", "gen_ai.content.prompt", "gen_ai.content.completion")
_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_PLACES = {"system": 0, "user": 2, "tool": 4}
_CHOICE = "gen_ai.choice"
_BLOCK_KEYS = ("text", "toolUse", "toolResult", "image", "document", "reasoningContent")


def with_details(attributes: Attributes, events: Sequence[Event]) -> Attributes:
    """A span's attributes, filled in from the events that hold the same ones."""
    details: Attributes = {}
    for event in events:
        if event.name in _WHOLE_EXCHANGES:
            details.update(event.attributes)
    return {**details, **attributes} if details else attributes


def add_messages(facts: Facts, events: Sequence[Event]) -> None:
    """Adds the content that came one message to an event."""
    sent = [event for event in events if event.name in _ROLES]
    choices = [event for event in events if event.name == _CHOICE]
    if facts.kind is TOOL:
        facts.inputs += tuple(event.attributes.get("content") for event in sent)
        facts.outputs += tuple(event.attributes.get("message") for event in choices)
        return
    if sent:
        facts.inputs += (partial(_prompt, sent),)
    if choices:
        facts.outputs += (partial(_messages, choices[:1]),)
        facts.finish_reason = facts.finish_reason or text_of(choices[0].attributes.get("finish_reason"))


def _prompt(events: list[Event]) -> list[Any]:
    """A coarse clock gives a prompt's records one time, and their batches may overtake each other."""
    messages = _messages(events)
    if events[0].time_ns != events[-1].time_ns:
        return messages
    roles = [message["role"] for message in messages]
    if roles.count("user") == 1 and not _is_possible(messages):
        return sorted(messages, key=_place)
    # Nothing tells the order of several requests, but that the instructions came first.
    first = roles.index("system") if "system" in roles else 0
    return messages[first:] + messages[:first]


def _place(message: Attributes) -> int:
    """In a prompt with one request. An assistant's words without a call are a greeting."""
    return 3 if message.get("tool_calls") else _PLACES.get(str(message["role"]), 1)


def _is_possible(messages: list[Any]) -> bool:
    """Whether the instructions come before the request, the calls after it, and each result after its call."""
    asked: set[str] | None = None
    for message in messages:
        role, calls = message["role"], message.get("tool_calls")
        if role == "user":
            asked = set()
        elif asked is None:
            if calls or role == "tool":
                return False
        elif role == "system" or (role == "tool" and "id" in message and str(message["id"]) not in asked):
            return False
        elif calls:
            asked.update(str(call.get("id")) for call in _objects(decode(calls)))
    return True


def _objects(value: Any) -> list[Attributes]:
    return [item for item in value if type(item) is dict] if type(value) is list else []


def _messages(events: list[Event]) -> list[Any]:
    return [_message(event.attributes, _ROLES.get(event.name, "assistant")) for event in events]


def _message(body: Attributes, role: str) -> Any:
    if type(wrapped := decode(body.get("gen_ai.event.content"))) is dict:
        body = wrapped
    if type(body.get("message")) is dict:
        body = {"finish_reason": body.get("finish_reason"), **body["message"]}
    content = body.get("content", body.get("message"))
    if type(content) is dict and "parts" in content:  # Gemini's messages name their own role.
        return {"role": role, **content}
    return {"role": role, **body, "content": _blocks(content)}


def _blocks(content: Any) -> Any:
    """A span event can't hold a list, so Bedrock's blocks come as JSON text. Other text stays text."""
    blocks = decode(content)
    if type(blocks) is str and blocks.startswith("[{") and is_cut(blocks) and type(kept := salvage(blocks)) is list:
        last = kept.pop() if kept else None
        if type(last) is dict and "text" in last:
            kept.append({"text": f"{last['text']}{CUT_MARK}"})
        return kept or [{"text": None}]
    if type(blocks) is list and all(type(b) is dict and not b.keys().isdisjoint(_BLOCK_KEYS) for b in blocks):
        return blocks
    return content
