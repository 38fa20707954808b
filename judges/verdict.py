"""What a judge says about a turn.

Verdicts are stored and queued as they stand here, so a field may be added (with a default) but never renamed.
"""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, Self

import msgspec

FAULTS_IN_REASON = 3


class Result(StrEnum):
    """Only `pass` and `fail` enter a rate."""

    PASS = "pass"
    FAIL = "fail"
    NOT_APPLICABLE = "not_applicable"
    ERROR = "error"


RATED = frozenset((Result.PASS, Result.FAIL))
GONE_WRONG = frozenset((Result.FAIL, Result.ERROR))
# Python 3.11 takes as long to look up a member as to make a verdict.
_PASS, _NOT_APPLICABLE = Result.PASS, Result.NOT_APPLICABLE


class Fault(msgspec.Struct, kw_only=True, gc=False):
    """One thing that went wrong, placed well enough to highlight, group and exempt."""

    kind: str
    """One of a few words that the judge chooses from, such as `mismatch` or `timeout`."""
    message: str
    where: str = "use"
    """`claim` in the answer, `use` in a call, `result` in what a tool returned, `turn` for the whole."""
    quote: str | None = None
    """The faulty text, as it stands in the answer or the arguments."""
    expected: Any = None
    actual: Any = None
    path: str | None = None
    """Where `expected` stands in the result of call `source`, like `items[0].qty`."""
    source: int | None = None
    """An index into the turn's calls."""
    call: int | None = None
    """The index of the call at fault."""
    tool: str | None = None
    """The tool at fault, or the one whose result was misreported."""
    field: str | None = None
    """The name of the argument or result field."""
    verified: bool = True
    """False when a model reported it and its quote or path is not in the turn."""


class ModelCall(msgspec.Struct, kw_only=True, gc=False):
    """What it took to get a verdict from a model, over all attempts."""

    model: str
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = None
    """In US dollars, or None when the model's price is not known."""
    latency_seconds: float = 0.0
    finish_reason: str | None = None
    prompt: str = ""
    reply: str = ""


class Verdict(msgspec.Struct, gc=False):
    result: Result
    score: float | None = None
    """From 0 to 1 for a pass or a fail, else None."""
    reason: str = ""
    details: dict[str, Any] = {}
    faults: list[Fault] = []
    cause: str = ""
    """Why there is no pass or fail, in one of a few words that are counted, such as `no_content`."""
    model_call: ModelCall | None = None
    judge: str = ""
    """Filled in by whoever runs the judge, like the fields below."""
    version: str = ""
    exempted: int = 0
    """How many faults an exemption removed."""
    measures: dict[str, tuple[float, float]] = {}
    """Figures to pool beside the pass rate, each as a numerator and a denominator."""
    calls: dict[int, str] = {}
    """The calls that were found `failed` or `empty`, by index. An exemption does not change what happened to them."""
    follows: str = ""
    """The judge whose fail this one only repeats."""

    @property
    def tool(self) -> str:
        """The first tool that a fault names."""
        for fault in self.faults:
            if fault.tool:
                return fault.tool
        return ""

    @classmethod
    def passed(cls, reason: str = "", **details: Any) -> Self:
        return cls(_PASS, 1.0, reason, details)

    @classmethod
    def failed(cls, faults: Sequence[Fault], **details: Any) -> Self:
        return cls(Result.FAIL, 0.0, summarise(faults), details, list(faults))

    @classmethod
    def graded(cls, score: float, reason: str, threshold: float = 1.0, **details: Any) -> Self:
        return cls(Result.PASS if score >= threshold else Result.FAIL, score, reason, details)

    @classmethod
    def not_applicable(cls, cause: str, reason: str) -> Self:
        return cls(_NOT_APPLICABLE, None, reason, cause=cause)

    @classmethod
    def error(cls, cause: str, reason: str) -> Self:
        return cls(Result.ERROR, None, reason, cause=cause)


def summarise(faults: Sequence[Fault]) -> str:
    shown = "; ".join([fault.message for fault in faults[:FAULTS_IN_REASON]])
    more = len(faults) - FAULTS_IN_REASON
    return f"{shown}; and {more} more" if more > 0 else shown
