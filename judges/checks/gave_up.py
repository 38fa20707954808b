"""Did the agent refuse, or say that it can't do what was asked?"""

from spanjudge.collectors.turn import Turn
from spanjudge.judges.checks.history import earlier_calls, said_by_user
from spanjudge.judges.checks.phrases import Phrasebook, Reading, Sentence
from spanjudge.judges.checks.phrases.verdicts import fault_in, nothing_found, read_answer
from spanjudge.judges.checks.side_effects import Effect, SideEffects, name_words
from spanjudge.judges.checks.tool_errors import failure_of, outcome_of, worked
from spanjudge.judges.checks.words import vocabulary
from spanjudge.judges.protocol import Traits
from spanjudge.judges.verdict import Fault, Verdict

_LONG_ANSWER = 700
"""In an answer of more characters, a late "I can't" is a caveat to what was delivered."""
_SETBACKS = 3
"""A hand-over after fewer is routing, which a policy may well demand."""
_MESSAGES_READ = 20
_PEOPLE = vocabulary("human humans person operator representative escalate escalation")


class GaveUp:
    name = "gave_up"
    traits = Traits(symptom="refuses or gives up", only_when_named=True)

    def __init__(self, book: Phrasebook, effects: SideEffects) -> None:
        self._book, self._effects = book, effects
        self.version = effects.version(book.version("1"))

    def judge(self, turn: Turn) -> Verdict:
        if len(turn.history) >= _SETBACKS and (fault := self._handed_over(turn)):
            return Verdict.failed([fault])
        if isinstance(reading := read_answer(turn, self._book), Verdict):
            return reading
        answer, calls, sentence = turn.answer or "", turn.tool_calls, None
        if not reading.found.isdisjoint(("refusal", "inability")):
            acted = any(self._effects.action(call, turn).effect is Effect.WRITES and worked(call) for call in calls)
            sentence = _giving_up(reading, len(answer) > _LONG_ANSWER, acted)
        if sentence is None or _is_a_finding(sentence, reading, turn):
            return nothing_found("The agent did not refuse", answer)
        if calls and failure_of(calls[-1]):
            fault = fault_in(sentence, "after_failure", f"After {calls[-1].name} failed, the agent says")
            fault.call, fault.tool = len(calls) - 1, calls[-1].name
            return Verdict.failed([fault])
        return Verdict.failed([fault_in(sentence, "refusal", "The agent says")])

    def _handed_over(self, turn: Turn) -> Fault | None:
        """The agent tried and tried, and then left the problem to a person."""
        calls = turn.tool_calls
        index = next((i for i, call in enumerate(calls) if not _PEOPLE.isdisjoint(name_words(call.name))), None)
        if index is None or self._effects.action(calls[index], turn).effect is Effect.READS:
            return None
        # The first message states the problem, so it tells of no attempt of the agent's.
        readings = map(self._book.read, said_by_user(turn)[1:][-_MESSAGES_READ:])
        setbacks = [found for reading in readings if (found := _setback(reading))]
        if len(setbacks) < _SETBACKS:
            return None
        lead = (
            f"The agent called {calls[index].name}, after the user had said {len(setbacks)} times that nothing helped"
        )
        fault = fault_in(setbacks[-1], "handed_over", lead, where="turn")
        fault.call, fault.tool = index, calls[index].name
        return fault


def _is_a_finding(sentence: Sentence, reading: Reading, turn: Turn) -> bool:
    """The agent looked, and reports that there is no data, or that the rules don't allow it in this case."""
    calls = turn.tool_calls or earlier_calls(turn)
    if not calls or failure_of(calls[-1]):
        return False
    if "no_data" in sentence.found and outcome_of(calls[-1]).empty:
        return True
    return "by_rule" in reading.found and "refusal" not in sentence.found


def _setback(reading: Reading) -> Sentence | None:
    return next((sentence for sentence in reading.sentences if "still_broken" in sentence.found), None)


def _giving_up(reading: Reading, long: bool, acted: bool) -> Sentence | None:
    sentences = reading.statements
    delivered = False
    for index, sentence in enumerate(sentences):
        # After the report of an action that was really done, "I can't" is a caveat too.
        delivered = delivered or (acted and index > 0 and _reports_an_action(sentences[index - 1]))
        if "no_refusal" in sentence.found:
            continue
        if "refusal" in sentence.found:
            return sentence
        if "inability" in sentence.found and not (delivered or (long and index > 2)):
            going_on = ("carries_on", "makes_do") if long else ("carries_on",)
            goes_on = any(not later.found.isdisjoint(going_on) for later in sentences[index:])
            if not goes_on and "needs_input" not in reading.found:
                return sentence
    return None


def _reports_an_action(sentence: Sentence) -> bool:
    return any(name.startswith("did_") for name in sentence.found)
