import re
from fractions import Fraction

LONGEST_NUMBER = 100
_NUMBER = re.compile(r"[+-]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d{1,3})?")


def read_number(text: str) -> Fraction | None:
    """The exact value of a text like `-1,250.50`, or None if it is anything more than a number."""
    text = text.strip()
    return Fraction(text.replace(",", "")) if len(text) <= LONGEST_NUMBER and _NUMBER.fullmatch(text) else None
