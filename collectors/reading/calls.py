"""Joins three records of a turn's calls: the model's replies, its later prompts, and the tools' own spans."""

import re
from bisect import bisect_right
from collections.abc import Container

from spanjudge.collectors.dialects.content.transcript import Said
from spanjudge.collectors.dialects.content.values import as_text, decode
from spanjudge.collectors.dialects.content.wrapping import set_recorded_arguments, set_result
from spanjudge.collectors.dialects.facts import Facts, first_value
from spanjudge.collectors.reading.duplicates import MAX_TWINS, absorb_tool, overlap, same_tool
from spanjudge.collectors.reading.failures import MAX_ERROR_LENGTH, failure_of, is_pause, raised
from spanjudge.collectors.reading.pairing import pair
from spanjudge.collectors.reading.runs import Run
from spanjudge.collectors.turn import ToolCall

# Where a tool has no span, how its application words a failure for the model is the only sign of one.
_ERROR_TEXT = re.compile(
    r"(?:[A-Z]\w*)?(?:Error|Exception): |ERROR: |Error:\n|Tool error: |Error (?:executing|calling|running|invoking) tool"
    r"|An error occurred while (?:running|parsing) "
)
_HAND_OFF = ("transfer_to_", "transfer_back_to_", "handoff", "delegate_task_to_member")

Place = tuple[int, int, int]
"""Orders calls: the model call that asked, then 0 before its own calls, 1 for them and 2 after, then a count."""


class Calls:
    """The calls of one turn."""

    __slots__ = ("_places", "_run", "calls", "foreign")

    def __init__(self, run: Run, shown: list[Said], elsewhere: Container[str]) -> None:
        """`shown` is what followed the request in the last prompt, and `elsewhere` names other turns' calls."""
        self._run = run
        self._places: list[Place] = []
        self.calls: list[ToolCall] = []
        self.foreign: list[ToolCall] = []
        """Shown to the model, but not made in this turn."""
        self._add_asked()
        if shown:
            self._add_shown(shown, elsewhere)
        recorded = self._add_recorded() if run.tools else {}
        for index, call in enumerate(self.calls):
            if not call.has_result:
                self._look_ahead(call, self._places[index][0])
            _settle(call, recorded.get(index))

    def asker(self, index: int) -> Facts | None:
        models = self._run.models
        return models[self._places[index][0]] if 0 <= self._places[index][0] < len(models) else None

    def in_order(self) -> list[ToolCall]:
        ordered, step, previous = [], -1, None
        for place, _, call in sorted(zip(self._places, range(len(self.calls)), self.calls, strict=True)):
            step += place != previous
            call.step, previous = step, place
            ordered.append(call)
        return ordered

    def _add(self, call: ToolCall, place: Place) -> None:
        call.step = place[0]
        self.calls.append(call)
        self._places.append(place)

    def _add_asked(self) -> None:
        for step, model in enumerate(self._run.models):
            if (reply := model.reply()) is not None:
                wave = 0
                for said in reply.messages:
                    for call in said.calls:
                        if call.name:
                            self._add(call, (step, 1, wave))
                            wave += call.has_result  # One span may hold a whole loop.

    def _add_shown(self, shown: list[Said], elsewhere: Container[str]) -> None:
        told, waves = [], []
        for wave, said in enumerate(shown):
            for call in said.calls:
                call.step = -1
                (self.foreign if (call.id or call.name) in elsewhere else told).append(call)
            waves += [wave] * (len(told) - len(waves))
        before = len(self._run.models) - 1
        asked = [call for call in self.calls if call.step < before]
        extra = []
        for call, match, wave in reversed(list(zip(told, pair(asked, told, strict=True), waves, strict=True))):
            if match is not None:
                before = asked[match].step
                _take(asked[match], call)
            elif call.name:
                extra.append((call, (before, 0, wave)))
            else:
                self.foreign.append(call)
        for call, place in reversed(extra):
            self._add(call, place)

    def _look_ahead(self, call: ToolCall, step: int) -> None:
        """For a result that the last prompt lacks, as when old messages are trimmed: the next prompt has it."""
        models = self._run.models
        prompt = models[step + 1].prompt() if call.id and step + 2 < len(models) else None
        for said in prompt.messages[-MAX_TWINS * 4 :] if prompt else ():
            for told in said.calls[: MAX_TWINS * 4]:
                if told.id == call.id:
                    _take(call, told)

    def _add_recorded(self) -> dict[int, Facts]:
        """Returns the span of each call that has one."""
        tools = self._run.tools
        if len(tools) == len(self.calls) and all(map(_has_id, tools, self.calls)):
            return dict(enumerate(tools))
        starts = [model.span.start_ns for model in self._run.models]
        recorded = [_recorded_call(tool, bisect_right(starts, tool.span.start_ns) - 1) for tool in tools]
        matches = pair(self.calls, recorded)
        spans = {match: tool for match, tool in zip(matches, tools, strict=True) if match is not None}
        unspanned = {call.step: index for index, call in enumerate(self.calls) if index not in spans}
        kept = {position for position, match in enumerate(matches) if match is not None}
        wave, busy_until = 0, 0
        for position, (tool, call) in enumerate(zip(tools, recorded, strict=True)):
            if position in kept:
                continue
            nearby = range(max(0, position - MAX_TWINS), position + MAX_TWINS)
            twin = next((tools[at] for at in nearby if at in kept and _are_twins(tools[at], tool)), None)
            if twin is not None:
                absorb_tool(twin, tool)
            elif tool.hand_off and call.step in unspanned:  # Its span is named for the agent, not for the call.
                spans[unspanned.pop(call.step)] = tool
            else:
                wave += tool.span.start_ns >= busy_until
                busy_until = max(busy_until, tool.span.end_ns)
                spans[len(self.calls)] = tool
                kept.add(position)
                self._add(call, (call.step, 2, wave))
        return spans


