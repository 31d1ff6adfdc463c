"""Modes of mixtures of multivariate normal distributions."""

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.distributions.batches import blocks, for_rows, log_sum_exp, pack, rows_of

_NEAR = 1.5  # in standard deviations; two equal components part at 2
_IN_SIGHT = 3.0
_SPARE_STARTS = 32
_MAX_STEPS = 500


def distance_factors(points: Array, means: Array, precisions: Array) -> tuple[Array, Array]:
    """Two matrices whose product (g, c) is the squared Mahalanobis distance.

    It runs from points (g, D) to components (c, D). The last row of the second is the constant.
    """
    # The expanded square would cancel far from the origin.
    origin = points[len(points) // 2]
    x, means = points - origin, means - origin
    pulls = np.einsum("cij,cj->ci", precisions, means)
    squares = (x[:, :, None] * x[:, None]).reshape(len(x), -1)
    features = np.column_stack([squares, x, np.ones(len(x))])
    constants = np.einsum("ci,ci->c", pulls, means)
    return features, np.vstack([precisions.reshape(len(means), -1).T, -2 * pulls.T, constants])


def highest_modes(log_heights: Array, means: Array, precisions: Array, k: int) -> Array:
    """(n, k, D), highest first, padded with NaN, by climbing from the promising means."""
    n, c = log_heights.shape
    each = zip(log_heights, for_rows(means, n), for_rows(precisions, n), strict=True)
    starts = [_starts(*row, limit=k + _SPARE_STARTS) for row in each]
    rows, x = np.repeat(np.arange(n), list(map(len, starts))), np.concatenate(starts)
    heights, bends = np.empty(len(x)), np.empty((*x.shape, x.shape[1]))
    for block in blocks(len(x), c * x.shape[1] ** 2, 2**19):
        own = rows[block]
        x[block], heights[block], bends[block] = _climb(
            x[block], log_heights[own], rows_of(means, own), rows_of(precisions, own)
        )
    order = np.lexsort((-heights, rows))
    rows, x, bends = rows[order], x[order], bends[order]

    first = np.searchsorted(rows, rows)
    place = np.arange(len(rows)) - first
    keep = _positive_definite(bends) | (place == 0)
    for rank in range(place.max()):
        later = np.flatnonzero(place > rank)
        gaps = x[later] - x[first[later] + rank]
        keep[later] &= np.einsum("mi,mij,mj->m", gaps, bends[later], gaps) > 1e-4
    return pack(rows[keep], x[keep], n, k)


def _starts(log_heights: Array, means: Array, precisions: Array, limit: int) -> Array:
    """One row's means that have no denser mean nearby, densest first.

    Nearness counts by both components' metrics, so that neither a broad one nor a narrow one
    hides the other.
    """
    alive = log_heights > log_heights.max() - 30
    log_heights, means, precisions = log_heights[alive], means[alive], precisions[alive]
    features, loadings = distance_factors(means, means, precisions)
    log_density = np.empty(len(means))
    near, in_sight = np.empty((2, len(means), len(means)), dtype=bool)
    for block in blocks(len(means), len(means)):
        distances = features[block] @ loadings
        near[block], in_sight[block] = distances < _NEAR**2, distances < _IN_SIGHT**2
        log_density[block] = log_sum_exp(log_heights - distances / 2)
    order = np.argsort(-log_density, kind="stable")
    rank = order.argsort()
    beaten = np.asarray((near & in_sight.T & (rank[:, None] < rank)).any(axis=0))
    return means[order[~beaten[order]][:limit]]


def _climb(
    x: Array, log_heights: Array, means: Array, precisions: Array
) -> tuple[Array, Array, Array]:
    """From x (m, D) to the summits, with the log density and its negated Hessian there."""
    x = x.copy()
    heights, bends = np.empty(len(x)), np.empty((*x.shape, x.shape[1]))
    active = np.arange(len(x))
    for _ in range(_MAX_STEPS):
        own_means, own_precisions = rows_of(means, active), rows_of(precisions, active)
        gaps = own_means - x[active, None]
        pulls = np.einsum("...ij,...j->...i", own_precisions, gaps)
        terms = log_heights[active] - np.einsum("mci,mci->mc", gaps, pulls) / 2
        heights[active] = log_sum_exp(terms)
        shares = np.exp(terms - heights[active, None])[:, None]
        gradient = (shares @ pulls)[:, 0]
        metric = (shares @ own_precisions.reshape(*own_precisions.shape[:2], -1)).reshape(
            bends[active].shape
        )
        scores = pulls - gradient[:, None]
        bends[active] = metric - (shares * scores.swapaxes(1, 2)) @ scores
        # The mean-shift step always ascends. Newton's is quicker, and safe when it is short.
        concave = _positive_definite(bends[active])[:, None, None]
        step = _solve(np.where(concave, bends[active], metric), gradient)
        length = np.einsum("mi,mij,mj->m", step, metric, step)
        x[active] += np.where(length[:, None] < 0.25, step, _solve(metric, gradient))
        active = active[length > 1e-12]
        if not active.size:
            break
    return x, heights, bends


def _solve(matrices: Array, vectors: Array) -> Array:
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]


def _positive_definite(matrices: Array) -> Array:
    return np.linalg.eigvalsh(matrices)[:, 0] > 0
