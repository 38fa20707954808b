"""The shapes of a result that holds nothing."""

import re
from typing import Any

from spanjudge.collectors.turn import ToolCall

_LISTS = frozenset(("results", "hits", "items", "matches", "rows", "records", "documents", "docs", "entries", "edges"))
_COUNTS = frozenset(("count", "totalcount", "totalresults", "numresults", "numfound", "rowcount", "found"))
_ABOUT_THE_ANSWER = frozenset(
    ("status", "statuscode", "code", "ok", "success", "message", "type", "kind", "object", "query", "q", "filters")
) | {
    *("page", "pagesize", "perpage", "totalpages", "limit", "offset", "pagination", "pageinfo", "cursor", "meta"),
    *("metadata", "took", "tookms", "elapsed", "elapsedms", "latencyms", "durationms", "responsetime", "timestamp"),
    *("requestid", "traceid", "headers", "columns", "shards", "source", "namespace", "usage", "included"),
}
_PRINTED_EMPTY = re.compile(
    r"\s*(?:(?:[\w ]{1,40}:)?\s*(?:\[\s*\]|\{\s*\}|\(\s*\)|none|null)?"
    r"|\w+\(\[\][^\n]{0,40}\)|set\(\)|Empty DataFrame\n.*"
    r"|<(\w+) ?/>|<(\w+)>\s*</\2>|\((?:empty|0 rows|no output)\))\s*",
    re.IGNORECASE | re.DOTALL,
)
_LONGEST_PRINTED = 200


def plain_key(key: object) -> str:
    """`statusCode` and `status_code` are the same."""
    return str(key).lower().replace("_", "")


def by_plain_key(result: dict[str, Any]) -> dict[str, Any]:
    return {plain_key(name): value for name, value in result.items()}


def is_content(key: str, value: Any, call: ToolCall) -> bool:
    """Whether a field tells something, other than how the call went and what it was asked. `key` is plain."""
    if not value or key in _ABOUT_THE_ANSWER:
        return False
    return not (call.arguments and isinstance(value, str) and value in call.arguments.values())


def holds_nothing(value: Any, call: ToolCall, depth: int = 4) -> bool:
    if isinstance(value, str):
        return len(value) <= _LONGEST_PRINTED and bool(_PRINTED_EMPTY.fullmatch(value))
    if not isinstance(value, (dict, list)):
        return value is None
    if not value or not depth:
        return not value
    if isinstance(value, list):
        return all(holds_nothing(part, call, depth - 1) for part in value)
    empty = set()
    for name, part in value.items():
        is_nested = isinstance(part, (dict, list))
        if part and not is_nested:
            continue
        key = plain_key(name)
        if key in _LISTS and isinstance(part, list):
            return holds_nothing(part, call, depth - 1)
        may_hold = (part is None or is_nested) and key not in _ABOUT_THE_ANSWER and key != "error"
        if (key in _COUNTS and part == 0) or (may_hold and holds_nothing(part, call, depth - 1)):
            empty.add(name)
    return bool(empty) and not any(
        is_content(plain_key(name), part, call) for name, part in value.items() if name not in empty
    )
