"""The dialect that a configuration describes, for an emitter that no other one reads."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, StringConstraints

from spanjudge.collectors.dialects import genai
from spanjudge.collectors.dialects.content.messages import bare_reply, spoken
from spanjudge.collectors.dialects.content.values import as_text, is_hidden
from spanjudge.collectors.dialects.facts import AGENT, MODEL, STEP, TOOL, Content, Facts, Flattened, Kind, first_value
from spanjudge.collectors.span import Event, Span

Keys = Annotated[
    list[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]],
    BeforeValidator(lambda keys: [keys] if isinstance(keys, str) else keys),
]


class KeyMap(BaseModel, extra="forbid", frozen=True):
    """Each is one attribute of spans, events or log records, or a list of them."""

    input: Keys = []
    """Where your emitter puts a model's prompt or an agent's request: text, or messages in any provider's form."""
    output: Keys = []
    """Where it puts a model's reply or an agent's answer."""
    instructions: Keys = []
    """Where it puts the system prompt, if not among the messages."""
    tools: Keys = []
    """Where it puts the definitions of the tools on offer."""
    model: Keys = []
    """Where it puts the model's name."""
    agent: Keys = []
    """Where it puts the agent's name."""
    tool: Keys = []
    """Where a tool's span has the tool's name."""
    arguments: Keys = []
    """Where a tool's span has its arguments."""
    result: Keys = []
    """Where a tool's span has its result."""
    user: Keys = []
    """Where it puts the user's id."""
    conversation: Keys = []
    """Where it puts the conversation's id."""

    @cached_property
    def all(self) -> frozenset[str]:
        return frozenset(key for _, keys in self if isinstance(keys, list) for key in keys)


NO_KEYS = KeyMap()
GUESSED = "mapped"
"""The dialect of a span whose kind follows only from the keys that it has."""


def describe(span: Span, events: Sequence[Event], known: Facts | None, keys: KeyMap) -> Facts | None:
    """Adds to what another dialect has read, which comes first."""
    found = {role: _contents(span, events, getattr(keys, role)) for role in KeyMap.model_fields}
    if not any(found.values()):
        return known
    facts = known or genai.read(span, events, _kind(found))
    facts.dialect = facts.dialect if known else GUESSED
    if facts.kind is TOOL:
        facts.tool = _name(found["tool"]) or facts.tool
        facts.inputs += found["arguments"] + found["input"]
        facts.outputs += found["result"] + found["output"]
    else:
        facts.inputs += (*found["input"], partial(_request, found["input"]))
        facts.outputs += (partial(_structured, found["output"]), *found["output"])
        facts.tools += found["tools"]
        facts.instructions = facts.instructions or first_value(found["instructions"])
        facts.model = facts.model or _name(found["model"])
    facts.agent = facts.agent or _name(found["agent"])
    facts.user_id = facts.user_id or _name(found["user"])
    facts.conversation_id = facts.conversation_id or _name(found["conversation"])
    return facts


def _contents(span: Span, events: Sequence[Event], keys: list[str]) -> tuple[Content, ...]:
    found: list[Content] = []
    for key in keys:
        if key in span.attributes:
            found.append(span.attributes[key])
        elif any(name.startswith(f"{key}.0.") for name in span.attributes):
            found.append(Flattened(span, f"{key}."))
        else:
            found += [event.attributes[key] for event in reversed(events) if key in event.attributes][:1]
    return tuple(found)


def _kind(found: dict[str, tuple[Content, ...]]) -> Kind:
    if found["tool"] or found["arguments"] or found["result"]:
        return TOOL
    if not (found["input"] or found["output"]):
        return STEP
    return AGENT if found["agent"] and not found["model"] else MODEL


def _name(contents: tuple[Content, ...]) -> str | None:
    value = first_value(contents)
    return None if is_hidden(value) else as_text(value) or None


def _request(contents: tuple[Content, ...]) -> Any:
    """JSON that holds no messages is the request itself."""
    return spoken("user", _name(contents))


def _structured(contents: tuple[Content, ...]) -> Any:
    return bare_reply(first_value(contents))
