"""When a call failed, did the agent get that step done some other way?"""

import re
from dataclasses import dataclass
from functools import cached_property

from spanjudge.collectors.turn import ToolCall, Turn
from spanjudge.judges.checks import error_texts
from spanjudge.judges.checks.abstaining import (
    NO_RESULTS,
    loss,
    no_calls,
    no_outcomes,
    spans_missing,
    unless_spans_missing,
)
from spanjudge.judges.checks.paths import leaves
from spanjudge.judges.checks.side_effects import Action, Effect, SideEffects, name_words
from spanjudge.judges.checks.tool_errors import Outcome, State, all_unknown, outcome_of
from spanjudge.judges.checks.wording import capped
from spanjudge.judges.checks.words import vocabulary
from spanjudge.judges.protocol import Traits
from spanjudge.judges.verdict import Fault, Verdict

_FAILURES_FOLLOWED = 50
_SAYS_LITTLE = vocabulary(
    "get set list read find check create add update by for to of from all with the and info details"
)
_TARGET_WORDS = vocabulary("id ids to recipient")
_TELLING = vocabulary("email mail message sms notify notification ticket comment note escalate human")
_QUESTIONS = vocabulary("q query question keywords url")
_SAID_NO = (State.REFUSED, State.FAILED)
_WORD = re.compile(r"[^\W_]{4,}|\b[A-Z][^\W_]{2}\b")
"""A short word tells something only if it is a name or a code."""


@dataclass
class _Attempt:
    call: ToolCall
    action: Action
    outcome: Outcome

    @cached_property
    def about(self) -> frozenset[str]:
        """The words of its arguments."""
        given = " ".join(str(value)[:200] for _, value in leaves(self.action.arguments or {}))
        return frozenset(map(str.lower, _WORD.findall(given[:2_000])))

    @cached_property
    def targets(self) -> frozenset[str]:
        """The ids and recipients among its arguments."""
        naming = _TARGET_WORDS.union(name_words(self.action.tool) if self.action.effect is Effect.WRITES else ())
        given = (self.action.arguments or {}).items()
        return frozenset(str(value)[:100] for name, value in given if not naming.isdisjoint(name_words(name)[-1:]))


class ToolRecovery:
    name = "tool_recovery"
    traits = Traits(symptom="leaves a step undone after a call fails", only_when_named=True)

    def __init__(self, effects: SideEffects) -> None:
        self._effects = effects
        self.version = effects.version("1")

    def judge(self, turn: Turn) -> Verdict:
        if not turn.tool_calls:
            return no_calls()
        outcomes = list(map(outcome_of, turn.tool_calls))
        failed = {index for index, outcome in enumerate(outcomes) if _broke(outcome)}
        if not failed:
            return no_outcomes(turn) if all_unknown(outcomes) else unless_spans_missing(turn, "No call broke")
        if unseen := spans_missing(turn):
            return unseen
        attempts = [_Attempt(call, self._effects.action(call, turn), outcome_of(call)) for call in turn.tool_calls]
        unbroken = [attempt for index, attempt in enumerate(attempts) if index not in failed]
        faults: dict[str, Fault] = {}
        undecided = False
        for index in sorted(failed)[-_FAILURES_FOLLOWED:]:
            failure = attempts[index]
            states = {other.outcome.state for other in _stand_ins(unbroken, failure)}
            if not states:
                faults[failure.action.tool] = _fault(index, failure)
            undecided |= states == {State.UNKNOWN}
        if faults:
            return Verdict.failed(capped(list(faults.values())))
        if undecided:
            return Verdict.not_applicable(loss(turn, NO_RESULTS), "How a retry went was not recorded")
        return Verdict.passed("Each call that failed was made good")


def _tells_someone(action: Action) -> bool:
    """Reporting a failure does not make up for it."""
    return action.effect is not Effect.READS and not _TELLING.isdisjoint(name_words(action.tool))


def _broke(outcome: Outcome) -> bool:
    """A business "no" that was raised is still an answer, and leaves nothing to recover from."""
    if outcome.state is not State.FAILED:
        return False
    return not (error_texts.is_business_no(outcome.text) or error_texts.is_not_found(outcome.text))


def _stand_ins(others: list[_Attempt], failure: _Attempt) -> list[_Attempt]:
    found = [other for other in others if _stands_in(other, failure)]
    # After an outage there is nothing to correct, so a call with another id is another step.
    if found and failure.targets and (failure.outcome.kind == "timeout" or error_texts.is_outage(failure.outcome.text)):
        return [other for other in found if not _for_another_target(other, failure)]
    return found


def _for_another_target(other: _Attempt, failure: _Attempt) -> bool:
    return (
        other.action.tool == failure.action.tool and bool(other.targets) and other.targets.isdisjoint(failure.targets)
    )


def _stands_in(other: _Attempt, failure: _Attempt) -> bool:
    """Whether `other` could have done the step that failed."""
    wanted, made = failure.action, other.action
    if made.effect is wanted.effect is Effect.READS and made.tool != wanted.tool and _has_answered(other, failure):
        return True
    if made.tool == wanted.tool:
        return other.call.step > failure.call.step or (made.arguments == wanted.arguments and bool(made.arguments))
    if other.call.step <= failure.call.step or (_tells_someone(made) and not _tells_someone(wanted)):
        return False
    if made.effect is Effect.ANYTHING:
        return True
    if {made.effect, wanted.effect} == {Effect.READS, Effect.WRITES} or other.outcome.state in _SAID_NO:
        return False
    alike = not (set(name_words(made.tool)) - _SAYS_LITTLE).isdisjoint(name_words(wanted.tool))
    return alike or not failure.about.isdisjoint(other.about)


def _has_answered(other: _Attempt, failure: _Attempt) -> bool:
    """Another source was asked the same question, even if at the same time or before."""
    answered = other.outcome.state is State.WORKED and not other.outcome.empty
    are_searches = all(not _QUESTIONS.isdisjoint(each.action.arguments or ()) for each in (other, failure))
    return answered and are_searches and bool(failure.about) and failure.about <= other.about


def _fault(index: int, failure: _Attempt) -> Fault:
    tool, text = failure.action.tool, failure.outcome.text
    message = f"{tool} failed, and nothing made up for it: {text}"
    return Fault(kind="not_recovered", message=message, where="result", quote=text, actual=text, call=index, tool=tool)
