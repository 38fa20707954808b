"""Which model judges, and the judges that the configuration makes."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from spanjudge.collectors.errors import InputError
from spanjudge.judges.selectors import JUDGE_NAME

ModelName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Price(BaseModel, extra="forbid", frozen=True):
    prompt: float = Field(ge=0, allow_inf_nan=False)
    """US dollars for a million prompt tokens."""
    completion: float = Field(ge=0, allow_inf_nan=False)
    """US dollars for a million completion tokens."""

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float:
        return (self.prompt * prompt_tokens + self.completion * completion_tokens) / 1e6


class ModelSettings(BaseModel, extra="forbid", frozen=True):
    name: ModelName | None = None
    """The model that judges; on Azure, its deployment. Nothing is sent to a model until one is named."""
    per_judge: dict[str, ModelName] = {}
    """Another model for some judges, by the judge's name."""
    prices: dict[str, Price] = {}
    """By model name. A model without a price has its tokens counted, and no cost."""
    max_prompt_tokens: int = Field(16_000, ge=2_000, le=1_000_000)
    """A longer turn is cut to fit. Tokens are estimated, and text full of digits can take twice as many."""
    max_reply_tokens: int = Field(4_000, ge=100, le=100_000)
    """Hidden reasoning counts too. A reply that is cut off is tried once more with twice as many."""
    timeout_seconds: float = Field(120, gt=0, le=3_600)
    """How long one request may take."""

    def name_for(self, judge: str) -> str | None:
        return self.per_judge.get(judge, self.name)

    def required_for(self, judge: str) -> str:
        if (name := self.name_for(judge)) is None:
            raise InputError(f"{judge} needs a model: name one with --judge-model")
        return name

    def price_of(self, model: str) -> Price | None:
        return self.prices.get(model)


class Rubric(BaseModel, extra="forbid", frozen=True):
    name: str = Field(pattern=JUDGE_NAME)
    """The judge's name in verdicts and metrics."""
    question: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2_000)]
    """A question about the agent's work, put so that yes is a pass."""
    scope: Literal["turn", "conversation"] = "turn"
    """Whether each turn is judged, or a conversation once it has gone quiet."""
