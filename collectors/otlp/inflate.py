"""Decompression under a size limit."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import zstandard

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.otlp.limits import MIB, TooLarge

ENCODINGS = ("gzip", "x-gzip", "deflate", "zlib", "zstd")


def inflate(data: bytes, encoding: str, limit: int) -> bytes:
    """`encoding` is one of `ENCODINGS`. Streams that follow one another are joined, as by `zcat`."""
    start: Callable[[], Any]
    # A step is short enough that, at the format's best ratio, it can't overshoot the limit by more than 16 MiB.
    if encoding == "zstd":
        start, step = zstandard.ZstdDecompressor().decompressobj, 512
    else:
        start, step = partial(zlib.decompressobj, _window_bits(data, encoding)), 16_384
    inflated = bytearray()
    position = 0
    try:
        while position < len(data):
            stream = start()
            while not stream.eof:
                if not (piece := data[position : position + step]):
                    raise InputError(f"the {encoding} data is cut short")
                inflated += stream.decompress(piece)
                position += len(piece) - len(stream.unused_data)
                if len(inflated) > limit:
                    raise TooLarge(f"over {limit // MIB} MiB after inflating")
    except (zlib.error, zstandard.ZstdError) as error:
        raise InputError(f"not valid {encoding} data: {error}") from error
    return bytes(inflated)


def _window_bits(data: bytes, encoding: str) -> int:
    """HTTP's `deflate` has a zlib header, which some clients leave off."""
    if encoding == "deflate" and (int.from_bytes(data[:2]) % 31 or int.from_bytes(data[:1]) & 0x0F != zlib.DEFLATED):
        return -zlib.MAX_WBITS
    return zlib.MAX_WBITS | 32
