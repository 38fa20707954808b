"""What is sensitive. Every pattern here is bounded or can't start inside its own match, so each runs in linear time."""

import re
from collections.abc import Callable

from spanjudge.judges.redaction import labels
from spanjudge.judges.redaction.matching import Rule

_NOT_DIGIT = re.compile(r"[^0-9]")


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
    match labels.meaning(name[-60:]):
        case "password" if _is_password(value):
            return "SECRET"
        case "token" if _is_token(value) and " " not in value:
            return "SECRET"
        case "cookie" if "=" in value:
            return "SECRET"
        case "phone" if _LOOSE_PHONE.fullmatch(value) and _is_phone(value):
            return "PHONE"
    return None


def _is_card(text: str) -> bool:
    digits = _NOT_DIGIT.sub("", text)
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return bool(_ISSUED.fullmatch(digits)) and (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def _is_phone(text: str) -> bool:
    return 7 <= len(_NOT_DIGIT.sub("", text)) <= 15 and not _DATE_OR_AMOUNT.fullmatch(text)


def _is_key(text: str) -> bool:
    """`sk-learn-for-text-models` is none."""
    return not _HYPHENATED.fullmatch(text[:200])


def _is_password(text: str) -> bool:
    return len(text) >= 4 and text.lower() not in ("null", "none", "true", "false", "required", "string")


def _is_token(text: str) -> bool:
    return len(text) >= 8 and not _WORDS.fullmatch(text[:100])


def _start(characters: str) -> str:
    """Not in the middle of a run of `characters`. In JSON that is still text, a value may follow an escape."""
    return rf"(?:(?<![{characters}])(?!(?<=\\)[nrt])|(?<=\\[nrt]))"


_LETTERS = "A-Za-z0-9À-ÖØ-öø-ɏͰ-ӿ"
_NUMBER = _start("A-Za-z0-9") + r"(?<!\d\.)"
_PHONE = _NUMBER + r"(?<![A-Za-z0-9][-_/])(?<![#$€£])"
_END = r"(?![A-Za-z0-9]|[.-]\d)"
_GAP = r"[ .\xa0-]"

_LOOSE_PHONE = re.compile(rf"\+?\(?\d(?:[ .()/-]{{0,2}}\d){{6,14}}{_END}", re.ASCII)
_DATE_OR_AMOUNT = re.compile(r"\d{4}-\d\d-\d\d|\d\d[./-]\d\d[./-]\d{4}|\+?\d+\.\d+|\+\d{1,3}(?:[ .]\d{3})*[ .]000")
_HYPHENATED = re.compile(r"[a-z]+(?:-[a-z]{1,12}){3,}")
_WORDS = re.compile(r"[A-Z]?[a-z]{1,15}(?:[_-][a-z]{1,15}){0,2}|[A-Z]{1,15}")
# Without the issuers' prefixes, a tenth of all long ids and of timestamps in milliseconds would pass for cards.
_ISSUED = re.compile(r"4\d{12}|3[47]\d{13}|3[0689]\d{12}|(?:2[2-7]|35|[456]\d|8[12])\d{14}|(?:4\d|6\d|35)\d{17}")


_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?>[^-]++|-(?!----))*+(?:-----END [A-Z ]{1,40}-----)?"
)
_KEY_FORMS = (
    r"(?:(?:sk-|[spr]k_(?:live|test)_|gsk_|whsec_|github_pat_|glpat-|xox[a-z]-|xapp-|xai-|pypi-|ya29\.)[\w-]{16,}+"
    r"|(?:gh[pousr]|hf|npm)_[A-Za-z0-9]{20,}+|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}+|SG\.[\w-]{16,64}\.[\w-]{16,}+"
    r"|eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]++)?|hooks\.slack\.com/services/[\w/]{20,}+)"
)
_KEY_SIGN = (
    r"(?:sk-|k_live_|k_test_|gsk_|whsec_|github_pat_|glpat-|xox.-|xapp-|xai-|pypi-|ya29\.|gh[pousr]_|hf_|npm_|A[KS]IA"
    r"|AIza|SG\.|eyJ)[\w-]{8}|hooks\.slack"
)
_AUTHORIZATION = r"\b(?:(?i:bearer)|(?<=: )(?:Basic|Token)|\A(?:Basic|Token)) {1,3}(?P<value>[\w.~+/-]{7,}[\w~+/-]=*)"
_URL_PASSWORD = r"://[^\s:/@]{0,64}:(?P<value>[^\s/\"']{1,256})@"
_PASSWORD_VALUE = (
    r"""(?:\\?["'`]|\*\*)?(?P<value>(?<=["'])[^"'\\\n]{1,256}(?=\\?["']|\Z)|(?<=`)[^`\n]{1,256}(?=`)"""
    r"""|(?<=\*\*)\S{1,256}(?=\*\*)|[^\s"'\\&,;{(]{0,255}[^\s"'`\\&,;{}().])"""
)
_TOKEN_VALUE = r"""(?:\\?["'`]|\*\*)?(?P<value>[\w.~+/-]{7,}[\w~+/-]=*)"""
_LABELLED_PASSWORD = rf"(?i)(?:{labels.BEFORE_PASSWORD}){_PASSWORD_VALUE}"
_LABELLED_TOKEN = rf"(?i)(?:{labels.BEFORE_TOKEN}){_TOKEN_VALUE}"
_PASSWORD_OPTION = rf"(?:{labels.PASSWORD_OPTION}){_PASSWORD_VALUE}"
_USER_OPTION = rf"""{labels.USER_OPTION}(?!//|\d{{1,5}}\b)(?P<value>[^\s"'`\\]{{1,256}})"""
_ELEMENT = rf"(?i){labels.ELEMENT}(?P<value>[^<\s][^<\n]{{0,1024}}?)(?:\]\]>)?\s{{0,40}}</"
_VALUE_FIRST = rf"""(?i)value\\?["']?[:=] ?\\?["'](?P<value>[^"'\\\n]{{1,256}}){labels.NAME_AFTER}"""
_COOKIES = rf"""{labels.COOKIES}(?P<value>[\w.-]{{1,64}}=[^\s;"'\\]*+(?>; ?[\w.-]{{1,64}}=[^\s;"'\\]*+)*+)"""
_COOKIE = re.compile(r"(?i)(?<![^\s;:=\"'])(?!(?:path|domain|expires|max-age|samesite)=)[\w.-]{1,64}=([^;]{6,})")
_EMAIL = _start(_LETTERS + "_+") + (
    rf"[{_LETTERS}_](?>[{_LETTERS}_.+-]|'(?=\w)){{0,63}}+(?:@|%40)"
    rf"(?:[{_LETTERS}-]{{1,63}}+\.){{1,8}}(?:[A-Za-z]{{2,24}}|[а-я]{{2,10}})(?![A-Za-z])"
)
_CARD = (
    rf"(?=[2-68]){_NUMBER}(?:\d{{13,19}}|\d{{4}}({_GAP})(?:\d{{4}}\1\d{{4}}\1\d{{4}}|\d{{6}}\1\d{{4,5}}))"
    r"(?![A-Za-z0-9]|\.\d)"
)
_LONG_CARD = rf"(?=[346]){_NUMBER}(?:\d{{4}}{_GAP}){{4}}\d{{3}}(?![A-Za-z0-9]|\.\d)"
_INTERNATIONAL_PHONE = rf"(?=\+){_NUMBER}\+[1-9](?:[ .()\xa0-]{{0,2}}\d){{7,14}}(?![A-Za-z0-9]|[,:/]\d)"
_NATIONAL_PHONE = (
    rf"(?=[\d(]){_PHONE}(?:(?:1{_GAP}?)?(?:\(\d{{3}}\){_GAP}?|[2-9]\d\d{_GAP})\d{{3}}{_GAP}\d{{4}}"
    rf"|0[1-9](?:{_GAP}\d\d){{4}}|(?:\(0[1-9]\d{{0,3}}\) ?|0[1-9]\d{{0,3}}[ -])\d{{3,4}}[ -]?\d{{3,4}}){_END}"
)
_LABELLED_PHONE = (
    rf"(?i)(?:{labels.PHONE}|\b(?:call|text|reach) (?:me|us|him|her|them) (?:at|on))"
    rf"""(?: is)?[\\"'.:= ]{{1,6}}(?P<value>{_LOOSE_PHONE.pattern})"""
)
_DIGIT = r"(?:\d[ .()/\xc2\xa0-]*)"
_PHONE_SIGN = r"(?i)(?:phone|mobile|tel|cell|fax|whatsapp|msisdn)s?(?:[^a-z]|num|no)| (?:me|us|him|her|them) (?:at|on)"


