"""`tool_trajectory`: the tools were called in the expected order."""

from collections import Counter
from itertools import groupby

from spanjudge.collectors.turn import Turn
from spanjudge.judges.reference.calls import calls_unseen, crash_faults, made_calls
from spanjudge.judges.reference.expected import expected_calls
from spanjudge.judges.reference.settings import Order
from spanjudge.judges.verdict import Fault, Verdict

NAMES_IN_REASON = 12


class ToolTrajectory:
    name = "tool_trajectory"

    def __init__(self, order: Order) -> None:
        self.order = order
        self.version = f"2-{order}"

    def judge(self, turn: Turn) -> Verdict:
        expected = expected_calls(turn)
        if isinstance(expected, Verdict):
            return expected
        if unseen := calls_unseen(turn):
            return unseen
        wanted, made = [call.name for call in expected], made_calls(turn)
        called = [call.name for call in made]
        # Calls that were asked for together have no order among themselves.
        steps = groupby(made, lambda call: 0 if self.order == "any_order" else call.step)
        found = _found_in_order(wanted, [Counter(call.name for call in calls) for _, calls in steps])
        details = {"order": self.order, "expected": wanted, "called": called}
        story = f"Expected {_path(wanted)} ({self.order.replace('_', ' ')}), got {_path(called)}"
        if found < len(wanted):
            kind = "missing" if called.count(wanted[found]) < wanted.count(wanted[found]) else "out_of_order"
            return Verdict.failed([Fault(kind=kind, message=story, where="turn", tool=wanted[found])], **details)
        if self.order == "exact" and (extra := list(Counter(called) - Counter(wanted))):
            return Verdict.failed([Fault(kind="unexpected", message=story, where="turn", tool=extra[0])], **details)
        if faults := crash_faults(turn):
            return Verdict.failed(faults, **details)
        return Verdict.passed(story, **details)


def _found_in_order(wanted: list[str], steps: list[Counter[str]]) -> int:
    found = 0
    for step in steps:
        while found < len(wanted) and step[wanted[found]]:
            step[wanted[found]] -= 1
            found += 1
    return found


def _path(names: list[str]) -> str:
    return " > ".join(names[:NAMES_IN_REASON] + ["..."] * (len(names) > NAMES_IN_REASON)) or "no call"
