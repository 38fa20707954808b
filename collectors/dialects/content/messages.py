"""Requests, responses and lists of messages, known by their shape whichever dialect carries them."""

from itertools import groupby
from typing import Any

from spanjudge.collectors.dialects.content.parts import KEYED_RESULTS, read_call, read_parts
from spanjudge.collectors.dialects.content.prose import read_prose
from spanjudge.collectors.dialects.content.reprs import read_printed_messages
from spanjudge.collectors.dialects.content.transcript import Role, Said, Transcript
from spanjudge.collectors.dialects.content.values import as_text, decode, is_cut, is_hidden, salvage, text_of

MAX_DEPTH = 6

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer", "systemmessage"), "system"),
    **dict.fromkeys(("user", "human", "humanmessage", "usermessage"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "chatbot", "agent", "tool-call"), "assistant"),
    **dict.fromkeys(("aimessage", "aimessagechunk", "assistantmessage"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool-response", "toolmessage", "functionexecutionresultmessage"), "tool"),
}
_LISTS = ("messages", "contents", "input", "output", "outputs", "inputs", "replies", "prompt", "message", "kwargs")
_ALTERNATIVES = ("choices", "generations", "candidates")
_CONTENT_KEYS = frozenset({"content", "tool_calls", "function_call", "parts", "text"})
_MESSAGE_KEYS = frozenset(
    {*_ALTERNATIVES, "role", "messages", "parts", "lc", "outputs", "completion", "tool_calls", "tool.name", "arguments"}
)
_FINISH_KEYS = ("finish_reason", "stop_reason", "finishReason", "stopReason")
_ABOUT_A_REPLY = frozenset((*_FINISH_KEYS, "model", "usage", "usage_metadata", "usageMetadata"))
_ENVELOPE_KEYS = _ABOUT_A_REPLY | {
    *("config", "system", "instructions", "system_instruction", "tools", "functions"),
    *("previous_response_id", "conversation", "cached_content", "generation_info", "incomplete_details"),
}


def read_transcript(value: Any, role: Role) -> Transcript | None:
    """Reads messages from an attribute, or returns None if it holds none. Bare text is taken as said by `role`."""
    transcript = Transcript()
    content = decode(value)
    if type(content) is str:
        if is_hidden(content):
            return None
        if is_cut(content):
            transcript.partial, transcript.cut_at = True, len(value)
            content = salvage(content) if content[0] in "[{" else content
    if type(content) is str:
        content = read_printed_messages(content) or {"role": role, "content": content}
    _read(content, role, transcript, MAX_DEPTH)
    if not transcript.messages:
        return transcript if transcript.partial else None
    if transcript.cut_at:
        _mark_cut(transcript, str(value))
    return transcript


def spoken(role: str, text: Any) -> Any:
    """Text that is known to be someone's own words, even if it looks like JSON."""
    return None if is_hidden(text) else [{"role": role, "content": text}]


def bare_reply(value: Any) -> Any:
    """For an attribute that may hold the model's own words: its structured answer is JSON, but holds no messages."""
    content = decode(value)
    first = content[0] if type(content) is list and content else content
    if not content or type(content) not in (dict, list) or (type(first) is dict and first.keys() & _MESSAGE_KEYS):
        return None
    return spoken("assistant", as_text(value))


def system_text(prompt: Transcript | None, instructions: Any) -> str | None:
    """The instructions, given apart or among the messages."""
    texts = [said.text for said in prompt.messages if said.role == "system" and said.text] if prompt else []
    if instructions is not None and (given := _read_text(instructions)) and given not in texts:
        texts.insert(0, given)
    return "\n\n".join(texts) or None


def _read_text(value: Any) -> str | None:
    """The text of instructions, be they bare, a list of parts or a message."""
    content = decode(value)
    if type(content) is str and is_cut(content):
        content = salvage(content) or content
    said, transcript = Said("system"), Transcript()
    if type(content) is dict:
        content = content.get("parts") or content.get("content") or [content]
    read_parts(content if type(content) is list else [content], said, transcript)
    return said.text or (value if type(value) is str and transcript.unseen else None)


def _read(value: Any, role: Role, transcript: Transcript, depth: int) -> None:
    if type(value) is dict and depth:
        _read_object(value, role, transcript, depth)
    elif type(value) is list and depth:
        for loose, items in groupby(value, _loose_part):
            if loose:
                default: Role = "assistant" if loose == "call" else "context" if loose == "result" else role
                transcript.messages.append(said := Said(default))
                read_parts(list(items), said, transcript)
                if said.text is None and not said.calls and transcript.messages[-1] is said:
                    transcript.messages.pop()
                continue
            for item in items:
                if type(item) is not dict:
                    _read(decode(item), role, transcript, depth - 1)
                elif "role" in item:
                    _read_message(item, role, transcript)
                elif depth > 1:
                    _read_object(item, role, transcript, depth - 1)


def _loose_part(item: Any) -> str | None:
    """The kind of a part that stands among messages, as the Responses API's calls and results do."""
    if type(item) is not dict or "role" in item or "lc" in item or "message" in item:
        return None
    kind = item.get("type")
    if type(kind) is not str or not kind.islower() or kind in _ROLES or kind == "message":
        return None
    return "result" if kind.endswith("_output") or kind == "compaction" else "call" if "call" in kind else "other"


def _read_object(value: dict[str, Any], role: Role, transcript: Transcript, depth: int) -> None:
    if "lc" in value and type(value.get("kwargs")) is dict:  # A serialised LangChain object, named by its class.
        path = value.get("id")
        _read_message({"type": path[-1] if type(path) is list and path else None, **value["kwargs"]}, role, transcript)
    elif "type" in value and type(value.get("data")) is dict:
        _read_message({"type": value["type"], **value["data"]}, role, transcript)
    elif "role" in value or ("content" in value and "type" in value):
        _read_message(value, role, transcript)
    elif "completion" in value and type(value["completion"]) not in (dict, list):  # OpenRouter
        _read_message({**value, "content": value["completion"]}, role, transcript)
    else:
        _read_wrapper(value, role, transcript, depth)


def _read_wrapper(value: dict[str, Any], role: Role, transcript: Transcript, depth: int) -> None:
    """An object that holds messages under one of its keys, unless it is itself a message without a role."""
    if not _ENVELOPE_KEYS.isdisjoint(value):
        _read_envelope(value, transcript)
    for key in _ALTERNATIVES:
        if key in value and type(inner := value[key]) is list and inner:
            _read(inner[0], role, transcript, depth - 1)
            return
    for key in _LISTS:
        if key in value and (inner := value[key]) and type(inner) in (str, list, dict):
            if type(inner) is str:
                transcript.messages.append(Said(role, inner))
            else:
                _read(inner, role, transcript, depth - 1)
            return
    if type(value.get("content")) is dict:
        _read(value["content"], role, transcript, depth - 1)
    elif not _CONTENT_KEYS.isdisjoint(value):
        _read_message(value, role, transcript)


def _read_envelope(value: dict[str, Any], transcript: Transcript) -> None:
    """What a provider's request or response holds beside its messages."""
    config = value["config"] if type(value.get("config")) is dict else value
    system = config.get("system") or config.get("instructions") or config.get("system_instruction")
    if system and (text := _read_text(system)):
        transcript.messages.append(Said("system", text))
    transcript.model = text_of(value.get("model")) or transcript.model
    transcript.usage = _usage(value) or transcript.usage
    transcript.tools = transcript.tools or config.get("tools") or config.get("functions") or value.get("tools")
    if value.get("previous_response_id") or value.get("conversation") or config.get("cached_content"):
        transcript.history_elsewhere = True
    transcript.finish_reason = transcript.finish_reason or _finish_reason(value)
    if type(info := value.get("generation_info")) is dict:
        transcript.finish_reason = transcript.finish_reason or _finish_reason(info)
    if type(details := value.get("incomplete_details")) is dict:
        transcript.finish_reason = text_of(details.get("reason"))


def _finish_reason(holder: dict[str, Any]) -> str | None:
    for key in _FINISH_KEYS:
        if key in holder:
            return text_of(holder[key])
    return None


def _usage(holder: dict[str, Any]) -> Any:
    return holder.get("usage") or holder.get("usage_metadata") or holder.get("usageMetadata")


def _read_message(message: dict[str, Any], default: Role, transcript: Transcript) -> None:
    named = message.get("role") or message.get("type")
    role = _ROLES.get(named) or _ROLES.get(named.lower().rpartition(".")[2], default) if type(named) is str else default
    said = Said(role)
    content = message.get("parts")
    if content is None:
        content = message.get("contents") or message.get("content", message.get("text"))
    if role == "tool" and not _holds_results(content):
        _read_tool_message(message, content, transcript)
        return
    before = len(transcript.messages)
    if type(content) is list:
        read_parts(content, said, transcript)
    elif not is_hidden(content):
        said.text = as_text(content)
    if role == "assistant":
        _read_calls(message, said, transcript)
        if said.text is None and not said.calls and not content:
            said.text = text_of(message.get("refusal")) or ""
    elif said.text is None and (role == "tool" or _holds_results(content)):
        return
    elif role == "user" and _holds_results(content):
        said.role = "context"
    if said.text is None or not read_prose(said, transcript):
        transcript.messages.insert(before if role == "assistant" else len(transcript.messages), said)


def _read_calls(message: dict[str, Any], said: Said, transcript: Transcript) -> None:
    about = message["meta"] if type(message.get("meta")) is dict else message
    if not _ABOUT_A_REPLY.isdisjoint(about):
        transcript.finish_reason = _finish_reason(about) or transcript.finish_reason
        transcript.model = text_of(about.get("model")) or transcript.model
        transcript.usage = _usage(about) or transcript.usage
    for key in ("tool_calls", "invalid_tool_calls", "toolCalls", "function_call"):
        if key in message and (calls := message[key]):
            calls = decode(calls)
            for call in calls if type(calls) is list else [calls]:
                if type(call) is dict:
                    inner = call.get("tool_call")
                    read_call(inner if type(inner) is dict else call, said, transcript)


def _holds_results(content: Any) -> bool:
    if type(content) is not list or not content or type(part := content[0]) is not dict:
        return False
    if type(kind := part.get("type")) is str:
        return kind.endswith(("_response", "result"))
    return any(part.get(key) for key in KEYED_RESULTS)


def _read_tool_message(message: dict[str, Any], content: Any, transcript: Transcript) -> None:
    if type(content) is dict and len(message) == 2 and ("function" in content or "input_schema" in content):
        if type(transcript.tools) is not list:  # Langfuse lists the tools on offer as messages.
            transcript.tools = []
        transcript.tools.append(content)
        return
    if type(content) is list and content and all(type(item) is dict and "call_id" in item for item in content):
        for item in content:  # AutoGen returns the results of a step in one message.
            transcript.answer(item["call_id"], item.get("name"), item.get("content"), item.get("is_error") is True)
        return
    if type(content) is list:
        content = [part.get("message_content", part) if type(part) is dict else part for part in content]
    failed = message.get("status") == "error" or message.get("tool_call_error") is True
    transcript.answer(message.get("tool_call_id") or message.get("id"), message.get("name"), content, failed)


def _mark_cut(transcript: Transcript, text: str) -> None:
    """The cut fell in the last call or in the last result, and half of either is not the whole."""
    calls = transcript.messages[-1].calls
    if answered := [call for call in calls if call.has_result]:
        answered[-1].result_cut = True
    elif calls and text.endswith(calls[-1].name):
        calls.pop()
    elif calls:
        call = calls[-1]
        call.arguments, call.arguments_cut = None, True
        call.id = None if text.endswith(call.id or "") else call.id
