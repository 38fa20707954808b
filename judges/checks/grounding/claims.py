"""Picks, from an answer or from arguments, the values that need a source. The model may make up the rest."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

import msgspec

from spanjudge.collectors.turn import ToolCall
from spanjudge.judges.checks.grounding.index import Place
from spanjudge.judges.checks.grounding.scanning import may_hold_value, plain, scan
from spanjudge.judges.checks.grounding.values import Day, Identifier, Number, Time, Value
from spanjudge.judges.checks.paths import Steps, field_of, leaves
from spanjudge.judges.checks.words import any_of, vocabulary

LONGEST_NAME = 100
SMALL = 12
"""Whole numbers up to this are counts, ranks and idioms more often than facts."""

Role = Literal["free", "id", "amount", "other"]
"""What an argument's name says of it. In any `other`, only what is plainly an id, a date or money is a claim."""

_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_ONLY_DATA = re.compile(r"\s*```(?:json|ya?ml|csv|xml|text|markdown|md|(?=\s*[{\[]))[^`]*```\s*")
_COLOUR = re.compile(r"(?<!\w)#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})\b|(?:rgb|hsl)a?\([\d\s.,%/]*\)", re.IGNORECASE)
_OPENS_COLOUR = re.compile(r"#|\((?<=[ablABL].)")
"""A `#`, or the bracket of `rgb(`, `hsl(` or `rgba(`."""
_OF_COLOURS = re.compile(
    r"colou?r|\b(?:fill|stroke|background|hex|palette|theme|shade|accent|farbe|couleur)|色"
    r"|\b(?:blue|green|red|teal|navy|gr[ae]y|black|white|purple|orange|brown)\W{1,4}#"
    r"|#(?:(\d\d?)\1\1|(\d)\2(\d)\3(\d)\4)\b"  # Greys and the web's old palette repeat their digits.
)
_EXAMPLE = any_of(
    r"\be\.g\b\.?|\bfor (?:example|instance)|\bexample:|\bformat\b|\blooks? like|\bsomething like|\bz\. ?b\."
    r"|\bpar exemple|\bpor ejemplo",
    then=r"[^.\n]{0,24}\Z",
)
_LABEL = re.compile(
    r"(?:\b(?:step|option|top|first|last|next|chapter|section|figure|table|version|python|windows|ios|android|http"
    r"|status|error|port|iso|rfc|form|dial|call|out of|per|base) |\[\^?|&#| '|\d ?/ ?)\Z",
    re.IGNORECASE,
)
_FACTOR = re.compile(r"(?:[×÷/]|[^*]\*|\bx|\btimes|(?:multipl|divid)\w+ (?:it )?by) ?\Z")
_CONSTANTS = (24, 30, 52, 60, 100, 365, 1000, 1024, 3600)
_LINE_START = re.compile(r"(?:\A|\n)[\s#*|>(-]{0,12}\Z")
_IN_URL = re.compile(r"(?:https?://|www\.)[^\s)]*\Z")
_LOGIN = re.compile(r"://|\b(?:ssh|scp) |@\S+:\S|@\dx\.")
"""`git@host.com:repo` and `logo@2x.png` are no e-mail addresses."""
_QUESTION = re.compile(r"(?:[^.!\n。?？]|\.\S){0,160}[?？]")
_STANDARD = re.compile(
    r"(?:iso|iec|rfc|ieee|sha|aes|rsa|utf|ansi|pep|http|tls|covid|gpt|x86|win|ipv|base|es|cp)[_-]?\d.*"
)
_SENTENCE_END = re.compile(r"(?<![ap]\.m)[.!?] |[\n。]")
_NAME_WORDS = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])")

