"""Finds the ids, numbers, dates and times in a text. What the agent wrote and what it was shown are read alike."""

import re
import string
from collections.abc import Iterator

from spanjudge.judges.checks.grounding.dates import read_day, read_time
from spanjudge.judges.checks.grounding.numerals import MAX_DIGITS, read_number
from spanjudge.judges.checks.grounding.values import Identifier, Value
from spanjudge.judges.checks.words import vocabulary

# Arabic, Persian, Indic, Thai, Burmese and full-width digits. One character for one, so that places hold.
_ZEROS = (0x660, 0x6F0, 0x966, 0x9E6, 0xA66, 0xAE6, 0xBE6, 0xC66, 0xCE6, 0xD66, 0xE50, 0x1040, 0xFF10)
_PLAIN = {zero + digit: str(digit) for zero in _ZEROS for digit in range(10)} | str.maketrans("٫٬．：‐‑−", ".,.:---")
_NOT_PLAIN = re.compile(f"[{''.join(map(chr, _PLAIN))}]")
_ID_CHARACTERS = string.ascii_letters + "_-"

_DIGIT = re.compile(r"\d")
_URL_ESCAPE = re.compile(r"%[2-7][0-9A-F]")
_ZERO, _TO_ZEROS = ord("0"), bytes.maketrans(b"123456789@", b"0" * 10)
"""Every value has a digit or an @. To turn those into zeros and look for one is ten times quicker than a pattern."""
_TOKEN = re.compile(r"[A-Za-z0-9]++(?>(?:[_-]++|(?<=[0-9])\.(?=[0-9]))[A-Za-z0-9]++)*+")
_ADDRESS = re.compile(r"\w[\w.+-]{0,63}+@(?:[\w-]{1,63}+\.){1,8}[A-Za-z]{2,24}+|eyJ[\w-]++(?:\.[\w-]++){0,2}", re.ASCII)
_SPACED = re.compile(r"[0-9]{1,5}(?:(?:\) ?| \(|[ .-])[0-9]{2,8}){2,7}(?![\w:]|[.,][0-9])")
_THOUSANDS = re.compile(r"[0-9]{1,3}(?:[ .][0-9]{3})+(?:\.[0-9]{1,2})?|.*\.[0-9]+ .*|.* [0-9]+\..*")
# `20kg`, `3-day`, `10-15`, `2h30m`, `1920x1080`, `1e-5`: numbers with words stuck to them.
_MEASURE = re.compile(
    r"(?:[1-9][0-9]{0,5}|0)(?:\.[0-9]+){0,1}(?:[a-z]{1,7}|[kKMGT]?(?:i?B|Hz|Wh?|bps|P)|mAh|[KMCFLVX]|USD|EUR|GBP)?"
    r"(?:-[A-Za-z]+)*(?:(?:-|(?<=[xhm])|(?<=e)-?)[0-9]{1,4}(?:\.[0-9]+)?(?:[a-z]{1,4}|[AP]M|[KM])?(?:-[A-Za-z]+)*)?"
    r"|[0-9]+(?:\.[0-9]+)?(?:-[0-9]+\.[0-9]+)?|[0-9]{1,3}(?:\.[0-9]{3})+|0[1-9]-[0-9]{4}"
)
_NO_PREFIX = vocabulary("USD EUR GBP CHF INR JPY Rs FY x v to- mid- top- under- over- sub- pre- post-")


def plain(text: str) -> str:
    return text.translate(_PLAIN) if not text.isascii() and _NOT_PLAIN.search(text) else text


def may_hold_value(text: str) -> bool:
    return _ZERO in text.encode().translate(_TO_ZEROS) if text.isascii() else "@" in text or bool(_DIGIT.search(text))


def scan(text: str) -> Iterator[Value]:
    text = plain(_URL_ESCAPE.sub("///", text) if "%" in text and "://" in text else text)
    position, zeros = 0, text.encode("ascii", "replace").translate(_TO_ZEROS)
    has_addresses = "@" in text or "eyJ" in text
    while (at := zeros.find(_ZERO, position)) >= 0:
        address = _address(text, position, at) if has_addresses else None
        if text[at] == "@" and not address:
            position = at + 1
            continue
        is_prefixed = at > position and text[at - 1] in _ID_CHARACTERS
        value = address or (is_prefixed and _prefixed(text, position, at)) or _starting_with_digit(text, at)
        yield value
        position = value.end


def _address(text: str, position: int, at: int) -> Identifier | None:
    """An e-mail address or a JSON web token. Taken whole, as redaction would not know a piece of one in a fault."""
    before = text[max(position, at - 128) : at]
    start = at - len(before[len(before.rstrip(_ID_CHARACTERS + ".+")) :].lstrip("_-.+"))
    start += start < at and text[start - 1 : start] == "\\"  # An escape, in JSON that is still text.
    match = _ADDRESS.match(text, start)
    return Identifier(start, match.end(), match[0].lower()) if match and match.end() > at else None


def _prefixed(text: str, position: int, at: int) -> Identifier | None:
    """An id that starts with letters."""
    before = text[max(position, at - 64) : at]
    prefix = before[len(before.rstrip(_ID_CHARACTERS)) :].lstrip("_-")
    start = at - len(prefix)
    previous = text[start - 1 : start]
    if previous == "\\":  # An escape, in JSON that is still text.
        prefix, start = prefix[1:], start + 1
    elif start == position and previous.isdigit():  # Glued to the value before it.
        return None
    if not prefix or prefix in _NO_PREFIX or not (token := _TOKEN.match(text, start)):
        return None
    return Identifier(start, token.end(), token[0].lower()) if token.end() > at else None


def _starting_with_digit(text: str, at: int) -> Value:
    token = _TOKEN.match(text, at, at + 256)
    assert token is not None
    word = token[0]
    if (len(word) <= 4 or not word[:5].isdigit()) and (found := read_day(text, at) or read_time(text, at)):
        return found
    if (spaced := _SPACED.match(text, at)) and spaced.end() >= token.end():
        digits = "".join(_DIGIT.findall(spaced[0]))
        if len(digits) >= 9 and not _THOUSANDS.fullmatch(spaced[0]):
            opens = text[at - 1 : at] == "+" or (text[at - 1 : at] == "(" and ")" in spaced[0])
            return Identifier(at - opens, spaced.end(), spaced[0], spaced=True)
    if word.isdigit():
        if len(word) >= 10 and text[at - 1 : at] == "+":
            return Identifier(at - 1, token.end(), word, spaced=True)
        if len(word) > MAX_DIGITS or (word[0] == "0" and len(word) > 2):
            return Identifier(at, token.end(), word)
        return read_number(text, at)
    return read_number(text, at) if _MEASURE.fullmatch(word) else Identifier(at, token.end(), word.lower())
