"""Fits the parts of a turn to a budget of tokens, keeping what the agent's own words touch."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any

import msgspec

from spanjudge.judges.model.fencing import fence

CUT = "[cut]"
BYTES_PER_TOKEN = 3
"""Less than most text has. An estimate serves, since every model has a tokenizer of its own."""
PIECE_CHARACTERS = 240
MAX_DEPTH = 8
SMALLEST_PART_TOKENS = 120
FENCE_TOKENS = 22
NOTE_TOKENS = 30

_WORD = re.compile(r"[^\W_]+")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_SENTENCE = re.compile(
    rf".{{1,{PIECE_CHARACTERS}}}(?:\Z|\n|[.!?。] ?)|.{{1,{PIECE_CHARACTERS}}}\s|.{{1,{PIECE_CHARACTERS}}}", re.S
)


class Rank(IntEnum):
    """When not every part can be shown even in brief, the lowest go first."""

    OTHER_TOOL = 0
    HISTORY = 1
    BACKGROUND = 2
    CALL = 3
    ESSENTIAL = 4


class Part(msgspec.Struct, gc=False):
    label: str
    value: Any
    """Text, or any JSON value."""
    rank: Rank
    is_source: bool = True
    """Whether the agent could have taken a fact from it."""


class Material(msgspec.Struct, frozen=True):
    text: str
    cut: list[Part]
    """The parts that were shortened or left out."""

    @property
    def sources_whole(self) -> bool:
        return not any(part.is_source for part in self.cut)


def count_tokens(text: str) -> int:
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    return -(-size // BYTES_PER_TOKEN)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else _as_json(value)


def words(text: str) -> list[str]:
    """Without case and markup. 1,250 is one word, and the same as 1250."""
    return _WORD.findall(_THOUSANDS.sub("", text).casefold())


def fit(parts: Sequence[Part], budget: int) -> Material:
    """The parts in their order, each in its fence. What is cut is that which shares least with the turn itself."""
    texts = [as_text(part.value) for part in parts]
    sizes = [count_tokens(text) + FENCE_TOKENS for text in texts]
    if sum(sizes) <= budget:
        return Material("\n".join(fence(part.label, text) for part, text in zip(parts, texts, strict=True)), [])

    budget -= NOTE_TOKENS
    focus = _terms(" ".join(text for part, text in zip(parts, texts, strict=True) if _is_own_words(part)))
    kept = _choose(parts, sizes, _relevance(texts, focus), budget)
    shares = _share({index: sizes[index] for index in kept}, parts, budget)
    blocks, cut = [], []
    for index, part in enumerate(parts):
        share = shares.get(index, 0)
        if share < sizes[index]:
            cut.append(part)
        if share:
            text = texts[index] if share == sizes[index] else _excerpt(part.value, share - FENCE_TOKENS, focus)
            blocks.append(fence(part.label, text))
    if len(kept) < len(parts):
        blocks.append(f"{CUT} {len(parts) - len(kept)} more blocks were left out for length.")
    return Material("\n".join(blocks), cut)


def _is_own_words(part: Part) -> bool:
    """The request, the answer and the arguments of this turn's calls."""
    return part.rank == Rank.ESSENTIAL or (part.rank == Rank.CALL and not part.is_source)


def _choose(parts: Sequence[Part], sizes: list[int], relevance: list[float], budget: int) -> list[int]:
    """Which parts are shown at all. Tools that were not called come whole or not at all, and get a third at least."""
    best_first = sorted(range(len(parts)), key=lambda i: (parts[i].rank, relevance[i], i), reverse=True)
    tools = [index for index in best_first if parts[index].rank == Rank.OTHER_TOOL]
    others = [index for index in best_first if parts[index].rank != Rank.OTHER_TOOL]
    tools = _take(tools, sizes, max(budget // 3, budget - sum(sizes[index] for index in others)))
    room = budget - sum(sizes[index] for index in tools)
    return tools + _take(others, [min(size, SMALLEST_PART_TOKENS) for size in sizes], room)


def _take(best_first: Sequence[int], sizes: Sequence[int], room: int) -> list[int]:
    taken = []
    for index in best_first:
        if sizes[index] <= room:
            room -= sizes[index]
            taken.append(index)
    return taken


def _share(sizes: dict[int, int], parts: Sequence[Part], budget: int) -> dict[int, int]:
    """Each part gets the least that it was chosen with. What is left is shared out, and small parts stay whole."""
    shares = {i: n if parts[i].rank == Rank.OTHER_TOOL else min(n, SMALLEST_PART_TOKENS) for i, n in sizes.items()}
    room = budget - sum(shares.values())
    weights = {index: 2 ** parts[index].rank for index in sizes if shares[index] < sizes[index]}
    total = sum(weights.values())
    for index in sorted(weights, key=lambda i: (sizes[i] - shares[i]) / weights[i]):
        more = min(sizes[index] - shares[index], room * weights[index] // total)
        shares[index] += more
        room -= more
        total -= weights[index]
    return shares


def _excerpt(value: Any, budget: int, focus: set[str]) -> str:
    pieces = list(_pieces(value))
    relevance = _relevance(pieces, focus)
    # Among equals the two ends come first: they say what a text is, and how it came out.
    order = sorted(range(len(pieces)), key=lambda i: (-relevance[i], min(i, 3 * (len(pieces) - 1 - i))))
    marker = count_tokens(f"\n{CUT}\n")
    chosen = set(_take(order, [count_tokens(piece) + marker for piece in pieces], budget - marker))
    shown = (piece if i in chosen else f"{CUT}\n" for i, piece in enumerate(pieces) if {i, i - 1} & chosen or i == 0)
    return "".join(shown).rstrip()


def _pieces(value: Any, path: str = "", depth: int = 0) -> Iterator[str]:
    """Sentences of a text, or small records of a JSON value, each under its path."""
    text = as_text(value)
    if len(text) > PIECE_CHARACTERS and depth < MAX_DEPTH and isinstance(value, dict):
        for key, item in value.items():
            yield from _pieces(item, f"{path}.{key}" if path else str(key), depth + 1)
    elif len(text) > PIECE_CHARACTERS and depth < MAX_DEPTH and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _pieces(item, f"{path}[{index}]", depth + 1)
    else:
        for sentence in _SENTENCE.findall(text):
            yield f"{path[-PIECE_CHARACTERS:]}: {sentence}\n" if path else sentence


def _relevance(texts: Sequence[str], focus: set[str]) -> list[float]:
    """A term counts for more the fewer texts have it, so an id outweighs any number of common words."""
    shared = [_terms(text) & focus for text in texts]
    spread = Counter(term for terms in shared for term in terms)
    return [sum(1 / spread[term] for term in sorted(terms)) for terms in shared]


def _terms(text: str) -> set[str]:
    return set(words(text))


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
