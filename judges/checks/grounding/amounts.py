"""Traces a number: as it stands, rounded, in another unit, or worked out from others."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from operator import attrgetter

from spanjudge.judges.checks.grounding import arithmetic
from spanjudge.judges.checks.grounding.claims import SMALL, Claim
from spanjudge.judges.checks.grounding.identifiers import is_abbreviation, is_inside_another, is_masked
from spanjudge.judges.checks.grounding.index import Figure, Index
from spanjudge.judges.checks.grounding.moments import spans_of_time
from spanjudge.judges.checks.grounding.numerals import spelt_out
from spanjudge.judges.checks.grounding.units import converted, period_factors
from spanjudge.judges.checks.grounding.values import Number, Reading
from spanjudge.judges.checks.grounding.workings import written_out
from spanjudge.judges.checks.words import any_of

NEARBY = 12
RECENT = 60
MOST_FIGURES = 1000
MOST_COUNTED = 1000
"""Up to here, a number may count some of a list's items."""
EXACT = 1e-6
HALF_A_CENT = 0.005

# The share of wrong numbers that one kind of explanation may let through.
SHOWN_WORK = 0.3
"""The operands stand in the same text."""
ANNOUNCED_WORK = 0.1
"""They stand elsewhere, but the number is called a total, a difference or the like."""

_Explanation = tuple[list[float], float, bool]
"""Candidates, the share that they may let through, and whether the claim may be one of them rounded."""

_ANNOUNCED = any_of(
    r"total|\bsum|differ|togeth|combined|overall|in all|both|average|mean\b|remain|left\b|balance|refund|\bowe|\bdue\b"
    r"|\bsav[ei]|extra|addition|more\b|less\b|cheaper|higher|lower|\bcharge|\bpay\b|comes? to|after\b|includ|\btax"
    r"|discount|increase|decrease|\bnet\b|=|\bfor (?:all|the )?(?:\d|two|three|four|five)"
    r"|gesamt|итог|всего|合|总|總|합계"
)
HEDGE = re.compile(
    r"(?:\b(?:about|around|approx\w*\.?|roughly|nearly|almost|some|close to|(?P<over>over|above|more than|at least"
    r"|exceed\w*)|(?P<under>under|below|less than|fewer than|up to)|ca\.|circa|etwa|rund|environ|unos|около)|[~≈約约])"
    r"[\s*]{0,4}(?-i:[A-Z]{1,3})?[\s*$€£¥₹-]{0,3}\Z",
    re.IGNORECASE,
)
_NO_COUNT = re.compile(r"money|%|percent|price|fee|cost|tax|shipping")
_MINOR_FIELD = re.compile(r"(?:cents|pence|minor(?:_?units?)?)\Z", re.IGNORECASE)


def is_stated(claim: Claim, number: Number, index: Index) -> bool:
    """Whether the evidence holds this very number, give or take rounding and cents."""
    digits = claim.quote
    if number.unit != "money" and (digits in index.fragments or is_abbreviation(claim, digits, index)):
        return True
    if number.unit != "money" and len(digits) >= 4 and is_inside_another(digits, index):
        return True
    if claim.is_id:
        return digits in index.identifiers or any(index.units_of(value) for value, _ in number.readings)
    for reading, (low, high) in zip(number.readings, ranges_of(claim, number), strict=True):
        for value in index.between(low, high):
            if number.unit != "money" or not all(map(_MINOR_FIELD.search, index.units_of(value))):
                return True
        if _in_other_denomination(claim, number, reading, index, low, high):
            return True
    value, step = number.readings[0]
    is_count = value in index.lengths or value <= min(max(index.lengths, default=0), MOST_COUNTED)
    return step == 1 and is_count and number.unit not in ("money", "cents", "%")


def is_worked_out(
    claim: Claim, number: Number, index: Index, nearby: Sequence[Number], asked: str, today: int | None
) -> bool:
    """`nearby` are the numbers that are traced or small in the same text, in their order."""
    if claim.is_id or is_masked(claim):
        return False
    value, step = number.readings[0]
    if step == 1 and 1900 < value < 2200 and today and abs(1 + today / 365.2425 - value) < 2:
        return True  # This year, the last or the next.
    if any(abs(span - value) < 1 for span in spans_of_time(number.unit, index, today)):
        return True
    ranges = list(zip(ranges_of(claim, number), number.readings, strict=True))
    for candidates, chance, rounds in _explanations(claim, number, index, nearby, asked):
        for (low, high), (_, step) in ranges if candidates else ():
            if not chance and high - low > 1.1 * step:
                continue  # A rough figure is near some sum or other.
            # A sum of prices is exact to the cent, where a mean or a conversion is rounded.
            spare = 0 if rounds or high - low > 1.1 * step else max(0, (high - low) / 2 - HALF_A_CENT - EXACT)
            if arithmetic.explains(candidates, low + spare, high - spare, step, chance):
                return True
    return False


def ranges_of(claim: Claim, number: Number) -> list[tuple[float, float]]:
    """For each reading, the values that may be written so."""
    claim.ranges = claim.ranges or [_range_of(claim, reading) for reading in number.readings]
    return claim.ranges


