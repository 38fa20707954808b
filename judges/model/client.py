"""Asks a live model: adapts to what its server refuses, and tries an unusable reply once more."""

import asyncio
import importlib
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from spanjudge.judges.model import chat
from spanjudge.judges.model.fitting import count_tokens
from spanjudge.judges.model.server_errors import Rejected, refused_feature
from spanjudge.judges.model.settings import ModelSettings
from spanjudge.judges.model.truncation import prompt_was_cut
from spanjudge.judges.protocol import Answer, Model, ModelUnavailable, Question

if TYPE_CHECKING:
    from spanjudge.judges.model.endpoint import Endpoint

WORKED_SECONDS = 15
"""A request that fails later than this, or than half its timeout, was probably worked on, and billed."""


@dataclass
class Bill:
    """The most that a request can take. Once it has ended, what it took, as far as that is known."""

    prompt_tokens: int
    completion_tokens: int


Meter = Callable[[Bill], AbstractAsyncContextManager[object]]
"""Is entered around every request that is sent. It may hold the request back, or raise `ModelUnavailable`."""


@dataclass
class _Habits:
    """What one model's server has shown of itself."""

    refused: defaultdict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Features, by the limit on the reply: a server that refuses a large limit may still take a small one."""
    ignores_limit: bool = False
    """It takes `max_completion_tokens`, and heeds only the older `max_tokens`."""
    reply_tokens: deque[int] = field(default_factory=lambda: deque(maxlen=20))
    """Of its latest replies. Some models' reasoning is not held to any limit."""


class Models:
    """The live models of one process, over one pool of connections."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._habits: defaultdict[str, _Habits] = defaultdict(_Habits)
        self._endpoint: Endpoint | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._endpoint:
            await self._endpoint.close()
            self._endpoint = None

    def for_judge(self, judge: str, meter: Meter = nullcontext) -> Model:
        name = self._settings.required_for(judge)
        return LiveModel(name, self._settings, self._connect, self._habits[name], meter)

    async def _connect(self) -> "Endpoint":
        if self._endpoint is None:
            # Importing `openai` takes a second, which must hold up neither the start nor the other stages.
            module = await asyncio.to_thread(importlib.import_module, "spanjudge.judges.model.endpoint")
            self._endpoint = self._endpoint or module.Endpoint(self._settings.timeout_seconds)
        return self._endpoint


@dataclass
class LiveModel:
    name: str
    _settings: ModelSettings
    _connect: Callable[[], Awaitable["Endpoint"]]
    _habits: _Habits
    _meter: Meter

    async def ask(self, question: Question) -> Answer:
        reply_tokens = self._settings.max_reply_tokens
        first = await self._attempt(question, reply_tokens)
        if first.value is not None or first.cause == "context_overflow":  # Only its judge can shorten a question.
            return first
        if first.cause == "reply_cut":
            reply_tokens *= 2
        return chat.after(first, await self._attempt(chat.reminded(question), reply_tokens))

    async def _attempt(self, question: Question, reply_tokens: int) -> Answer:
        habits, given_up = self._habits, set[str]()
        while True:  # Ends, as each round gives up one of a few features.
            refused = habits.refused[reply_tokens] | given_up
            body = chat.request_body(self.name, question, reply_tokens, refused, habits.ignores_limit)
            try:
                answer = await self._send(body, question, reply_tokens)
            except Rejected as error:
                if not (feature := refused_feature(body, error)):
                    return chat.unanswered(self.name, question, error.cause, str(error))
                given_up.add(feature)
            else:
                # Only now is it known that the fault lay with those features, and not with this question.
                habits.refused[reply_tokens] |= given_up
                return answer

    async def _send(self, body: dict[str, Any], question: Question, reply_tokens: int) -> Answer:
        endpoint, habits = await self._connect(), self._habits
        bill = Bill(count_tokens(chat.prompt_text(question)), max([reply_tokens, *habits.reply_tokens]))
        async with self._meter(bill):
            started = time.monotonic()
            try:
                completion = await endpoint.complete(body)
            except Rejected as error:
                if error.cause != "reply_cut":
                    bill.prompt_tokens = bill.completion_tokens = 0
                    raise
                completion = {"choices": [{"finish_reason": "length"}], "usage": {"completion_tokens": reply_tokens}}
            except ModelUnavailable:
                if time.monotonic() - started < min(WORKED_SECONDS, self._settings.timeout_seconds / 2):
                    bill.prompt_tokens = bill.completion_tokens = 0
                elif not habits.reply_tokens:  # A reply that never ends can't show that the limit is ignored.
                    habits.ignores_limit = True
                raise
            answer = chat.read_completion(completion, self.name, question, self._settings.price_of(self.name))
            call = answer.call
            call.latency_seconds = time.monotonic() - started
            bill.prompt_tokens, bill.completion_tokens = call.prompt_tokens, call.completion_tokens
        habits.reply_tokens.append(call.completion_tokens)
        habits.ignores_limit |= call.completion_tokens > reply_tokens or chat.is_from_ollama(completion)
        if prompt_was_cut(call.prompt, call.prompt_tokens):
            problem = (
                f"the server read only {call.prompt_tokens} tokens of the prompt; raise its context size "
                f"(Ollama: OLLAMA_CONTEXT_LENGTH or num_ctx), or set model.max_prompt_tokens below it"
            )
            return Answer(call, None, "prompt_cut", problem)
        return answer
