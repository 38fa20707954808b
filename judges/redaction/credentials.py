"""Which of the secrets that redaction finds are real credentials, and no placeholder, example or id."""

import base64
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import msgspec

from spanjudge.judges.redaction import labels
from spanjudge.judges.redaction.matching import Rules
from spanjudge.judges.redaction.rules import BEARER, COOKIE, KNOWN_KEY, PRIVATE_KEY, SECRETS, TOKEN

MAX_DEPTH = 64
LOOK_BACK = 60

_SECRETS = Rules(*SECRETS)

_STAND_IN = re.compile(
    r"(?i)example|sample|dummy|placeholder|change.?(?:me|it|this)|redacted|replace|insert|[_-](?:test|demo|here)"
    r"|(?-i:[Yy]our|YOUR|[Ff]ake|FAKE|xxxx|XXXX)"  # In mixed case, so few letters turn up in real keys by chance.
    r"|0{6}|\*{3}|•|\.{3}|…|^[<\[{%$]|\$\{|\{\{|abcde|12345|qwerty|abc123|xyz789"
)
_COUNTING = re.compile(r"(?i)a1b2c3|1a2b3c")
PIECE = re.compile(r"[A-Za-z0-9]{10,}")
_WORDS = re.compile(r"\d*+(?>[A-Z]?[a-z]{3,}+|[A-Z][a-z])*+\d*")
_COMMON_PASSWORD = re.compile(
    r"(?i)p[a@4][s$5]{2}w[o0]?r?d|s[e3]cr[e3]t|^hunter2$|^(?:admin|root|test|user|pass)\W?\d*\W?$"
)
_CODE = re.compile(
    r"[A-Za-z_]+\d?(?:[._/-][A-Za-z_]+\d?)+[\[(]?|[A-Za-z]+[.:!?]?|[\d\W]+|(?:\w+:/|\.?)/.*|.*\s.*", re.DOTALL
)
# Pages, payments and coins have tokens too, so the word alone is too little.
_CREDENTIAL_LABEL = re.compile(
    r"_TOKEN|(?i:key|secret|sess|cookie|authorization\W*\Z"
    r"|(?:access|auth|api|bearer|bot|refresh|admin|service)[ _-]?token)"
)
_FOR_THE_USER = re.compile(
    r"(?i)(?<![a-z])(?:temp(?:orary)?|one.time|initial|default|wi-?fi|wlan|guest|meeting|zoom|publi(?:c|shable))(?-i:(?![a-z]))"
)
_SHARED_LINK = re.compile(r"(?i)[?&#](?:token|jwt|t|sig|code|pwd|x-amz-[\w-]+|awsaccesskeyid)=\Z|https?://\S+/\Z")


class Credential(NamedTuple):
    kind: Literal["private_key", "key", "token", "password"]
    """A `key` is known by its form, a `token` or a `password` by its label."""
    value: str

    @property
    def random(self) -> bool:
        """No person or model would make it up as an illustration."""
        return is_random(self.value) and not _COUNTING.search(self.value)

    @property
    def pieces(self) -> list[str]:
        """The whole, and what a judge may take for an id and quote alone, such as a line of a private key."""
        return [self.value, *filter(is_random, PIECE.findall(self.value[:4096]))]


def credentials_in(value: Any) -> Iterator[Credential]:
    """In a text, a JSON value or a struct. One value may be found twice: by its form first, then by its label."""
    if _SECRETS.likely(value):
        for label, text in texts_in(value):
            yield from credentials_of(text, label)


def texts_in(value: Any, label: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield label, value
    elif isinstance(value, (msgspec.Struct, tuple)):
        for part in value if isinstance(value, tuple) else msgspec.structs.astuple(value):
            yield from texts_in(part, "", depth + 1)
    elif isinstance(value, (dict, list)) and depth < MAX_DEPTH:
        for _, name, part in labels.labelled(value, label):
            yield from texts_in(part, name, depth + 1)


def credentials_of(text: str, label: str = "") -> Iterator[Credential]:
    for rule in sorted(_SECRETS.likely(text), key=lambda rule: rule.by_label):
        for start, end in rule.spans(text):
            value, before = text[start:end], text[max(0, start - LOOK_BACK) : start].rpartition("\n")[2]
            if rule is PRIVATE_KEY:
                if _is_private_key(value):
                    yield Credential("private_key", value)
            elif _SHARED_LINK.search(before) or text.startswith(("...", "…", "***"), end):
                continue
            elif rule is KNOWN_KEY:
                if _is_key(value):
                    yield Credential("key", value)
            elif rule in (COOKIE, BEARER, TOKEN):
                if _is_token(value, before, rule is BEARER):
                    yield Credential("token", value)
            elif _is_password(value, before):
                yield Credential("password", value)
    match label and labels.meaning(label[-LOOK_BACK:]):
        case "password" if _is_password(text, label):
            yield Credential("password", text)
        case "token" if " " not in text and _is_token(text, label):
            yield Credential("token", text)


def is_random(value: str) -> bool:
    return any(len(set(piece)) >= 7 and not _WORDS.fullmatch(piece) for piece in PIECE.findall(value[:300]))


def _is_private_key(block: str) -> bool:
    body = block.split("-----")[2]
    return len(body) >= 60 and is_random(body) and not re.search(r"\.{3}|…|EXAMPLE|[Xx]{8}", body)


def _is_key(value: str) -> bool:
    if value.startswith("eyJ"):
        return _is_signed_token(value)
    return not value.startswith("pk_") and is_random(value) and not _STAND_IN.search(value)


def _is_signed_token(value: str) -> bool:
    _, claims, signature = (*value.split("."), "")[:3]
    try:
        said = base64.urlsafe_b64decode(claims + "==")
    except ValueError:
        return False
    return len(signature) >= 20 and is_random(signature) and not re.search(rb'John Doe|"1234567890"|"anon"', said)


def _is_token(value: str, label: str, sure: bool = False) -> bool:
    named = sure or (_CREDENTIAL_LABEL.search(label) and not _FOR_THE_USER.search(label))
    return bool(named) and 16 <= len(value) <= 4096 and _is_key(value)


def _is_password(value: str, label: str) -> bool:
    if not 8 <= len(value) <= 256 or _FOR_THE_USER.search(label) or _STAND_IN.search(value):
        return False
    if KNOWN_KEY.pattern.match(value):
        return _is_key(value)
    return not _COMMON_PASSWORD.search(value) and (is_random(value) or not _CODE.fullmatch(value))
