"""The memory budget, in floats, and going through many items within it."""

import ctypes
import platform
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate, pairwise

BUDGET_FLOATS = 3 * 2**24  # 400 MB: the most that is held to save working it out again
# These two are for speed: a matrix product's operands, or an elementwise formula's three or four
# temporaries, then stay in the processor's cache.
CHUNK_FLOATS, BLOCK_FLOATS = 2**20, 2**15

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
KEPT_BYTES = 2**26


def blocks(count: int, floats_each: int, budget: int = BLOCK_FLOATS) -> Iterator[slice]:
    """Slices that cover `count` items, each within `budget` floats but never empty."""
    size = max(1, budget // max(1, floats_each))
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def slices(sizes: Iterable[int]) -> list[slice]:
    """Slices of these lengths, end to end."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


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
