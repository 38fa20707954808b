"""Attribute text back into values: JSON, Python reprs, and either one cut short."""

import ast
import json
import re
import warnings
from typing import Any

import msgspec
from pydantic_core import from_json

from spanjudge.collectors.otlp.limits import CUT_MARK

MAX_ENCODINGS = 3
MAX_NESTING = 200
"""Later stages recurse over values. This is also the limit of `from_json`."""
MAX_REPR_LENGTH = 100_000

_decode_json = msgspec.json.Decoder().decode
_HIDDEN = re.compile(
    r"__REDACTED__|REDACTED|redacted-by-litellm|\[Scrubbed due to [^\]]*\]|\[Filtered\]"
    r"|(?i:[<\[](?:redacted|masked|hidden|elided|not specified|not serializable|fully masked[\w ]*)[>\]])"
)
_LONGEST_MARKER = 80
_SCRUB_MARK = "[Scrubbed due to "
_BLANKED = (_SCRUB_MARK, '"[REDACTED]"', '"__REDACTED__"', '"[Filtered]"')
_OPENING = re.compile(r"""\[*\s*\{\s*["']|\[+\s*["'{]""")
_STRING = re.compile(r""""(?>[^"\\]++|\\.)*+"|'(?>[^'\\]++|\\.)*+'|["'].*""", re.DOTALL)
_SURROGATE = re.compile(r"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.", re.IGNORECASE)


def text_of(value: Any) -> str | None:
    """The value if it is text and not empty. Any attribute can arrive with any type."""
    return value if type(value) is str and value else None


def at_path(value: Any, *path: str | int) -> Any:
    """What stands under these keys and indexes, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def is_hidden(value: Any) -> bool:
    """Whether content is absent, or is the word that an instrumentation leaves in its place."""
    return value is None or (
        type(value) is str and len(value) < _LONGEST_MARKER and _HIDDEN.fullmatch(value) is not None
    )


def is_blanked(value: Any) -> bool:
    """Whether a marker stands for some part of it."""
    text = _spelt(value)
    return ("[" in text or "REDACTED" in text) and any(map(text.__contains__, _BLANKED))


def is_scrubbed(value: Any) -> bool:
    """Whether the model surely saw more than this. A tool may itself return the other markers."""
    return _SCRUB_MARK in _spelt(value)


def _spelt(value: Any) -> str:
    return value if type(value) is str else msgspec.json.encode(value).decode()


def unless_blank(value: Any) -> Any:
    """For instrumentations that write `{}` where there was no content, or where it is hidden."""
    return None if value == "{}" else value


def decode(value: Any) -> Any:
    """The object, list or quoted text that `value` spells, or else `value` itself."""
    layers = 0
    while type(value) is str and value and value[0] in '{["' and (layers := layers + 1) <= MAX_ENCODINGS:
        # JSON that could nest deeply needs the slower parser, which refuses that.
        shallow = len(value) <= 2 * MAX_NESTING or value.count("{") + value.count("[") <= MAX_NESTING
        try:
            value = _decode_json(value) if shallow else from_json(value, allow_inf_nan=False)
        except (ValueError, TypeError):
            return _decode_loosely(value)
    return value


def is_cut(text: str) -> bool:
    """Whether text that did not decode was cut for length: it is marked so, or its brackets never close."""
    if text.endswith(CUT_MARK):
        return True
    if not _OPENING.match(text):
        return False
    bare = _STRING.sub("", text)
    return bare.count("{") + bare.count("[") > bare.count("}") + bare.count("]")


def salvage(text: str) -> Any:
    """As much of cut JSON as can be read, or None."""
    try:
        return from_json(text.removesuffix(CUT_MARK), allow_inf_nan=False, allow_partial="trailing-strings")
    except (ValueError, TypeError):
        return None


def as_text(value: Any) -> str:
    return value if type(value) is str else json.dumps(value, ensure_ascii=False, default=str)


def _decode_loosely(text: str) -> Any:
    if text.rstrip()[-1] not in '}]"':
        return text
    # Most reprs differ from JSON only in their quotes, and Python's own parser is fifty times slower.
    plain_repr = '"' not in text and "\\" not in text
    mended = text.replace("'", '"') if plain_repr else _SURROGATE.sub(lambda m: "\ufffd" if m[1] else m[0], text)
    try:
        return _finite(from_json(mended))
    except (ValueError, TypeError):
        return _decode_repr(text)


def _decode_repr(text: str) -> Any:
    if len(text) > MAX_REPR_LENGTH or text[0] == '"':
        return text
    try:
        with warnings.catch_warnings(action="ignore"):
            return from_json(json.dumps(ast.literal_eval(text)), allow_inf_nan=False)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return text


def _finite(value: Any) -> Any:
    """Python writes NaN and Infinity into JSON, where no other reader takes them."""
    if type(value) is dict:
        return {key: _finite(item) for key, item in value.items()}
    if type(value) is list:
        return [_finite(item) for item in value]
    return None if type(value) is float and value - value != 0 else value