def _range_of(claim: Claim, reading: Reading) -> tuple[float, float]:
    value, step = reading
    slack = step / 2
    if claim.call is not None:
        slack = min(slack, HALF_A_CENT)
    elif 0 < value < 1e30 and step > 1e-12:
        unit = step
        while round(value / step) % round(10 * unit / step) == 0 and unit < value:
            unit *= 10
        hedge = HEDGE.search(claim.before(24))
        if (hedge and hedge["over"]) or claim.text.startswith("+", claim.value.end):
            return value - slack, value + min(unit, value / 4) + slack
        if hedge and hedge["under"]:
            return value - min(unit, value / 4) - slack, value + slack
        if hedge:
            slack = max(step, value / 200, min(unit / 2, value / 10))
        elif unit >= 100 * step and step >= 1 and value >= 10 * unit:
            slack = unit / 2
    slack += EXACT * min(1, step) + value * 1e-15
    return value - slack, value + slack


def _in_other_denomination(
    claim: Claim, number: Number, reading: Reading, index: Index, low: float, high: float
) -> bool:
    """Cents for euros or the reverse, and a fraction for a percentage."""
    if number.unit == "%":
        return any(value % 1 for value in index.between(low / 100, high / 100))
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
    claim: Claim, number: Number, index: Index, nearby: Sequence[Number], asked: str
) -> Iterator[_Explanation]:
    """The likeliest come first, and the rest are worked out only if those fail."""
    if nearby:
        written = list(written_out(claim, {other.readings[0].value for other in nearby}))
        yield [*written, *(100 * value for value in written if number.unit == "%")], SHOWN_WORK, True
    sentence = claim.sentence().lower()
    closest = sorted(nearby, key=lambda other: abs(other.start - number.start))[:NEARBY]
    named: set[float] = {*spelt_out(sentence)}
    shown, rates = [], []
    for other in sorted(closest, key=attrgetter("start")):
        value = other.readings[0].value
        if _is_count(value, _unit(other)):
            named.add(value)
        else:
            shown.append(value)
        if other.unit == "%":
            rates.append(value / 100)
    counts = {2, *named}
    figures = index.figures[-MOST_FIGURES:]
    if number.unit == "money" and (minor := set(filter(_MINOR_FIELD.search, {figure.unit for figure in figures}))):
        figures = [Figure(f.value / 100, "money", f.place) if f.unit in minor else f for f in figures]
    if number.unit == "%":
        wholes = {other.readings[0].value for other in nearby[-RECENT:] if other.unit != "%"}
        for part in [other.readings[0].value for other in closest if other.unit != "%"][:2]:
            yield [100 * part / whole for whole in wholes if whole > part], SHOWN_WORK, True
        yield arithmetic.changes(figures), SHOWN_WORK, True
        yield [*(100 - value for value in shown), *arithmetic.percentages([*shown, *counts])], SHOWN_WORK, True
        yield list(arithmetic.percentages(_latest(figures)[:NEARBY])), SHOWN_WORK, True
    for candidates in converted((figure.signed for figure in figures), number.unit):
        yield candidates, SHOWN_WORK, True
    totals = []
    if shown:
        totals = arithmetic.running_totals(shown) + arithmetic.sums_and_differences(shown)
        yield totals, SHOWN_WORK, False
        yield arithmetic.multiples(shown, counts), SHOWN_WORK, False
    fields = " ".join({figure.unit for figure in figures[-RECENT:]}).replace("_", " ")
    if periods := period_factors(sentence if claim.call is None else asked, f"{claim.before(200).lower()} {fields}"):
        priced = [*shown, *totals[:NEARBY]] or _latest(figures)[:NEARBY]
        yield arithmetic.multiples(priced, periods), ANNOUNCED_WORK, False
        yield (
            arithmetic.multiples(priced, [period * count for period in periods for count in named]),
            ANNOUNCED_WORK,
            False,
        )
    if shown:  # Three nights and a fee, or twelve months against the price of a year.
        yield arithmetic.bills(shown, named, shown), 0, False
        yield arithmetic.bills(_latest(figures)[:NEARBY], periods, shown), 0, False

    announced = claim.call is not None or _ANNOUNCED.search(sentence)
    for candidates, rounds in _from_evidence(figures, shown, counts, rates):
        yield candidates, ANNOUNCED_WORK if announced else 0, rounds


def _from_evidence(
    figures: list[Figure], shown: list[float], counts: set[float], rates: list[float]
) -> Iterator[tuple[list[float], bool]]:
    amounts, factors = [], set(counts)
    for figure in figures:
        if _is_count(figure.value, figure.unit):
            factors.add(figure.value)
        else:
            amounts.append(figure)
    recent = _latest(amounts)[:RECENT]
    said = _latest([figure for figure in amounts if figure.place.source.role in ("user", "assistant")])[:NEARBY]
    yield arithmetic.column_totals(figures), True
    discussed = list(dict.fromkeys([*shown, *said]))
    yield arithmetic.sums_and_differences(discussed), False
    yield arithmetic.sums_and_differences(recent), False
    yield arithmetic.multiples(recent, factors), False
    few = list(dict.fromkeys([*shown, *recent[:NEARBY]]))
    given = [figure.value / 100 for figure in amounts if figure.unit == "%" or "percent" in figure.unit]
    rated = arithmetic.with_rates(few, [*rates, *given, *(value for value in recent if value < 1)][:NEARBY])
    yield rated, True
    yield [value + fee for value in rated for fee in discussed[:4]], False
    yield [result for a, b in combinations(few, 2) if a and b for result in (a * b, a / b, b / a)], False


def _unit(number: Number) -> str:
    """`12.00` is an amount, though 12 would be a count."""
    return "money" if number.readings[0].step == 0.01 and number.unit != "%" else number.unit


def _is_count(value: float, unit: str) -> bool:
    return value <= SMALL and value % 1 == 0 and not _NO_COUNT.search(unit)


def _latest(figures: Sequence[Figure]) -> list[float]:
    return list(dict.fromkeys([figure.value for figure in reversed(figures)]))
