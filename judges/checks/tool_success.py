"""Did every call work, technically?"""

from spanjudge.collectors.turn import ToolCall, Turn
from spanjudge.judges.checks.abstaining import no_calls, no_outcomes, unless_spans_missing
from spanjudge.judges.checks.side_effects import Effect, SideEffects, behind_gateway
from spanjudge.judges.checks.tool_errors import Outcome, State, all_unknown, outcome_of
from spanjudge.judges.checks.wording import capped
from spanjudge.judges.protocol import Traits
from spanjudge.judges.verdict import Fault, Verdict

_RECOVERED = "failed, then a retry worked"


class ToolSuccess:
    name = "tool_success"
    version = "2"
    traits = Traits(symptom="has tool calls that fail", question="Did every call work? A business “no” is no failure.")

    def __init__(self, effects: SideEffects | None = None) -> None:
        self._effects = effects or SideEffects({})

    def judge(self, turn: Turn) -> Verdict:
        calls = turn.tool_calls
        if not calls:
            return no_calls()
        outcomes = list(map(outcome_of, calls))
        found = {}
        for index, outcome in enumerate(outcomes):
            if outcome.state is State.FAILED:
                found[index] = "failed"
            elif outcome.empty and self._effects.action(calls[index], turn).effect is not Effect.WRITES:
                found[index] = "empty"
        if "failed" in found.values():
            verdict = _failed(calls, outcomes)
        elif all_unknown(outcomes):
            verdict = no_outcomes(turn)
        else:
            verdict = unless_spans_missing(turn, "No call failed")
        verdict.calls = found
        return verdict


def _failed(calls: list[ToolCall], outcomes: list[Outcome]) -> Verdict:
    tools = [behind_gateway(call)[0] for call in calls]
    answered = (State.WORKED, State.REFUSED)
    last_success = {tools[index]: calls[index].step for index, got in enumerate(outcomes) if got.state in answered}
    faults, recovered = [], 0
    for index, failure in enumerate(outcomes):
        if failure.state is State.FAILED:
            call, tool = calls[index], tools[index]
            is_recovered = last_success.get(tool, -1) > call.step
            recovered += is_recovered
            shown = tool if tool == call.name else f"{call.name} ({tool})"
            faults.append(
                Fault(
                    kind=failure.kind,
                    message=f"{shown} {_RECOVERED if is_recovered else 'failed'}: {failure.text}",
                    where="result",
                    actual=failure.text,
                    call=index,
                    tool=call.name,
                    field=failure.field,
                )
            )
    return Verdict.failed(
        capped(faults), recovered=recovered == len(faults), failed_calls=len(faults), recovered_calls=recovered
    )