def _rule(kind: str, pattern: str, sign: str, accepts: Callable[[str], object] = bool) -> Rule:
    return Rule(kind, re.compile(pattern, re.ASCII), sign, accepts)


PRIVATE_KEY = _rule("SECRET", _PRIVATE_KEY, "-----BEGIN")
KNOWN_KEY = _rule("SECRET", _start("A-Za-z0-9_-") + _KEY_FORMS, _KEY_SIGN, _is_key)
COOKIE = Rule("SECRET", re.compile(_COOKIES, re.ASCII), r"(?i)cookie|-b ", parts=_COOKIE)
BEARER = _rule("SECRET", _AUTHORIZATION, r'(?i:bearer) |(?:^|"|: )(?:Basic|Token) ', _is_token)
TOKEN = _rule("SECRET", _LABELLED_TOKEN, labels.TOKEN_SIGN, _is_token)
# A rule sees only the text between placeholders, so those that read a whole header or command come first.
SECRETS = (
    PRIVATE_KEY,
    COOKIE,
    _rule("SECRET", _PASSWORD_OPTION, labels.OPTION_SIGN, _is_password),
    _rule("SECRET", _USER_OPTION, labels.USER_SIGN, _is_password),
    KNOWN_KEY,
    BEARER,
    _rule("SECRET", _URL_PASSWORD, r"://[^\s:/@]*:[^\s/]+@"),
    _rule("SECRET", _ELEMENT, rf"<[\w:.-]*{labels.ANY_SIGN}", _is_password),
    _rule("SECRET", _VALUE_FIRST, rf"""(?i:name|key)\\*["']?[:=] ?\\*["'][\w.-]*{labels.ANY_SIGN}""", _is_password),
    _rule("SECRET", _LABELLED_PASSWORD, labels.PASSWORD_SIGN, _is_password),
    TOKEN,
)
EMAIL = _rule("EMAIL", _EMAIL, r"[\w.+\x80-\xff-](?:@|%40)[\w\x80-\xff-]+\.")
PERSONAL = (
    EMAIL,
    _rule("CARD", _CARD, _DIGIT + "{13}", _is_card),
    _rule("CARD", _LONG_CARD, _DIGIT + "{19}", _is_card),
    _rule("PHONE", _INTERNATIONAL_PHONE, rf"\+{_DIGIT}{{8}}", _is_phone),
    _rule("PHONE", _NATIONAL_PHONE, _DIGIT + "{10}", lambda number: len(_NOT_DIGIT.sub("", number)) >= 10),
    _rule("PHONE", _LABELLED_PHONE, _PHONE_SIGN, _is_phone),
)
