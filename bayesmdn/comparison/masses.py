"""Densities as masses on shared points, so that any distance between them is a sum.

Classes are their own points. Other targets take importance points from the pool of the chains.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions import Density, Mixture

POINTS, FEWEST_IN_A_ROW = 2**14, 24  # a mean over rows is then good to about 1%
OVERSAMPLING = 8


def masses(parts: Sequence[Density], others: Sequence[Density], seed: int) -> tuple[Array, Array]:
    """(parts, points) and (others, points), where the mean of the parts sums to 1.

    The points cover the parts alone. What another density puts elsewhere is missing from its sum,
    so its total variation from a part is the sum of the part's excess over it.
    """
    first = parts[0]
    size, rng = max(POINTS // len(first), FEWEST_IN_A_ROW), np.random.default_rng(seed)
    # The chunks, and so the points, depend on the parts alone: a verdict that stopped the chains
    # must come out the same beside other densities.
    room = len(parts) * first.source.cost * 2
    tables = []
    for rows in first.chunks.rows(room):
        own = [part.source.mixture(rows) for part in parts]
        mixtures = chain(own, (other.chunks.mixture(rows) for other in others))
        if first.classes is not None:
            table = np.array([mixture.weights for mixture in mixtures])
        else:
            points = _spread_draws(own, size, rng)
            table = np.array([mixture.pdf_at(points) for mixture in mixtures])
            table /= size * table[: len(parts)].mean(axis=0)
        tables.append(table.reshape(len(table), -1))
    whole = np.hstack(tables) / len(first)
    return whole[: len(parts)], whole[len(parts) :]


def _spread_draws(mixtures: Sequence[Mixture], size: int, rng: np.random.Generator) -> Array:
    """(rows, size[, D]) from the equal pool. Thinning sorted draws spreads them evenly."""
    step = -(-OVERSAMPLING // len(mixtures))
    draws = np.concatenate([mixture.sample(size * step, rng) for mixture in mixtures])
    stride, n_rows = step * len(mixtures), draws.shape[1]
    order = np.argsort(draws.reshape(len(draws), n_rows, -1)[..., 0], axis=0)
    kept = stride * np.arange(size)[:, None] + rng.integers(stride, size=(size, n_rows))
    return draws[np.take_along_axis(order, kept, axis=0), np.arange(n_rows)].swapaxes(0, 1)
