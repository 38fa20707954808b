"""Holds once what the spans of a trace repeat. Each model span repeats the history, in whatever form its dialect has.

Equal texts become one object, which covers a history in flattened attributes, events or log records. A long text is
held as pieces, and equal pieces become one object, which covers a history in one string.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from spanjudge.collectors.dialects.content.values import decode
from spanjudge.collectors.span import Attributes, LogRecord, Span, Trace

LONG_TEXT = 32_768
SHORTEST_PIECE, LONGEST_PIECE = 2_048, 32_768
JOINED_ANYWAY = 2**19
"""So many characters of the shortest repeats are joined too, since the reader often wants the first prompts."""
STORED_BYTES = 32 * 2**20
ENTRY_BYTES = 32
"""What Python adds to a key, a value or an item."""

Item = TypeVar("Item", Span, LogRecord)


class _Texts:
    def __init__(self) -> None:
        self.size = 0
        self._held: dict[str, str] = {}

    def hold(self, value: Any) -> Any:
        """An equal value, made of the texts that are held here."""
        self.size += ENTRY_BYTES
        if type(value) is str:
            if value not in self._held:
                self.size += value.__sizeof__() + ENTRY_BYTES
            return self._held.setdefault(value, value)
        if type(value) is dict:
            return {self.hold(key): self.hold(item) for key, item in value.items()}
        return list(map(self.hold, value)) if type(value) is list else value


class Pieces(msgspec.Struct, frozen=True, dict=True, cache_hash=True):
    """A long text. It is `Content`: the reader calls it if it needs the value."""

    pieces: tuple[str, ...]

    def __call__(self) -> Any:
        """Decoded into texts that are held once, since the reader may keep every prompt of a trace."""
        return vars(self)["decoded"].hold(decode(str(self)))

    def __str__(self) -> str:
        return "".join(self.pieces)

    def __len__(self) -> int:
        return sum(map(len, self.pieces))


class Repeats:
    """Serves one trace."""

    def __init__(self) -> None:
        self._texts, self._decoded = _Texts(), _Texts()
        self._long: defaultdict[str, list[Pieces]] = defaultdict(list)
        """By the key that they stand under, the latest last."""

    @property
    def size(self) -> int:
        """About how many bytes the shared items hold."""
        return self._texts.size

    def share(self, item: Item) -> Item:
        """A copy to keep in the item's place."""
        if isinstance(item, Span):
            self._texts.hold([item.name, item.error, item.trace_state, *(event.name for event in item.events)])
        return _changed(item, self._hold)

    def readable(self, trace: Trace) -> Trace:
        """A copy in which each long text is whole again, unless it mostly repeats a longer one under the same key."""
        if not self._long:
            return replace(trace)
        wanted = {text for texts in self._long.values() for text in _worth_joining(set(texts))}
        whole = {text: str(text) for text in wanted}
        return _with_texts(trace, lambda text: whole.get(text, text))

    def _hold(self, attributes: Attributes) -> Attributes:
        hold = self._texts.hold
        return {
            hold(key): self._in_pieces(key, str(value)) if _is_long(value) else hold(value)
            for key, value in attributes.items()
        }

    def _in_pieces(self, key: str, value: str) -> Pieces:
        earlier = self._long[key]
        text = Pieces(tuple(map(self._texts.hold, _cut(value, earlier[-1].pieces if earlier else ()))))
        vars(text)["decoded"] = self._decoded
        earlier.append(text)
        return text


def storable(trace: Trace) -> Trace:
    """A trace of plain values. Written out, it repeats itself again, so a heavy one is cut to its lightest items."""
    items: list[Span | LogRecord] = [*trace.spans.values(), *trace.logs]
    items.sort(key=lambda item: item.size)
    items[:0] = [items.pop()] if items else []  # The heaviest has the whole history.
    totals = accumulate(item.size for item in items)
    kept = [item for item, total in zip(items, totals, strict=True) if total <= STORED_BYTES]
    if len(kept) < len(items):
        spans = {item.span_id: item for item in kept if isinstance(item, Span)}
        trace = replace(trace, spans=spans, logs=[item for item in kept if isinstance(item, LogRecord)], cut=True)
    return _with_texts(trace, str)


def _is_long(value: Any) -> bool:
    return type(value) in (str, Pieces) and len(value) >= LONG_TEXT


def _cut(text: str, previous: tuple[str, ...]) -> Iterator[str]:
    """Pieces end where an object does, so that two texts line up again after a part in which they differ.

    A history mostly begins with the `previous` one, and to compare a piece is quicker than to hash it.
    """
    start = 0
    for piece in previous[:-1]:  # The last one ends only because its text did.
        if not text.startswith(piece, start):
            break
        yield piece
        start += len(piece)
    while start < len(text):
        end = text.find("}", start + SHORTEST_PIECE, start + LONGEST_PIECE) + 1 or start + LONGEST_PIECE
        yield text[start:end]
        start = end


def _worth_joining(texts: set[Pieces]) -> Iterator[Pieces]:
    covered: set[str] = set()
    repeated = []
    for length, _, text in sorted(((len(text), text.pieces, text) for text in texts), reverse=True):
        if 2 * sum(map(len, filter(covered.__contains__, text.pieces))) <= length:
            covered.update(text.pieces)
            yield text
        else:
            repeated.append(text)
    spare = JOINED_ANYWAY
    while repeated and (spare := spare - len(repeated[-1])) >= 0:
        yield repeated.pop()


def _with_texts(trace: Trace, text_of: Callable[[Pieces], Any]) -> Trace:
    def change(attributes: Attributes) -> Attributes:
        if Pieces not in map(type, attributes.values()):
            return attributes
        return {key: text_of(value) if type(value) is Pieces else value for key, value in attributes.items()}

    spans = {span_id: _changed(span, change) for span_id, span in trace.spans.items()}
    return replace(trace, spans=spans, logs=[_changed(record, change) for record in trace.logs])


def _changed(item: Item, change: Callable[[Attributes], Attributes]) -> Item:
    if isinstance(item, LogRecord):
        return replace(item, body=change({"": item.body})[""], attributes=change(item.attributes))
    events = tuple(replace(event, attributes=change(event.attributes)) for event in item.events)
    return replace(item, attributes=change(item.attributes), events=events)
