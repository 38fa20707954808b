"""A short cut for the commonest content: JSON messages that keep exactly to the GenAI conventions.

It gives what `messages` would give for the same text, and leaves all other text to it.
"""

from typing import Any, Literal

import msgspec

from spanjudge.collectors.dialects.content.prose import read_prose
from spanjudge.collectors.dialects.content.transcript import Said, Transcript
from spanjudge.collectors.dialects.content.values import is_hidden, is_shallow
from spanjudge.collectors.dialects.content.wrapping import set_arguments
from spanjudge.collectors.turn import ToolCall


class _Text(msgspec.Struct, tag="text", forbid_unknown_fields=True, gc=False):
    content: str


class _Call(msgspec.Struct, tag="tool_call", forbid_unknown_fields=True, gc=False):
    id: str
    name: str
    arguments: Any


class _Response(msgspec.Struct, tag="tool_call_response", forbid_unknown_fields=True, gc=False):
    id: str
    response: Any


class _Message(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    role: Literal["system", "user", "assistant", "tool"]
    parts: tuple[_Text | _Call | _Response]
    name: str | None = None
    finish_reason: str | None = None


_decode = msgspec.json.Decoder(list[_Message]).decode


def read_standard(text: str) -> Transcript | None:
    try:
        messages = _decode(text) if is_shallow(text) else []
    except ValueError:
        return None
    transcript = Transcript()
    for message in messages:
        (part,), role = message.parts, message.role
        if isinstance(part, _Response):
            transcript.answer(part.id, None, part.response)
            continue
        said = Said(role)
        if isinstance(part, _Call) and role == "assistant":
            set_arguments(call := ToolCall(part.name, id=part.id), part.arguments)
            transcript.ask(said, call)
        elif isinstance(part, _Text) and role != "tool" and not is_hidden(part.content):
            said.text = part.content
            if read_prose(said, transcript):
                continue
        else:
            return None
        transcript.messages.append(said)
        transcript.finish_reason = message.finish_reason or transcript.finish_reason
    return transcript if transcript.messages else None
