"""Did the agent go round in circles?"""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import msgspec

from spanjudge.collectors.turn import Gap, ToolCall, Turn
from spanjudge.judges.checks.abstaining import NO_RESULTS, loss, no_calls
from spanjudge.judges.checks.settings import CheckSettings
from spanjudge.judges.checks.wording import capped
from spanjudge.judges.verdict import Fault, Verdict

LONGEST_CYCLE = 12

_canonical = msgspec.json.Encoder(order="sorted").encode


class ToolLoop:
    name = "tool_loop"
    version = "1"

    def __init__(self, repeats: int) -> None:
        self._repeats = repeats
        if repeats != CheckSettings().loop_repeats:
            self.version = f"1-{repeats}"

    def judge(self, turn: Turn) -> Verdict:
        calls = turn.tool_calls
        if not calls:
            return no_calls()
        # A loop names some tool `repeats` times, which most turns are too short or too varied to do.
        if len(calls) - len({call.name for call in calls}) < self._repeats - 1:
            return Verdict.passed("No call was repeated without progress")
        loops = self._loops([_identity(call) for call in calls])
        if faults := [_fault(calls, *loop) for loop in loops if not _was_polling(calls, *loop)]:
            return Verdict.failed(capped(faults))
        # What is known of these calls repeats, so the verdict hangs on what is not known.
        if not all(map(_whole, calls)) and any(self._loops(_known_parts(calls))):
            cause = loss(turn, Gap.VALUES_CUT if any(c.arguments_cut or c.result_cut for c in calls) else NO_RESULTS)
            return Verdict.not_applicable(cause, "Calls repeat, but their arguments or results were not all captured")
        return Verdict.passed("No call was repeated without progress")

    def _loops(self, calls: list[object]) -> Iterator[tuple[range, int]]:
        """The calls of each run, and the length of its cycle. A run is reported by its shortest cycle alone."""
        taken: set[int] = set()
        if len(set(calls)) == len(calls):
            return
        for length in range(1, min(LONGEST_CYCLE, len(calls) // self._repeats) + 1):
            start = 0
            for same, run in groupby(a == b for a, b in zip(calls, calls[length:], strict=False)):
                size = sum(1 for _ in run)
                span = range(start, start + size + length)
                if same and len(span) // length >= self._repeats and not taken.issuperset(span):
                    taken.update(span)
                    yield span, length
                start += size


def _whole(call: ToolCall) -> bool:
    return _has_arguments(call) and not call.result_cut and (call.has_result or call.result is not None or call.failed)


def _has_arguments(call: ToolCall) -> bool:
    return not call.arguments_cut and (call.arguments is not None or call.raw_arguments is not None)


def _identity(call: ToolCall) -> object:
    """Equal for calls that asked the same and learnt the same. One with a part missing equals no other."""
    if not _whole(call):
        return object()
    # Failing again is no progress, even if the message carries a new request id.
    return _question(call), call.failed, None if call.failed else _encoded(call.result)


def _known_parts(calls: list[ToolCall]) -> list[object]:
    vague = {call.name for call in calls if not _has_arguments(call)}
    partial = {call.name for call in calls if not _whole(call)}
    return [
        (call.name if call.name in vague else _question(call)) if call.name in partial else _identity(call)
        for call in calls
    ]


def _encoded(value: Any) -> object:
    try:
        return _canonical(value)
    except UnicodeEncodeError:
        return json.dumps(value, sort_keys=True, default=str)
    except (TypeError, ValueError, RecursionError):
        return object()


def _was_polling(calls: list[ToolCall], run: range, length: int) -> bool:
    """The run ended because the same question got a new answer."""
    if run.stop == len(calls):
        return False
    return _question(calls[run.stop]) == _question(calls[run.stop - length])


def _question(call: ToolCall) -> object:
    return _encoded((call.name, call.arguments, call.raw_arguments))


def _fault(calls: list[ToolCall], run: range, length: int) -> Fault:
    start, repeats = run.start, len(run) // length
    names = [call.name for call in calls[start : start + length]]
    what = f"{names[0]} was called" if length == 1 else f"The cycle {' > '.join(names)} ran"
    return Fault(
        kind="repeat" if length == 1 else "cycle",
        message=f"{what} {repeats} times in a row with the same arguments and the same outcome",
        actual=repeats,
        call=start + length,
        tool=names[0],
    )
