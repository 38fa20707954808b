"""Why a check gives neither a pass nor a fail. The causes are counted, so they are few."""

from operator import attrgetter

from spanjudge.collectors.turn import Gap, Turn
from spanjudge.judges.verdict import Verdict

NO_CALLS = "no_calls"
NO_RESULTS = "no_results"
NO_VALUES = "no_values"
EVIDENCE_MISSING = "evidence_missing"
UNUSABLE_SCHEMA = "unusable_schema"
TOO_LARGE = "too_large"

_LOSSES = (Gap.NO_CONTENT, Gap.SPANS_CUT, Gap.ATTRIBUTES_DROPPED, Gap.VALUES_CUT)
_OF_SPANS = frozenset((Gap.NO_ROOT, Gap.SPANS_CUT))
_arguments_cut = attrgetter("arguments_cut")


def no_calls() -> Verdict:
    return Verdict.not_applicable(NO_CALLS, "No tool was called")


def no_outcomes(turn: Turn) -> Verdict:
    return Verdict.not_applicable(loss(turn, NO_RESULTS), "No call's outcome was recorded")


def loss(turn: Turn, otherwise: str) -> str:
    """The gap that best explains why something is not in the turn."""
    return next((gap.value for gap in _LOSSES if gap in turn.gaps), str(otherwise))


def is_cut(turn: Turn) -> bool:
    """Whether a part of what the agent wrote was cut off."""
    return turn.answer_cut or any(map(_arguments_cut, turn.tool_calls))


def only_a_part(turn: Turn) -> Verdict | None:
    """For every judge: a fault that shows in part of a turn is real, but no part can pass for the whole."""
    missing = spans_missing(turn)
    return missing if missing and (Gap.SPANS_CUT in turn.gaps or turn.answer is None) else None


def spans_missing(turn: Turn) -> Verdict | None:
    """For a check of the calls, when there may be more to them than was recorded."""
    if _OF_SPANS.isdisjoint(turn.gaps):
        return None
    # A turn that reached its answer, with a span for each call, lacks only what stood above it.
    unfinished = Gap.NO_ROOT in turn.gaps and not (turn.answer and all(call.span_id for call in turn.tool_calls))
    if unfinished or Gap.SPANS_CUT in turn.gaps:
        cause = Gap.NO_ROOT if unfinished else Gap.SPANS_CUT
        return Verdict.not_applicable(cause.value, "Some of the turn's spans are missing")
    return None


def unless_spans_missing(turn: Turn, reason: str) -> Verdict:
    return spans_missing(turn) or Verdict.passed(reason)
