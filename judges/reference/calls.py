"""The calls that a turn made, however they were written down."""

import json
import re
from dataclasses import dataclass
from typing import Any

from spanjudge.collectors.turn import Gap, ToolCall, Turn
from spanjudge.judges.verdict import Fault, Verdict

ARGUMENT_KEYS = ("arguments", "args", "parameters", "kwargs", "input")
_FENCE = re.compile(r"```(?:json|tool_call)?|</?tool_call>", re.IGNORECASE)


@dataclass(frozen=True)
class MadeCall:
    name: str
    arguments: Any
    """An object, or what stood in its place. None when that was not captured whole."""
    index: int | None = None
    """Among the turn's calls. None for a call that was written out in the answer."""
    step: int = 0


def made_calls(turn: Turn) -> list[MadeCall]:
    """A failed call that was tried again unchanged counts once: the tool failed, not the choice."""
    if not turn.tool_calls:
        return _written_calls(turn.answer or "")
    last_step = {_signature(call): call.step for call in turn.tool_calls}
    return [
        MadeCall(call.name, _arguments(call), index, call.step)
        for index, call in enumerate(turn.tool_calls)
        if not (call.failed and call.step < last_step[_signature(call)])
    ]


def calls_unseen(turn: Turn) -> Verdict | None:
    """The verdict for a turn that may have made calls of which the telemetry shows nothing."""
    if Gap.SPANS_CUT in turn.gaps:
        return Verdict.not_applicable("spans_cut", "Some of the turn's spans were left out")
    if not turn.tool_calls and turn.answer is None and turn.error is None:
        return Verdict.not_applicable("no_content", "Neither a call nor an answer was captured")
    return None


def crash_faults(turn: Turn) -> list[Fault]:
    """Where no call is the right choice, a turn that broke before it did anything has not made that choice."""
    if turn.error is None or turn.tool_calls or turn.answer:
        return []
    return [Fault(kind="missing", message="The turn ended in an error, with no call or answer", where="turn")]


def decoded(value: Any) -> Any:
    """JSON text, fenced or not, as its value. Anything else as it is."""
    if isinstance(value, str):
        for text in (value, *_fenced(value)[:1]):
            try:
                return json.loads(text)
            except (ValueError, RecursionError):
                continue
    return value


def unwrapped(arguments: Any) -> Any:
    """Arguments out of their JSON text, and out of the lone `kwargs` that a `**kwargs` function gives them."""
    arguments = decoded(arguments)
    if isinstance(arguments, dict) and arguments.keys() == {"kwargs"}:
        inner = decoded(arguments["kwargs"])
        return inner if isinstance(inner, dict) else arguments
    return arguments


def name_and_arguments(call: Any) -> tuple[str | None, Any]:
    if isinstance(call, dict) and isinstance(call.get("function"), dict):
        call = call["function"]
    if not isinstance(call, dict) or not isinstance(name := call.get("name"), str) or not name:
        return None, None
    return name.strip(), next((call[key] for key in ARGUMENT_KEYS if key in call), None)


def _arguments(call: ToolCall) -> Any:
    if call.arguments_cut:
        return None
    return unwrapped(call.raw_arguments if call.arguments is None else call.arguments)


def _signature(call: ToolCall) -> tuple[str, str, str | None]:
    return call.name, repr(sorted((call.arguments or {}).items())), call.raw_arguments


def _written_calls(answer: str) -> list[MadeCall]:
    """Models without native tool calling answer with their calls as JSON."""
    calls = []
    for text in _fenced(answer) or [answer]:
        value = decoded(text)
        for item in value if isinstance(value, list) else [value]:
            name, arguments = name_and_arguments(item)
            if name is not None and arguments is not None:
                calls.append(MadeCall(name, unwrapped(arguments)))
    return calls


def _fenced(text: str) -> list[str]:
    return _FENCE.split(text)[1::2]