_FREE_WORDS = vocabulary("""
    query queries q search keyword keywords term terms pattern regex glob prompt question
    thought thoughts reasoning plan
    script sql command cmd expression formula program source snippet content html css json patch diff str selector
    limit offset page size max min maximum minimum top k n timeout ttl delay interval retries seed temperature threshold
    radius lat latitude lon lng longitude coordinates width height
    color colors colour colours style theme
    format model version locale timezone tz encoding
    password nonce idempotency title subject label tag tags slug filename file path dir branch url uri
""")
_ID_WORDS = vocabulary("id ids uuid number numbers no num ref reference sku code zip zipcode postcode phone iban")
_AMOUNT_WORDS = vocabulary("amount price total cost fee balance cents sum quantity qty address street refund")
_LOOK_UPS = vocabulary("get read describe fetch lookup delete remove cancel")
_CREATIONS = vocabulary("create add new register insert generate")
_RUNNERS = vocabulary("run exec execute eval python interpreter code write")


class Claim(msgspec.Struct, gc=False):
    value: Value
    text: str
    """All of the answer, or of the argument, that it stands in."""
    quote: str
    steps: Steps = ()
    call: int | None = None
    role: Role | None = None
    meant: Place | None = None
    """The value that contradicts it, where that is known."""
    ranges: list[tuple[float, float]] | None = None
    """Kept here by `amounts.ranges_of`."""

    @property
    def is_id(self) -> bool:
        """A number in a field that is named like an id can't be rounded or worked out."""
        return self.role == "id"

    def before(self, width: int = 48) -> str:
        start = self.value.start
        return self.text[start - width if start > width else 0 : start]

    def after(self, width: int = 48) -> str:
        return self.text[self.value.end : self.value.end + width]

    def sentence(self, width: int = 120) -> str:
        return _SENTENCE_END.split(self.before(width))[-1] + self.quote + _SENTENCE_END.split(self.after(width))[0]


def in_answer(answer: str) -> Iterator[Claim]:
    if "```" in answer and not _ONLY_DATA.fullmatch(answer):
        answer = _CODE_BLOCK.sub(lambda block: " " * len(block[0]), answer)
    return claims_in(answer)


def claims_in(text: str, steps: Steps = (), call: int | None = None, role: Role | None = None) -> Iterator[Claim]:
    for value in scan(text):
        yield Claim(value, text, text[value.start : value.end], steps, call, role)


def checked_arguments(call: ToolCall) -> Iterator[tuple[Steps, str, Role]]:
    """Each argument that may hold a claim, as text."""
    tool = call.name[:LONGEST_NAME]
    for name, value in (call.arguments or {}).items():
        if type(value) is dict or type(value) is list:
            for steps, leaf in leaves(value, (name,)):
                role = _role(tool, (field_of(steps) or "")[:LONGEST_NAME])
                if role != "free" and "headers" not in steps and (text := _as_checked(leaf, role)):
                    yield steps, text, role
        elif (role := _role(tool, name[:LONGEST_NAME])) != "free" and (text := _as_checked(value, role)):
            yield (name,), text, role


def _as_checked(value: Any, role: Role) -> str | None:
    if type(value) is str:
        return value if may_hold_value(value) else None
    is_checked = role != "other" and type(value) in (int, float) and abs(value) < 1e30
    return str(value).removesuffix(".0") if is_checked else None


def needs_source(claim: Claim) -> bool:
    """False for what only looks like a fact: numbering, an example, a suggestion, the name of a standard."""
    value, in_answer = claim.value, claim.call is None
    if isinstance(value, Number) and (
        _is_small(value) or (claim.role == "other" and not _stands_out(value, claim.text))
    ):
        return False
    before = claim.before(300)
    if in_answer and _EXAMPLE.search(before[-48:].lower()):
        return False
    if _OPENS_COLOUR.search(before, len(before) - 24) and _is_colour(claim):
        return False
    if "@" in claim.quote:
        is_offered = in_answer and _QUESTION.match(claim.after(200))
        return not is_offered and not _LOGIN.search(claim.before(8) + claim.quote + claim.after(2))
    if ("://" in before or "www." in before) and _IN_URL.search(before):
        return _digits(claim.quote) >= 5 and not isinstance(value, Day)
    if isinstance(value, Identifier):
        return claim.is_id or (_looks_like_id(value.text, _digits(claim.quote)) and not _STANDARD.fullmatch(value.text))
    if isinstance(value, Time) and not (in_answer and not re.search(r":\d\b", claim.quote)):
        return False  # A time in a call is as often the model's choice, and `2:1` is a score.
    if not in_answer or (isinstance(value, Number) and (value.unit == "money" or _digits(claim.quote) >= 5)):
        return True
    after = claim.after(200)
    if _ends_in_question(after):
        return False
    return not (isinstance(value, Number) and _is_figure_of_speech(claim, value, plain(after[:4])))


