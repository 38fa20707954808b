"""Checks a sender's token, in each place where SDKs put one."""

import base64
import hashlib
import hmac
from collections.abc import Iterable, Iterator, Mapping

from pydantic import SecretStr


class Tokens:
    def __init__(self, tokens: Iterable[SecretStr]) -> None:
        # A token that was read from a file often ends in a line break, which no header can.
        self._digests = [_digest(token.get_secret_value().strip()) for token in tokens]

    def admit(self, headers: Mapping[str, str]) -> bool:
        """Digests are compared, so that the time taken tells nothing of a token, not even its length."""
        offered = [_digest(token) for token in _offered(headers) if token]
        return not self._digests or any(hmac.compare_digest(one, own) for one in offered for own in self._digests)


def _offered(headers: Mapping[str, str]) -> Iterator[str]:
    yield headers.get("x-api-key", "")  # LangSmith
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        yield credentials.strip()
    elif scheme.lower() == "basic":  # Langfuse and MLflow
        try:
            yield base64.b64decode(credentials).decode().partition(":")[2]
        except ValueError:
            return


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="surrogateescape")).digest()
