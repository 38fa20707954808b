"""A quick reader for the commonest content: JSON messages that keep exactly to the GenAI conventions.

It gives what `messages` would give for the same text, and leaves all other text to it. Only, a result that is an object
or a list stays `Raw` until `set_result` takes it: most are never read, as the tool's own span has them too.
"""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Raw

from spanjudge.collectors.dialects.content.prose import read_prose
from spanjudge.collectors.dialects.content.transcript import Said, Transcript
from spanjudge.collectors.dialects.content.values import is_hidden
from spanjudge.collectors.dialects.content.wrapping import set_arguments
from spanjudge.collectors.turn import ToolCall


class _Strict(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    pass


class TextPart(_Strict, tag="text"):
    content: str


class ReasoningPart(_Strict, tag="reasoning"):
    content: Raw


class CallPart(_Strict, tag="tool_call"):
    id: str
    name: str
    arguments: Raw

    def call(self) -> ToolCall:
        set_arguments(call := ToolCall(self.name, id=self.id), _scalar_or_raw(self.arguments))
        return call


class ResultPart(_Strict, tag="tool_call_response"):
    id: str
    name: str | None = None
    response: Raw = Raw()
    result: Raw = Raw()
    """The same, as an earlier draft named it."""

    def value(self) -> Any:
        return _scalar_or_raw(self.response or self.result or Raw(b"null"))


class StandardMessage(_Strict):
    role: Literal["system", "user", "assistant", "tool"]
    parts: Annotated[list[TextPart | ReasoningPart | CallPart | ResultPart], msgspec.Meta(min_length=1)]
    name: str | None = None
    finish_reason: str | None = None


_decode = msgspec.json.Decoder(list[StandardMessage]).decode


def parse_standard(value: Any) -> list[StandardMessage]:
    """Empty for any other value."""
    try:
        return _decode(value) if type(value) is str else []
    except (ValueError, RecursionError):
        return []


def transcript_of(messages: list[StandardMessage]) -> Transcript | None:
    transcript = Transcript()
    for message in messages:
        read = _read_results if type(message.parts[0]) is ResultPart else _read_said
        if not read(message, transcript):
            return None
    return transcript if transcript.messages else None


def _read_results(message: StandardMessage, transcript: Transcript) -> bool:
    for part in message.parts:
        if type(part) is not ResultPart or message.role == "assistant":
            return False
        transcript.answer(part.id, part.name, part.value())
    return True


def _read_said(message: StandardMessage, transcript: Transcript) -> bool:
    said = Said(role := message.role)
    for part in message.parts:
        if type(part) is TextPart and said.text is None and not is_hidden(part.content):
            said.text, said.concludes = part.content, bool(said.calls)
        elif type(part) is CallPart and role == "assistant":
            said.concludes = False
            transcript.ask(said, part.call())
        elif type(part) is not ReasoningPart:
            return False
    if message.finish_reason and role == "assistant":
        transcript.finish_reason = message.finish_reason
    if not read_prose(said, transcript):
        transcript.messages.append(said)
    return role != "tool"


def _scalar_or_raw(raw: Raw) -> Any:
    try:
        return raw if memoryview(raw)[0] in b"{[" else msgspec.json.decode(raw)
    except ValueError:  # A number out of range, or half a surrogate pair: `decode` is more lenient.
        return raw
