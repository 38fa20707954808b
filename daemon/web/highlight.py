"""Finds a fault's words in a turn. The result is plain pieces of text, which only a template turns into markup."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from spanjudge.collectors.turn import ToolCall, Turn
from spanjudge.judges.verdict import Fault

MAX_DEPTH = 24
LINES_SEARCHED = 20_000
_STEP = re.compile(r"[^.\[\]\"'$]+")

Place = tuple[str | None, Any]
"""A path in a JSON value, and a text to look for where that path leads nowhere."""


class Piece(NamedTuple):
    text: str
    kind: str = ""
    """`marked`, or `cut` for a note that stands for what is left out."""


class Extent(NamedTuple):
    characters: int
    lines: int


BESIDE = Extent(500, 14)
WHOLE = Extent(20_000, 200)
LONGEST_LINE = 1000


class Side(NamedTuple):
    title: str
    pieces: list[Piece]
    is_data: bool = True
    role: str = ""
    """`truth` for the side that contradicts the agent."""


class Marks(NamedTuple):
    """The places to mark in one call."""

    arguments: Sequence[Place] = ()
    result: Sequence[Place] = ()
    """Where the result itself is at fault."""
    truth: Sequence[Place] = ()
    """Where the result was misreported."""


def in_text(text: str, quotes: Iterable[Any] = (), extent: Extent = WHOLE) -> list[Piece]:
    """A long text is cut to the part around its first mark."""
    spans = sorted(span for quote in quotes if quote not in (None, "") and (span := _find(text, str(quote))))
    start = max(0, min(spans[0][0] - extent.characters // 3, len(text) - extent.characters)) if spans else 0
    end = min(len(text), start + extent.characters)
    pieces, at = [Piece("… ", "cut")] if start else [], start
    for first, last in spans:
        if at <= first < end:
            pieces += [Piece(text[at:first]), Piece(text[first : min(last, end)], "marked")]
            at = min(last, end)
    pieces.append(Piece(text[at:end]))
    return pieces if end == len(text) else [*pieces, Piece(f" … {len(text) - end:,} more characters", "cut")]


def _find(text: str, quote: str) -> tuple[int, int] | None:
    """Where it stands as a whole if it does, so that 12 is not marked inside 3120. A model may change the spacing."""
    words = r"\s+".join(map(re.escape, quote[:LONGEST_LINE].split()))
    found = _whole(words).search(text) or re.search(words, text, re.IGNORECASE)
    return found.span() if found and words else None


def _whole(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?<!\d[.,]){pattern}(?![.,]?\d|\w)")


def in_value(value: Any, places: Sequence[Place] = (), extent: Extent = WHOLE) -> list[Piece]:
    """Indented JSON, cut to the lines around its first mark."""
    if isinstance(value, str):
        return in_text(value, [quote for _, quote in places], extent)
    lines = list(itertools.islice(_lines(value), LINES_SEARCHED if places else extent.lines + 1))
    quotes = {number: quote for path, quote in places for number in _lines_at(lines, path, quote)}
    start = max(0, min(min(quotes, default=0) - extent.lines // 2, len(lines) - extent.lines))
    pieces = [Piece("…\n", "cut")] if start else []
    for number, (_, indent, text) in enumerate(lines[start : start + extent.lines], start):
        if number in quotes and len(text) <= BESIDE.characters:
            shown = [Piece(text, "marked")]
        else:
            shown = in_text(text, [quotes.get(number)], Extent(min(extent.characters, LONGEST_LINE), 1))
        pieces += [Piece("  " * indent), *shown, Piece("\n")]
    return pieces if start + extent.lines >= len(lines) else [*pieces, Piece("… more lines", "cut")]


class _Line(NamedTuple):
    path: str
    indent: int
    text: str


def _lines(value: Any, path: str = "", indent: int = 0, lead: str = "", tail: str = "") -> Iterator[_Line]:
    if not (isinstance(value, dict | list) and value):
        yield _Line(path, indent, lead + json.dumps(value, ensure_ascii=False) + tail)
    elif indent >= MAX_DEPTH:
        yield _Line(path, indent, f"{lead}…{tail}")
    else:
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        yield _Line(path, indent, lead + opening)
        for number, (key, item) in enumerate(value.items() if isinstance(value, dict) else enumerate(value), 1):
            name = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(value, dict) else ""
            yield from _lines(item, f"{path}.{key}", indent + 1, name, "," * (number < len(value)))
        yield _Line("", indent, closing + tail)


def _lines_at(lines: list[_Line], path: str | None, quote: Any) -> list[int]:
    """At most one. A path may be only a field's name, so the quote decides among those that end in it."""
    wanted = "".join(f".{step}" for step in _STEP.findall(path or ""))
    named = [number for number, line in enumerate(lines) if wanted and line.path.endswith(wanted)]
    named.sort(key=lambda number: lines[number].path != wanted)
    if len(named) == 1 or quote in (None, ""):
        return named[:1]
    text = str(quote)
    holding = [number for number in named or range(len(lines)) if text in lines[number].text]
    whole = _whole(re.escape(text[:LONGEST_LINE]))
    return ([number for number in holding if whole.search(lines[number].text)] or holding or named)[:1]


def marks(faults: Sequence[Fault], call: int | None) -> Marks:
    own = [fault for fault in faults if fault.call == call]
    return Marks(
        [(fault.field, fault.quote) for fault in own if fault.where == "use"],
        [(fault.field, fault.quote or fault.actual) for fault in own if fault.where == "result"],
        [(fault.path, fault.expected) for fault in faults if fault.source is not None and fault.source == call],
    )


def sides(turn: Turn, fault: Fault) -> list[Side]:
    """What the agent said or did, then what stands against it."""
    found = []
    call, source, marked = _call(turn, fault.call), _source(turn, fault), marks([fault], fault.call)
    if fault.where == "claim" and turn.answer:
        found.append(Side("The agent said", in_text(turn.answer, [fault.quote], BESIDE), is_data=False))
    elif call and (arguments := call.raw_arguments if call.arguments is None else call.arguments) is not None:
        found.append(Side(f"{call.name} was given", in_value(arguments, marked.arguments, BESIDE)))
    if call and fault.where == "result" and (call.error or call.has_result):
        outcome = call.result if call.has_result else call.error
        found.append(Side(f"{call.name} returned", in_value(outcome, marked.result, BESIDE)))
    elif source and source.has_result:
        result = in_value(source.result, [(fault.path, fault.expected)], BESIDE)
        found.append(Side(f"{source.name} returned", result, role="truth"))
    elif fault.expected is not None:
        found.append(Side("Expected", in_value(fault.expected, [(None, fault.expected)], BESIDE), role="truth"))
    return found


def _call(turn: Turn, index: int | None) -> ToolCall | None:
    return turn.tool_calls[index] if index is not None and 0 <= index < len(turn.tool_calls) else None


def _source(turn: Turn, fault: Fault) -> ToolCall | None:
    """A misreported result may be an earlier turn's, which a fault names only by its tool."""
    if fault.source is not None or fault.where != "claim":
        return _call(turn, fault.source)
    earlier = [call for message in turn.history for call in message.tool_calls if call.name == fault.tool]
    return next((call for call in reversed(earlier) if str(fault.expected) in str(call.result)), None)
