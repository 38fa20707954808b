"""Sends batches to an OTLP/HTTP receiver."""

import asyncio
import logging
import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

import aiohttp
import msgspec
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status

from spanjudge.collectors.otlp.batch import Batch
from spanjudge.collectors.otlp.limits import MIB
from spanjudge.collectors.otlp.signals import LAYOUTS, Signal

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 300.0
"""How long one request is retried for, as by a Collector."""
_REQUEST_BYTES = 2 * MIB
_PROTOBUF = "application/x-protobuf"
_NOT_OTLP = "that is no OTLP reply. Is it the daemon's OTLP/HTTP port?"
_RETRYABLE = (429, 502, 503, 504)


class SendError(Exception):
    """The receiver can't be reached, or refuses for good."""


class Receipt(msgspec.Struct):
    accepted: Counter[Signal] = msgspec.field(default_factory=Counter)
    rejected: Counter[str] = msgspec.field(default_factory=Counter)
    """By reason, whether they were left out here or by the receiver."""


class _TryAgain(Exception):
    def __init__(self, cause: str, delay: float = 1.0) -> None:
        super().__init__(cause)
        self.delay = delay


async def send(batches: Sequence[Batch], endpoint: str, token: str | None, receipt: Receipt) -> None:
    """Raises `SendError`, and `receipt` then says how far it came."""
    for batch in batches:
        receipt.rejected.update(batch.rejected)
    headers = {"Content-Type": _PROTOBUF} | ({"Authorization": f"Bearer {token}"} if token else {})
    async with aiohttp.ClientSession(headers=headers, timeout=aiohttp.ClientTimeout(60)) as session:
        sender = _Sender(session, endpoint)
        for batch in _by_trace(batches):
            rejected = await sender.deliver(batch)
            receipt.accepted[batch.signal] += batch.count - rejected
            receipt.rejected += {"by the receiver": rejected}


def _by_trace(batches: Sequence[Batch]) -> Iterator[Batch]:
    """Regroups the records so that each trace travels together, its log records first.

    A daemon judges a trace moments after its root, and would not wait for a part that lay in another file.
    """
    shares = math.ceil(sum(len(batch.body) for batch in batches) / _REQUEST_BYTES)
    bodies: dict[tuple[int, Signal], list[bytes]] = defaultdict(list)
    for batch in batches:
        for share, body in batch.split(shares):
            bodies[share, batch.signal].append(body)
    for share in range(shares):
        for signal in (Signal.LOGS, Signal.TRACES):
            joined = bytearray()  # Protobuf messages, end to end, are one message.
            for body in bodies.pop((share, signal), ()):
                if joined and len(joined) + len(body) > 4 * _REQUEST_BYTES:
                    yield Batch.from_protobuf(signal, bytes(joined))
                    joined.clear()
                joined += body
            if joined:
                yield Batch.from_protobuf(signal, bytes(joined))


class _Sender:
    def __init__(self, session: aiohttp.ClientSession, endpoint: str) -> None:
        self._session = session
        self._endpoint = endpoint
        self._reached = False

    async def deliver(self, batch: Batch) -> int:
        """How many of the records the receiver rejected."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        told = False
        while True:
            try:
                return await self._post(batch)
            except _TryAgain as refusal:
                if time.monotonic() + refusal.delay > deadline:
                    raise SendError(f"{refusal}; gave up after {PATIENCE_SECONDS:.0f} s") from refusal
                if not told:
                    logger.warning("%s; trying again", refusal)
                    told = True
                await asyncio.sleep(refusal.delay)

    async def _post(self, batch: Batch) -> int:
        url = f"{self._endpoint}/v1/{batch.signal}"
        try:
            async with self._session.post(url, data=batch.body, allow_redirects=False) as response:
                body = await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            cause = f"can't reach {self._endpoint}: {_why(error)}"
            if self._reached:  # The daemon may be restarting.
                raise _TryAgain(cause) from error
            raise SendError(f"{cause}. Is `spanjudge serve` running, and is that its OTLP/HTTP port?") from error
        self._reached = True
        is_otlp = response.content_type == _PROTOBUF
        if response.status == 200 and is_otlp:
            layout = LAYOUTS[batch.signal]
            with suppress(DecodeError):
                return int(getattr(layout.response.FromString(body).partial_success, layout.rejected_field))
        cause = f"{url} answered {response.status}: {_message(body) if is_otlp else _NOT_OTLP}"
        if response.status not in _RETRYABLE:
            raise SendError(cause)
        delay = response.headers.get("Retry-After", "")
        raise _TryAgain(cause, max(float(delay), 0.1) if delay.isdecimal() else 1.0)


def _why(error: Exception) -> str:
    match error:
        case aiohttp.InvalidURL():
            return "it is no valid address"
        case aiohttp.ClientResponseError():
            return "its answer is not HTTP/1.1"
    return " ".join(str(error).split()) or "no answer"


def _message(body: bytes) -> str:
    try:
        return "".join(filter(str.isprintable, Status.FromString(body).message[:300]))
    except DecodeError:
        return _NOT_OTLP
