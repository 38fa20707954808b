"""What the model had been shown so far. It is read only as far as a question needs."""

import math
import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import msgspec

from spanjudge.judges.checks.grounding.numerals import MAX_DIGITS, spelt_out
from spanjudge.judges.checks.grounding.scanning import has_digit, scan
from spanjudge.judges.checks.grounding.values import Date, Day, Identifier, Number, Time, Value
from spanjudge.judges.checks.paths import MAX_DEPTH, Steps, field_of

MAX_VALUES = 50_000
LONG_TEXT = 200
MOST_NEAR_MISSES = 8
FIRST_INSTANT = 19_000_101

_STARTS = re.compile(rb"(?<![\w.-])(?<!\d[,:' ])|(?<=\\n)")
_ENDS = re.compile(rb"(?![\w-]|[.,:' ]\d)")
_PLAIN_ID = re.compile(r"([A-Za-z]{2,}+)[_-]([0-9]+)")
_DIGITS = re.compile(r"[0-9]+")
_SEPARATORS = re.compile(r"[ ()._-]+")
_NAMED_TIMES = {"noon": 720, "midnight": 0}


class TooLarge(Exception):
    """There is more evidence than may be read for one turn."""


class Source(msgspec.Struct, gc=False):
    content: Any
    role: str
    """`system`, `user`, `assistant`, `context`, `arguments` or `result`."""
    call: int | None = None
    """An index into this turn's calls."""
    tool: str | None = None


class Place(msgspec.Struct, gc=False):
    source: Source
    steps: Steps
    shown: Any
    """The value as it stands there."""


class Figure(msgspec.Struct, gc=False):
    value: float
    unit: str
    """As it was written, or else the name of its field."""
    place: Place

    @property
    def signed(self) -> float:
        """Known only for a JSON number. In text, a minus may as well be a dash."""
        return -self.value if isinstance(self.place.shown, (int, float)) and self.place.shown < 0 else self.value


def encoded(content: Any) -> bytes:
    try:
        return msgspec.json.encode(content)
    except (TypeError, ValueError, RecursionError):
        return b""


def stands_in(text: bytes | bytearray, word: bytes, start: int = 0) -> bool:
    """Letter for letter, and as no part of a longer value. It may overlook one, which is then looked up properly."""
    misses = 0
    while (start := text.find(word, start)) >= 0 and misses < MOST_NEAR_MISSES:
        if _STARTS.match(text, start) and _ENDS.match(text, start + len(word)):
            return True
        start, misses = start + 1, misses + 1
    return False


def squashed(identifier: str) -> str:
    return _SEPARATORS.sub("", identifier)


class Evidence:
    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources
        self._unread = sources.copy()
        self._text = bytearray()
        self._indexed = self.kilobytes = 0
        self._index: Index | None = None

    def add(self, sources: list[Source]) -> None:
        self.sources += sources
        self._unread += sources

    @property
    def size(self) -> int:
        """How many values have been indexed."""
        return self._index.size if self._index else 0

    def has_verbatim(self, value: str) -> bool:
        """Most values are copied as they stand from something recent, so older sources are read only on a miss."""
        word, text, start = value.encode("utf-8", "replace"), self._text, 0
        while not stands_in(text, word, start):
            if not self._unread:
                return False
            start = len(text)
            text += encoded([self._unread.pop().content])
            self.kilobytes = len(text) >> 10
        return True

    def index(self) -> "Index":
        """Raises `TooLarge`."""
        self._index = self._index or Index()
        for source in self.sources[self._indexed :]:
            self._index.add(source)
        self._indexed = len(self.sources)
        return self._index


