"""Runs strategies over a sample."""

import time
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import ParamSpec, TypeVar

from spanjudge.judges.benchmarks.retrieval.embedders import Embedder
from spanjudge.judges.benchmarks.retrieval.figures import Outcome, pack
from spanjudge.judges.benchmarks.retrieval.loading import Sample
from spanjudge.judges.benchmarks.retrieval.rankers import Bm25, Nearest, Scores, fuse, ranking
from spanjudge.judges.benchmarks.retrieval.text import summary

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Strategy(StrEnum):
    BM25 = "bm25"
    EMBEDDINGS = "embeddings"
    HYBRID = "hybrid"
    EXAMPLES = "examples"
    HYBRID_EXAMPLES = "hybrid-examples"

    @property
    def members(self) -> tuple["Strategy", ...]:
        """In the order that `fuse` takes them."""
        fusions = {
            Strategy.HYBRID: (Strategy.BM25, Strategy.EMBEDDINGS),
            Strategy.HYBRID_EXAMPLES: (Strategy.BM25, Strategy.EMBEDDINGS, Strategy.EXAMPLES),
        }
        return fusions.get(self, (self,))

    def obstacle(self, sample: Sample, embedder: Embedder | None) -> str | None:
        """Why it can't run, if it can't."""
        if Strategy.EXAMPLES in self.members and not sample.examples:
            return "there are no training examples (--train)"
        if self is not Strategy.BM25 and embedder is None:
            return "there is no embedder (--embedder)"
        return None


class _Index:
    """Scores a query once for each member, so that five strategies cost one embedding."""

    def __init__(self, sample: Sample, members: set[Strategy], embedder: Embedder | None) -> None:
        summaries = [summary(tool) for tool in sample.tools]
        self._bm25 = Bm25(summaries)
        self._embedder = embedder
        self._nearest: dict[Strategy, Nearest] = {}
        if embedder and Strategy.EMBEDDINGS in members:
            self._nearest[Strategy.EMBEDDINGS] = Nearest(enumerate(embedder.embed(summaries)))
        if embedder and Strategy.EXAMPLES in members:
            positions = {tool.id: position for position, tool in enumerate(sample.tools)}
            labelled = zip(sample.examples, embedder.embed([case.query for case in sample.examples]), strict=True)
            self._nearest[Strategy.EXAMPLES] = Nearest(
                (positions[tool_id], vector) for case, vector in labelled for tool_id in case.expected_tool_ids
            )

    def search(self, query: str, strategies: Sequence[Strategy]) -> Iterator[tuple[Strategy, list[int], float]]:
        """Each strategy's ranking, and the milliseconds of every step that it needs."""
        scores: dict[Strategy, Scores] = {}
        cost: dict[Strategy, float] = {}
        embedding_ms = 0.0
        scores[Strategy.BM25], cost[Strategy.BM25] = _timed(self._bm25.scores, query)
        if self._embedder and self._nearest:
            (vector,), embedding_ms = _timed(self._embedder.embed, [query])
            for member, nearest in self._nearest.items():
                scores[member], cost[member] = _timed(nearest.scores, vector)
        for strategy in strategies:
            order, ms = _timed(_rank, [scores[member] for member in strategy.members])
            ms += sum(cost[member] for member in strategy.members)
            yield strategy, order, ms if strategy is Strategy.BM25 else ms + embedding_ms


def run(
    sample: Sample, strategies: Sequence[Strategy], embedder: Embedder | None, k: int, token_budget: int | None
) -> Iterator[dict[Strategy, Outcome]]:
    """The outcomes of one case after another."""
    index = _Index(sample, {member for strategy in strategies for member in strategy.members}, embedder)
    for case in sample.cases:
        outcomes = {}
        for strategy, order, latency_ms in index.search(case.query, strategies):
            retrieved = [sample.tools[position] for position in order[:k]]
            packed = None if token_budget is None else pack(retrieved, token_budget)
            outcomes[strategy] = Outcome(case, retrieved, packed, latency_ms)
        yield outcomes


def _rank(members: Sequence[Scores]) -> list[int]:
    return ranking(members[0] if len(members) == 1 else fuse(*members))


def _timed(
    step: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> tuple[Result, float]:
    start = time.perf_counter()
    return step(*args, **kwargs), (time.perf_counter() - start) * 1000
