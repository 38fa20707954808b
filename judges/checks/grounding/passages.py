"""Cuts what the model was shown into passages, so that only a little of a large result has to be read."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from spanjudge.judges.checks.paths import MAX_DEPTH, Steps

SHORT = 600
"""Bytes. A passage of this size is cut no further."""
PARTS = 16

_BETWEEN_VALUES = re.compile(r"[\n;|{}<>。]|(?<=[^\W\d]) (?=[^\W\d])"), re.compile(r"\s|,")


class TooLarge(Exception):
    """The turn needs more work than one turn may have."""


class Source(msgspec.Struct, gc=False):
    content: Any
    role: str
    """`system`, `user`, `assistant`, `context`, `arguments` or `result`."""
    call: int | None = None
    """An index into this turn's calls."""
    tool: str | None = None
    text: bytes | None = None
    """As JSON, once `encode` has been called. Most sources are never searched."""

    def encode(self) -> bytes:
        if self.text is None:
            self.text = encoded(self.content)
        return self.text

    @property
    def is_looked_up(self) -> bool:
        return self.role in ("result", "context")


class Passage(msgspec.Struct, gc=False):
    """A source, a value inside it, or a stretch of such a text, list or object."""

    source: Source
    content: Any
    text: bytes
    """As JSON, to search in. Empty if JSON can't hold it."""
    order: tuple[int, ...]
    steps: Steps = ()
    first: int = 0
    """Where this stretch of a list starts."""
    whole_length: int = 0
    """Of the list that it was cut from, or of such a result in lines."""
    parts: "list[Passage] | None" = None
    is_read: bool = False

    @property
    def is_short(self) -> bool:
        return len(self.text) <= SHORT

    def cut(self) -> "list[Passage]":
        if len(self.steps) >= MAX_DEPTH:
            raise TooLarge
        if self.parts is None:
            length = max(self.whole_length, len(self.content) if isinstance(self.content, list) else 0)
            if isinstance(self.content, str) and self.source.role == "result":
                length = max(length, self.content.count("\n") + 1)
            self.parts = [
                Passage(self.source, content, encoded(content), (*self.order, number), steps, first, length)
                for number, (content, steps, first) in enumerate(self._pieces())
            ]
        return self.parts

    def _pieces(self) -> Iterator[tuple[Any, Steps, int]]:
        content, steps = self.content, self.steps
        if not isinstance(content, (dict, list)):
            yield from ((piece, steps, 0) for piece in _stretches(str(content)))
        elif len(content) == 1:
            ((step, inner),) = content.items() if isinstance(content, dict) else enumerate(content, self.first)
            yield inner, (*steps, step), 0
            if isinstance(step, str):
                yield step, steps, 0  # A key may be an id.
        else:
            items = list(content.items()) if isinstance(content, dict) else content
            size = -(-len(items) // PARTS)
            for start in range(0, len(items), size):
                stretch = items[start : start + size]
                yield dict(stretch) if isinstance(content, dict) else stretch, steps, self.first + start


def encoded(content: Any) -> bytes:
    try:
        return msgspec.json.encode(content)
    except (TypeError, ValueError, RecursionError):
        return b""


def _stretches(text: str) -> Iterator[str]:
    start, size = 0, max(len(text) // PARTS, min(SHORT, len(text)) // 2, 1)
    while start < len(text):
        end = start + size
        gaps = (gap.search(text, end, end + min(size // 2, 200)) for gap in _BETWEEN_VALUES)
        end = next((gap.end() for gap in gaps if gap), end)
        yield text[start:end]
        start = end
