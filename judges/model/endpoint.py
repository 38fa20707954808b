"""The one place that uses the `openai` package, and turns its exceptions into ours."""

import asyncio
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
import openai

from spanjudge.judges.model.entra import EntraTokens
from spanjudge.judges.model.fencing import encodable
from spanjudge.judges.model.server_errors import explain, without_keys
from spanjudge.judges.protocol import ModelUnavailable

AZURE_API_VERSION = "2025-04-01-preview"
"""The last dated one. The stable 2024-10-21 refuses reasoning models."""
MAX_RETRY_AFTER_SECONDS = 3_600
KEY_VARIABLES = ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN", "AZURE_CLIENT_SECRET")


class Endpoint:
    """The server that the environment names."""

    def __init__(self, timeout_seconds: float) -> None:
        self._timeout = timeout_seconds
        try:
            self._entra = EntraTokens() if _signs_in_to_azure() else None
            self._client = _client(timeout_seconds, self._entra)
        except (openai.OpenAIError, httpx2.InvalidURL, ValueError, OSError) as error:
            raise ModelUnavailable("refused", f"the model's client can't start: {_without_keys(str(error))}") from None
        self._server = f"the model server at {self._client.base_url.netloc.decode()}"

    async def close(self) -> None:
        await self._client.close()
        if self._entra:
            await self._entra.close()

    async def complete(self, body: dict[str, Any]) -> Any:
        """The decoded reply. Raises `Rejected` or `ModelUnavailable`."""
        # Errors are raised `from None`: the library's own hold the request, and so the key.
        try:
            async with asyncio.timeout(self._timeout):
                # `chat.completions.create` would spend more time on checking types than we do on all else.
                reply = await self._client.post("/chat/completions", body=body, cast_to=bytes)
        except openai.APIStatusError as error:
            raise self._explain(error.status_code, error.response.text, _retry_after(error.response.headers)) from None
        except ModelUnavailable as error:
            raise ModelUnavailable(error.cause, _tidy(str(error))) from None
        except TimeoutError:
            raise ModelUnavailable("timeout", f"{self._server} gave no answer in {self._timeout:g} s") from None
        except Exception as error:  # The transport lets some of aiohttp's own through.
            cause = _root_cause(error)
            raise ModelUnavailable("unreachable", f"{self._server} can't be reached: {cause}") from None
        try:
            completion = json.loads(reply, strict=False)
        except (ValueError, RecursionError):
            completion = None
        match completion:
            # A gateway that sent its 200 early can only report its provider's status in the body.
            case {"error": {"code": int(status)}} | {"choices": [{"error": {"code": int(status)}}]} if (
                400 <= status < 600
            ):
                raise self._explain(status, reply.decode(errors="replace"), None)
            case {"choices": _}:
                return completion
        said = _tidy(reply.decode(errors="replace"))  # Such as a proxy's page for signing in.
        raise ModelUnavailable("server_error", f"{self._server} answered with no chat completion: {said}")

    def _explain(self, status: int, text: str, retry_after: float | None) -> Exception:
        return explain(self._server, status, _tidy(text), retry_after)


def _signs_in_to_azure() -> bool:
    """Only when asked to: left to itself, Azure's library looks for credentials all over the machine and network."""
    given = any(map(_variable, ("OPENAI_BASE_URL", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN")))
    return bool(_variable("AZURE_OPENAI_ENDPOINT") and _variable("AZURE_TOKEN_CREDENTIALS")) and not given


def _client(timeout_seconds: float, entra: EntraTokens | None) -> openai.AsyncOpenAI:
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
        key, token = _variable("AZURE_OPENAI_API_KEY"), _variable("AZURE_OPENAI_AD_TOKEN")
        if not (key or token or entra):
            raise ValueError("set AZURE_OPENAI_API_KEY, or AZURE_TOKEN_CREDENTIALS to sign in with Entra")
        version = _variable("OPENAI_API_VERSION") or AZURE_API_VERSION
        shared |= {"azure_ad_token_provider": entra.token} if entra else {}
        return openai.AsyncAzureOpenAI(azure_endpoint=azure, api_version=version, **shared)
    # A local server needs no key, but the library insists on one.
    return openai.AsyncOpenAI(base_url=base_url or "https://api.openai.com/v1", api_key=key or "none", **shared)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _tidy(text: str) -> str:
    return _without_keys(" ".join(encodable(text).split()))[:500]


def _without_keys(text: str) -> str:
    return without_keys(text, map(_variable, KEY_VARIABLES))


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
