"""Answers as the tokens that question-answering benchmarks compare: SQuAD's rules, and MLQA's for each language."""

import re
import string
import unicodedata

from spanjudge.judges.reference.numbers import read_number

ARTICLES = {
    "en": {"a", "an", "the"},
    "es": {"un", "una", "unos", "unas", "el", "la", "los", "las"},
    "de": {"ein", "eine", "einen", "einem", "eines", "einer", "der", "die", "das", "den", "dem", "des"},
    "vi": {"của", "là", "cái", "chiếc", "những"},
}
ARABIC_ARTICLE = "ال"
DECIMAL_COMMA = ("de", "es", "vi")

_UNSPACED = re.compile(r"([\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff])")
"""Chinese and Japanese put no spaces between words, so each character is a token."""
_FIGURE = re.compile(r"(?P<before>\W*?)(?P<digits>\.?\d(?:[\d.,/]*\d)?(?:e[+-]?\d+)?)\W*")
_BEFORE_DIGITS = re.compile(r"\W*?(?=\.?\d)")
_MINUS = re.compile("[-–]")
_SWAPPED_MARKS = str.maketrans(",.", ".,")


def tokens(text: str, language: str) -> list[str]:
    spaced = _UNSPACED.sub(r" \1 ", unicodedata.normalize("NFKC", text).casefold().replace("−", "-"))
    words = [token for word in spaced.split() if (token := _number(word, language) or _unpunctuated(word))]
    if language == "ar":
        words = [word.removeprefix(ARABIC_ARTICLE) or word for word in words]
    # An answer may be nothing but an article or a sign, like the option "a".
    return [word for word in words if word not in ARTICLES.get(language, ())] or words or spaced.split()


def _number(word: str, language: str) -> str | None:
    """One spelling for each value, whatever stands around it: `$1,250.50.` and `1250.5` are the same token."""
    if len(word) > 100 or not (figure := _FIGURE.fullmatch(word)):
        return None
    top, _, bottom = figure["digits"].partition("/")
    spellings = [top, top.translate(_SWAPPED_MARKS)]
    if language in DECIMAL_COMMA:
        spellings.reverse()
    value = next((number for number in map(read_number, spellings) if number is not None), None)
    divisor = read_number(bottom or "1")
    if value is None or not divisor:
        return None
    return str((-value if _MINUS.search(figure["before"]) else value) / divisor)


def _unpunctuated(word: str) -> str:
    """A figure keeps its sign and its marks, or -3.5km would be 35km."""
    if word.isalnum():
        return word
    sign = ""
    if lead := _BEFORE_DIGITS.match(word):
        sign = "-" if _MINUS.search(lead[0]) else ""
        word = lead[0] + re.sub(r"^\.", "0.", word[lead.end() :])
    return sign + "".join(
        char
        for before, char, after in zip(f" {word}", word, f"{word[1:]} ", strict=False)
        if not _is_punctuation(char) or (before.isdigit() and after.isdigit())
    )


def _is_punctuation(char: str) -> bool:
    return char in string.punctuation or unicodedata.category(char).startswith("P")
