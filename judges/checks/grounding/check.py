"""Walks a turn in the order in which the model saw it."""

from collections.abc import Iterator
from itertools import chain

from spanjudge.collectors.turn import Gap, ToolCall, Turn
from spanjudge.judges.checks.abstaining import EVIDENCE_MISSING, NO_VALUES, TOO_LARGE, is_cut, loss, spans_missing
from spanjudge.judges.checks.grounding.claims import Claim, in_answer
from spanjudge.judges.checks.grounding.evidence import LITTLE
from spanjudge.judges.checks.grounding.faults import fault_for
from spanjudge.judges.checks.grounding.passages import Source, TooLarge
from spanjudge.judges.checks.grounding.tracing import Tracer
from spanjudge.judges.checks.grounding.values import Identifier, Number
from spanjudge.judges.checks.history import earlier_calls
from spanjudge.judges.checks.wording import capped
from spanjudge.judges.protocol import Traits
from spanjudge.judges.verdict import Fault, Verdict

LONGEST_STUMP = 20
"""This near to a cut, a value may have lost its end or its unit."""


class Grounding:
    name = "grounding"
    version = "2"
    traits = Traits(
        symptom="gives ids, amounts or dates that it was never shown",
        question="Does every id, amount and date in the answer and the arguments come from something earlier?",
    )

    def judge(self, turn: Turn) -> Verdict:
        # Values that happen to be found would count for the agent while the others could not count against it.
        earlier = earlier_calls(turn)
        if not turn.evidence_whole or turn.user_input is None or not all(map(_was_recorded, earlier)):
            return _evidence_missing(turn, earlier)
        tracer = Tracer(turn, _before_any_call(turn))
        faults: list[Fault] = []
        abstention = None
        try:
            for claim in _untraced(turn, tracer, bool(earlier)):
                faults.append(fault_for(turn, claim, tracer.evidence.latest(LITTLE)))
        except TooLarge:
            abstention = Verdict.not_applicable(TOO_LARGE, "The turn holds too many values to trace")
        except _NotRecorded:
            abstention = _evidence_missing(turn, turn.tool_calls)
        if faults:
            return Verdict.failed(capped(faults), traced=tracer.traced)
        if abstention := abstention or _partly_read(turn):
            return abstention
        if tracer.traced:
            return Verdict.passed("Every id, amount and date has a source", traced=tracer.traced)
        return Verdict.not_applicable(NO_VALUES, "The agent wrote no id, amount or date that needs a source")


class _NotRecorded(Exception):
    """From here on the model knew something that the turn does not hold."""


def _untraced(turn: Turn, tracer: Tracer, has_called: bool) -> Iterator[Claim]:
    """Keeps the evidence at what the model had seen when it wrote each value."""
    calls, shown = turn.tool_calls, 0
    for index, call in enumerate(calls):
        if call.step != calls[shown].step:
            _show(tracer, calls, range(shown, index))
            shown = index
        if call.arguments and not call.arguments_cut and (unfound := tracer.unfound_in(index, call)):
            yield from tracer.trace(chain.from_iterable(unfound))
    if turn.answer:
        _show(tracer, calls, range(shown, len(calls)))
        claims = in_answer(turn.answer)
        if turn.answer_cut:
            claims = (claim for claim in claims if claim.value.end < len(claim.text) - LONGEST_STUMP)
        if not (calls or has_called or turn.context):
            claims = (claim for claim in claims if _needs_a_tool(claim, turn))
        yield from tracer.trace(claims)


def _partly_read(turn: Turn) -> Verdict | None:
    """A fault may stand in what the turn lacks of the agent's own words, so it can't pass."""
    if spans_missing(turn) and Gap.NO_ROOT in turn.gaps:
        cause = Gap.NO_ROOT.value
    elif is_cut(turn):
        cause = Gap.VALUES_CUT.value
    elif turn.answer is None and turn.error is None and turn.finish_reason not in ("tool_calls", "step_limit"):
        cause = loss(turn, "no_answer")
    else:
        return None
    return Verdict.not_applicable(cause, "Not all that the agent wrote was recorded")


def _needs_a_tool(claim: Claim, turn: Turn) -> bool:
    """An agent that looked nothing up speaks from general knowledge, which holds no order numbers and no balances."""
    if isinstance(claim.value, Identifier):
        return sum(map(str.isdigit, claim.value.text)) >= 4 and not claim.value.spaced and "." not in claim.value.text
    return bool(turn.tools) and isinstance(claim.value, Number) and claim.value.unit in ("money", "cents")


def _before_any_call(turn: Turn) -> list[Source]:
    sources = [Source(turn.system_instructions, "system")] if turn.system_instructions else []
    for message in turn.history:
        if message.text:
            sources.append(Source(message.text, message.role))
        for call in message.tool_calls:
            sources += _sources_of(call, None)
    sources.append(Source(turn.user_input, "user"))
    for text in turn.context:
        sources.append(Source(text, "context"))
    return sources


def _show(tracer: Tracer, calls: list[ToolCall], indexes: range) -> None:
    for index in indexes:
        if not _was_recorded(calls[index]):
            raise _NotRecorded
        tracer.show(_sources_of(calls[index], index))


def _sources_of(call: ToolCall, index: int | None) -> list[Source]:
    """Arguments count too: a value is judged where it first appears, and what the model made up it may repeat."""
    sources = [
        Source(call.result, "result", index, call.name),
        Source(call.arguments or call.raw_arguments, "arguments"),
    ]
    return [*sources, Source(call.error, "result", index, call.name)] if call.error else sources


def _was_recorded(call: ToolCall) -> bool:
    return not call.result_cut and (call.has_result or call.result is not None or call.failed or call.deferred)


def _evidence_missing(turn: Turn, calls: list[ToolCall]) -> Verdict:
    cause = loss(turn, Gap.VALUES_CUT if any(call.result_cut for call in calls) else EVIDENCE_MISSING)
    return Verdict.not_applicable(cause, "The model was shown something that was not recorded whole")
