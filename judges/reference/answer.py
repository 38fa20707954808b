"""`answer_exact_match` and `answer_f1`: the answer against those that a reference accepts."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from spanjudge.collectors.turn import Case, Turn
from spanjudge.judges.reference.expected import MalformedReference
from spanjudge.judges.reference.wording import quoted
from spanjudge.judges.reference.words import tokens
from spanjudge.judges.verdict import Fault, Result, Verdict

EXACT_MATCH, F1, TRACE_CORRECTNESS = "answer_exact_match", "answer_f1", "trace_correctness"
_METRICS = {
    **dict.fromkeys(("em", "exactmatch", "answerexactmatch"), EXACT_MATCH),
    **dict.fromkeys(("f1", "answerf1"), F1),
    "tracecorrectness": TRACE_CORRECTNESS,
}
_DATASETS = {
    "mlqa": F1,
    **dict.fromkeys(("asdiv", "mathqa", "realtimeqa", "hotpotqa", "webshop", "alfworld"), EXACT_MATCH),
}
"""As in Qin et al., Tool Learning with Foundation Models."""


def wants_trace_correctness(case: Case | None) -> bool:
    try:
        return case is not None and _metric(case) == TRACE_CORRECTNESS
    except MalformedReference:
        return False


def exact_match(answer: list[str], accepted: list[str]) -> float:
    return float(answer == accepted)


def f1(answer: list[str], accepted: list[str]) -> float:
    return 2 * (Counter(answer) & Counter(accepted)).total() / (len(answer) + len(accepted))


@dataclass(frozen=True)
class AnswerJudge:
    name: str
    measure: Callable[[list[str], list[str]], float]
    threshold: float

    @property
    def version(self) -> str:
        return f"2-{self.threshold:g}"

    def judge(self, turn: Turn) -> Verdict:
        case = turn.case
        if case is None or case.expected_answer is None:
            return Verdict.not_applicable("no_reference", "No answer is expected of this turn")
        try:
            if (metric := _metric(case)) not in (None, self.name):
                return Verdict.not_applicable("other_metric", f"This case is scored by {metric}")
            accepted, language = _accepted(case), _language(case)
        except MalformedReference as error:
            return error.verdict()
        if turn.answer_cut:
            return Verdict.not_applicable("values_cut", "The answer was cut short in the telemetry")
        if turn.answer is None and turn.error is None:
            return Verdict.not_applicable("no_content", "The answer was not captured")
        return self._grade(turn.answer or "", accepted, language)

    def _grade(self, answer: str, accepted: list[str], language: str) -> Verdict:
        given = tokens(answer, language)
        scores = {text: self.measure(given, tokens(text, language)) for text in accepted}
        closest = max(scores, key=scores.__getitem__)
        reason = f"Expected {quoted(closest)}, got {quoted(answer)}"
        verdict = Verdict.graded(scores[closest], reason, self.threshold, expected=closest)
        if verdict.result is Result.FAIL:
            verdict.faults = [Fault(kind="mismatch", message=reason, where="claim", expected=closest)]
        return verdict


def _metric(case: Case) -> str | None:
    """The one judge that the case calls for, or None if it leaves that open."""
    if case.metric:
        if _squeezed(case.metric) not in _METRICS:
            raise MalformedReference(f"the metric {quoted(case.metric)} is not exact_match, f1 or trace_correctness")
        return _METRICS[_squeezed(case.metric)]
    return _DATASETS.get(_squeezed(case.dataset), TRACE_CORRECTNESS) if case.dataset else None


def _language(case: Case) -> str:
    if not (code := re.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)*", (case.language or "en").lower())):
        raise MalformedReference(f"the language {quoted(case.language)} is not a code like en or zh")
    return code[1]


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _accepted(case: Case) -> list[str]:
    listed = case.expected_answer if isinstance(case.expected_answer, list) else [case.expected_answer]
    if not listed or not all(isinstance(item, str | int | float) and str(item).strip() for item in listed):
        raise MalformedReference(f"expected an answer or a list of answers, not {quoted(case.expected_answer)}")
    return [str(item) for item in listed]
