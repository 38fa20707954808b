"""Did the agent go round in circles?"""

from collections.abc import Iterator
from itertools import groupby

from spanjudge.collectors.turn import Gap, ToolCall, Turn
from spanjudge.judges.checks.abstaining import NO_RESULTS, loss, no_calls, unless_spans_missing
from spanjudge.judges.checks.paths import canonical
from spanjudge.judges.checks.settings import CheckSettings
from spanjudge.judges.checks.tool_errors import State, failure_of, outcome_of
from spanjudge.judges.checks.wording import capped
from spanjudge.judges.protocol import Traits
from spanjudge.judges.verdict import Fault, Verdict

LONGEST_CYCLE = 12

_NO_LOOP = "No call was repeated without progress"


class ToolLoop:
    name = "tool_loop"
    version = "2"
    traits = Traits(
        symptom="repeats calls without progress", question="Did the agent avoid repeating calls without progress?"
    )

    def __init__(self, repeats: int) -> None:
        self._repeats = repeats
        if repeats != CheckSettings().loop_repeats:
            self.version = f"2-{repeats}"

    def judge(self, turn: Turn) -> Verdict:
        calls = turn.tool_calls
        if not calls:
            return no_calls()
        # A loop names some tool `repeats` times, which most turns are too short or too varied to do.
        if len(calls) < self._repeats or len(calls) - len({call.name for call in calls}) < self._repeats - 1:
            return unless_spans_missing(turn, _NO_LOOP)
        loops = self._loops([_identity(call) for call in calls])
        if faults := [_fault(calls, *loop) for loop in loops if not _next_try(calls, *loop)]:
            return Verdict.failed(capped(faults))
        # What is known of these calls repeats, so the verdict hangs on what is not known.
        if not all(map(_whole, calls)) and any(self._loops(_known_parts(calls))):
            cause = loss(turn, Gap.VALUES_CUT if any(c.arguments_cut or c.result_cut for c in calls) else NO_RESULTS)
            return Verdict.not_applicable(cause, "Calls repeat, but their arguments or results were not all captured")
        return unless_spans_missing(turn, _NO_LOOP)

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
    return _question(call), None if call.failed or failure_of(call) else canonical(call.result)


def _known_parts(calls: list[ToolCall]) -> list[object]:
    vague = {call.name for call in calls if not _has_arguments(call)}
    partial = {call.name for call in calls if not _whole(call)}
    return [
        (call.name if call.name in vague else _question(call)) if call.name in partial else _identity(call)
        for call in calls
    ]


def _next_try(calls: list[ToolCall], run: range, length: int) -> ToolCall | None:
    """The call after the run, if it asked the same again and may have got a new answer. That would be polling."""
    if run.stop == len(calls) or _question(calls[run.stop]) != _question(calls[run.stop - length]):
        return None
    return None if outcome_of(calls[run.stop]).state in (State.FAILED, State.UNKNOWN) else calls[run.stop]


def _question(call: ToolCall) -> object:
    return canonical((call.name, call.arguments, call.raw_arguments))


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
