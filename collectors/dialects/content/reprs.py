"""Python objects that an instrumentation printed, such as `Message(role='user', ...)`, back into plain values."""

import ast
import json
import re
import warnings
from typing import Any

from spanjudge.collectors.dialects.content.values import MAX_REPR_LENGTH, decode

_OPENING = re.compile(r"\[?[A-Z]\w*\(\s*\w+=")
# Quoted text is matched only to be kept. In angle brackets stand an enum's value, or nothing that can be read.
_NO_LITERAL = re.compile(r"""("(?>[^"\\]++|\\.)*+"|'(?>[^'\\]++|\\.)*+')|<\w+\.\w+: ('\w+')>|<[\w .:<>]{1,200}>""")
_PART_KEYS = {"ToolCall": "tool_call", "ToolCallResult": "tool_call_result"}
"""Haystack's parts, which have only their class to say what they are."""
_PROVIDERS_KEYS = frozenset({"role", "choices", "candidates", "call_id", "tool_calls", "function", "function_call"})


def read_repr(text: Any) -> Any:
    """An object's fields, or a list of those. None for any other text."""
    if type(text) is not str or len(text) > MAX_REPR_LENGTH or not _OPENING.match(text):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            source = _NO_LITERAL.sub(lambda found: found[1] or found[2] or "None", text)
            plain = decode(json.dumps(_plain(ast.parse(source, mode="eval").body), default=lambda _: None))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
    return None if type(plain) is str else plain


def read_printed_messages(text: str) -> list[Any] | None:
    """What a provider's library calls a request, a response, a message or a call. Any other object may be an answer."""
    objects = read_repr(text)
    objects = [objects] if type(objects) is dict else objects
    return objects if objects and any(map(_is_providers, objects)) else None


def _is_providers(fields: Any) -> bool:
    if type(fields) is not dict:
        return False
    if not _PROVIDERS_KEYS.isdisjoint(fields) or fields.get("type") in ("tool_use", "tool_call", "text"):
        return True
    inner = fields.get("message") or fields.get("messages") or fields.get("output")
    return any(map(_is_providers, inner if type(inner) is list else [inner]))


def read_reprs(value: Any) -> Any:
    """A JSON object of lists of reprs, as the plain values that Haystack would have written. None if one is not."""
    lists = decode(value)
    if type(lists) is not dict:
        return None
    read = {key: list(map(read_repr, texts)) for key, texts in lists.items() if type(texts) is list}
    return None if any(None in objects for objects in read.values()) else read


def _plain(node: ast.expr, is_part: bool = False) -> Any:
    if isinstance(node, ast.List | ast.Tuple):
        return [_plain(item, is_part=True) for item in node.elts]
    if isinstance(node, ast.Dict):
        return {str(_plain(key)): _plain(value) for key, value in zip(node.keys, node.values, strict=True) if key}
    if not isinstance(node, ast.Call):
        return ast.literal_eval(node) if isinstance(node, ast.Constant | ast.UnaryOp) else None
    fields = {(field.arg or "").lstrip("_"): _plain(field.value) for field in node.keywords}
    part = _PART_KEYS.get(ast.unparse(node.func)) if is_part else None
    return {part: fields} if part else fields
