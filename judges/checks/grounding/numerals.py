"""Reads numbers as the world writes them: grouped, scaled, with a currency or a unit, or in English words."""

import re
from collections.abc import Iterator

from spanjudge.judges.checks.grounding.values import Number, Reading
from spanjudge.judges.checks.words import vocabulary

MAX_DIGITS = 15
"""A float holds no more, and anything longer is an id."""

_SPACES = " \xa0\u202f\u2009'’"
_NO_SPACES = str.maketrans("", "", _SPACES)
_NUMBER = re.compile(
    rf"(?P<digits>(?:[1-9]\d{{0,2}}(?P<group>[,.{_SPACES}])(?:\d\d,){{0,4}}\d{{3}}(?:(?P=group)\d{{3}}){{0,4}}(?!\d)"
    r"|\d+)(?:\.\d+|(?(group),\d+|(?<!\d,\d)(?<!\d,\d\d),\d+(?![,.]?\d)))?)(?:[eE](?P<exponent>[+-]?\d\d?)\b)?"
    r"(?:[ \xa0\u202f-]?(?P<word>[%％$€£¥₹₩₽₺¢万萬億亿千百천백만억円元원]|°[CF]?|km/h|m/s|[^\W\d_]{1,12}))?"
)
CURRENCY_SIGNS = "$€£¥₹₩₽₺"
_CURRENCIES = {
    name: names.split()[0]
    for names in (
        "$ usd us$ dollar dollars dólares",
        "€ eur euro euros",
        "£ gbp",
        "¥ jpy cny yen yuan rmb 円 元",
        "₹ inr rupees",
        "₩ krw 원",
        "₽ rub руб",
        "chf francs",
        *("cad ca$ c$", "aud au$ a$", "nzd nz$", "brl r$ reais", "mxn mx$ pesos", "sgd s$", "hkd hk$", "thb baht"),
        *vocabulary("₺ sek nok dkk pln czk huf zar aed sar ils idr myr vnd twd"),
    )
    for name in names.split()
}
_CURRENCY = re.compile(rf"[{CURRENCY_SIGNS}円元원]|[a-z]+")
_UNITS = dict.fromkeys(_CURRENCIES, "money") | {
    **dict.fromkeys(("cent", "cents", "¢", "pence", "centavos", "centimes"), "cents"),
    **dict.fromkeys(("％", "percent", "percentage", "pct", "prozent"), "%"),
    **dict.fromkeys(("st", "nd", "rd", "th"), "ordinal"),
}
_SCALES = {
    word: scale
    for scale, words in {
        1e3: "k thousand tausend mil mille тыс тысяч 千 천",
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
_MYRIADS = re.compile(
    r"(?:[1-9][\d,]{0,4}[十百千万萬億亿천백만억]{1,2} ?){1,6}"
    r"(?:(?<! )\d[\d,]{0,3}\d|\d+(?= ?[円元원])|(?<! )\d(?![\d.]))?"
)
_MYRIAD = re.compile(r"[\d,]+|\S")
_PLACES = {"十": 10, "百": 100, "백": 100, "千": 1000, "천": 1000}
_LESSER_PART = re.compile(r" ?[^\W\d_]+,?(?: and| und| et| con| y| e)? (?=[1-9])")
_BELOW_TWENTY = """zero one two three four five six seven eight nine ten
    eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = dict(zip(f"{_BELOW_TWENTY} {_TENS}".split(), (*range(20), *range(20, 100, 10)), strict=True))
_MULTIPLIERS = {"dozen": 12, "hundred": 100, "thousand": 1000, "grand": 1000, "million": 10**6}
_NUMBER_WORDS = frozenset((*_WORDS, *_MULTIPLIERS))
_LETTERS_ALONE = bytes(byte if chr(byte).islower() else ord(" ") for byte in range(256))


def read_number(text: str, at: int) -> Number:
    """The number whose first digit is at `at`, with any lesser parts: `1万2800円`, `12 dollars and 50 cents`."""
    number = _read_plain(text, at)
    if number.unit in _SCALES or number.unit in _PLACES or number.currency:
        return _in_myriads(text, number) or _with_lesser_part(text, number) or number
    return number


def currencies_in(text: str) -> set[str]:
    return {_CURRENCIES[word] for word in _CURRENCY.findall(text.lower()) if word in _CURRENCIES}


def _in_myriads(text: str, first: Number) -> Number | None:
    if not (match := _MYRIADS.match(text, first.start)):
        return None
    total = group = digits = 0.0
    step = 1.0
    for part in _MYRIAD.findall(match[0]):
        if part[0].isdigit():
            digits, step = float(part.replace(",", "")[:MAX_DIGITS]), 1
        elif part in _PLACES:
            group, digits, step = group + digits * _PLACES[part], 0, _PLACES[part]
        else:
            total, group, digits, step = total + (group + digits) * _SCALES[part], 0, 0, step * _SCALES[part]
    readings: tuple[Reading, ...] = (Reading(total + group + digits, step),)
    if 0 < digits < 10 and (place := _SCALES.get(match[0][-2], 0) / 10):  # In Chinese, `3万5` is 35,000.
        readings += (Reading(total + digits * place, place),)
    currency = first.currency or _CURRENCIES.get(text[match.end() : match.end() + 1], "")
    return Number(first.start, first.start + len(match[0].rstrip()), readings, "money" if currency else "", currency)


def _with_lesser_part(text: str, first: Number) -> Number | None:
    if not (gap := _LESSER_PART.match(text, first.end)):
        return None
    (value, step), rest = first.readings[0], _read_plain(text, gap.end())
    lesser = _scaled(rest.readings, 0.01 if rest.unit == "cents" else 1)[0]
    if lesser.value >= step or not (rest.unit in ("cents", "money") or rest.unit in _SCALES):
        return None
    currency = first.currency or rest.currency
    readings = (Reading(value + lesser.value, lesser.step),)
    return Number(first.start, rest.end, readings, "money" if currency else "", currency)


def _read_plain(text: str, at: int) -> Number:
    match = _NUMBER.match(text, at)
    assert match is not None
    digits, group, exponent, word = match.groups()
    readings, word = _readings(digits, group), word.lower() if word else ""
    if text[at - 1 : at] == "." and digits.isdigit() and text[at - 2 : at - 1] in ("", " ", "$"):
        readings = (_reading(f"0.{digits}"),)
    unit, end = _UNITS.get(word, word), at + len(digits)
    before = text[at - 4 if at > 4 else 0 : at].rstrip(" \xa0-").lower()
    named = _CURRENCIES.get
    if currency := named(word) or named(before[-3:]) or named(before[-2:]) or named(before[-1:]) or "":
        unit = "money"
    if unit == "money" and group == "," and word not in _SCALES:
        readings = readings[:1]  # `€12,495` is no twelve and a half.
    if exponent:
        readings, end = _scaled(readings, 10.0 ** int(exponent)), match.end("exponent")
    elif scale := _SCALES.get(word):
        # A lone letter may as well be metres, bytes or kelvin.
        readings = (*readings, *_scaled(readings, scale)) if len(word) == 1 else (*_scaled(readings, scale), *readings)
    return Number(at, end, readings, unit, currency)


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
