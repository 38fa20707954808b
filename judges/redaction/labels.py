"""The names that mark a value as sensitive, and the ways in which text ties a name to its value."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any


def _not_after(words: str, joint: str = ".") -> str:
    return "".join(f"(?<!{word}{joint})" for word in words.split())


# A name may go on after its telling word, as SECRET_KEY_BASE does, unless it is about the secret, as TOKEN_URL is.
_ABOUT = (
    "IDS?|NAME|TYPE|UR[LI]|ENDPOINT|FILE|PATH|DIR|ARN|HEADER|PREFIX|COUNT|LENGTH|LIMIT|TTL|TIMEOUT|EXPIR[A-Z]*|POLICY"
    "|ENABLED|REQUIRED|VERSION|ADDRESS|ALGORITHM|ISSUER|AUDIENCE|PROVIDER|REGION|HOST|USER(?:NAME)?|MODE|ENV"
)
_ENDING = (
    rf"(?:(?-i:(?:_(?!(?:{_ABOUT})(?![A-Z]))[A-Z0-9]{{1,20}}){{1,3}})|(?:[_-]?(?:base|value|string|plain|hash|hex"
    r"|confirm(?:ation)?|prod(?:uction)?|staging|dev|test|live|old|new|b64|\d{1,2})){1,2})?"
)
_OTHER_PASSES = "boarding day season bus ski rail lounge guest first second single multi render forward proxy by"
_PASSWORD = (
    r"(?=p)(?:pass(?:word|wd|phrase)|(?<![a-z])pwd|(?<=[a-z0-9]_)pw|(?<=db|pg)pass"
    rf"|(?<=[a-z0-9][_.-]){_not_after(_OTHER_PASSES)}pass|(?-i:(?<=[a-z])(?=P)){_not_after(_OTHER_PASSES, '')}pass)"
    rf"{_ENDING}"
)
_NAMED_KEY = r"(?:api|access|secret|private|account|subscription|encryption|signing|master|app|auth)[ _-]?key"
_TOKEN = (
    rf"(?=[acejkmpst])(?:{_NAMED_KEY}"
    rf"|(?-i:(?<=[A-Z0-9]_){_not_after('PUBLIC PUBLISHABLE PRIMARY FOREIGN SORT PARTITION CACHE IDEMPOTENCY')}KEY)"
    r"|secret|authorization|credentials?|(?-i:sessionid)|jsessionid|phpsessid"
    rf"|(?<!page_)(?<!page)(?<!next_)(?<!next)(?<!continuation_)token){_ENDING}"
)
PHONE = r"(?:phone|mobile|(?<![a-z])(?:tel|cell|fax)|whatsapp|msisdn)(?:[ _-]?(?:numbers?|num|no))?s?"

_ASSIGNED = r"""(?:\\?["'`]\]?|\*\*)?[ \t]{0,20}(?:=>|:=|[:=：])(?:\*\*(?= ))?[ \t]{0,20}"""
# As in {"name": "DB_PASSWORD", "value": ...}, in JSON, YAML or XML, and in define('DB_PASSWORD', ...).
_BETWEEN = r"""(?>\\n|[\\"',\s]|</\w{1,20}>\s{0,40}<){1,60}+"""
_PAIRED = (
    rf"""{_BETWEEN}(?:type[\\"': ]{{1,6}}\w{{1,20}}{_BETWEEN})?(?:parameter_?)?value[\\"']{{0,2}} ?[:=>] ?"""
    r"""|(?-i:(?<=[A-Z]))["'], ?(?=["'][^"'\n]{1,256}["'] ?\))"""
)
_SPOKEN = r"(?: (?:for|of|to) [\w .-]{1,40}?)? is:? "
BEFORE_PASSWORD = (
    rf"{_PASSWORD}(?!(?:\*\*:|:\*\*) [a-z]+[, ])"  # A heading in Markdown, and then prose.
    rf"""(?:{_PAIRED}|{_ASSIGNED}|{_SPOKEN}(?=["'`]|[a-z]{{0,30}}[\d_!@#$%*]\S)| (?='\S{{1,256}}'))"""
    r"""|(?<![\w-])pass(?:=|\\?["']?: ?(?=\\?["']))|identified by (?=["'])"""
)
BEFORE_TOKEN = rf"{_TOKEN}(?:{_PAIRED}|{_ASSIGNED}|{_SPOKEN})"
NAME_AFTER = (
    rf"""\\?["'],?\s{{0,40}}\\?["']?(?:name|key)\\?["']?[:=] ?\\?["'][\w.-]{{0,60}}?(?:{_PASSWORD}|{_TOKEN})\\?["']"""
)
ELEMENT = rf"<[\w:.-]{{0,60}}?(?:{_PASSWORD}|{_TOKEN})(?: [^<>]{{0,200}})?>\s{{0,40}}(?:<!\[CDATA\[)?"

_NEXT_WORD = r"""(?: {1,3}|\\?["'], ?(?=\\?["']))"""
PASSWORD_OPTION = (
    rf"(?i:(?:(?<![\w-])--?|\bENV )[\w-]{{0,40}}?(?:{_PASSWORD}|{_TOKEN})){_NEXT_WORD}"
    r"""(?!\\?["']?[-<|>]|[a-z]{2,8} [a-z])"""
    r"|\b(?:mysql|mariadb)\w{0,8} [^\n|;]{0,200}?(?<= )-p(?! )"
    r"|\b(?:sshpass|login|mongo\w{0,8}) [^\n|;]{0,200}?(?<= )-p |\bredis-cli [^\n|;]{0,200}?(?<= )-a "
)
USER_OPTION = (
    rf"""(?<![\w-])(?:-[a-zA-Z]{{0,4}}u|--(?:proxy-)?user|--auth)(?:=|{_NEXT_WORD})?\\?["']?[\w.@+/-]{{0,64}}:"""
)
COOKIES = rf"""(?:(?i:cookies?)(?:{_ASSIGNED}| )|(?<= )-b )(?:\\?["'])?"""

# What RE2 looks for first. Each must find all that the patterns above do, and a field's name too. It should find
# little else: source code is full of `key=`, and a pattern that is woken reads the whole text.
_PASSWORD_WORD = r"(?i:passw|passph|pwd|_pw|[_.-]pass|(?:db|pg)pass|[a-z](?-i:P)ass)"
_TOKEN_WORD = rf"(?i:{_NAMED_KEY}|(?-i:_KEY)|secret|authorization|credential|token|sessionid|phpsessid)"
ANY_SIGN = f"(?:{_PASSWORD_WORD}|{_TOKEN_WORD})"
PASSWORD_SIGN = rf"""{_PASSWORD_WORD}|(?i:pass[\\"']*[:=]|identified by)"""
TOKEN_SIGN = rf"""{_TOKEN_WORD}[\w-]*(?:[ \t]*[\\"'`*:=<,\n\r\xef]| (?i:is|for|of|to|value|type))"""
OPTION_SIGN = rf"(?:-|(?i:ENV) )[\w-]*{ANY_SIGN}|(?:mysql|mariadb|sshpass|login|mongo|redis-cli).* -[pa]"
USER_SIGN = r"""(?:-[a-zA-Z]*u|-user|-auth)[\\"', =]*[\w.@+/-]*:"""

_FIELD = re.compile(
    rf"(?i)(?:(?P<password>{_PASSWORD}|\Apass)|(?P<token>{_TOKEN}s?)|(?P<cookie>cookies?)|(?P<phone>{PHONE}))\Z"
)
_NAME_FIELDS = ("name", "Name", "key", "Key", "ParameterKey", "field", "header")
_VALUE_FIELDS = frozenset(("value", "Value", "ParameterValue", "values"))


@lru_cache(maxsize=1024)
def meaning(name: str) -> str | None:
    """`password`, `token`, `cookie` or `phone`, for the name of a field."""
    return match.lastgroup if (match := _FIELD.search(name)) else None


def labelled(value: dict[Any, Any] | list[Any], label: str) -> Iterator[tuple[Any, str, Any]]:
    """Each part with its key and its label, which is the key unless a neighbour names the part."""
    if isinstance(value, dict):
        for key, part in value.items():
            names = (value.get(field) for field in _NAME_FIELDS) if key in _VALUE_FIELDS else ()
            yield key, next((name for name in names if isinstance(name, str)), str(key)), part
        return
    option = ""
    for index, part in enumerate(value):
        is_option = isinstance(part, str) and part.startswith("--")
        yield index, label if is_option else option or label, part
        option = part if is_option else ""
