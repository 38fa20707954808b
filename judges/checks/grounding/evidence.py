"""What the model had been shown so far. It is read only as far as a question needs."""

import math
import re
import string
from bisect import bisect_left, insort
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec

from spanjudge.judges.checks.grounding.numerals import MAX_DIGITS, spelt_out
from spanjudge.judges.checks.grounding.scanning import scan
from spanjudge.judges.checks.grounding.values import Date, Day, Identifier, Number, Time, Value
from spanjudge.judges.checks.paths import Steps, field_of

MAX_VALUES = 50_000
MAX_DEPTH = 64

_KEPT = string.ascii_lowercase + string.digits + "_-.,:"
_TO_WORDS = bytes(ord(c.lower()) if c.isascii() and c.lower() in _KEPT else 32 for c in map(chr, range(256)))
_DIGIT = re.compile(r"\d")
_DIGITS = re.compile(r"[0-9]+")
_SEPARATORS = re.compile(r"[ ()._-]+")
_NAMED_TIMES = {"noon": 720, "midday": 720, "midnight": 0}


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


class Figure(NamedTuple):
    value: float
    unit: str
    """As it was written, or else the name of its field."""
    place: Place


def words_of(content: Any) -> list[bytes]:
    """Splits without a regular expression, which would cost ten times as much. A word that is missed does no harm."""
    try:
        text = content.encode() if isinstance(content, str) else msgspec.json.encode(content)
    except (TypeError, ValueError, RecursionError):
        return []
    return (text + b" ").translate(_TO_WORDS).replace(b" :", b" ").replace(b", ", b" ").replace(b". ", b" ").split()


def squashed(identifier: str) -> str:
    return _SEPARATORS.sub("", identifier)


class Evidence:
    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources
        self._words: set[bytes] = set()
        self._split = self._indexed = 0
        self._index: Index | None = None

    def has_word(self, word: str) -> bool:
        """Whether it stands there letter for letter, as most values do."""
        wanted = word.lower().encode(errors="replace")
        while wanted not in self._words:
            if self._split == len(self.sources):
                return False
            self._words.update(words_of(self.sources[self._split].content))
            self._split += 1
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
        self._read = 0

    def between(self, low: float, high: float) -> list[float]:
        """The lowest few numbers in this range."""
        first = bisect_left(self._sorted, low)
        return [value for value in self._sorted[first : first + 8] if value <= high]

    def units_of(self, value: float) -> set[str]:
        return self._units.get(value, set())

    def add(self, source: Source) -> None:
        self._walk(source, (), source.content)
        if source.role in ("user", "system") and isinstance(source.content, str):
            for value in set(spelt_out(source.content[:20_000])):
                self._add_figure(value, "", Place(source, (), value))

    def _walk(self, source: Source, steps: Steps, content: Any) -> None:
        if isinstance(content, str):
            self._add_text(source, steps, content)
        elif isinstance(content, dict | list):
            self._count(len(content))
            if len(steps) >= MAX_DEPTH:
                raise TooLarge
            if isinstance(content, list) or isinstance(next(iter(content.values()), None), dict):
                self.longest_list = max(self.longest_list, len(content))
            if isinstance(content, dict):
                self._add_text(source, steps, "; ".join(map(str, content)))
            for step, part in content.items() if isinstance(content, dict) else enumerate(content):
                self._walk(source, (*steps, step), part)
        elif type(content) is int and abs(content) >= 10**MAX_DIGITS:
            if abs(content) < 10**100:
                self._add_text(source, steps, str(abs(content)))
        elif type(content) in (int, float) and math.isfinite(content):
            self._add_figure(abs(content), (field_of(steps) or "").lower(), Place(source, steps, content))

    def _count(self, values: int) -> None:
        self._read += values
        if self._read > MAX_VALUES:
            raise TooLarge

    def _add_text(self, source: Source, steps: Steps, text: str) -> None:
        if len(text) > 200:
            self._count(len(text) // 200)
            self.longest_list = max(self.longest_list, text.count("\n") + 1 if source.role == "result" else 0)
        for name, minutes in _NAMED_TIMES.items():
            if name in text and re.search(rf"\b{name}\b", text):
                self.times.setdefault(minutes, Place(source, steps, name))
        if _DIGIT.search(text):
            for value in scan(text):
                self._count(1)
                self._add_value(value, Place(source, steps, text[value.start : value.end]))

    def _add_value(self, value: Value, place: Place) -> None:
        match value:
            case Identifier():
                self.identifiers[squashed(value.text)] = place
                self.fragments.update(_DIGITS.findall(value.text), _SEPARATORS.split(value.text))
                if value.text.isdigit() and len(value.text) > MAX_DIGITS:
                    self._add_instant(int(value.text))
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
            if value >= 19_000_101:
                self._add_instant(value, place)
        self._units[value].add(unit)
        self.figures.append(Figure(value, unit, place))

    def _add_instant(self, value: float, place: Place | None = None) -> None:
        """A large number may be a date: 20260314, or the time since 1970 in seconds or a fraction of them."""
        place = place or Place(Source(None, "context"), (), value)
        if value < 21_000_000:
            self.dates.setdefault(Date(int(value) // 10_000, int(value) // 100 % 100, int(value) % 100), place)
        for per_second in (1, 10**3, 10**6, 10**9):
            if 10**9 * per_second <= value < 2.2e9 * per_second:
                seconds = int(value // per_second)
                self.zoned_times.add(seconds // 60 % 1440)
                for offset in (-12, 0, 14):
                    moment = datetime.fromtimestamp(seconds + offset * 3600, UTC)
                    self.dates.setdefault(Date(moment.year, moment.month, moment.day), place)
