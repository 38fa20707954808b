"""Turns texts into vectors."""

import hashlib
import math
import os
from collections.abc import Callable, Sequence
from enum import StrEnum

from spanjudge.collectors.errors import InputError
from spanjudge.judges.benchmarks.retrieval.minilm import MiniLm
from spanjudge.judges.benchmarks.retrieval.rankers import Vector
from spanjudge.judges.benchmarks.retrieval.text import terms
from spanjudge.judges.model.fencing import encodable

Model = Callable[[Sequence[str]], Sequence[Sequence[float]]]

MAX_CHARACTERS = 4000
HASH_DIMENSIONS = 256
OPENAI_BATCH = 64
OPENAI_TIMEOUT_SECONDS = 60


class EmbedderName(StrEnum):
    OPENAI = "openai"
    LOCAL = "local"
    HASH = "hash"
    NONE = "none"


DEFAULT_MODELS = {EmbedderName.OPENAI: "text-embedding-3-small", EmbedderName.LOCAL: "Xenova/all-MiniLM-L6-v2"}


class Embedder:
    """Gives unit vectors of one length, whatever the model returns."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._dimensions = 0

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        # Half a surrogate pair can't be sent or tokenised, and a text that is too long is refused.
        vectors = self._model([encodable(text[:MAX_CHARACTERS]) for text in texts])
        if len(vectors) != len(texts):
            raise InputError(f"the embedding model returned {len(vectors)} vectors for {len(texts)} texts")
        return [self._unit(vector) for vector in vectors]

    def _unit(self, vector: Sequence[float]) -> Vector:
        self._dimensions = self._dimensions or len(vector)
        length = math.hypot(*vector)
        if not vector or len(vector) != self._dimensions or not math.isfinite(length):
            raise InputError("the embedding model returned a vector that is empty, not finite or of another length")
        return tuple(value / (length or 1) for value in vector)


def open_embedder(name: EmbedderName, model: str | None) -> Embedder | None:
    match name:
        case EmbedderName.OPENAI:
            return Embedder(_OpenAi(model or DEFAULT_MODELS[name]))
        case EmbedderName.LOCAL:
            return Embedder(MiniLm(model or DEFAULT_MODELS[name]))
        case EmbedderName.HASH:
            return Embedder(lambda texts: [_hashed(text) for text in texts])
        case EmbedderName.NONE:
            return None


def _hashed(text: str) -> list[float]:
    """A bag of words, which knows nothing of meaning."""
    vector = [0.0] * HASH_DIMENSIONS
    for term in terms(text):
        vector[int.from_bytes(hashlib.sha256(term.encode()).digest()) % HASH_DIMENSIONS] += 1
    return vector


class _OpenAi:
    def __init__(self, model: str) -> None:
        import httpx2
        import openai

        key = os.environ.get("OPENAI_API_KEY")
        if not key and not os.environ.get("OPENAI_BASE_URL"):
            raise InputError("the openai embedder needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own")
        try:
            self._client = openai.OpenAI(api_key=key or "none", timeout=OPENAI_TIMEOUT_SECONDS, max_retries=4)
        except httpx2.InvalidURL:
            raise InputError("OPENAI_BASE_URL is no valid address") from None
        self._model = model

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        starts = range(0, len(texts), OPENAI_BATCH)
        return [vector for start in starts for vector in self._request(texts[start : start + OPENAI_BATCH])]

    def _request(self, texts: Sequence[str]) -> list[list[float]]:
        import openai

        failure = f"no embeddings from {self._model} at {self._client.base_url.host}"
        try:
            reply = self._client.embeddings.create(model=self._model, input=list(texts), encoding_format="float")
            rows = sorted(reply.data, key=lambda row: row.index or 0)
            return [[float(value) for value in row.embedding] for row in rows]
        except openai.AuthenticationError:  # Its text often quotes a part of the key.
            raise InputError(f"{failure}: the server answered 401: it does not accept the key") from None
        except openai.OpenAIError as error:
            raise InputError(f"{failure}: {' '.join(str(error).split())[:300]}") from error
        except (AttributeError, TypeError, ValueError) as error:  # The client does not validate replies.
            raise InputError(f"{failure}: the reply is not a list of embeddings") from error
