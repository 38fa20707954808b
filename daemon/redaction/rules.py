"""What is sensitive. Every pattern here is bounded or can't start inside its own match, so each runs in linear time."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_NOT_DIGIT = re.compile(r"[^0-9]")


@dataclass(frozen=True, slots=True)
class Rule:
    kind: str
    pattern: re.Pattern[str]
    """Replaces its group `value` if it has one, else all that it matches."""
    words: tuple[bytes, ...] = ()
    """The pattern is slow beside a plain search, so it runs only on text that holds one of these, in lower case."""
    shapes: tuple[bytes, ...] = ()
    """Or one of these, once each digit is 0 and the separators are gone."""
    accepts: Callable[[str], object] = bool
    by_label: bool = False
    """The value is known by the label before it, and would not be known where it stands alone."""


def likely(rules: Iterable[Rule], text: bytes) -> list[Rule]:
    """The rules that might match somewhere in `text`."""
    has_word = text.lower().__contains__
    has_shape = text.translate(_DIGITS_TO_ZERO, b" .-()/\xc2\xa0").__contains__
    return [
        r for r in rules if not (r.words or r.shapes) or any(map(has_word, r.words)) or any(map(has_shape, r.shapes))
    ]


def identity(kind: str, value: str) -> str:
    """What two spellings of one value have in common."""
    if kind == "EMAIL":
        return value.lower().replace("%40", "@")
    if kind in ("CARD", "PHONE"):
        digits = _NOT_DIGIT.sub("", value)
        return digits.removeprefix("1") if len(digits) == 11 else digits
    return value


def kind_of_field(name: str, value: str) -> str | None:
    """The kind of a value that is sensitive because of the field that holds it."""
    name = name[-40:]
    if _PASSWORD_FIELD.search(name) and _is_password(value):
        return "SECRET"
    if _TOKEN_FIELD.search(name) and _is_token(value) and " " not in value:
        return "SECRET"
    if _PHONE_FIELD.search(name) and _LOOSE_PHONE.fullmatch(value) and _is_phone(value):
        return "PHONE"
    return None


def _is_card(text: str) -> bool:
    digits = _NOT_DIGIT.sub("", text)
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return bool(_ISSUED.fullmatch(digits)) and (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def _is_phone(text: str) -> bool:
    return 7 <= len(_NOT_DIGIT.sub("", text)) <= 15 and not _DATE_OR_AMOUNT.fullmatch(text)


def _is_password(text: str) -> bool:
    return len(text) >= 4 and text.lower() not in ("null", "none", "true", "false", "required", "string")


def _is_token(text: str) -> bool:
    return len(text) >= 8 and not _WORDS.fullmatch(text[:100])


def _start(characters: str) -> str:
    """Not in the middle of a run of `characters`. In JSON that is still text, a value may follow an escape."""
    return rf"(?:(?<![{characters}])(?!(?<=\\)[nrt])|(?<=\\[nrt]))"


_LETTERS = "A-Za-z0-9À-ÖØ-öø-ɏͰ-ӿ"
_KEY = _start("A-Za-z0-9_-")
_NUMBER = _start("A-Za-z0-9") + r"(?<!\d\.)"
_PHONE = _NUMBER + r"(?<![A-Za-z0-9][-_/])(?<![#$€£])"
_END = r"(?![A-Za-z0-9]|[.-]\d)"
_GAP = r"[ .\xa0-]"
_ASSIGNED = r"""\\?["']?[ \t]{0,3}(?:=>|[:=])[ \t]{0,3}"""
_PASSWORD = r"(?:pass(?:word|wd|phrase)|(?<![a-z])pwd)"
_TOKEN = (
    r"(?:(?:api|access|secret|private|account|subscription)[ _-]?key|secret|authorization|credentials?"
    r"|(?<!page_)(?<!page)(?<!next_)(?<!next)(?<!continuation_)token)"
)
_PHONE_LABEL = r"(?:phone|mobile|(?<![a-z])(?:tel|cell|fax)|whatsapp|msisdn)(?:[ _-]?(?:numbers?|num|no))?s?"

_PASSWORD_FIELD = re.compile(rf"{_PASSWORD}\Z", re.IGNORECASE)
_TOKEN_FIELD = re.compile(rf"{_TOKEN}s?\Z", re.IGNORECASE)
_PHONE_FIELD = re.compile(rf"{_PHONE_LABEL}\Z", re.IGNORECASE)
_LOOSE_PHONE = re.compile(rf"\+?\(?\d(?:[ .()/-]{{0,2}}\d){{6,14}}{_END}", re.ASCII)
_DATE_OR_AMOUNT = re.compile(r"\d{4}-\d\d-\d\d|\d\d[./-]\d\d[./-]\d{4}|\+?\d+\.\d+|\+\d{1,3}(?:[ .]\d{3})*[ .]000")
_WORDS = re.compile(r"[A-Z]?[a-z]{1,15}(?:[_-][a-z]{1,15}){0,2}|[A-Z]{1,15}")
# Without the issuers' prefixes, a tenth of all long ids and of timestamps in milliseconds would pass for cards.
_ISSUED = re.compile(r"4\d{12}|3[47]\d{13}|3[0689]\d{12}|(?:2[2-7]|35|[456]\d|8[12])\d{14}|(?:4\d|6\d|35)\d{17}")


def _rule(kind: str, pattern: str, words: str = "", **more: object) -> Rule:
    return Rule(kind, re.compile(pattern, re.ASCII), tuple(words.encode().split()), **more)  # type: ignore[arg-type]


# fmt: off
RULES = (
    _rule("SECRET", r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:[^-]|-(?!----))*+(?:-----END [A-Z ]{1,40}-----)?",
          "-----begin"),
    _rule("SECRET", _KEY + r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+", "eyj"),
    _rule("SECRET", _KEY + r"(?:(?:sk-|[spr]k_(?:live|test)_|gsk_|whsec_|github_pat_|glpat-|xox[a-z]-|xapp-|xai-|pypi-|ya29\.)"
                           r"[\w-]{16,}+|(?:gh[pousr]|hf|npm)_[A-Za-z0-9]{20,}+|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}+"
                           r"|SG\.[\w-]{16,64}\.[\w-]{16,}+)",
          "sk- k_ sec_ _pat_ glpat- xox xapp- xai- pypi- ya29. ghp_ gho_ ghu_ ghs_ ghr_ hf_ npm_ akia asia aiza sg.",
          accepts=lambda key: not re.fullmatch(r"[a-z]+(?:-[a-z]{1,12}){3,}", key[:200])),
    _rule("SECRET", r"(?<=hooks\.slack\.com/services/)[\w/]{20,}+", "hooks.slack"),
    _rule("SECRET", r"\b(?:[Bb]earer|BEARER|(?<=: )(?:Basic|Token)|\ABasic) {1,3}(?P<value>[\w.~+/-]{7,}[\w~+/-]=*)",
          "bearer basic token", accepts=_is_token, by_label=True),
    _rule("SECRET", r"://[^\s:/@]{0,64}:(?P<value>[^\s/]{1,256})@", "://", by_label=True),
    _rule("SECRET", rf"""(?i){_PASSWORD}(?:{_ASSIGNED}|(?: is )(?=[a-z]{{0,30}}[\d_!@#$%*]))(?:\\?["'])?"""
                    r"""(?P<value>(?<=["'])[^"'\\\n]{1,256}(?=\\?["'])|[^\s"'\\&,;{(]{0,255}[^\s"'\\&,;{}().])""",
          "passw passp pwd", accepts=_is_password, by_label=True),
    _rule("SECRET", rf"""(?i){_TOKEN}(?:{_ASSIGNED}| is )(?:\\?["'])?(?P<value>[\w.~+/-]{{7,4096}}[\w~+/-]=*)""",
          "key secret authorization credential token", accepts=_is_token, by_label=True),
    _rule("EMAIL", _start(_LETTERS + "_+") + rf"[{_LETTERS}_](?:[{_LETTERS}_.+-]|'(?=\w)){{0,63}}+(?:@|%40)"
                   rf"(?:[{_LETTERS}-]{{1,63}}+\.){{1,8}}(?:[A-Za-z]{{2,24}}|[а-я]{{2,10}})(?![A-Za-z])", "@ %40"),
    *(
        _rule("CARD", rf"{_NUMBER}(?=[2-68])(?:{digits})(?![A-Za-z0-9]|\.\d)", shapes=(b"0" * 13,), accepts=_is_card)
        for digits in (
            rf"\d{{13,19}}|\d{{4}}({_GAP})(?:\d{{4}}\1\d{{4}}\1\d{{4}}|\d{{6}}\1\d{{4,5}})",
            rf"(?:\d{{4}}{_GAP}){{4}}\d{{3}}",
        )
    ),
    _rule("PHONE", rf"{_NUMBER}\+[1-9](?:[ .()\xa0-]{{0,2}}\d){{7,14}}(?![A-Za-z0-9]|[,:/]\d)",
          shapes=(b"+00000000",), accepts=_is_phone),
    _rule("PHONE", rf"{_PHONE}(?:(?:1{_GAP}?)?(?:\(\d{{3}}\){_GAP}?|[2-9]\d\d{_GAP})\d{{3}}{_GAP}\d{{4}}"
                   rf"|0[1-9](?:{_GAP}\d\d){{4}}|(?:\(0[1-9]\d{{0,3}}\) ?|0[1-9]\d{{0,3}}[ -])\d{{3,4}}[ -]?\d{{3,4}}){_END}",
          shapes=(b"0" * 10,), accepts=lambda number: len(_NOT_DIGIT.sub("", number)) >= 10),
    _rule("PHONE", rf"""(?i)(?:{_PHONE_LABEL}|\b(?:call|text|reach) (?:me|us|him|her|them) (?:at|on))"""
                   rf"""(?: is)?[\\"'.:= ]{{1,6}}(?P<value>{_LOOSE_PHONE.pattern})""",
          "phone mobile tel cell fax whatsapp msisdn call text reach", accepts=_is_phone, by_label=True),
)
# fmt: on
