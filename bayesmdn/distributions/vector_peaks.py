"""Modes of mixtures of multivariate normal distributions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayesmdn._core.memory import blocks
from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import DEEPEST, for_rows, log_sum_exp, pack, rows_of

_NEAR = 1.5  # in standard deviations; two equal components part at 2
_IN_SIGHT = 3.0
_FAINTEST = -30.0  # the log height, below the highest, of a component that may be a start
_SPARE_STARTS = 32
_MAX_STEPS = 500


class Tilt(NamedTuple):
    """Terms that are added to the log density, one for each coordinate, within a box (n, D)."""

    terms: Callable[[Array], Array]
    low: Array
    high: Array

    def take(self, rows: Array) -> "Tilt":
        return Tilt(self.terms, self.low[rows], self.high[rows])

    def derivatives(self, x: Array) -> tuple[Array, Array, Array]:
        """The terms at x (m, D), and their first two derivatives. They vary over about 1."""
        step = 1e-3
        before, at, after = self.terms(np.array([x - step, x, x + step]))
        return at, (after - before) / (2 * step), (after - 2 * at + before) / step**2


def distance_factors(points: Array, means: Array, precisions: Array) -> tuple[Array, Array]:
    """Two matrices whose product (..., g, c) is the squared Mahalanobis distance.

    It runs from points (..., g, D) to components (..., c, D). The last row of the second is the
    constant.
    """
    # The expanded square would cancel far from the origin.
    origin = points[..., [points.shape[-2] // 2], :]
    x, means = points - origin, means - origin
    scaled = np.einsum("...ij,...j->...i", precisions, means)
    squares = (x[..., None] * x[..., None, :]).reshape(*x.shape[:-1], -1)
    features = np.concatenate([squares, x, np.ones_like(x[..., :1])], axis=-1)
    constants = np.einsum("...i,...i->...", scaled, means)[..., None]
    loadings = [precisions.reshape(*means.shape[:-1], -1), -2 * scaled, constants]
    return features, np.concatenate([part.swapaxes(-1, -2) for part in loadings], axis=-2)


def highest_modes(
    log_heights: Array, means: Array, precisions: Array, k: int, tilt: Tilt | None = None
) -> Array:
    """(n, k, D), highest first, padded with NaN, by climbing from the promising means."""
    n, c = log_heights.shape
    all_means, all_precisions = for_rows(means, n), for_rows(precisions, n)
    limit = k + _SPARE_STARTS
    owners, starts = [], []
    for block in blocks(n, c * c):
        own, found = _starts(log_heights[block], all_means[block], all_precisions[block], limit)
        owners.append(block.start + own)
        starts.append(found)
    rows, x = np.concatenate(owners), np.concatenate(starts)
    heights, curvatures = np.empty(len(x)), np.empty((*x.shape, x.shape[1]))
    # With the components last, NumPy's inner loops run over them and not over the targets.
    means, precisions = (np.ascontiguousarray(np.moveaxis(a, 1, -1)) for a in (means, precisions))
    for block in blocks(len(x), c * x.shape[1] ** 2, 2**19):
        own = rows[block]
        x[block], heights[block], curvatures[block] = _climb(
            x[block],
            log_heights[own],
            rows_of(means, own),
            rows_of(precisions, own),
            tilt and tilt.take(own),
        )
    order = np.lexsort((-heights, rows))
    rows, x, curvatures = rows[order], x[order], curvatures[order]

    first = np.searchsorted(rows, rows)
    place = np.arange(len(rows)) - first
    keep = _positive_definite(curvatures) | (place == 0)
    for rank in range(place.max()):
        later = np.flatnonzero(place > rank)
        gaps = x[later] - x[first[later] + rank]
        keep[later] &= np.einsum("mi,mij,mj->m", gaps, curvatures[later], gaps) > 1e-4
    return pack(rows[keep], x[keep], n, k)


def _starts(log_heights: Array, means: Array, precisions: Array, limit: int) -> tuple[Array, Array]:
    """The means that have no denser mean nearby, densest first: their rows (m,), and (m, D)."""
    log_heights = log_heights - log_heights.max(axis=1, keepdims=True)
    kept = (log_heights > _FAINTEST).any(axis=0)
    log_heights, means, precisions = log_heights[:, kept], means[:, kept], precisions[:, kept]
    alive = log_heights > _FAINTEST
    features, loadings = distance_factors(means, means, precisions)
    density = _rough_density(features, loadings, np.where(alive, log_heights, -1e3))
    order = np.argsort(np.where(alive, -density, np.inf), axis=1, kind="stable")
    standing = _unbeaten(
        np.take_along_axis(features, order[..., None], axis=1),
        np.take_along_axis(loadings, order[:, None], axis=2),
        np.take_along_axis(alive, order, axis=1),
    )
    rows, places = np.nonzero(standing & (standing.cumsum(axis=1) <= limit))
    return rows, means[rows, order[rows, places]]


def _rough_density(features: Array, loadings: Array, log_heights: Array) -> Array:
    """At every mean, (n, c), in single precision, which is enough to rank them."""
    loadings = -0.5 * loadings
    loadings[:, -1] += log_heights
    density = np.empty(log_heights.shape)
    for block in blocks(log_heights.shape[1], log_heights.size):
        terms = features[:, block] @ loadings
        single = np.clip(terms, -80.0, 0.0, out=terms).astype(np.float32)
        density[:, block] = np.exp(single, out=single).sum(axis=2)
    return density


def _unbeaten(features: Array, loadings: Array, alive: Array) -> Array:
    """Which of the means that are `alive`, (n, c), have no earlier one nearby.

    Nearness counts by both components' metrics, so that neither a broad one nor a narrow one
    hides the other.
    """
    standing, (n, c) = alive.copy(), alive.shape
    for stride in (16, 1):  # a few rivals beat nearly all, and only the rest meet every rival
        rivals, left = np.arange(0, c, stride), np.flatnonzero(standing.any(axis=0))
        rival_features, rival_loadings = features[:, rivals], loadings[..., rivals]
        for block in blocks(len(left), n * len(rivals)):
            own = left[block]
            near = loadings[..., own].swapaxes(1, 2) @ rival_features.swapaxes(1, 2) < _NEAR**2
            in_sight = features[:, own] @ rival_loadings < _IN_SIGHT**2
            standing[:, own] &= ~(near & in_sight & (rivals < own[:, None])).any(axis=2)
    return standing


def _climb(
    x: Array, log_heights: Array, means: Array, precisions: Array, tilt: Tilt | None
) -> tuple[Array, Array, Array]:
    """From x (m, D) to the summits, with the log density and its negated Hessian there.

    `means` is (m|1, D, c) and `precisions` (m|1, D, D, c).
    """
    x = x.copy() if tilt is None else np.clip(x, tilt.low, tilt.high)
    heights, curvatures = np.empty(len(x)), np.empty((*x.shape, x.shape[1]))
    active = np.arange(len(x))
    for _ in range(_MAX_STEPS):
        own_means, own_precisions = rows_of(means, active), rows_of(precisions, active)
        gaps = own_means - x[active, :, None]
        scaled = np.einsum("...ijc,...jc->...ic", own_precisions, gaps)
        terms = log_heights[active] - np.einsum("mic,mic->mc", gaps, scaled) / 2
        heights[active] = log_sum_exp(terms)
        posterior = np.exp(np.maximum(terms - heights[active, None], -DEEPEST))[:, None]
        gradient = np.vecdot(posterior, scaled)
        metric = np.vecdot(posterior[:, None], own_precisions)
        scores = scaled - gradient[..., None]
        curvatures[active] = metric - (posterior * scores) @ scores.swapaxes(1, 2)
        if tilt is not None:
            values, slopes, bends = tilt.derivatives(x[active])
            heights[active] += values.sum(axis=1)
            gradient += slopes
            # A coordinate that presses on the box is held there, by a vast curvature.
            walls = np.where(gradient < 0, tilt.low[active], tilt.high[active])
            held = x[active] == walls
            stiffness, eye = 1e8 * held * np.einsum("mii->mi", metric), np.eye(x.shape[1])
            gradient[held] = 0.0
            curvatures[active] += (stiffness - bends)[..., None] * eye
            metric = metric + (stiffness + np.maximum(-bends, np.abs(slopes)))[..., None] * eye
        # The mean-shift step always ascends. Newton's is quicker, and safe when it is short.
        concave = _positive_definite(curvatures[active])[:, None, None]
        step = _solve(np.where(concave, curvatures[active], metric), gradient)
        length = np.einsum("mi,mij,mj->m", step, metric, step)
        x[active] += np.where(length[:, None] < 0.25, step, _solve(metric, gradient))
        if tilt is not None:
            x[active] = np.where(held, walls, x[active].clip(tilt.low[active], tilt.high[active]))
        active = active[length > 1e-12]
        if not active.size:
            break
    return x, heights, curvatures


def _solve(matrices: Array, vectors: Array) -> Array:
    return np.linalg.solve(matrices, vectors[..., None])[..., 0]


def _positive_definite(matrices: Array) -> Array:
    return np.linalg.eigvalsh(matrices)[:, 0] > 0
