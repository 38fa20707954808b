"""What a strategy did on one case, and its figures over many."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from spanjudge.judges.benchmarks.retrieval.protocol import Case, Tool
from spanjudge.judges.benchmarks.retrieval.text import tokens


@dataclass(frozen=True)
class Outcome:
    case: Case
    retrieved: list[Tool]
    packed: list[Tool] | None
    """Those of the retrieved tools that fit the token budget, if there is one."""
    latency_ms: float

    @property
    def rank(self) -> int | None:
        """Of the first right tool, from 1."""
        ranked = enumerate(self.retrieved, 1)
        return next((rank for rank, tool in ranked if tool.id in self.case.expected_tool_ids), None)


@dataclass(frozen=True)
class Latency:
    p50: float
    p95: float
    mean: float


@dataclass(frozen=True)
class Savings:
    all_tools: int
    mean_saved: float
    right_tool_packed: float
    """The share of cases. Without it, a budget that fits nothing would look best."""


@dataclass(frozen=True)
class Figures:
    case_count: int
    precision_at_1: float
    precision_at_3: float | None
    """Unknown where fewer than three tools are retrieved."""
    mrr: float
    latency_ms: Latency
    tokens: Savings | None


def summarise(outcomes: Sequence[Outcome], tools: Sequence[Tool], k: int) -> Figures:
    ranks = [outcome.rank or math.inf for outcome in outcomes]
    latencies = [outcome.latency_ms for outcome in outcomes]
    return Figures(
        case_count=len(outcomes),
        precision_at_1=fmean(rank == 1 for rank in ranks),
        precision_at_3=fmean(rank <= 3 for rank in ranks) if k >= 3 else None,
        mrr=fmean(1 / rank for rank in ranks),
        latency_ms=Latency(nearest_rank(latencies, 50), nearest_rank(latencies, 95), fmean(latencies)),
        tokens=_savings(outcomes, tools),
    )


def nearest_rank(values: Sequence[float], percent: int) -> float:
    return sorted(values)[math.ceil(percent * len(values) / 100) - 1]


def pack(tools: Iterable[Tool], budget: int) -> list[Tool]:
    """Greedy first fit: best first, passing over a tool that is too large for what is left."""
    packed = []
    for tool in tools:
        if (cost := tokens(tool)) <= budget:
            packed.append(tool)
            budget -= cost
    return packed


def _savings(outcomes: Sequence[Outcome], tools: Sequence[Tool]) -> Savings | None:
    packings = [(outcome.case, outcome.packed) for outcome in outcomes if outcome.packed is not None]
    if not packings:
        return None
    total = sum(map(tokens, tools))
    return Savings(
        all_tools=total,
        mean_saved=fmean(total - sum(map(tokens, packed)) for _, packed in packings),
        right_tool_packed=fmean(any(tool.id in case.expected_tool_ids for tool in packed) for case, packed in packings),
    )
