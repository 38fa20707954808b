"""Asks a model about the argument values that could not be compared without one."""

from typing import Any

from spanjudge.collectors.turn import Turn
from spanjudge.judges.checks.wording import excerpt
from spanjudge.judges.model import chat
from spanjudge.judges.model.fencing import PREAMBLE, fence
from spanjudge.judges.model.fitting import as_text
from spanjudge.judges.model.prompted import load_prompt
from spanjudge.judges.model.schemas import BOOLEAN, TEXT, list_of, record
from spanjudge.judges.protocol import Model, Question
from spanjudge.judges.reference.pairing import Rulings, Value
from spanjudge.judges.verdict import ModelCall, Verdict

JUDGE = "tool_argument_values"
MAX_ITEMS = 40
PROMPT_VERSION, _PROMPT = load_prompt(JUDGE)
SCHEMA = record(items=list_of(record(number={"type": "integer"}, reason=TEXT, same=BOOLEAN)))


async def ask_for_rulings(turn: Turn, values: list[Value], model: Model) -> tuple[Rulings | Verdict, ModelCall]:
    """The verdict, if one comes back in place of the rulings, is an error."""
    asked = dict(enumerate(values[:MAX_ITEMS], 1))
    blocks = [fence("user's request", excerpt(turn.user_input or ""))]
    blocks += [fence(f"item {number}", as_text(_item(value))) for number, value in asked.items()]
    question = Question(JUDGE, f"{PREAMBLE}\n\n{_PROMPT}", "\n".join(blocks), SCHEMA)
    answer = await model.ask(question)
    if answer.value and _numbers(answer.value) != list(asked):
        answer = chat.after(answer, await model.ask(chat.reminded(question)))
    if answer.value is None:
        return Verdict.error(answer.cause, answer.problem), answer.call
    if _numbers(answer.value) != list(asked):
        return Verdict.error("unreadable_reply", "The model did not answer once for each value"), answer.call
    return {asked[item["number"]].key: item["same"] for item in answer.value["items"]}, answer.call


def _numbers(found: dict[str, Any]) -> list[int]:
    return sorted(item["number"] for item in found["items"])


def _item(value: Value) -> dict[str, Any]:
    return {
        "tool": value.call.name,
        "argument": value.argument,
        "description": excerpt(value.schema.get("description") or ""),
        "expected": value.allowed.plain(),
        "actual": value.actual,
    }
