"""The one place that uses the `openai` package, and turns its exceptions into ours."""

import asyncio
import json
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
import openai

from spanjudge.judges.model.chat import OVERFLOW, Rejected
from spanjudge.judges.model.fencing import encodable
from spanjudge.judges.protocol import ModelUnavailable

AZURE_API_VERSION = "2024-10-21"
"""The first stable one with structured output."""
MAX_RETRY_AFTER_SECONDS = 3_600
KEY_VARIABLES = ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN")

_QUOTA = re.compile(r"insufficient_quota|credit.balance|billing_(not_active|hard_limit)|spend_limit", re.IGNORECASE)
_BAD_SETUP = re.compile(r"api.key|model_not_found|(invalid|unknown) model", re.IGNORECASE)
_KEY_SHAPED = re.compile(r"\bsk-[\w*.-]+|Bearer \S+")


class Endpoint:
    """The server that the environment names."""

    def __init__(self, timeout_seconds: float) -> None:
        self._timeout = timeout_seconds
        try:
            self._client = _client(timeout_seconds)
        except (openai.OpenAIError, httpx2.InvalidURL, ValueError, OSError) as error:
            raise ModelUnavailable("refused", f"the model's client can't start: {_without_keys(str(error))}") from None
        self._server = f"the model server at {self._client.base_url.netloc.decode()}"

    async def close(self) -> None:
        await self._client.close()

    async def complete(self, body: dict[str, Any]) -> Any:
        """The decoded reply, or None if it is no JSON. Raises `Rejected` or `ModelUnavailable`."""
        # Errors are raised `from None`: the library's own hold the request, and so the key.
        try:
            async with asyncio.timeout(self._timeout):
                # `chat.completions.create` would spend more time on checking types than we do on all else.
                reply = await self._client.post("/chat/completions", body=body, cast_to=bytes)
        except openai.APIStatusError as error:
            raise self._explain(error.status_code, error.response.text, _retry_after(error.response.headers)) from None
        except TimeoutError:
            raise ModelUnavailable("timeout", f"{self._server} gave no answer in {self._timeout:g} s") from None
        except Exception as error:  # The transport lets some of aiohttp's own through.
            cause = _root_cause(error)
            raise ModelUnavailable("unreachable", f"{self._server} can't be reached: {cause}") from None
        try:
            completion = json.loads(reply, strict=False)
        except (ValueError, RecursionError):
            return None
        match completion:
            # A gateway that sent its 200 early can only report its provider's status in the body.
            case {"error": {"code": int(status)}} if 400 <= status < 600:
                raise self._explain(status, reply.decode(errors="replace"), None)
        return completion

    def _explain(self, status: int, text: str, wait: float | None) -> Exception:
        said = _without_keys(" ".join(encodable(text).split()))[:500]
        message = f"{self._server} answered {status}: {said}"
        if status == 401:  # Its text often quotes a part of the key.
            return ModelUnavailable("refused", f"{self._server} answered 401: it does not accept the key")
        if status == 402 or _QUOTA.search(said):
            return ModelUnavailable("quota", message, wait)
        if status == 429:
            return ModelUnavailable("rate_limited", message, wait)
        if status == 408:
            return ModelUnavailable("timeout", message, wait)
        if status == 500 and OVERFLOW.search(said):  # No amount of waiting would cure it.
            return Rejected(f"{status}: {said}")
        if status == 409 or status >= 500:
            return ModelUnavailable("server_error", message, wait)
        if status in (400, 413, 422) and not _BAD_SETUP.search(said):
            return Rejected(f"{status}: {said}")
        return ModelUnavailable("refused", message)


def _client(timeout_seconds: float) -> openai.AsyncOpenAI:
    base_url, azure = _variable("OPENAI_BASE_URL"), _variable("AZURE_OPENAI_ENDPOINT")
    key = _variable("OPENAI_API_KEY")
    if not (base_url or azure or key):
        raise ValueError("set OPENAI_API_KEY, OPENAI_BASE_URL or AZURE_OPENAI_ENDPOINT")
    # The default transport's pool takes time quadratic in the requests in flight. Callers limit those.
    limits = httpx2.Limits(max_connections=0, keepalive_expiry=4)
    shared: dict[str, Any] = {
        "http_client": openai.DefaultAioHttpClient(limits=limits, follow_redirects=False),
        "timeout": httpx2.Timeout(None, connect=min(10, timeout_seconds)),
        "max_retries": 0,
    }
    if azure and not base_url:
        version = _variable("OPENAI_API_VERSION") or AZURE_API_VERSION
        return openai.AsyncAzureOpenAI(azure_endpoint=azure, api_version=version, **shared)
    # A local server needs no key, but the library insists on one.
    return openai.AsyncOpenAI(base_url=base_url or "https://api.openai.com/v1", api_key=key or "none", **shared)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _without_keys(text: str) -> str:
    for key in filter(None, map(_variable, KEY_VARIABLES)):
        # A dummy key such as "x" must not eat the letters of other words.
        text = text.replace(key, "[key]") if len(key) >= 8 else re.sub(rf"\b{re.escape(key)}\b", "[key]", text)
    return _KEY_SHAPED.sub("[key]", text)


def _root_cause(error: BaseException) -> str:
    """Without the exception's own text, which may quote a header or a URL with a password."""
    while error.__cause__:
        error = error.__cause__
    if isinstance(error, ConnectionError) and error.errno:
        return os.strerror(error.errno)
    return type(error).__name__


def _retry_after(headers: httpx2.Headers) -> float | None:
    readers: tuple[Callable[[], float], ...] = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    )
    for read in readers:
        with suppress(KeyError, ValueError, OverflowError):
            return min(max(0.0, read()), MAX_RETRY_AFTER_SECONDS)
    return None
