"""What the Node.js SDK's console exporters print: JavaScript's own notation, one record after another."""

import json
import re
from collections.abc import Iterator
from typing import Any

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.otlp.limits import CUT_MARK

_START = re.compile(r"^\ufeff?(?=\{\n  (?:resource: \{|traceId: ))", re.MULTILINE)
_HAS_SPAN_ID = re.compile(r"\n  (?:id|spanId): '")
_COLOUR = re.compile(r"\x1b\[\d{1,2}m")
_QUOTED = r"""'(?>[^'\\\n]++|\\.)*+'|"(?>[^"\\\n]++|\\.)*+"|`(?>[^`\\\n]++|\\.)*+`"""
_TOKEN = re.compile(
    rf"(?P<text>(?:{_QUOTED})(?> \+\n\s*+(?:{_QUOTED}))*+)(?:\.\.\. \d+ more characters?)?"
    r"|(?P<key>\b[A-Za-z_]\w*+)(?=:)"
    r"|(?P<absent>\bundefined\b|\[(?:Object|Array|Circular \*\d+)\]|\.\.\. \d+ more items?)"
    r"|\b[A-Za-z_]\w*+(?:\(\d+\))? (?=[{\[])"  # The name of a class.
    r"|(?P<arrow> =>)"
)
_ESCAPE = re.compile(r"\\(?:x([0-9A-Fa-f]{2})|u([0-9A-Fa-f]{4})|(.))")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v"}


def is_dump(text: str) -> bool:
    return "\n  traceId: " in text and bool(_START.search(text))


def records(text: str) -> Iterator[tuple[int, Any]]:
    """Each with its line, and in the shape of other span dumps. Whatever else the program printed is passed over."""
    line, counted, end = 1, 0, 0
    while found := _START.search(text, end):
        line += text.count("\n", counted, found.end())
        counted, end = found.end(), text.find("\n}", found.end()) + 2
        if end < counted + 2:
            raise InputError(f"line {line}: the record that starts here is cut short")
        printed = _COLOUR.sub("", text[counted:end])
        if _HAS_SPAN_ID.search(printed):
            try:
                yield line, _renamed(json.loads(_TOKEN.sub(_token_as_json, printed)))
            except (ValueError, TypeError, OverflowError, RecursionError, AttributeError) as error:
                raise InputError(f"line {line}: not a record as Node.js prints it") from error


def _renamed(record: dict[str, Any]) -> dict[str, Any]:
    """Times are in microseconds, and an event's is a pair of seconds and nanoseconds."""
    start = int(record.get("timestamp") or 0) * 1000
    if "id" not in record:
        return {"body": None, **record, "timestamp": start}
    parent = record.get("parentSpanContext") or {"spanId": record.get("parentId")}
    return record | {
        "span_id": record["id"],
        "parent": {"span_id": parent.get("spanId"), "is_remote": parent.get("isRemote")},
        "start_time": start,
        "end_time": start + round(float(record.get("duration") or 0) * 1000),
        "events": [
            event | {"timestamp": _nanoseconds(*event.get("time") or (0, 0))} for event in record.get("events") or ()
        ],
    }


def _nanoseconds(seconds: int, nanoseconds: int) -> int:
    return int(seconds) * 10**9 + int(nanoseconds)


def _token_as_json(token: re.Match[str]) -> str:
    if token["text"]:
        text = "".join(_ESCAPE.sub(_unescaped, line[1:-1]) for line in re.findall(_QUOTED, token["text"]))
        return json.dumps(text if token["text"] == token[0] else text + CUT_MARK)
    if token["key"]:
        return f'"{token["key"]}"'
    return "null" if token["absent"] else ":" if token["arrow"] else ""


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(code, 16)) if (code := escape[1] or escape[2]) else _ESCAPED.get(escape[3], escape[3])
