"""Messages in no dialect: what a model was shown, or what it replied."""

from collections import deque
from typing import Any, Literal

import msgspec

from spanjudge.collectors.turn import ToolCall

Role = Literal["system", "user", "assistant", "tool", "context"]
"""`tool` holds a result whose call is not in the transcript, and `context` text that is no one's request."""


class Said(msgspec.Struct, gc=False):
    role: Role
    text: str | None = None
    """None when not captured."""
    calls: list[ToolCall] = []
    """With their results, which are still in their wrapping."""
    concludes: bool = False
    """Its text comes after its calls, as when one message holds a whole run."""


class Transcript(msgspec.Struct, gc=False):
    messages: list[Said] = []
    tools: Any = None
    """The definitions that a raw request holds, unread."""
    finish_reason: str | None = None
    partial: bool = False
    """Some of it was dropped or cut."""
    cut_at: int = 0
    """The length at which its attribute was cut, if it was."""
    unseen: bool = False
    """The model saw more than text, or history that a server keeps."""
    _by_id: dict[str, ToolCall] = {}
    _waiting: deque[ToolCall] | None = None

    def ask(self, said: Said, call: ToolCall) -> None:
        if call.id:
            if said.calls and (twin := self._by_id.get(call.id)) is not None and twin == call:
                return  # Some instrumentations write each call in two places.
            self._by_id[call.id] = call
        if self._waiting is None or (not said.calls and self._waiting and self._starts_step(said)):
            self._waiting = deque()
        self._waiting.append(call)
        said.calls.append(call)

    def answer(self, call_id: Any, name: Any, result: Any, failed: bool = False) -> None:
        """Gives a result to its call: by id, else to the first that waits for one."""
        call_id = call_id if type(call_id) is str else None
        call = self._by_id.pop(call_id, None) if call_id else None
        if call is None and self._waiting:
            call = self._next_waiting(call_id, name)
        if call is None:
            call = ToolCall(name if type(name) is str else "", id=call_id)
            self.messages.append(Said("tool", None, [call]))
        call.result, call.has_result, call.failed = result, result is not None, failed

    def _starts_step(self, said: Said) -> bool:
        """Whether calls that still wait were passed over. Calls made together may come one to a message."""
        assert self._waiting
        return self._waiting[0].has_result or not self.messages or not self.messages[-1].calls

    def _next_waiting(self, call_id: str | None, name: Any) -> ToolCall | None:
        assert self._waiting is not None
        for _ in range(min(len(self._waiting), 64)):
            call = self._waiting.popleft()
            if call.has_result:
                continue
            if (not name or name == call.name) and not (call_id and call.id):
                return call
            self._waiting.append(call)
        return None
