"""What happens to an export request, whichever transport brought it."""

import asyncio
from collections.abc import AsyncIterable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from enum import StrEnum
from typing import Any, Protocol, TypeVar

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.otlp import limits
from spanjudge.collectors.otlp.batch import Batch
from spanjudge.collectors.otlp.from_json import load_json
from spanjudge.collectors.otlp.inflate import inflate
from spanjudge.collectors.otlp.signals import LAYOUTS, Signal
from spanjudge.collectors.otlp.tokens import Tokens

T = TypeVar("T")

_SMALL_JSON_BYTES, _SMALL_PROTOBUF_BYTES = 64 * 1024, 2 * limits.MIB
"""Up to here a request is parsed on the event loop, since a thread would cost more than the work."""


class Refusal(StrEnum):
    """Why the receiver itself refuses a request. The sink adds causes of its own, through `Busy`."""

    UNAUTHENTICATED = "unauthenticated"
    MALFORMED = "malformed"
    TOO_LARGE = "too_large"
    UNSUPPORTED = "unsupported"
    WRONG_PATH = "wrong_path"
    IN_FLIGHT = "in_flight"
    SLOW_UPLOAD = "slow_upload"


class Refused(Exception):
    """A request of which nothing was acknowledged."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class Busy(Refused):
    """The sender should try again, after `retry_after` seconds."""

    def __init__(self, cause: str, message: str, retry_after: float = 1.0) -> None:
        super().__init__(cause, message)
        # Python's exporters have ten seconds in all, and drop the batch at once when told to wait longer.
        self.retry_after = min(retry_after, 5.0)


class Sink(Protocol):
    async def accept(self, batch: Batch) -> None:
        """Returns once the batch is durable, or raises `Busy`. A batch may hold nothing but rejections."""

    def refused(self, reason: str) -> None:
        """Told of every request that is refused whole, with a `Refusal` or the cause of its own `Busy`."""


class Ingest:
    def __init__(self, tokens: Tokens, sink: Sink) -> None:
        self.sink = sink
        self._tokens = tokens
        self._in_flight = 0
        # Few, because a request takes several times its size while it is being parsed.
        self._workers = ThreadPoolExecutor(2, "ingest")

    async def export(
        self,
        signal: Signal | None,
        headers: Mapping[str, str],
        chunks: AsyncIterable[bytes],
        encoding: str | None = None,
        is_json: bool = False,
    ) -> Any:
        """The response message, once the sink has the records. Raises `Refused`.

        Metrics have no `signal` and no response: they are taken and discarded.
        """
        if not self._tokens.admit(headers):
            raise Refused(Refusal.UNAUTHENTICATED, "send a valid token, in the header `authorization: Bearer TOKEN`")
        held = 0

        def hold(size: int) -> None:
            nonlocal held
            if size > limits.REQUEST_BYTES:
                raise limits.TooLarge(f"over {limits.REQUEST_BYTES // limits.MIB} MiB: send smaller batches")
            if self._in_flight - held + size > limits.IN_FLIGHT_BYTES:
                raise Busy(Refusal.IN_FLIGHT, "too many requests are in flight")
            self._in_flight += size - held
            held = size

        try:
            body = await _upload(chunks, hold)
            if signal is None:
                return None
            if encoding:
                body = await self._aside(inflate, body, encoding, limits.REQUEST_BYTES)
                hold(len(body))
            small = len(body) <= (_SMALL_JSON_BYTES if is_json else _SMALL_PROTOBUF_BYTES)
            batch = _parse(signal, body, is_json) if small else await self._aside(_parse, signal, body, is_json)
            if batch.count or batch.rejected:
                await self.sink.accept(batch)
            return _response(batch)
        except limits.TooLarge as error:
            raise Refused(Refusal.TOO_LARGE, str(error)) from error
        except InputError as error:
            raise Refused(Refusal.MALFORMED, str(error)) from error
        finally:
            self._in_flight -= held

    def close(self) -> None:
        self._workers.shutdown(wait=False, cancel_futures=True)

    async def _aside(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._workers, work, *arguments)


async def _upload(chunks: AsyncIterable[bytes], hold: Callable[[int], None]) -> bytes:
    pieces: list[bytes] = []
    size = 0
    try:
        async with asyncio.timeout(limits.UPLOAD_SECONDS):
            async for chunk in chunks:
                size += len(chunk)
                hold(size)
                if pieces and len(pieces[-1]) < 1024:  # A list of tiny chunks would weigh many times their size.
                    pieces[-1] += chunk
                else:
                    pieces.append(chunk)
    except TimeoutError:
        raise Busy(Refusal.SLOW_UPLOAD, f"the request took over {limits.UPLOAD_SECONDS:.0f} s to arrive") from None
    return b"".join(pieces)


def _parse(signal: Signal, body: bytes, is_json: bool) -> Batch:
    return Batch.from_json(signal, load_json(body)) if is_json and body else Batch.from_protobuf(signal, body)


def _response(batch: Batch) -> Any:
    layout = LAYOUTS[batch.signal]
    if not batch.faulty:
        return layout.response()
    return layout.response(partial_success={layout.rejected_field: batch.faulty, "error_message": batch.complaint})
