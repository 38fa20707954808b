"""OpenAI-style chat transcripts, as the spans that the GenAI conventions would have recorded."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterator
from itertools import count, pairwise
from typing import Any

import msgspec

from spanjudge.collectors.files.chat_messages import ChatMessage, read_messages, read_parts, read_tools
from spanjudge.collectors.otlp.from_json import key_values

_TICK_NS = 1_000_000


class Row(msgspec.Struct):
    messages: Any
    system: Any = None
    tools: Any = None
    functions: Any = None
    id: str | int | float | None = None
    case_id: str | int | float | None = None
    model: str | None = None


class Transcripts:
    """Converts the rows of one file. Ids come from a row's content, and times from its position."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()
        self._clock = count(_TICK_NS, _TICK_NS)

    def requests(self, document: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """One trace for each user turn, with the earlier turns as its history."""
        row = msgspec.convert(document, Row)
        messages, tools = read_messages(row.messages), read_tools(row.functions if row.tools is None else row.tools)
        content = _digest(json.dumps(document, sort_keys=True))
        self._seen[content] += 1  # Two runs that went the same way are still two.
        conversation = _digest(f"{content} {self._seen[content]}")
        model = {"gen_ai.request.model": row.model, "gen_ai.tool.definitions": None if tools is None else _json(tools)}
        if row.system and all(message.role != "system" for message in messages):  # As Anthropic's API takes it.
            model["gen_ai.system_instructions"] = _json(read_parts(row.system))
        for start, end in pairwise([*_turn_starts(messages), len(messages)]):
            agent = {"gen_ai.conversation.id": conversation}
            if end == len(messages):  # What a row expects, it expects of its last turn.
                agent |= _case(row, document)
            spans = self._spans(_digest(f"{conversation} {start}"), agent, _steps(messages[:end], start, model))
            yield {"resourceSpans": [{"scopeSpans": [{"scope": {"name": "chat transcript"}, "spans": spans}]}]}

    def _spans(self, trace_id: str, agent: dict[str, Any], steps: Iterator[dict[str, Any]]) -> list[dict[str, Any]]:
        def span(number: int, start: int, attributes: dict[str, Any]) -> dict[str, Any]:
            return {
                "traceId": trace_id,
                "spanId": f"{number:016x}",
                "parentSpanId": f"{1:016x}" if number > 1 else "",
                "name": attributes.get("gen_ai.operation.name", "no reply"),
                "startTimeUnixNano": start,
                "endTimeUnixNano": next(self._clock),
                "attributes": key_values({key: value for key, value in attributes.items() if value is not None}),
                "status": {"code": "ERROR" if attributes.get("error.type") else "UNSET"},
            }

        began = next(self._clock)
        children = [span(number, next(self._clock), step) for number, step in enumerate(steps, 2)]
        root = {"gen_ai.operation.name": "invoke_agent", **agent} if children else {}
        return [*children, span(1, began, root)]


def _turn_starts(messages: list[ChatMessage]) -> list[int]:
    """Where the model first speaks after a user. A greeting before any user, or a last word after it, is no turn."""
    starts, asked = [], False
    for index, message in enumerate(messages):
        if message.role == "user":
            asked = True
        elif message.role == "assistant" and asked:
            starts.append(index)
            asked = False
    return starts or [0]  # Even so a row gives a trace, so that it is counted as skipped.


def _steps(messages: list[ChatMessage], start: int, model: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The attributes of a span for each tool result from `start` on, and for the last model call.

    That call's input holds all the others, and to repeat it for each would grow with the square of their number.
    """
    last = max((index for index, message in enumerate(messages) if message.role == "assistant"), default=None)
    calls: list[dict[str, Any]] = []
    for index, message in enumerate(messages[start:], start):
        if index == last:
            written = [{"role": each.role, "parts": each.parts} for each in messages[: index + 1]]
            yield model | {
                "gen_ai.operation.name": "chat",
                "gen_ai.input.messages": _json(written[:-1]),
                "gen_ai.output.messages": _json(written[-1:]),
            }
        if message.role == "assistant":
            calls += [part for part in message.parts if part["type"] == "tool_call"]
        elif message.role == "tool" and (call := _take_call(calls, message)):
            yield {
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": call["name"],
                "gen_ai.tool.call.id": call["id"],
                "gen_ai.tool.call.arguments": _text(call["arguments"]),
                "gen_ai.tool.call.result": _text(message.parts[0]["response"]),
                "error.type": "tool_error" if message.failed else None,
            }


def _take_call(calls: list[dict[str, Any]], result: ChatMessage) -> dict[str, Any] | None:
    """Removes and returns the call that a result answers: by id, else by name and order."""
    call_id = result.parts[0]["id"]
    for index, call in enumerate(calls):
        if call["id"] == call_id if call["id"] and call_id else result.name in (None, call["name"]):
            return calls.pop(index)
    return None


def _case(row: Row, document: dict[str, Any]) -> dict[str, Any]:
    case_id = row.id if row.case_id is None else row.case_id
    if isinstance(case_id, float):  # A data frame with a gap in a column writes its 7 as 7.0, and the gap as NaN.
        case_id = None if math.isnan(case_id) else str(case_id).removesuffix(".0")
    own = {key: _text(value) for key, value in document.items() if key.startswith("spanjudge.")}
    return {"spanjudge.case.id": _text(case_id)} | own


def _text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else _json(value)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
