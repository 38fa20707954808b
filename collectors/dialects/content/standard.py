"""A short cut for the commonest content: JSON messages that keep exactly to the GenAI conventions.

It gives what `messages` would give for the same text, and leaves all other text to it. Only, a result that is an object
or a list stays `Raw` until `set_result` takes it: most are never read, as the tool's own span has them too.
"""

from typing import Any, Literal

import msgspec

from spanjudge.collectors.dialects.content.prose import read_prose
from spanjudge.collectors.dialects.content.transcript import Said, Transcript
from spanjudge.collectors.dialects.content.values import is_hidden
from spanjudge.collectors.dialects.content.wrapping import set_arguments
from spanjudge.collectors.turn import ToolCall


class _Text(msgspec.Struct, tag="text", forbid_unknown_fields=True, gc=False):
    content: str


class _Call(msgspec.Struct, tag="tool_call", forbid_unknown_fields=True, gc=False):
    id: str
    name: str
    arguments: msgspec.Raw


class _Response(msgspec.Struct, tag="tool_call_response", forbid_unknown_fields=True, gc=False):
    id: str
    response: msgspec.Raw


class _Message(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    role: Literal["system", "user", "assistant", "tool"]
    parts: tuple[_Text | _Call | _Response]
    name: str | None = None
    finish_reason: str | None = None


_decode = msgspec.json.Decoder(list[_Message]).decode


def read_standard(text: str) -> Transcript | None:
    try:
        return _transcript(_decode(text))
    except (ValueError, RecursionError):
        return None


def _transcript(messages: list[_Message]) -> Transcript | None:
    transcript = Transcript()
    for message in messages:
        (part,), role = message.parts, message.role
        if type(part) is _Response and role != "assistant":
            transcript.answer(part.id, None, _scalar_or_raw(part.response))
            continue
        if type(part) is _Call and role == "assistant":
            set_arguments(call := ToolCall(part.name, id=part.id), _scalar_or_raw(part.arguments))
            transcript.ask(said := Said(role), call)
        elif type(part) is _Text and role != "tool" and not is_hidden(part.content):
            if read_prose(said := Said(role, part.content), transcript):
                continue
        else:
            return None
        transcript.messages.append(said)
        if message.finish_reason and role == "assistant":
            transcript.finish_reason = message.finish_reason
    return transcript if transcript.messages else None


def _scalar_or_raw(raw: msgspec.Raw) -> Any:
    return raw if memoryview(raw)[0] in b"{[" else msgspec.json.decode(raw)
