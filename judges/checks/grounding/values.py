"""The four kinds of value that are traced, each with the place in its text where it was written."""

from typing import NamedTuple

import msgspec


class Written(msgspec.Struct, gc=False):
    start: int
    end: int


class Identifier(Written):
    text: str
    """In lower case."""
    spaced: bool = False
    """Groups of digits, like a phone number or an IBAN."""


class Reading(NamedTuple):
    value: float
    step: float
    """What its last digit is worth: 0.01 for 12.50."""


class Number(Written):
    readings: tuple[Reading, ...]
    """Without a sign. `1.250` has two, as locales differ."""
    unit: str = ""
    """`money`, `cents`, `%`, `ordinal`, or the word that follows it, in lower case."""
    currency: str = ""
    """Its sign where it has one, so that `$` is any dollar."""


class Date(NamedTuple):
    year: int | None
    month: int
    day: int


class Day(Written):
    readings: tuple[Date, ...]


class Time(Written):
    readings: tuple[int, ...]
    """Minutes since midnight. The first is the literal one, and a second is the same in the afternoon."""
    zoned: bool = False


Value = Identifier | Number | Day | Time
