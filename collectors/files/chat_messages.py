"""A transcript's messages and tools, in the shapes of the GenAI conventions."""

import json
from typing import Any

import msgspec

from spanjudge.collectors.errors import InputError

_ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
}


class ChatMessage(msgspec.Struct):
    """A tool's message has one part, its result."""

    role: str
    parts: list[dict[str, Any]]
    name: str | None = None
    failed: bool = False


class Written(msgspec.Struct):
    """A message as the Chat Completions API takes it."""

    role: str
    content: Any = None
    refusal: str | None = None
    name: str | None = None
    tool_calls: list[dict[str, Any]] | None = None
    function_call: dict[str, Any] | None = None
    tool_call_id: str | int | None = None
    is_error: bool | None = None
    status: str | None = None


def read_messages(messages: Any) -> list[ChatMessage]:
    read = []
    for number, message in enumerate(_list(messages, "messages"), 1):
        try:
            read += _messages(msgspec.convert(message, Written))
        except (msgspec.ValidationError, InputError) as error:
            raise InputError(f"message {number}: {error}") from error
    return read


def read_parts(content: Any) -> list[dict[str, Any]]:
    return [_part(block) for block in (content if isinstance(content, list) else [content])]


def read_tools(tools: Any) -> list[dict[str, Any]] | None:
    if tools is None:
        return None
    return [{"type": "function", **_function(tool)} for tool in _list(tools, "tools")]


def _list(value: Any, name: str) -> list[Any]:
    """Data sets often hold a list as JSON text."""
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except ValueError as error:
        raise InputError(f"`{name}` is text, but not JSON: {error}") from error
    if not isinstance(value, list):
        raise InputError(f"`{name}` must be a list")
    return value


def _function(holder: Any) -> dict[str, Any]:
    """A tool or a call, out of its `function` wrapping if it has one."""
    function = holder.get("function", holder) if isinstance(holder, dict) else None
    if not isinstance(function, dict):
        raise InputError("a tool or a call must be an object")
    return function


def _messages(message: Written) -> list[ChatMessage]:
    if (role := _ROLES.get(message.role.strip().lower())) is None:
        raise InputError(f"the role {message.role!r:.40} is none of system, developer, user, assistant and tool")
    if role == "tool":
        failed = bool(message.is_error) or message.status == "error"
        return [_result(message.tool_call_id, message.content, message.name, failed)]
    content = message.refusal if message.content is None else message.content
    blocks: list[Any] = content if isinstance(content, list) else [] if content is None else [content]
    # Anthropic's API puts results in a user's message, which is then no new turn.
    results = [
        _result(block.get("tool_use_id"), block.get("content"), None, bool(block.get("is_error")))
        for block in blocks
        if _is_result(block)
    ]
    calls = message.tool_calls or ([message.function_call] if message.function_call else [])
    parts = [_part(block) for block in blocks if not _is_result(block)] + [_call(call) for call in calls]
    return results if results and not parts else [*results, ChatMessage(role, parts)]


def _is_result(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") == "tool_result"


def _result(call_id: Any, content: Any, name: str | None, failed: bool) -> ChatMessage:
    part = {"type": "tool_call_response", "id": _call_id(call_id), "response": content}
    return ChatMessage("tool", [part], name, failed)


def _part(block: Any) -> dict[str, Any]:
    match block:
        case {"type": "text" | "input_text" | "output_text", "text": text} | {"type": "refusal", "refusal": text}:
            return {"type": "text", "content": text}
        case {"type": "tool_use"}:
            return _call(block)
        case {"type": "thinking" | "reasoning"}:
            return {"type": "reasoning", "content": block.get("thinking") or block.get("text") or ""}
        case {"type": "image_url" | "image" | "input_image" | "input_audio" | "file" | "input_file" | "document"}:
            return {"type": "blob"}  # No judge can read it, but they must know that the model saw something more.
    return {"type": "text", "content": block if isinstance(block, str) else json.dumps(block, ensure_ascii=False)}


def _call(call: dict[str, Any]) -> dict[str, Any]:
    function = _function(call)
    if not isinstance(name := function.get("name"), str):
        raise InputError("a tool call has no name")
    arguments = next((function[key] for key in ("arguments", "args", "input") if key in function), None)
    return {"type": "tool_call", "id": _call_id(call.get("id")), "name": name, "arguments": arguments}


def _call_id(value: Any) -> str | None:
    return None if value is None else str(value)
