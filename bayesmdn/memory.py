"""Keeping the memory that one chunk of rows frees for the next."""

import ctypes
import platform
from functools import cache

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
KEPT_BYTES = 2**26


@cache
def keep_freed_memory() -> None:
    """Stop glibc handing each chunk's arrays back to the system, to be faulted in again.

    These are the limits that it would reach by itself once a large array had been freed, unless
    the environment holds them down, as Dask's workers do. They apply to the whole process.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, KEPT_BYTES // 2)
        mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)
