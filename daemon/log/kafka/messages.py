"""How values and positions are written in Kafka.

A packed value that is too large for one message goes in pieces. The last is sent once the others are durable, and
lists their offsets. So a value is all there or not there, whoever else writes in between, and it has one offset.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from aiokafka import AIOKafkaProducer, ConsumerRecord, OffsetAndMetadata

from spanjudge.daemon.log.packing import FORMAT, require_known, unpack
from spanjudge.daemon.log.protocol import Position, Record

_PIECE_BYTES = 2**19
_FORMAT = "spanjudge.format"
_PIECE = "spanjudge.piece"
_EARLIER_PIECES = "spanjudge.earlier-pieces"


async def send(producer: AIOKafkaProducer, topic: str, values: Sequence[tuple[int, bytes]]) -> None:
    """Returns when the brokers have acknowledged every packed value."""
    versioned = [(_FORMAT, b"%d" % FORMAT)]
    deliveries: list[asyncio.Future[object]] = []
    try:
        for partition, packed in values:
            *pieces, last = (packed[at : at + _PIECE_BYTES] for at in range(0, len(packed), _PIECE_BYTES))
            offsets = []
            for piece in pieces:
                sent = await producer.send_and_wait(topic, piece, None, partition, headers=[*versioned, (_PIECE, b"")])
                offsets.append(b"%d" % sent.offset)
            headers = [*versioned, (_EARLIER_PIECES, b" ".join(offsets))] if offsets else versioned
            deliveries.append(await producer.send(topic, last, None, partition, headers=headers))
        for delivery in deliveries:
            await delivery
    finally:
        for delivery in deliveries:  # Or asyncio would log each failure after the first as never retrieved.
            if not delivery.cancel() and not delivery.cancelled():
                delivery.exception()


def is_piece(message: ConsumerRecord) -> bool:
    return _PIECE in _headers(message)


def has_pieces(message: ConsumerRecord) -> bool:
    return _EARLIER_PIECES in _headers(message)


async def to_record(message: ConsumerRecord, fetch: Callable[[int], Awaitable[ConsumerRecord]]) -> Record:
    """Another program's message, which has no format header, is taken as it is."""
    headers, value = _headers(message), message.value or b""
    if _FORMAT in headers:
        pieces = [(await fetch(int(offset))).value for offset in headers.get(_EARLIER_PIECES, b"").split()]
        value = unpack(b"".join([*pieces, value]))
    return Record(message.offset, message.timestamp / 1000, value)


def _headers(message: ConsumerRecord) -> dict[str, bytes]:
    headers = dict(message.headers)
    if (version := headers.get(_FORMAT) or b"").isdigit():
        require_known(int(version), f"record {message.offset} of {message.topic}/{message.partition}")
    return headers


def to_commit(position: Position) -> OffsetAndMetadata:
    return OffsetAndMetadata(position.offset, f"{FORMAT} {position.mark} {position.recall} {position.note}")


def to_position(commit: OffsetAndMetadata) -> Position:
    version, *rest = (commit.metadata or "").split(" ", 3)
    if not version.isdecimal():  # Never committed, or moved with Kafka's own tools.
        offset = max(commit.offset, 0)
        return Position(offset, offset, offset)
    require_known(int(version), "a consumer group's position")
    mark, recall, note = rest
    return Position(commit.offset, int(mark), int(recall), note)
