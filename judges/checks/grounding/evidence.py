"""What the model had been shown so far. It is searched for what was claimed, and read only where that may stand."""

import re
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any

import msgspec
import re2

from spanjudge.judges.checks.grounding.index import Index
from spanjudge.judges.checks.grounding.passages import Passage, Source, TooLarge

LITTLE = 16_000
"""Bytes. To read so little is quicker than to search it."""
MOST_NEAR_MISSES = 8
COST_OF_PATTERN = 300

_order = attrgetter("order")
_STARTS = re.compile(rb"(?<![\w.+-])(?<!\d[,:' ])|(?<=\\n)")
_ENDS = re.compile(rb"(?![\w@-]|[.,:' ]\d|\.[a-z]{2})")


class Budget(msgspec.Struct, gc=False):
    """The work that one turn may take. It is counted, not timed, so that a verdict is the same on any machine."""

    microseconds: float

    def spend(self, cost: float) -> None:
        self.microseconds -= cost

    def check(self, cost: float = 0) -> None:
        """Spends `cost`, and raises `TooLarge` once there is nothing left."""
        self.microseconds -= cost
        if self.microseconds < 0:
            raise TooLarge


class Evidence(msgspec.Struct, gc=False):
    sources: list[Source]
    """The oldest first. More may be added."""
    _budget: Budget
    _passages: list[Passage] = []
    _bytes: int = 0
    _index: Index | None = None

    def has_verbatim(self, value: str) -> bool:
        word = value.encode("utf-8", "replace")
        found, cost = False, 0.0
        for source in reversed(self.sources):
            text = source.text or source.encode()
            cost += 0.3 + len(text) / 3000
            if found := text.find(word) >= 0 and stands_in(text, word):
                break
        self._budget.spend(cost)
        return found

    def search(self, pattern: Callable[[], str], states_it: Callable[[Index], bool]) -> bool:
        """Reads passages that match the pattern, until the index `states_it`. Raises `TooLarge`."""
        passages = self._newest_first()
        if self._bytes <= LITTLE:
            return states_it(self._read(passages))
        if self._index and states_it(self._index):
            return True
        self._budget.spend(COST_OF_PATTERN)
        for passage in self._matching(passages, re2.compile(f"(?i){pattern()}".encode())):
            self._budget.check()
            if states_it(self._read([passage])):
                return True
        return False

    def latest(self, size: int) -> Index:
        """With this many bytes of the newest evidence read. Raises `TooLarge`.

        Some of what people said is read too, and some short results, or one long page would hide them all.
        """
        passages = self._newest_first()
        if self._bytes <= size:
            return self._read(passages)
        said = (passage for passage in passages if passage.source.role in ("user", "system"))
        short = (passage for passage in passages if passage.source.is_looked_up and len(passage.text) < LITTLE / 4)
        return self._read([*_leading(passages, size), *_leading(said, LITTLE), *_leading(short, LITTLE)])

    def latest_passages(self, size: int) -> list[Passage]:
        return sorted(_leading(self._newest_first(), size), key=_order)

    def _newest_first(self) -> list[Passage]:
        for source in self.sources[len(self._passages) :]:
            text = source.encode()
            self._passages.append(Passage(source, source.content, text, (len(self._passages),)))
            self._bytes += len(text)
        return self._passages[::-1]

    def _matching(self, passages: Iterable[Passage], pattern: Any) -> Iterator[Passage]:
        for passage in passages:
            if passage.is_read:
                continue
            self._budget.spend(15 + len(passage.text) / 400)
            if not passage.text or pattern.search(passage.text):
                yield from [passage] if passage.is_short else self._matching(reversed(passage.cut()), pattern)

    def _read(self, passages: Iterable[Passage]) -> Index:
        index = self._index = self._index or Index()
        size = index.size
        for passage in sorted(passages, key=_order):
            if not passage.is_read:
                passage.is_read = True
                index.add(passage)
        self._budget.spend(7 * (index.size - size) + len(self._passages))
        return index


def stands_in(text: bytes, word: bytes) -> bool:
    """Letter for letter, and as no part of a longer value. It may overlook one, which is then looked up properly."""
    start = misses = 0
    while (start := text.find(word, start)) >= 0 and misses < MOST_NEAR_MISSES:
        if _STARTS.match(text, start) and _ENDS.match(text, start + len(word)):
            return True
        start, misses = start + 1, misses + 1
    return False


def _leading(passages: Iterable[Passage], size: int) -> Iterator[Passage]:
    """As many as fit, and the start of the next: a result puts what matters most first."""
    for passage in passages:
        if size <= 0:
            return
        if passage.is_read or passage.is_short or (len(passage.text) <= size and passage.parts is None):
            yield passage
        else:
            yield from _leading(passage.cut(), size)
        size -= len(passage.text)
