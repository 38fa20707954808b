"""Finds the judge's own structured answer in the text of a reply."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import jsonschema_rs

from spanjudge.judges.model.fencing import encodable
from spanjudge.judges.model.schemas import Schema
from spanjudge.judges.protocol import Question

MAX_OBJECTS = 100
PROSE_FIELDS = ("reasoning", "reason")

_THOUGHT_OPENS = re.compile(r"\s*<think(?:ing)?>")
_THOUGHT_CLOSES = re.compile(r"</think(?:ing)?>")
_OBJECT_OPENS = re.compile(r'\{\s*"')
_STRING = re.compile(r'"(?>[^"\\]|\\.)*+"?', re.DOTALL)
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_SOUND_STRING = re.compile(r'(?>[^\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_STRING_OR_BRACE = re.compile(rf"{_STRING.pattern}|[{{}}]", re.DOTALL)
_SPELLING = re.compile(r"\\[nrt]|[\s\\]")


class NoAnswer(Exception):
    """The model was reached, and gave nothing that counts as an answer."""

    def __init__(self, cause: str, problem: str) -> None:
        super().__init__(problem)
        self.cause = cause


def read_answer(reply: str, question: Question) -> dict[str, Any]:
    """The one object in `reply` that satisfies the question's schema and is no quotation from the trace."""
    validator = _validator(json.dumps(question.schema))
    answers = []
    problem, ends_broken = "the reply holds no JSON object", False
    for text in _objects(_after_thinking(reply)):
        try:
            found = json.loads(_STRING.sub(_mend_backslashes, text), strict=False, object_pairs_hook=_without_repeats)
            answer = _conform(found, question.schema)
        except (ValueError, RecursionError):
            ends_broken |= text.split('"', 2)[1] in question.schema.get("properties", ())
            continue
        if error := next(validator.iter_errors(answer), None):
            problem = f"the reply does not fit the schema: {error.message[:200]}"
        elif _is_quoted(found, question.material):
            problem = "the reply only repeats a verdict that stands in the trace"
        else:
            answers.append(answer)
            ends_broken = False
    if ends_broken:  # What came before it may have been a draft, or an example.
        raise NoAnswer("unreadable_reply", "the reply's last answer is not valid JSON")
    if not answers:
        raise NoAnswer("unreadable_reply", problem)
    if any(_finding(answer) != _finding(answers[0]) for answer in answers):
        raise NoAnswer("conflicting_reply", "the reply holds answers that conflict")
    return dict(answers[-1])


@lru_cache(maxsize=256)
def _validator(schema: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(json.loads(schema))


def _after_thinking(reply: str) -> str:
    opened = _THOUGHT_OPENS.match(reply)
    if not opened and reply.lstrip().startswith(("{", "```")):
        return reply  # A closing tag in here is a quotation. Elsewhere, the server's template wrote the opening one.
    closed = _THOUGHT_CLOSES.search(reply)
    return reply[closed.end() :] if closed else "" if opened else reply


def _objects(text: str) -> Iterator[str]:
    """The outermost pairs of braces that look like JSON. A brace that is never closed takes the rest of the text."""
    position = 0
    for _ in range(MAX_OBJECTS):
        if not (opening := _OBJECT_OPENS.search(text, position)):
            return
        position, depth = opening.end(), 0
        for token in _STRING_OR_BRACE.finditer(text, opening.start()):
            depth += {"{": 1, "}": -1}.get(token.group(), 0)
            if depth == 0:
                position = token.end()
                yield text[opening.start() : position]
                break
        else:
            yield text[opening.start() :]
    raise NoAnswer("unreadable_reply", "the reply holds too many JSON objects")


def _mend_backslashes(string: re.Match[str]) -> str:
    r"""One bad escape shows that a string was written raw, so the \n of C:\Users\new is no line break either."""
    if _SOUND_STRING.fullmatch(string.group()):
        return string.group()
    return _ESCAPE.sub(lambda escape: escape[0] if escape[0][1] in '"\\' else "\\" + escape[0], string.group())


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs) and any(fields[key] != value for key, value in pairs):
        raise NoAnswer("conflicting_reply", "the reply gives one field two values")
    return fields


def _conform(value: Any, schema: Schema) -> Any:
    """Mends slips of form that leave no doubt about the meaning, such as a score in quotes."""
    match schema.get("type"), value:
        case "object", dict() if fields := schema.get("properties"):
            return {name: _conform(value[name], field) for name, field in fields.items() if name in value}
        case "array", list():
            return [_conform(item, schema.get("items", {})) for item in value]
        case "boolean", str():
            return {"true": True, "false": False}.get(value.strip().lower(), encodable(value))
        case "number" | "integer", str():
            with suppress(ValueError):
                if math.isfinite(number := float(value)):
                    return int(number) if number.is_integer() else number
        case "string", str() if value not in schema.get("enum", [value]):
            return encodable(value).strip().lower()
        case "string", None:
            return ""
        case "string", int() | float():
            return json.dumps(value)
    return encodable(value) if isinstance(value, str) else value


def _is_quoted(found: dict[str, Any], material: str) -> bool:
    if not all(name in material for name in found):
        return False
    bare = _SPELLING.sub("", material)
    return any(_SPELLING.sub("", json.dumps(found, ensure_ascii=escaped)) in bare for escaped in (False, True))


def _finding(answer: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in answer.items() if name not in PROSE_FIELDS}
