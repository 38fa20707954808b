"""What a server's error means: trouble with this one request, or with the model for every request."""

import re
from collections.abc import Iterable
from typing import Any

from spanjudge.judges.protocol import ModelUnavailable

_OVERFLOW = re.compile(
    r"context.(length|size|window)|(prompt|input) is too long|maximum (model length|number of tokens)"
    r"|request too large",
    re.IGNORECASE,
)
_MODERATED = re.compile(r"moderation|flagged|prompt.injection|content.(filter|policy)", re.IGNORECASE)
_QUOTA = re.compile(
    r"insufficient_quota|credit.balance|billing_(not_active|hard_limit)|(spend(ing)?|usage|key).limit", re.IGNORECASE
)
_BAD_SETUP = re.compile(r"api.key|api.version|model_not_found|(invalid|unknown) model", re.IGNORECASE)
_LIMIT_REACHED = re.compile(r"(output limit|max_\w*tokens) (was |has been )?reached", re.IGNORECASE)
_LIMIT = re.compile(r"max_(completion_|output_|new_)?tokens")
_FORMAT = re.compile(r"response.format|json.(schema|object|mode)|structured.output", re.IGNORECASE)
_KEY_SHAPED = re.compile(r"\bsk-[\w*.-]+|Bearer \S+")

REPLY_CUT = "the reply was cut off; raise model.max_reply_tokens"


class Rejected(Exception):
    """The server is up, and will not take this request as it stands. `cause` is that of the `error` verdict."""

    def __init__(self, cause: str, problem: str) -> None:
        super().__init__(problem)
        self.cause = cause


def explain(server: str, status: int, said: str, retry_after: float | None = None) -> Rejected | ModelUnavailable:
    message = f"{server} answered {status}: {said}"
    if status == 401:  # Its text often quotes a part of the key.
        return ModelUnavailable("refused", f"{server} answered 401: it does not accept the key")
    if status in (400, 403) and _MODERATED.search(said):  # Its text may quote the prompt, and so say anything.
        return Rejected("refused_reply", "the provider's content filter refused the prompt")
    if status == 402 or _QUOTA.search(said):
        return ModelUnavailable("quota", message, retry_after)
    if status == 413 or (status in (400, 422, 429, 500) and _OVERFLOW.search(said)):
        return Rejected("context_overflow", f"the prompt is too long; lower model.max_prompt_tokens ({message})")
    if status == 429:
        return ModelUnavailable("rate_limited", message, retry_after)
    if status == 408:
        return ModelUnavailable("timeout", message, retry_after)
    if status == 409 or status >= 500:
        return ModelUnavailable("server_error", message, retry_after)
    if status not in (400, 422) or _BAD_SETUP.search(said):
        return ModelUnavailable("refused", message)
    if _LIMIT_REACHED.search(said):  # GPT-5 says so when its reasoning took the whole reply.
        return Rejected("reply_cut", REPLY_CUT)
    return Rejected("rejected_request", message)


def refused_feature(body: dict[str, Any], error: Rejected) -> str | None:
    """The optional part of the request that the server complains of."""
    if error.cause != "rejected_request":
        return None
    if "temperature" in body and "temperature" in str(error).lower():
        return "temperature"
    if _LIMIT.search(str(error)):
        for limit in body.keys() & {"max_completion_tokens", "max_tokens"}:
            return limit
    if "response_format" in body and _FORMAT.search(str(error)):
        return str(body["response_format"]["type"])
    return None


def without_keys(text: str, keys: Iterable[str]) -> str:
    for key in filter(None, keys):
        # A dummy key such as "x" must not eat the letters of other words.
        text = text.replace(key, "[key]") if len(key) >= 8 else re.sub(rf"\b{re.escape(key)}\b", "[key]", text)
    return _KEY_SHAPED.sub("[key]", text)
