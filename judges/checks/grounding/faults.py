"""Words a fault, and guesses which value the agent meant. The guess never decides a verdict."""

import re
from collections.abc import Iterator

from spanjudge.collectors.turn import Turn
from spanjudge.judges.checks.grounding.claims import SMALL, Claim
from spanjudge.judges.checks.grounding.index import Index, Place, squashed
from spanjudge.judges.checks.grounding.numerals import CURRENCY_SIGNS
from spanjudge.judges.checks.grounding.values import Day, Identifier, Number, Time
from spanjudge.judges.checks.paths import field_of, path_of
from spanjudge.judges.checks.wording import MAX_EXCERPT, excerpt
from spanjudge.judges.verdict import Fault

MOST_COMPARED = 600
LIKELY = 0.5

_WORD = re.compile(r"[A-Z]?[a-z]{3,}")
_MONEY_FIELD = re.compile(r"money|total|price|amount|cost|balance|fee|cents")


def fault_for(turn: Turn, claim: Claim, index: Index) -> Fault:
    quote = claim.quote[:MAX_EXCERPT]
    fault = Fault(kind="fabricated", message="", where="claim", quote=quote, actual=quote, call=claim.call)
    sign = before if (before := claim.before(1)) in CURRENCY_SIGNS else ""
    subject = f"The answer says {sign}{quote}"
    if claim.call is not None:
        fault.where, fault.tool, fault.field = "use", turn.tool_calls[claim.call].name, field_of(claim.steps)
        subject = f"{fault.tool} was given {sign}{quote} as {excerpt(path_of(claim.steps))}"
    if (place := claim.meant or _intended(claim, index)) is None:
        fault.message = f"{subject}, which nothing earlier supports"
        return fault
    source, path, field = place.source, excerpt(path_of(place.steps)), field_of(place.steps)
    fault.kind, fault.source = "mismatch", source.call
    fault.expected = place.shown[:MAX_EXCERPT] if isinstance(place.shown, str) else place.shown
    fault.path = path if source.call is not None else None
    if claim.call is None:
        fault.tool, fault.field = source.tool, field
    giver = f"{source.tool} returned" if source.tool else "the user said" if source.role == "user" else "it was shown"
    unit = " cents" if field and field.lower().endswith("cents") else ""
    fault.message = f"{subject}, but {giver} {fault.expected}{unit}" + (f" at {path}" if path else "")
    return fault


def _intended(claim: Claim, index: Index) -> Place | None:
    field = field_of(claim.steps)
    context = (field or claim.text[max(0, claim.value.start - 40) : claim.value.end + 20]).lower()
    best, highest = None, LIKELY
    for place, score in _likenesses(claim, index):
        if place.source.role in ("arguments", "assistant", "system"):
            continue
        if name := field_of(place.steps):
            score += 0.5 if name == field else 0.25 * any(word.lower() in context for word in _WORD.findall(name[:100]))
        # Of two that are as alike, the later is the likelier.
        if (score := score + 0.01 * (place.source.call is not None)) >= highest:
            best, highest = place, score
    return best


def _likenesses(claim: Claim, index: Index) -> Iterator[tuple[Place, float]]:
    match value := claim.value:
        case Identifier():
            key = squashed(value.text)
            for known, place in list(index.identifiers.items())[-MOST_COMPARED:]:
                if ("@" in key) != ("@" in known):
                    continue
                same_family = len(known) == len(key) and known[:2] == key[:2] and key[:2].isalpha()
                yield place, _likeness(key, known) + 0.4 * same_family
        case Number():
            wanted = value.readings[0].value
            digits = _significant(wanted)
            for figure in index.figures[-MOST_COMPARED:]:
                known_value, unit, place = figure.value, figure.unit, figure.place
                if known_value > SMALL or wanted < 100:
                    closeness = min(wanted, known_value) / (max(wanted, known_value) or 1)
                    money = value.unit in ("money", "cents") and bool(_MONEY_FIELD.search(unit))
                    yield place, 0.7 * _likeness(digits, _significant(known_value)) + 0.25 * closeness + 0.4 * money
        case Day():
            for date, place in list(index.dates.items())[-MOST_COMPARED:]:
                day = value.readings[0]
                yield (
                    place,
                    0.3 * (date.month == day.month) + 0.3 * (date.day == day.day) + 0.2 + 0.3 / len(index.dates),
                )
        case Time():
            for minutes, place in index.times.items():
                apart = min(abs(minutes - reading) % 720 for reading in value.readings)
                yield place, 0.8 - apart / 600


def _significant(value: float) -> str:
    return "".join(filter(str.isdigit, f"{value:.15g}")).strip("0")


def _likeness(a: str, b: str) -> float:
    """1 for the same characters, even in another order."""
    if len(a) == len(b) > 2 and sorted(a) == sorted(b):
        return 1.0
    forwards, backwards = sum(map(str.__eq__, a, b)), sum(map(str.__eq__, reversed(a), reversed(b)))
    return max(forwards, backwards) / max(len(a), len(b), 3)
