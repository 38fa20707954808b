"""Traces an id. It may be spelt another way, but none of its characters may differ."""

import re

from spanjudge.judges.checks.grounding.claims import Claim
from spanjudge.judges.checks.grounding.index import DIGITS, SEPARATORS, Figure, Index, squashed
from spanjudge.judges.checks.grounding.values import Identifier

NATIONAL_DIGITS = 9
"""The end of a phone number, which is the same with a country code or a leading zero."""

_HASH = re.compile(r"(?=.*[a-f])[0-9a-f]{7,12}")
_MASKED = re.compile(
    r"(?:\bend(?:ing|s)(?: in| with)?|last (?:four|4)(?: digits)?|\*{3}|[•xX]{2})[\s:*\"'-]{0,6}\Z|(?:\.\.|…)\Z"
)


def is_traced(claim: Claim, value: Identifier, index: Index) -> bool:
    key = squashed(value.text)
    if key in index.identifiers or "@" in key:
        return key in index.identifiers
    if key in index.fragments or is_abbreviation(claim, key, index) or is_inside_another(value.text, index):
        return True
    if key.isdigit() and _is_number(key, index):
        return True
    if value.spaced and any(key in known for known in index.identifiers):
        return True
    parts = [part for part in SEPARATORS.split(value.text) if not part.isalpha()]
    if value.spaced:
        return all(part in index.fragments or _is_number(part, index) for part in parts)
    # A prefix put on a bare number, as in `ORD-48213` for "order 48213", or an id inside a longer name.
    runs = DIGITS.findall(value.text)
    if len(runs) == 1 and _is_bare_id(runs[0], index):
        return True
    if any(len(known) >= 5 and _holds(key, known) for known in index.identifiers):
        return True
    return all(part in index.identifiers or (len(parts) > 1 and _is_number(part, index)) for part in parts)


def is_abbreviation(claim: Claim, key: str, index: Index) -> bool:
    """A short hash, the last digits of a card, or a phone number with another prefix."""
    if _HASH.fullmatch(key) and any(len(known) >= 32 and known.startswith(key) for known in index.identifiers):
        return True
    if is_masked(claim) or key.startswith("xx"):
        ending = key.lstrip("x")
    elif key.isdigit() and len(key) >= NATIONAL_DIGITS and _may_be_phone(claim):
        ending = key[-NATIONAL_DIGITS:]
    else:
        return False
    numbers = (f"{figure.value:.0f}" for figure in index.figures if figure.value >= 10_000)
    return any(known.endswith(ending) for known in (*index.identifiers, *numbers))


def is_masked(claim: Claim) -> bool:
    return claim.quote.isalnum() and bool(_MASKED.search(claim.before()))


def is_inside_another(text: str, index: Index) -> bool:
    """`0.9.0` in `web-0.9.0`, or `2507.12806` in `2507.12806v2`: whole numbers and words of it, never half of one."""
    key = squashed(text)
    holders = [place.shown.lower() for known, place in index.identifiers.items() if key in known or text in known]
    if not holders:
        return False
    starts, ends = (r"(?<!\d)(?<!\d\.)" if text[0].isdigit() else "(?<![a-z])"), r"(?!\.?\d|[a-z]\b)"
    whole = re.compile(starts + re.escape(text) + (ends if text[-1].isdigit() else "(?![a-z0-9])"))
    return any(map(whole.search, holders))


def _may_be_phone(claim: Claim) -> bool:
    named = any(word in str(claim.steps).lower() for word in ("phone", "mobile"))
    return named or (isinstance(claim.value, Identifier) and claim.value.spaced)


def _is_number(digits: str, index: Index) -> bool:
    return digits.isdigit() and len(digits) <= 15 and (bool(index.units_of(int(digits))) or digits in index.identifiers)


def _is_bare_id(digits: str, index: Index) -> bool:
    """A short number may equal some price by chance, so it must come from text or from a field for ids."""
    if not _is_number(digits, index):
        return False
    return len(digits) >= 5 or any(
        figure.unit.endswith(("id", "number", "no", "ref")) or _is_from_text(figure)
        for figure in index.figures
        if figure.value == int(digits)
    )


def _is_from_text(figure: Figure) -> bool:
    return figure.unit != "money" and (isinstance(figure.place.shown, str) or not figure.place.steps)


def _holds(key: str, known: str) -> bool:
    """With words around it, but no digit more and no stray letter."""
    return known in key and key.replace(known, "", 1).isalpha() and key[:-1] != known
