"""Going through many items a few at a time."""

from collections.abc import Iterator

# Temporaries of this many floats, three or four at once, stay in the processor's cache.
BLOCK_FLOATS = 2**15


def blocks(count: int, floats_each: int, budget: int = BLOCK_FLOATS) -> Iterator[slice]:
    """Slices that cover `count` items, each within `budget` floats but never empty."""
    size = max(1, budget // max(1, floats_each))
    return (slice(start, min(start + size, count)) for start in range(0, count, size))
