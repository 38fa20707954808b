"""The values in the passages that have been read, by kind."""

import math
import re
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import msgspec

from spanjudge.judges.checks.grounding.numerals import MAX_DIGITS, spelt_out
from spanjudge.judges.checks.grounding.passages import Passage, Source, TooLarge
from spanjudge.judges.checks.grounding.scanning import may_hold_value, scan
from spanjudge.judges.checks.grounding.values import Date, Day, Identifier, Number, Value
from spanjudge.judges.checks.paths import MAX_DEPTH, Steps, field_of

LONG_TEXT = 200
FIRST_INSTANT = 19_000_101

_PLAIN_ID = re.compile(r"([A-Za-z]{2,}+)[_-]([0-9]+)")
DIGITS = re.compile(r"[0-9]+")
_DATE_IN_NAME = re.compile(r"(?<![0-9])(20[0-9]{2})[-_]?(0[1-9]|1[0-2])[-_]?([0-3][0-9])(?![0-9])")
SEPARATORS = re.compile(r"[ ()._-]+")
_NAMED_TIMES = {"noon": 720, "midnight": 0}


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


def squashed(identifier: str) -> str:
    """In an e-mail address every mark counts."""
    return identifier if "@" in identifier else SEPARATORS.sub("", identifier)


class Index:
    def __init__(self) -> None:
        self.identifiers: dict[str, Place] = {}
        """Without their separators."""
        self.fragments: set[str] = set()
        """Digits and words that are part of an id or a date."""
        self.dates: dict[Date, Place] = {}
        self.times: dict[int, Place] = {}
        self.zoned_times: set[int] = set()
        self.lengths: set[int] = set()
        """Of the lists, and of the results in lines."""
        self._figures: dict[tuple[int, ...], list[Figure]] = {}
        self._in_order: list[Figure] | None = None
        self.looked_up = ""
        """The results and the retrieved text among them, in lower case."""
        self._units: defaultdict[float, set[str]] = defaultdict(set)
        self._sorted: list[float] = []
        self._latest: list[Figure] = []
        self.size = 0

    @property
    def figures(self) -> list[Figure]:
        """In the order in which they were shown, whichever was read first."""
        if self._in_order is None:
            self._in_order = [figure for order in sorted(self._figures) for figure in self._figures[order]]
        return self._in_order

    def between(self, low: float, high: float) -> list[float]:
        """The lowest few numbers in this range."""
        first = bisect_left(self._sorted, low)
        return self._sorted[first : min(first + 8, bisect_right(self._sorted, high))]

    def units_of(self, value: float) -> set[str]:
        return self._units.get(value, set())

    def add(self, passage: Passage) -> None:
        source, steps, content = passage.source, passage.steps, passage.content
        if source.is_looked_up:
            self.looked_up += passage.text.decode().lower()
        self._latest = self._figures[passage.order] = []
        self._in_order = None
        self.lengths.add(passage.whole_length)
        if isinstance(content, (dict, list)):
            self._walk(source, steps, content, passage.first)
        elif not isinstance(content, str):
            self._add_scalar(Place(source, steps, content))
        else:
            self._add_text(source, steps, content)
            for value in dict.fromkeys(spelt_out(content)):
                self._add_figure(value, "", Place(source, steps, value))

    def _walk(self, source: Source, steps: Steps, content: dict[str, Any] | list[Any], first: int = 0) -> None:
        self.size += len(content)
        if len(steps) >= MAX_DEPTH:
            raise TooLarge
        parts: Iterable[tuple[str | int, Any]]
        if isinstance(content, list):
            parts, is_list = enumerate(content, first), True
        else:
            parts, is_list = content.items(), type(next(iter(content.values()), None)) is dict
            if may_hold_value(names := "; ".join(content)):
                self._add_text(source, steps, names)
        if is_list:
            self.lengths.add(len(content))
        for step, part in parts:
            kind = type(part)
            if kind is str:
                if len(part) > LONG_TEXT or may_hold_value(part) or "noon" in part or "midnight" in part:
                    self._add_text(source, (*steps, step), part)
            elif kind is dict or kind is list:
                self._walk(source, (*steps, step), part)
            elif kind is int and type(step) is str and 0 <= part < FIRST_INSTANT:  # The commonest number.
                self._add_figure(part, step.lower(), Place(source, (*steps, step), part))
            else:
                self._add_scalar(Place(source, (*steps, step), part))

    def _add_scalar(self, place: Place) -> None:
        value = place.shown
        if type(value) is int and abs(value) >= 10**MAX_DIGITS:
            if abs(value) < 10**100:
                self._add_text(place.source, place.steps, str(abs(value)))
        elif type(value) in (int, float) and math.isfinite(value):
            self._add_figure(abs(value), (field_of(place.steps) or "").lower(), place)

    def _add_text(self, source: Source, steps: Steps, text: str) -> None:
        if len(text) > LONG_TEXT:
            self.size += len(text) // LONG_TEXT
            self.lengths.add(text.count("\n") + 1 if source.role == "result" else 0)
        elif plain_id := _PLAIN_ID.fullmatch(text):  # The commonest text with a digit, spared the scanner.
            self.identifiers[plain_id[1].lower() + plain_id[2]] = Place(source, steps, text)
            self.fragments.add(plain_id[2])
            return
        for name, minutes in _NAMED_TIMES.items():
            if name in text and re.search(rf"\b{name}\b", text):
                self.times.setdefault(minutes, Place(source, steps, name))
        for value in scan(text):
            self.size += 1
            self._add_value(value, Place(source, steps, text[value.start : value.end]))

    def _add_value(self, value: Value, place: Place) -> None:
        if isinstance(value, Number):
            unit = value.unit or (field_of(place.steps) or "").lower()
            for reading in value.readings:
                self._add_figure(reading.value, unit, place)
            if "," in place.shown or " " in place.shown:  # A row of CSV looks like a grouped number.
                self.fragments.update(DIGITS.findall(place.shown))
        elif isinstance(value, Identifier):
            self.identifiers[squashed(value.text)] = place
            self.fragments.update(DIGITS.findall(value.text), SEPARATORS.split(value.text))
            for year, month, day in _DATE_IN_NAME.findall(value.text) if "20" in value.text else ():
                self.dates.setdefault(Date(int(year), int(month), int(day)), place)
            if len(value.text) > MAX_DIGITS and value.text.isdigit():
                self._add_instant(int(value.text[:30]), place)
        elif isinstance(value, Day):
            for date in value.readings:
                self.dates[date] = place
                self.fragments.add(str(date.year))
        else:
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
        self._latest.append(Figure(value, unit, place))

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
