"""Three ways to score tools for a query, and their fusion. A tool is known by its position in the list."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from spanjudge.judges.benchmarks.retrieval.text import terms

Vector = tuple[float, ...]
Scores = Mapping[int, float]

SATURATION = 1.2
LENGTH_PENALTY = 0.75
RANK_OFFSET = 20
CONVINCING_BM25 = 10.0
"""About the score of three rare words in common."""


class Bm25:
    """Written out because the libraries need numpy, which is too large for the plain install."""

    def __init__(self, documents: Sequence[str]) -> None:
        counts = [Counter(terms(document)) for document in documents]
        mean_length = sum(count.total() for count in counts) / len(counts) or 1
        self._size = len(documents)
        self._postings: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for position, count in enumerate(counts):
            damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * count.total() / mean_length)
            for term, frequency in count.items():
                self._postings[term][position] = frequency * (SATURATION + 1) / (frequency + damping)

    def scores(self, query: str) -> Scores:
        """Only of the tools that share a term with the query."""
        scores: defaultdict[int, float] = defaultdict(float)
        for term in dict.fromkeys(terms(query)):
            posting = self._postings.get(term, {})
            rarity = math.log(1 + (self._size - len(posting) + 0.5) / (len(posting) + 0.5))
            for position, weight in posting.items():
                scores[position] += rarity * weight
        return scores


class Nearest:
    """Scores a tool by the cosine of the nearest text that stands for it: its summary, or a labelled example."""

    def __init__(self, texts: Iterable[tuple[int, Vector]]) -> None:
        self._texts = [(position, vector) for position, vector in texts if any(vector)]

    def scores(self, query: Vector) -> Scores:
        scores: dict[int, float] = {}
        for position, vector in self._texts if any(query) else ():
            # True of unit vectors, and `dist` is the one fast loop over floats that needs no numpy.
            cosine = 1 - math.dist(query, vector) ** 2 / 2
            scores[position] = max(cosine, scores.get(position, cosine))
        return scores


def ranking(scores: Scores) -> list[int]:
    """Best first. Ties keep their order."""
    return sorted(scores, key=scores.__getitem__, reverse=True)


def fuse(bm25: Scores, embeddings: Scores, examples: Scores | None = None) -> Scores:
    """Reciprocal-rank fusion, in which a member's vote weighs as much as its evidence for this query.

    With equal votes, one chance word in common overrules the embeddings, and the fusion is worse than they are.
    """
    votes = [(embeddings, 1.0), (bm25, _strength(bm25, CONVINCING_BM25, limit=1) ** 2)]
    if examples:
        votes.append((examples, _strength(examples, max(embeddings.values(), default=0), limit=2) ** 2 / 2))
    fused: defaultdict[int, float] = defaultdict(float)
    for scores, weight in votes:
        for rank, position in enumerate(ranking(scores), 1):
            fused[position] += weight / (RANK_OFFSET + rank)
    return fused


def _strength(scores: Scores, yardstick: float, limit: float) -> float:
    """The best score in units of the yardstick, from 0 to the limit."""
    best = max([0.0, *scores.values()])
    return min(limit, best / yardstick) if yardstick > 0 else limit
