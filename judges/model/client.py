"""Asks a live model: adapts to what its server refuses, and tries an unusable reply once more."""

import asyncio
import importlib
import re
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Self

from spanjudge.judges.model import chat
from spanjudge.judges.model.fitting import count_tokens
from spanjudge.judges.model.settings import ModelSettings
from spanjudge.judges.protocol import Answer, Model, Question

if TYPE_CHECKING:
    from spanjudge.judges.model.endpoint import Endpoint

CONTEXT_SIZE_STEP = 256
LONG_PROMPT_CHARACTERS = 12_000

_FORMAT = re.compile(r"response.format|json.(schema|object|mode)|structured.output", re.IGNORECASE)
_WORD = re.compile(r"\w+")


class Models:
    """The live models of one process, over one pool of connections."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._models: dict[str, Model] = {}
        self._endpoint: Endpoint | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._endpoint:
            await self._endpoint.close()
            self._endpoint = None

    def for_judge(self, judge: str) -> Model:
        name = self._settings.required_for(judge)
        return self._models.setdefault(name, LiveModel(name, self._settings, self._complete))

    async def _complete(self, body: dict[str, Any]) -> Any:
        if self._endpoint is None:
            # Importing `openai` takes a second, which must hold up neither the start nor the other stages.
            module = await asyncio.to_thread(importlib.import_module, "spanjudge.judges.model.endpoint")
            self._endpoint = self._endpoint or module.Endpoint(self._settings.timeout_seconds)
        return await self._endpoint.complete(body)


class LiveModel:
    def __init__(self, name: str, settings: ModelSettings, complete: Callable[[dict[str, Any]], Awaitable[Any]]):
        self.name = name
        self._settings = settings
        self._complete = complete
        self._refused: set[str] = set()

    async def ask(self, question: Question) -> Answer:
        reply_tokens = self._settings.max_reply_tokens
        first = await self._attempt(question, reply_tokens)
        if first.value is not None or first.cause == "context_overflow":  # Only its judge can shorten a question.
            return first
        if first.cause == "reply_cut":
            reply_tokens *= 2
        return chat.after(first, await self._attempt(chat.reminded(question), reply_tokens))

    async def _attempt(self, question: Question, reply_tokens: int) -> Answer:
        started = time.monotonic()
        try:
            completion = await self._send(question, reply_tokens)
        except chat.Rejected as error:
            answer = chat.unanswered(self.name, question, *_explain(str(error)))
        else:
            answer = chat.read_completion(completion, self.name, question, self._settings.price_of(self.name))
            if _prompt_was_cut(answer.call.prompt, read := answer.call.prompt_tokens):
                problem = (
                    f"the server read only {read} tokens of the prompt; raise its context size "
                    f"(Ollama: OLLAMA_CONTEXT_LENGTH or num_ctx), or set model.max_prompt_tokens below it"
                )
                answer = Answer(answer.call, None, "prompt_cut", problem)
        answer.call.latency_seconds = time.monotonic() - started
        return answer

    async def _send(self, question: Question, reply_tokens: int) -> Any:
        while True:  # Ends, as each round gives up one of a few features.
            body = chat.request_body(self.name, question, reply_tokens, self._refused)
            try:
                return await self._complete(body)
            except chat.Rejected as error:
                if not (feature := _refused_feature(body, str(error))):
                    raise
                self._refused.add(feature)


def _refused_feature(body: dict[str, Any], complaint: str) -> str | None:
    """Read from the request that was refused, so that many in flight all draw the same lesson."""
    if chat.OVERFLOW.search(complaint):
        return None
    if "temperature" in body and "temperature" in complaint.lower():
        return "temperature"
    if re.search(r"max_(completion_)?tokens", complaint):
        for limit in body.keys() & {"max_completion_tokens", "max_tokens"}:
            return limit
    if "response_format" in body and _FORMAT.search(complaint):
        return str(body["response_format"]["type"])
    return None


def _explain(complaint: str) -> tuple[str, str]:
    if chat.OVERFLOW.search(complaint):
        return "context_overflow", f"the prompt is too long for the model; lower model.max_prompt_tokens ({complaint})"
    if "content_filter" in complaint:
        return "refused_reply", "the provider's content filter refused the prompt"
    return "rejected_request", f"the model server answered {complaint}"


def _prompt_was_cut(prompt: str, tokens_read: int) -> bool:
    """A server that cuts silently reports its context size, or at any rate far too little.

    A prompt may come to a round size by chance, but then its second attempt, which is a line longer, does not.
    """
    if tokens_read % CONTEXT_SIZE_STEP == 0:
        return tokens_read < count_tokens(prompt) + sum(map(str.isdigit, prompt))  # Some models spend a token a digit.
    return len(prompt) > max(LONG_PROMPT_CHARACTERS, 6 * tokens_read) and tokens_read < len(_WORD.findall(prompt))
