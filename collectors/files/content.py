"""Tells a file's compression and encoding from its bytes."""

import re
from collections.abc import Iterator

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.files.errors import NotTraces, at
from spanjudge.collectors.files.shapes import batches_in_json
from spanjudge.collectors.otlp import limits
from spanjudge.collectors.otlp.batch import Batch, Rejection, Signal
from spanjudge.collectors.otlp.inflate import inflate

_MAGIC = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
_FRAMED = re.compile(rb"[\x00-\x08]...(\n|\{\"|\x28\xb5\x2f\xfd)", re.DOTALL)
"""The Collector's file exporter puts four bytes of length before each message: protobuf, JSON or zstd."""
_PROTOBUF = re.compile(rb"\n[\x80-\xff]{0,4}[\x00-\x7f](\n.{0,4096}?)?\x12", re.DOTALL)
"""A request starts with the byte of a line feed, as text may. But text has no 0x12, the tag of a second field."""


def batches_in(data: bytes) -> Iterator[tuple[str, Batch]]:
    """Each batch in a file, and its place there."""
    data = _inflated(data)
    if not _FRAMED.match(data):
        yield from _unframed(data)
        return
    position, number = 0, 0
    while position < len(data):
        start, number = position + 4, number + 1
        position = start + int.from_bytes(data[position:start])
        with at(place := f"message {number}"):
            if position > len(data):
                raise InputError("the file ends in the middle of it")
            try:
                yield from ((place, batch) for _, batch in _unframed(_inflated(data[start:position]) or b"{}"))
            except NotTraces as error:  # Were it left at that, a folder would skip the rest of the file.
                raise InputError(str(error)) from error


def _inflated(data: bytes) -> bytes:
    for magic, encoding in _MAGIC.items():
        if data.startswith(magic):
            return inflate(data, encoding, limits.FILE_BYTES)
    return data


def _unframed(data: bytes) -> Iterator[tuple[str, Batch]]:
    if _PROTOBUF.match(data) and not data.startswith(b"\n\0"):  # The latter is a blank line in UTF-16.
        yield "the request", _either_signal(data)
    else:
        yield from batches_in_json(data)


def _either_signal(body: bytes) -> Batch:
    """Protobuf doesn't name its type, but records of one signal have no valid ids when read as the other."""
    spans = Batch.from_protobuf(Signal.TRACES, body)
    if spans.count:
        return spans
    logs = Batch.from_protobuf(Signal.LOGS, body)
    if logs.count or Rejection.UNTRACED_LOG in logs.rejected:
        return logs
    return spans
