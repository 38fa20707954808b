"""A user's own verdict on a turn. It comes after the turn, or before it, and never from reading it."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, SecretStr

from spanjudge.collectors.turn import Turn
from spanjudge.judges.protocol import Traits
from spanjudge.judges.verdict import Fault, Verdict

Value = Literal["up", "down"]

_LABELS: dict[str, Value] = {
    **dict.fromkeys(("up", "thumbs_up", "positive", "good", "like", "helpful", "pass", "true", "yes"), "up"),
    **dict.fromkeys(("down", "thumbs_down", "negative", "bad", "dislike", "unhelpful", "fail", "false", "no"), "down"),
}


class FeedbackSettings(BaseModel, extra="forbid", frozen=True):
    tokens: list[Annotated[SecretStr, Field(min_length=1)]] = []
    """These may send feedback to the API, and read nothing. Those of `page.tokens` may send it too."""
    evaluations: list[str] = []
    """The `gen_ai.evaluation.name` of the `gen_ai.evaluation.result` events that are users' feedback."""
    up_from: float = Field(0.5, allow_inf_nan=False)
    """In an event without a known label, the lowest score that is a thumbs up. For five stars, 4."""


class UserFeedback:
    name = "user_feedback"
    version = "1"
    traits = Traits(symptom="gets a thumbs down from its users", only_when_named=True)

    def judge(self, turn: Turn) -> Verdict:
        return Verdict.not_applicable("no_feedback", "Only the user can give this verdict.")


def verdict_of(value: Value, comment: str) -> Verdict:
    said = f"The user gave a thumbs {value}" + (f": {comment}" if comment else ".")
    fault = Fault(kind="thumbs_down", message=said, where="turn")
    verdict = Verdict.passed(said) if value == "up" else Verdict.failed([fault])
    verdict.judge, verdict.version = UserFeedback.name, UserFeedback.version
    return verdict


def value_in(event: Mapping[str, Any], settings: FeedbackSettings) -> Value | None:
    label = str(event.get("gen_ai.evaluation.score.label", "")).strip().lower().replace("-", "_").replace(" ", "_")
    if label in _LABELS:
        return _LABELS[label]
    try:
        score = float(event["gen_ai.evaluation.score.value"])
    except (KeyError, TypeError, ValueError):
        return None
    return "up" if score >= settings.up_from else "down" if score < settings.up_from else None  # NaN is neither.
