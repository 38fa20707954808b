"""Reads numbers as the world writes them: grouped, scaled, with a currency or a unit, or in English words."""

import re
from collections.abc import Iterator

from spanjudge.judges.checks.grounding.values import Number, Reading, vocabulary

MAX_DIGITS = 15
"""A float holds no more, and anything longer is an id."""

_SPACES = " \xa0\u202f\u2009'’"
_NO_SPACES = str.maketrans("", "", _SPACES)
_NUMBER = re.compile(
    rf"(?P<digits>(?:[1-9]\d{{0,2}}(?P<group>[,.{_SPACES}])(?:\d\d,){{0,4}}\d{{3}}(?:(?P=group)\d{{3}}){{0,4}}(?!\d)"
    r"|\d+)(?:\.\d+|(?(group),\d+|(?<!\d,\d)(?<!\d,\d\d),\d+(?![,.]?\d)))?)(?:[eE](?P<exponent>[+-]?\d\d?)\b)?"
    r"(?:(?P<gap>[ \xa0\u202f-]?)(?P<word>[%％$€£¥₹₩₽₺¢万萬億亿千만억円元원]|°[CF]?|km/h|m/s|[^\W\d_]{1,12}))?"
)
CURRENCY_SIGNS = "$€£¥₹₩₽₺"
_CURRENCY_CODES = vocabulary("usd eur gbp jpy cny inr chf cad aud nzd brl mxn sek nok dkk pln krw rub sgd hkd")
_CURRENCIES = {
    *_CURRENCY_CODES,
    *CURRENCY_SIGNS,
    *vocabulary("dollar dollars euro euros yen rupees francs 円 元 원 руб"),
}
_UNITS = dict.fromkeys(_CURRENCIES, "money") | {
    **dict.fromkeys(("cent", "cents", "¢", "pence", "centavos", "centimes"), "cents"),
    **dict.fromkeys(("％", "percent", "percentage", "pct", "prozent"), "%"),
    **dict.fromkeys(("st", "nd", "rd", "th"), "ordinal"),
}
_SCALES = {
    word: scale
    for scale, words in {
        1e3: "k thousand tausend mil mille тыс тысяч 千",
        1e4: "万 萬 만",
        1e5: "lakh lakhs",
        1e6: "m mn million millions millionen mio millones milhões milioni млн",
        1e7: "crore crores",
        1e8: "億 亿 억",
        1e9: "b bn billion milliarden mrd milliard milliards млрд",
        1e12: "t tn trillion",
    }.items()
    for word in words.split()
}
_BELOW_TWENTY = """zero one two three four five six seven eight nine ten
    eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = dict(zip(f"{_BELOW_TWENTY} {_TENS}".split(), (*range(20), *range(20, 100, 10)), strict=True))
_MULTIPLIERS = {"dozen": 12, "hundred": 100, "thousand": 1000, "grand": 1000, "million": 10**6}
_NUMBER_WORDS = frozenset((*_WORDS, *_MULTIPLIERS))
_LETTERS_ALONE = bytes(byte if chr(byte).islower() else ord(" ") for byte in range(256))


def read_number(text: str, at: int) -> Number:
    """The number whose first digit is at `at`."""
    match = _NUMBER.match(text, at)
    assert match is not None
    digits, word = match["digits"], (match["word"] or "").lower()
    readings = _readings(digits, match["group"])
    if text[at - 1 : at] == "." and digits.isdigit() and text[at - 2 : at - 1] in ("", " ", "$"):
        readings = (_reading(f"0.{digits}"),)
    unit, end = _UNITS.get(word, word), match.end("digits")
    before = text[max(0, at - 4) : at].rstrip(" \xa0-")
    if before and (before[-1] in CURRENCY_SIGNS or before[-3:].lower() in _CURRENCY_CODES):
        unit = "money"
    if unit == "money" and match["group"] == "," and word not in _SCALES:
        readings = readings[:1]  # `€12,495` is no twelve and a half.
    if match["exponent"]:
        readings, end = _scaled(readings, 10.0 ** int(match["exponent"])), match.end("exponent")
    elif scale := _SCALES.get(word):
        # A lone letter may as well be metres, bytes or kelvin.
        readings = (*readings, *_scaled(readings, scale)) if len(word) == 1 else (*_scaled(readings, scale), *readings)
    return Number(at, end, readings, unit)


def spelt_out(text: str) -> Iterator[int]:
    """`twenty-five` is 25, and `four eight two` is 482."""
    words = text.lower().encode("ascii", "replace").translate(_LETTERS_ALONE).decode().split()
    if _NUMBER_WORDS.isdisjoint(words):
        return
    run: list[str] = []
    for word in (*words, ""):
        if word in _NUMBER_WORDS:
            run.append(word)
        elif run and word != "and":
            yield from _of_words(run[:MAX_DIGITS])
            run = []


def _of_words(words: list[str]) -> Iterator[int]:
    total = group = 0
    for word in words:
        if word in _WORDS:
            group += _WORDS[word]
            yield _WORDS[word]
        elif _MULTIPLIERS[word] < 1000:
            group = (group or 1) * _MULTIPLIERS[word]
        else:
            total, group = total + (group or 1) * _MULTIPLIERS[word], 0
    yield total + group
    if all(word in _WORDS for word in words):
        yield int("".join(str(_WORDS[word]) for word in words))


def _readings(digits: str, group: str | None) -> tuple[Reading, ...]:
    if group is None:
        if digits.isdigit():
            return (Reading(float(digits[:30]), 1.0),)
        return (_reading(digits.replace(",", ".")),)
    grouped = _reading(digits.replace(group, "").translate(_NO_SPACES).replace(",", ".", 1).replace(",", ""))
    if group in ".," and len(digits) - digits.index(group) == 4:
        decimal = _reading(digits.replace(",", "."))
        if group == ".":
            return decimal, grouped
        if not digits.endswith("0"):
            return grouped, decimal
    return (grouped,)


def _reading(plain: str) -> Reading:
    whole, _, rest = plain.partition(".")
    fraction = rest.replace(".", "")[:MAX_DIGITS]
    return Reading(float(f"{whole[:30]}.{fraction}"), 10.0 ** -len(fraction))


def _scaled(readings: tuple[Reading, ...], scale: float) -> tuple[Reading, ...]:
    return tuple(Reading(value * scale, step * scale) for value, step in readings)