def _digits(text: str) -> int:
    return sum(map(str.isdecimal, text))


def _ends_in_question(after: str) -> bool:
    return ("?" in after or "？" in after) and bool(_QUESTION.match(plain(after)))


def _is_small(number: Number) -> bool:
    value, step = number.readings[0]
    plainly = step == 1 and (len(number.readings) == 1 or number.unit != "money")
    return value == 0 or (plainly and value <= SMALL and number.unit not in ("money", "cents", "%"))


def words_of(text: str) -> list[str]:
    """`orderId` and `order_id` are two words."""
    return [word.lower() for word in _NAME_WORDS.findall(text)]


def _is_colour(claim: Claim) -> bool:
    """`#1a1a2e` is one. `#482131` is as likely an order, unless the talk is of colours."""
    before = claim.before(24)
    for colour in () if claim.is_id else _COLOUR.finditer(before + claim.quote + claim.after(24)):
        if colour.start() < len(before) < colour.end():
            return not colour[0][1:].isdigit() or bool(_OF_COLOURS.search(claim.sentence().lower()))
    return False


def _is_figure_of_speech(claim: Claim, number: Number, after: str) -> bool:
    value, step = number.readings[0]
    if number.unit == "ordinal" or (value, number.unit) == (100, "%") or after.startswith(("s ", "s.", "s,", "(k)")):
        return True
    if (value, number.unit[:3]) in ((24, "hou"), (365, "day")) or (value == 24 and after.startswith("/7")):
        return True
    if value in _CONSTANTS and _FACTOR.search(claim.before(16)):
        return True
    if number.unit in ("error", "errors", "status", "response") and 200 <= value < 600:
        return True
    if value < 100 and (step < 1 or after.startswith((".", ")", " |"))) and _LINE_START.search(claim.before()):
        return step == 1 or "#" in claim.before(8)
    return bool(_LABEL.search(claim.before(12)))


def _looks_like_id(text: str, digits: int) -> bool:
    """`B12`, `mp3` and `v2.1` are words. `M05KNL` is none, as its digits stand inside it."""
    return (digits >= 3 and len(text) >= 5) or (
        digits == 2 and len(text) >= 6 and text.isalnum() and text[-1].isalpha()
    )


def _stands_out(number: Number, text: str) -> bool:
    """In a field whose name says nothing."""
    return number.unit == "money" or (5 <= len(text) < LONGEST_NAME and text.lstrip("+#").isdigit())


@lru_cache(maxsize=4096)
def _role(tool: str, field: str) -> Role:
    words = words_of(field) or [""]
    tool_words = set(words_of(tool))
    if words[-1] == "name":  # A name to look up must exist already.
        return "other" if tool_words & _LOOK_UPS else "free"
    if words == ["code"] and tool_words & _RUNNERS:
        return "free"
    if words[-1] in _ID_WORDS and not {"page", "line", "request", "idempotency", "model", "status"} & set(words):
        # `create_user(user_id=...)` names something new, and `create_refund(payment_id=...)` does not.
        is_new = tool_words & _CREATIONS and words[-1] in ("id", "uuid") and tool_words.issuperset(words[:-1])
        return "free" if is_new and not tool_words & {"to", "for", "add"} else "id"
    if _FREE_WORDS.intersection(words) or words[-1] in _ID_WORDS:
        return "free"
    return "amount" if words[-1] in _AMOUNT_WORDS or words[0] in ("amount", "price", "address") else "other"
