"""Traces a number: as it stands, rounded, in another unit, or worked out from others."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from spanjudge.judges.checks.grounding import arithmetic
from spanjudge.judges.checks.grounding.claims import SMALL, Claim
from spanjudge.judges.checks.grounding.evidence import Figure, Index
from spanjudge.judges.checks.grounding.identifiers import is_abbreviation
from spanjudge.judges.checks.grounding.moments import spans_of_time
from spanjudge.judges.checks.grounding.units import converted
from spanjudge.judges.checks.grounding.values import Number, Reading

NEARBY = 12
RECENT = 60
MOST_CONVERTED = 2000
EXACT = 1e-6

# How many of a claim's neighbours an explanation may fit as well. The agent's own figures earn more trust.
SHOWN_WORK = 0.3
UNSHOWN_WORK = 0.1

_HEDGE = re.compile(
    r"(?:\b(?:about|around|approx\w*\.?|roughly|nearly|almost|some|close to|(?P<over>over|above|more than|at least"
    r"|exceed\w*)|(?P<under>under|below|less than|fewer than|up to)|ca\.|circa|etwa|rund|environ|unos|около)|[~≈約约])"
    r"[\s*$€£¥₹-]{0,4}\Z",
    re.IGNORECASE,
)
_MINOR_FIELD = re.compile(r"(?:cents|pence|minor(?:_?units?)?)\Z", re.IGNORECASE)


def is_stated(claim: Claim, number: Number, index: Index) -> bool:
    """Whether the evidence holds this very number, give or take rounding and cents."""
    digits = claim.quote
    if number.unit != "money" and (digits in index.fragments or is_abbreviation(claim, digits, index)):
        return True
    if claim.is_id:
        return digits in index.identifiers or any(index.units_of(value) for value, _ in number.readings)
    for reading in number.readings:
        low, high = _range(claim, reading)
        for value in index.between(low, high):
            if number.unit != "money" or not all(map(_MINOR_FIELD.search, index.units_of(value))):
                return True
        if _in_other_denomination(claim, number, reading, index, low, high):
            return True
    value, step = number.readings[0]
    return step == 1 and value <= index.longest_list and number.unit not in ("money", "cents", "%")


def is_worked_out(claim: Claim, number: Number, index: Index, nearby: Sequence[Number], today: int | None) -> bool:
    """`nearby` are the numbers that are traced or small in the same text, in their order."""
    if claim.is_id:
        return False
    value, step = number.readings[0]
    if step == 1 and 1900 < value < 2200 and today and abs(1 + today / 365.2425 - value) < 2:
        return True  # This year, the last or the next.
    if any(abs(span - value) < 1 for span in spans_of_time(number.unit, index, today)):
        return True
    ranges = [(_range(claim, reading), reading.step) for reading in number.readings]
    for candidates, chance, rounds in _explanations(claim, number, index, nearby):
        for (low, high), step in ranges:
            # A sum of prices is exact, where a mean or a conversion is not.
            slack = (high - low) / 2 if rounds or high - low > 1.1 * step else min(step / 2, 0.005) + EXACT
            if arithmetic.explains(candidates, (low + high) / 2, step, slack, chance):
                return True
    return False


def _range(claim: Claim, reading: Reading) -> tuple[float, float]:
    """The values that may be written so."""
    value, step = reading
    slack = step / 2
    if claim.call is None and value:
        unit = step
        while round(value / step) % round(10 * unit / step) == 0 and unit < value:
            unit *= 10
        if hedge := _HEDGE.search(claim.before(24)):
            if hedge["over"] or claim.text[claim.value.end : claim.value.end + 1] == "+":
                return value - slack, value + min(unit, value / 4) + slack
            if hedge["under"]:
                return value - min(unit, value / 4) - slack, value + slack
            slack = max(step, min(unit / 2, value / 10))
        elif unit >= 100 * step and step >= 1 and value >= 10 * unit:
            slack = unit / 2
    return value - slack - EXACT, value + slack + EXACT


def _in_other_denomination(
    claim: Claim, number: Number, reading: Reading, index: Index, low: float, high: float
) -> bool:
    """Cents for euros or the reverse, and a fraction for a percentage."""
    if number.unit == "%":
        return bool(index.between(low / 100, high / 100)) and any(v % 1 for v in index.between(low / 100, high / 100))
    if number.unit == "cents" or claim.call is not None:
        found = index.between((reading.value - 0.5) / 100, (reading.value + 0.5) / 100)
        if found and reading.value % 1 == 0:
            return True
    if number.unit == "money" or reading.step == 0.01 or claim.call is not None:
        for value in index.between(low * 100, high * 100):
            if abs(value - reading.value * 100) < 0.5 or any(map(_MINOR_FIELD.search, index.units_of(value))):
                return True
    return False


def _explanations(
    claim: Claim, number: Number, index: Index, nearby: Sequence[Number]
) -> Iterator[tuple[list[float], float, bool]]:
    """Candidates, the chance that they are allowed, and whether they may be rounded. The likeliest come first."""
    closest = sorted(sorted(nearby, key=lambda other: abs(other.start - number.start))[:NEARBY], key=lambda n: n.start)
    shown = [other.readings[0].value for other in closest if not _is_count(other.readings[0].value, other.unit)]
    counts = {other.readings[0].value for other in closest if _is_count(other.readings[0].value, other.unit)}
    figures = index.figures[-MOST_CONVERTED:]
    amounts = [figure for figure in figures if not _is_count(figure.value, figure.unit)]
    said = _latest([figure for figure in amounts if figure.place.source.role in ("user", "assistant")], NEARBY)
    recent = _latest(amounts, RECENT)
    if number.unit == "%":
        yield [100 - value for value in shown] + list(arithmetic.percentages([*shown, *counts])), SHOWN_WORK, True
        yield list(arithmetic.percentages(_latest(figures, NEARBY))), SHOWN_WORK, True
    for candidates in converted(_latest(figures, MOST_CONVERTED), number.unit):
        yield candidates, 1, True

    totals = arithmetic.running_totals(shown) + arithmetic.sums_and_differences(shown)
    yield totals, SHOWN_WORK, False
    yield arithmetic.multiples(shown, {*counts, 2}), SHOWN_WORK, False
    scale = [1, 0.01] if number.unit == "money" and any(_MINOR_FIELD.search(f.unit) for f in amounts) else [1]
    columns = arithmetic.column_totals(figures)
    yield [total * factor for total in columns for factor in scale], UNSHOWN_WORK, True
    known = list(dict.fromkeys([*shown, *said]))
    yield arithmetic.sums_and_differences(known), UNSHOWN_WORK, False
    factors = {2, *counts, *(figure.value for figure in figures if _is_count(figure.value, figure.unit))}
    yield arithmetic.multiples([*known, *totals], factors), UNSHOWN_WORK, False
    yield (
        [result * factor for result in arithmetic.sums_and_differences(recent) for factor in scale],
        UNSHOWN_WORK,
        False,
    )
    yield [result * factor for result in arithmetic.multiples(recent, factors) for factor in scale], UNSHOWN_WORK, False
    rates = [f.value / 100 for f in figures if f.unit == "%" or "percent" in f.unit] + [v for v in recent if v < 1]
    rates += [other.readings[0].value / 100 for other in closest if other.unit == "%"]
    few = list(dict.fromkeys([*shown, *recent[:NEARBY]]))
    yield arithmetic.with_rates(few, rates[-NEARBY:]), UNSHOWN_WORK, True
    yield [result for a, b in combinations(few, 2) if a and b for result in (a * b, a / b, b / a)], UNSHOWN_WORK, False
    yield arithmetic.subtotals(few[:6]), UNSHOWN_WORK, False


def _is_count(value: float, unit: str) -> bool:
    return (
        value <= SMALL and value % 1 == 0 and not any(word in unit for word in ("money", "%", "price", "fee", "ship"))
    )


def _latest(figures: Sequence[Figure], most: int) -> list[float]:
    return list(dict.fromkeys(figure.value for figure in reversed(figures)))[:most]
