"""Haystack's messages and tools, which OpenInference records whole only as the reprs of their dataclasses."""

import ast
import re
import warnings
from typing import Any

from spanjudge.collectors.dialects.content.values import MAX_REPR_LENGTH, decode

_NO_LITERAL = re.compile(r"(?<==)<(?:\w+\.\w+: ('\w+')>|[\w .<>]{1,200} at 0x[0-9a-f]+>)")
_PART_KEYS = {"ToolCall": "tool_call", "ToolCallResult": "tool_call_result"}


def read_reprs(value: Any) -> Any:
    """A JSON object of lists of reprs, as the plain values that Haystack would have written. None if one is not."""
    lists = decode(value)
    if type(lists) is not dict:
        return None
    try:
        return {key: [_read(text) for text in texts] for key, texts in lists.items() if type(texts) is list}
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def _read(text: Any) -> Any:
    if type(text) is not str or len(text) > MAX_REPR_LENGTH:
        raise ValueError("no repr")
    with warnings.catch_warnings(action="ignore"):
        return _plain(ast.parse(_NO_LITERAL.sub(lambda found: found[1] or "None", text), mode="eval").body)


def _plain(node: ast.expr, is_part: bool = False) -> Any:
    if isinstance(node, ast.List):
        return [_plain(item, is_part=True) for item in node.elts]
    if not isinstance(node, ast.Call):
        wrapped = decode(f"[{ast.unparse(node)}]")
        return wrapped[0] if type(wrapped) is list else None
    fields = {(field.arg or "").lstrip("_"): _plain(field.value) for field in node.keywords}
    key = _PART_KEYS.get(ast.unparse(node.func)) if is_part else None
    return {key: fields} if key else fields
