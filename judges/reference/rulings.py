"""Asks a model about the argument values that could not be compared without one."""

import json
from importlib.resources import files
from typing import Any

from spanjudge.collectors.turn import Turn
from spanjudge.judges.checks.wording import excerpt
from spanjudge.judges.protocol import Model, Question
from spanjudge.judges.reference.pairing import Rulings, Value
from spanjudge.judges.verdict import ModelCall, Verdict

PROMPT_VERSION = 1
MAX_ITEMS = 40
INSTRUCTIONS = (files(__package__) / f"rulings.v{PROMPT_VERSION}.md").read_text(encoding="utf-8")


def _record(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


_ITEM = _record(number={"type": "integer"}, reason={"type": "string"}, same={"type": "boolean"})
SCHEMA = _record(items={"type": "array", "items": _ITEM})


async def ask_for_rulings(
    judge: str, turn: Turn, values: list[Value], model: Model
) -> tuple[Rulings | Verdict, ModelCall]:
    """The verdict, if one comes back in place of the rulings, is an error."""
    asked = dict(enumerate(values[:MAX_ITEMS], 1))
    material = {"request": excerpt(turn.user_input or ""), "items": [_item(*entry) for entry in asked.items()]}
    answer = await model.ask(Question(judge, INSTRUCTIONS, json.dumps(material, ensure_ascii=False), SCHEMA))
    if answer.value is None:
        return Verdict.error(answer.cause, answer.problem), answer.call
    items = answer.value["items"]
    if sorted(item["number"] for item in items) != list(asked):
        return Verdict.error("unreadable", "The model did not answer once for each value"), answer.call
    return {asked[item["number"]].key: item["same"] for item in items}, answer.call


def _item(number: int, value: Value) -> dict[str, Any]:
    return {
        "number": number,
        "tool": value.call.name,
        "argument": value.argument,
        "description": excerpt(value.schema.get("description") or ""),
        "expected": value.allowed.plain(),
        "actual": value.actual,
    }
