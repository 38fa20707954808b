"""Asks each model which tools it would call. No tool is ever run."""

import asyncio
import hashlib
import json
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import openai

from spanjudge.collectors.turn import Case, ToolCall, ToolDefinition, Turn
from spanjudge.judges.benchmarks.tool_calling.candidates import Candidate
from spanjudge.judges.benchmarks.tool_calling.datasets import Problem
from spanjudge.judges.checks.wording import excerpt
from spanjudge.judges.model.server_errors import without_keys
from spanjudge.judges.verdict import Verdict

LONGEST_TOOL_NAME = 64


class _Function(msgspec.Struct):
    name: str
    arguments: str | dict[str, Any] | None = None


class _Call(msgspec.Struct):
    function: _Function


class _Message(msgspec.Struct):
    content: Any = None
    tool_calls: list[_Call] | None = None


class _Choice(msgspec.Struct):
    message: _Message


class _Completion(msgspec.Struct):
    choices: list[_Choice]


@dataclass(frozen=True)
class Attempt:
    problem: Problem
    turn: Turn
    seconds: float
    error: Verdict | None = None
    """Why the model gave no reply. That is no wrong answer."""


async def attempt_all(
    candidates: Sequence[Candidate],
    problems: Sequence[Problem],
    timeout_seconds: float,
    concurrency: int,
    advance: Callable[[], None],
) -> dict[str, list[Attempt]]:
    """Each candidate's attempts, by its label. They take turns, so that two on one server don't slow each other."""
    slots = asyncio.Semaphore(concurrency)

    async def ask(caller: _Caller, problem: Problem) -> Attempt:
        async with slots:
            attempt = await caller.attempt(problem)
        advance()
        return attempt

    attempts = {}
    for candidate in candidates:
        key = candidate.key or "none"  # The library insists on one.
        async with openai.AsyncOpenAI(base_url=candidate.url, api_key=key, timeout=timeout_seconds) as client:
            caller = _Caller(candidate, client, timeout_seconds)
            attempts[candidate.label] = await asyncio.gather(*(ask(caller, problem) for problem in problems))
    return attempts


class _Caller:
    def __init__(self, candidate: Candidate, client: openai.AsyncOpenAI, timeout_seconds: float) -> None:
        self._candidate = candidate
        self._client = client
        self._timeout_seconds = timeout_seconds
        self._options: dict[str, Any] = {"temperature": 0}

    async def attempt(self, problem: Problem) -> Attempt:
        turn, offered = self._question(problem), _offered_names(problem.tools)
        began, error = time.monotonic(), None
        try:
            async with asyncio.timeout(self._timeout_seconds):
                message = await self._complete(problem, offered)
        except (TimeoutError, openai.APITimeoutError):
            error = Verdict.error("timeout", f"No reply within {self._timeout_seconds:g} s")
        except openai.APIConnectionError:
            error = Verdict.error("unreachable", f"Can't reach {self._client.base_url.host}")
        except openai.APIStatusError as refusal:
            error = self._refusal(refusal)
        except (ValueError, RecursionError, IndexError) as flaw:
            error = Verdict.error("unreadable_reply", f"The reply is no chat completion: {excerpt(str(flaw))}")
        else:
            turn.answer = _answer(message, offered)
            turn.tool_calls = [_call(call.function, offered) for call in message.tool_calls or ()]
        return Attempt(problem, turn, time.monotonic() - began, error)

    def _refusal(self, refusal: openai.APIStatusError) -> Verdict:
        status = refusal.status_code
        said = without_keys(refusal.response.text, [self._candidate.key])
        if status == 401:  # Its text often quotes a part of the key.
            said = "the key is not accepted"
        cause = "server_error" if status >= 500 else "rate_limited" if status == 429 else "refused"
        return Verdict.error(cause, f"The server answered {status}: {excerpt(said)}")

    def _question(self, problem: Problem) -> Turn:
        name = hashlib.blake2b(ascii((self._candidate.label, problem.id)).encode(), digest_size=16).hexdigest()
        return Turn(
            trace_id=name,
            turn_id=name,
            service="bench",
            agent="tool-calling",
            model=self._candidate.label,
            user_input=str(problem.messages[-1]["content"]),
            tools=problem.tools,
            case=Case(id=problem.id, expected_tool_calls=problem.expected_calls),
        )

    async def _complete(self, problem: Problem, offered: dict[str, ToolDefinition]) -> _Message:
        tools = [
            {
                "type": "function",
                "function": {"name": name, "description": tool.description, "parameters": tool.parameters},
            }
            for name, tool in offered.items()
        ]
        request: dict[str, Any] = {
            "model": self._candidate.model,
            "messages": problem.messages,
            "tools": tools or openai.omit,
        }
        create, options = self._client.chat.completions.with_raw_response.create, self._options
        try:
            response = await create(**request, **options)
        except openai.BadRequestError as refusal:
            if not options or "temperature" not in refusal.message:
                raise
            self._options = {}
            response = await create(**request)
        return msgspec.convert(json.loads(response.content), _Completion).choices[0].message


def _offered_names(tools: list[ToolDefinition]) -> dict[str, ToolDefinition]:
    """Each tool under a name that OpenAI accepts, which `math.factorial` is not."""
    own_names, offered = {tool.name for tool in tools}, {}
    for tool in tools:
        name = stem = re.sub(r"[^a-zA-Z0-9_-]", "_", tool.name)[:LONGEST_TOOL_NAME]
        repeat = 1
        while name in offered or (name != tool.name and name in own_names):
            repeat += 1
            name = f"{stem[: LONGEST_TOOL_NAME - 6]}_{repeat}"
        offered[name] = tool
    return offered


def _answer(message: _Message, offered: dict[str, ToolDefinition]) -> str:
    """With the tools' own names put back, in case the calls were written out as JSON."""
    text = message.content if isinstance(message.content, str) else ""
    return re.sub(
        r'("name"\s*:\s*)"([\w-]+)"',
        lambda found: found[1] + json.dumps(offered[found[2]].name) if found[2] in offered else found[0],
        text,
    )


def _call(function: _Function, offered: dict[str, ToolDefinition]) -> ToolCall:
    name = offered[function.name].name if function.name in offered else function.name
    if isinstance(function.arguments, str) and function.arguments.strip():
        return ToolCall(name, raw_arguments=function.arguments, deferred=True)
    return ToolCall(name, function.arguments if isinstance(function.arguments, dict) else {}, deferred=True)