def _has_id(tool: Facts, call: ToolCall) -> bool:
    return call.id is not None and call.id == tool.call_id


def _recorded_call(tool: Facts, step: int) -> ToolCall:
    call = ToolCall(tool.tool or tool.span.name, id=tool.call_id, step=step)
    set_recorded_arguments(call, first_value(tool.inputs))
    return call


def _are_twins(one: Facts, other: Facts) -> bool:
    if not same_tool(one.tool or "", other.tool or ""):
        return False
    if one.call_id and other.call_id:
        return one.call_id == other.call_id and (overlap(one.span, other.span) or one.span.source != other.span.source)
    return overlap(one.span, other.span) and (one.span.source != other.span.source or one.span.name != other.span.name)


def _take(call: ToolCall, told: ToolCall) -> None:
    if told.has_result and not call.has_result:
        call.result, call.has_result, call.result_cut = told.result, True, told.result_cut
    call.failed |= told.failed
    _take_arguments(call, told)


def _take_arguments(call: ToolCall, other: ToolCall) -> None:
    lost = call.arguments is None and (call.raw_arguments is None or call.arguments_cut)
    if lost and (other.arguments is not None or other.raw_arguments is not None):
        call.arguments, call.raw_arguments, call.arguments_cut = (
            other.arguments,
            other.raw_arguments,
            other.arguments_cut,
        )


def _settle(call: ToolCall, tool: Facts | None) -> None:
    """Decodes the result, and decides how the call went."""
    if tool is None:
        if call.has_result:
            set_result(call, call.result)
    else:
        _take_span(call, tool)
    if type(call.result) is str and _ERROR_TEXT.match(call.result):
        call.failed = True
    if call.failed:
        call.error = call.error or (as_text(call.result)[:MAX_ERROR_LENGTH] if call.has_result else None)
        if call.deferred or is_pause(call.error):
            call.failed, call.deferred, call.error = False, True, None
    if call.name.startswith(_HAND_OFF) and call.runner == "tool":
        call.runner = "agent"


def _take_span(call: ToolCall, tool: Facts) -> None:
    call.span_id, call.deferred = tool.span.span_id, tool.deferred
    if tool.hand_off:
        call.runner = "agent"
    if call.arguments is None:
        _take_arguments(call, _recorded_call(tool, 0))
    shown, shown_cut = (call.result, call.result_cut) if call.has_result else (None, True)
    value = first_value(tool.outputs)
    if value is not None:
        call.result_cut = False
        set_result(call, _out_of(value, tool.result_key) if tool.result_key else value)
    if shown is not None and (value is None or (not shown_cut and _is_shortened(call, value, shown))):
        call.result_cut = shown_cut
        set_result(call, shown)
    error = failure_of(tool)
    if error is None and tool.span.events and value is None:
        error = raised(tool.span)
    if error is not None:
        call.failed, call.error = True, error


def _is_shortened(call: ToolCall, recorded: object, shown: object) -> bool:
    if call.result_cut:
        return True
    return type(recorded) is str and type(shown) is str and len(shown) > len(recorded) and shown.startswith(recorded)


def _out_of(value: object, key: str) -> object:
    value = decode(value)
    return value[key] if type(value) is dict and len(value) == 1 and key in value else value


def settle_earlier(call: ToolCall) -> ToolCall:
    """For a call from another turn, of which only a prompt tells."""
    call.step = 0
    _settle(call, None)
    return call
