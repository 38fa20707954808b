"""Suits the interpreter and the allocator to a steady flow of large, short-lived buffers."""

import ctypes
import gc

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
MIB = 2**20


def tune() -> None:
    gc.freeze()  # The collector need not walk the modules again and again.
    # By default glibc hands each batch's buffer back to the kernel, and the next must fault every page in again.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 8 * MIB)
        mallopt(_M_TRIM_THRESHOLD, 16 * MIB)