class Index:
    """Every value in the evidence, by kind."""

    def __init__(self) -> None:
        self.identifiers: dict[str, Place] = {}
        """Without their separators."""
        self.fragments: set[str] = set()
        """Digits and words that are part of an id or a date."""
        self.figures: list[Figure] = []
        self.dates: dict[Date, Place] = {}
        self.times: dict[int, Place] = {}
        self.zoned_times: set[int] = set()
        self.longest_list = 0
        self._units: defaultdict[float, set[str]] = defaultdict(set)
        self._sorted: list[float] = []
        self.size = 0

    def between(self, low: float, high: float) -> list[float]:
        """The lowest few numbers in this range."""
        first = bisect_left(self._sorted, low)
        return [value for value in self._sorted[first : first + 8] if value <= high]

    def units_of(self, value: float) -> set[str]:
        return self._units.get(value, set())

    def add(self, source: Source) -> None:
        content = source.content
        if isinstance(content, (dict, list)):
            self._walk(source, (), content)
        elif not isinstance(content, str):
            self._add_scalar(Place(source, (), content))
        else:
            self._add_text(source, (), content)
            for value in dict.fromkeys(spelt_out(content[:20_000])):
                self._add_figure(value, "", Place(source, (), value))

    def _walk(self, source: Source, steps: Steps, content: dict[str, Any] | list[Any]) -> None:
        self.size += len(content)
        if self.size > MAX_VALUES or len(steps) >= MAX_DEPTH:
            raise TooLarge
        parts: Iterable[tuple[str | int, Any]]
        if isinstance(content, list):
            parts, is_list = enumerate(content), True
        else:
            parts, is_list = content.items(), type(next(iter(content.values()), None)) is dict
            if has_digit(names := "; ".join(content)):
                self._add_text(source, steps, names)
        if is_list and len(content) > self.longest_list:
            self.longest_list = len(content)
        for step, part in parts:
            kind = type(part)
            if kind is str:
                if len(part) > LONG_TEXT or has_digit(part) or "noon" in part or "midnight" in part:
                    self._add_text(source, (*steps, step), part)
            elif kind is dict or kind is list:
                self._walk(source, (*steps, step), part)
            elif kind is int and type(step) is str and 0 <= part < FIRST_INSTANT:  # The commonest number.
                self._add_figure(part, step.lower(), Place(source, (*steps, step), part))
            else:
                self._add_scalar(Place(source, (*steps, step), part))

    def _count(self, values: int) -> None:
        self.size += values
        if self.size > MAX_VALUES:
            raise TooLarge

    def _add_scalar(self, place: Place) -> None:
        value = place.shown
        if type(value) is int and abs(value) >= 10**MAX_DIGITS:
            if abs(value) < 10**100:
                self._add_text(place.source, place.steps, str(abs(value)))
        elif type(value) in (int, float) and math.isfinite(value):
            self._add_figure(abs(value), (field_of(place.steps) or "").lower(), place)

    def _add_text(self, source: Source, steps: Steps, text: str) -> None:
        if len(text) > LONG_TEXT:
            self._count(len(text) // LONG_TEXT)
            self.longest_list = max(self.longest_list, text.count("\n") + 1 if source.role == "result" else 0)
        elif plain_id := _PLAIN_ID.fullmatch(text):  # The commonest text with a digit, spared the scanner.
            self.identifiers[plain_id[1].lower() + plain_id[2]] = Place(source, steps, text)
            self.fragments.add(plain_id[2])
            return
        for name, minutes in _NAMED_TIMES.items():
            if name in text and re.search(rf"\b{name}\b", text):
                self.times.setdefault(minutes, Place(source, steps, name))
        for value in scan(text):
            self._count(1)
            self._add_value(value, Place(source, steps, text[value.start : value.end]))

    def _add_value(self, value: Value, place: Place) -> None:
        match value:
            case Identifier():
                self.identifiers[squashed(value.text)] = place
                self.fragments.update(_DIGITS.findall(value.text), _SEPARATORS.split(value.text))
                if value.text.isdigit() and len(value.text) > MAX_DIGITS:
                    self._add_instant(int(value.text[:30]), place)
            case Number():
                for reading in value.readings:
                    self._add_figure(reading.value, value.unit or (field_of(place.steps) or "").lower(), place)
                # A row of CSV looks like a grouped number.
                self.fragments.update(_DIGITS.findall(place.shown) if "," in place.shown or " " in place.shown else ())
            case Day():
                self.dates.update(dict.fromkeys(value.readings, place))
                self.fragments.update(str(date.year) for date in value.readings)
            case Time():
                # A program writes the 24-hour clock, and a person may not.
                literal = place.steps and " " not in place.shown
                self.times.update(dict.fromkeys(value.readings[:1] if literal else value.readings, place))
                self.zoned_times.update(value.readings if value.zoned else ())

    def _add_figure(self, value: float, unit: str, place: Place) -> None:
        if value not in self._units:
            insort(self._sorted, value)
            if value >= FIRST_INSTANT:
                self._add_instant(value, place)
        self._units[value].add(unit)
        self.figures.append(Figure(value, unit, place))

    def _add_instant(self, value: float, place: Place) -> None:
        """A large number may be a date: 20260314, or the time since 1970 in seconds or a fraction of them."""
        if value < 21_000_000:
            self.dates.setdefault(Date(int(value) // 10_000, int(value) // 100 % 100, int(value) % 100), place)
        for per_second in (1, 10**3, 10**6, 10**9):
            if 10**9 * per_second <= value < 2.2e9 * per_second:
                seconds = int(value // per_second)
                self.zoned_times.add(seconds // 60 % 1440)
                for offset in (-12, 0, 14):
                    moment = datetime.fromtimestamp(seconds + offset * 3600, UTC)
                    self.dates.setdefault(Date(moment.year, moment.month, moment.day), place)
