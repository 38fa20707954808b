"""The Chat Completions format, as both the live client and the Batch file speak it."""

import hashlib
import json
from collections.abc import Collection
from typing import Any

import msgspec

from spanjudge.collectors.dialects.content.values import at_path
from spanjudge.judges.model.fencing import encodable
from spanjudge.judges.model.fitting import count_tokens
from spanjudge.judges.model.replies import NoAnswer, read_answer
from spanjudge.judges.model.server_errors import REPLY_CUT
from spanjudge.judges.model.settings import Price
from spanjudge.judges.protocol import Answer, Question
from spanjudge.judges.verdict import ModelCall

MAX_REPLY_CHARACTERS = 400_000
REMINDER = "\n\nThat was all the evidence. Reply with exactly one JSON object of your own that fits the schema."


def system_prompt(question: Question) -> str:
    """The schema is spelled out too, since some servers ignore `response_format`."""
    schema = json.dumps(question.schema, separators=(",", ":"))
    return f"{question.instructions}\n\nReply with one JSON object and nothing else. Its schema:\n{schema}"


def request_body(
    model: str, question: Question, reply_tokens: int, refused: Collection[str] = (), older_limit: bool = False
) -> dict[str, Any]:
    """Asks for all that makes a reply repeatable, bounded and readable, but for the features in `refused`."""
    body: dict[str, Any] = {
        "model": model,
        "messages": [
            {"role": "system", "content": system_prompt(question)},
            {"role": "user", "content": question.material},
        ],
    }
    if "temperature" not in refused:
        body["temperature"] = 0
    limits = ("max_tokens", "max_completion_tokens") if older_limit else ("max_completion_tokens", "max_tokens")
    if limit := next((name for name in limits if name not in refused), None):  # OpenAI refuses both at once.
        body[limit] = reply_tokens
    if "json_schema" not in refused:
        schema = {"name": question.judge, "strict": True, "schema": question.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif "json_object" not in refused:
        body["response_format"] = {"type": "json_object"}
    return body


def fingerprint(model: str, question: Question) -> str:
    """The same for the same question to the same model, and telling nothing about either."""
    return hashlib.sha256(msgspec.json.encode([model, question])).hexdigest()[:32]


def unanswered(model: str, question: Question, cause: str, problem: str) -> Answer:
    return Answer(ModelCall(model=model, prompt=prompt_text(question)), None, cause, problem)


def prompt_text(question: Question) -> str:
    return f"{system_prompt(question)}\n\n{question.material}"


def read_completion(completion: Any, model: str, question: Question, price: Price | None) -> Answer:
    """`completion` is any JSON value: compatible servers answer 200 with all sorts of things."""
    choice = at_path(completion, "choices", 0)
    reply, finish_reason = _text(at_path(choice, "message", "content")), _text(at_path(choice, "finish_reason"))
    refusal = _text(at_path(choice, "message", "refusal"))
    prompt = prompt_text(question)
    # Without reported usage the tokens are estimated, or a cap on them would never be reached.
    prompt_tokens = _count(at_path(completion, "usage", "prompt_tokens")) or count_tokens(prompt)
    completion_tokens = _count(at_path(completion, "usage", "completion_tokens")) or count_tokens(reply)
    # xAI and Gemini bill reasoning as completion, and show it only in the total.
    completion_tokens = max(completion_tokens, _count(at_path(completion, "usage", "total_tokens")) - prompt_tokens)
    call = ModelCall(
        model=model,
        prompt_tokens=prompt_tokens,
        completion_tokens=completion_tokens,
        cost=price.cost(prompt_tokens, completion_tokens) if price else None,
        finish_reason=finish_reason[:50] or None,
        prompt=prompt,
        reply=reply or refusal,
    )
    if choice is None:
        return Answer(call, None, "unreadable_reply", "the server's answer is no chat completion")
    if refusal or finish_reason == "content_filter":
        return Answer(call, None, "refused_reply", f"the model refused: {refusal[:200] or 'its content filter'}")
    if finish_reason == "length":
        return Answer(call, None, "reply_cut", REPLY_CUT)
    try:
        return Answer(call, read_answer(reply, question))
    except NoAnswer as error:
        return Answer(call, None, error.cause, str(error))


def is_from_ollama(completion: Any) -> bool:
    return bool(at_path(completion, "system_fingerprint") == "fp_ollama")


def reminded(question: Question) -> Question:
    """For a second attempt. At temperature 0 the very same prompt would get the very same reply."""
    return msgspec.structs.replace(question, material=question.material + REMINDER)


def after(first: Answer, second: Answer) -> Answer:
    """The second attempt, charged with the first as well."""
    costs = [call.cost for call in (first.call, second.call) if call.cost is not None]
    call = msgspec.structs.replace(
        second.call,
        prompt_tokens=first.call.prompt_tokens + second.call.prompt_tokens,
        completion_tokens=first.call.completion_tokens + second.call.completion_tokens,
        cost=sum(costs) if costs else None,
        latency_seconds=first.call.latency_seconds + second.call.latency_seconds,
    )
    return msgspec.structs.replace(second, call=call)


def free(answer: Answer) -> Answer:
    """An answer that is used again, and so takes no more tokens, money or time."""
    cost = None if answer.call.cost is None else 0.0
    call = msgspec.structs.replace(answer.call, prompt_tokens=0, completion_tokens=0, cost=cost, latency_seconds=0.0)
    return msgspec.structs.replace(answer, call=call)


def _text(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(_text(block.get("text")) for block in content if at_path(block, "type") == "text")
    return encodable(content[:MAX_REPLY_CHARACTERS]) if isinstance(content, str) else ""


def _count(tokens: Any) -> int:
    return tokens if isinstance(tokens, int) and 0 < tokens < 2**31 else 0
