"""How both logs hold a value: compressed, beside the version of its format."""

import zstandard

from spanjudge.daemon.errors import UserError

FORMAT = 2
READ_BYTES = 2**20
"""A read ends with the record that takes it past this many unpacked bytes."""
READ_RECORDS = 1000
_QUICK = zstandard.ZstdCompressionParameters.from_level(-3, window_log=21, hash_log=16)
"""Quicker than level 1, and somewhat larger. It looks 2 MB back, to find the history that each span repeats."""


def pack(value: bytes) -> bytes:
    return zstandard.ZstdCompressor(compression_params=_QUICK).compress(value)


def unpack(packed: bytes) -> bytes:
    """A damaged value comes back as it is, so that its stage makes a dead letter of it and moves on."""
    try:
        return zstandard.decompress(packed)
    except zstandard.ZstdError:
        return packed


def require_known(version: int, what: str, newest: int = FORMAT) -> None:
    if version > newest:
        raise UserError(f"{what} has format {version}, and this spanjudge reads up to {newest}: upgrade it")
