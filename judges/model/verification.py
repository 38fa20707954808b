"""Checks what a model reports against the turn itself."""

import re
from typing import Any

from spanjudge.collectors.turn import ToolCall
from spanjudge.judges.model.fitting import as_text, words

_ESCAPED_SPACE = re.compile(r"\\[nrt]")
_ELLIPSIS = re.compile(r"\.\.\.|…")
_STEP = re.compile(r"""^\.?(?:\[\s*["']?([^\]"']*)["']?\s*\]|([^.\[]+))""")


def is_quoted(quote: str, value: Any) -> bool:
    """Whether the words of `quote` stand in `value`, whatever their case and markup. An ellipsis skips some."""
    text, position = _spaced(as_text(value)), 0
    fragments = [fragment for fragment in map(_spaced, _ELLIPSIS.split(quote)) if fragment.strip()]
    for fragment in fragments:
        # Scripts without spaces have no word ends to respect.
        position = text.find(fragment if fragment.isascii() else fragment.strip(), position)
        if position < 0:
            return False
    return bool(fragments)


def has_path(call: ToolCall, path: str) -> bool:
    """Whether a path like `items[0].qty` leads anywhere in the call's result. The empty path is all of it."""
    path = path.strip().removeprefix("$")
    shown = {"error": call.error, "result": call.result} if call.failed else {"result": call.result}
    return _leads_somewhere(call.result, path) or _leads_somewhere(shown, path)


def _leads_somewhere(value: Any, path: str) -> bool:
    while path:
        if isinstance(value, dict) and path.removeprefix(".") in value:  # A key may hold dots of its own.
            return True
        if not (step := _STEP.match(path)):
            return False
        key, path = step[1] or step[2] or "", path[step.end() :]
        if isinstance(value, dict) and key in value:
            value = value[key]
        elif isinstance(value, list) and key.isdecimal() and len(key) < 10 and int(key) < len(value):
            value = value[int(key)]
        else:
            return False
    return True


def _spaced(text: str) -> str:
    return f" {' '.join(words(_ESCAPED_SPACE.sub(' ', text)))} "
