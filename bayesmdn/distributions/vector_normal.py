"""Mixtures of multivariate normal distributions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from bayesmdn._core.memory import blocks
from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import for_rows, log_sum_exp, widen
from bayesmdn.distributions.mixture import Mixture
from bayesmdn.distributions.normal import NormalMixture
from bayesmdn.distributions.vector_peaks import distance_factors, highest_modes

# Quasi-random draws behind the energy score and the distances. Every row uses the same ones,
# so that its result does not depend on the other rows.
MONTE_CARLO_DRAWS = 512

# A kernel that no row uses is drawn from the prior, and can be so thin that its covariance is
# singular in floating point. This much more of the diagonal keeps it definite.
ROUNDING = 4e-15


@dataclass(frozen=True, eq=False)
class VectorNormalMixture(Mixture):
    """`log_weights` is (n, c), `means` (n|1, c, D) and `covariances` (n|1, c, D, D).

    Densities, modes and draws are joint. Whatever needs an order is given for each marginal.
    """

    means: Array
    covariances: Array

    component_fields = ("means", "covariances")

    def __post_init__(self) -> None:
        super().__post_init__()
        n_targets = self.means.shape[-1] if self.means.ndim else 1
        self._check_shape("means", n_targets)
        self._check_shape("covariances", n_targets, n_targets)

    @property
    def centres(self) -> Array:
        return self.means

    @property
    def n_targets(self) -> int:
        return self.means.shape[2]

    @property
    def working_floats_per_row(self) -> int:
        draws = MONTE_CARLO_DRAWS * (self.n_targets + 3) ** 2
        return 8 * self.floats_per_row + draws

    @cached_property
    def _factors(self) -> Array:
        """Cholesky's, a column at a time: LAPACK is slow on many tiny matrices."""
        factors = np.zeros_like(self.covariances)
        for j in range(self.n_targets):
            column = self.covariances[..., j:, j].copy()
            column[..., 0] *= 1 + ROUNDING * self.n_targets
            for k in range(j):
                column -= factors[..., j:, k] * factors[..., j, k, None]
            if not (column[..., 0] > 0).all():
                raise ValueError(
                    "covariances holds a matrix that is not positive definite; add to its diagonal."
                )
            factors[..., j:, j] = column / np.sqrt(column[..., :1])
        return factors

    @cached_property
    def _whiteners(self) -> Array:
        """The factors' inverses, by substitution."""
        factors, inverse = self._factors, np.zeros_like(self._factors)
        for i in range(self.n_targets):
            inverse[..., i, i] = 1.0
            for j in range(i):
                inverse[..., i, :] -= factors[..., i, j, None] * inverse[..., j, :]
            inverse[..., i, :] /= factors[..., i, i, None]
        return inverse

    @cached_property
    def precisions(self) -> Array:
        """(n|1, c, D, D)."""
        return self._whiteners.swapaxes(-1, -2) @ self._whiteners

    @cached_property
    def log_heights(self) -> Array:
        """Each weighted component's log density at its mean: (n, c)."""
        log_volume = sum(np.log(self._factors[..., j, j]) for j in range(self.n_targets))
        return self.log_weights - log_volume - self.n_targets * np.log(2 * np.pi) / 2

    def marginal(self, j: int) -> NormalMixture:
        sds = np.sqrt(self.covariances[..., j, j])
        return NormalMixture(self.log_weights, self.means[..., j], sds)

    def _by_target(self, method: Callable[[NormalMixture, int], Array]) -> Array:
        return np.stack([method(self.marginal(j), j) for j in range(self.n_targets)], axis=-1)

    def logpdf(self, y: Array) -> Array:
        terms = self.log_heights.copy()
        solved: list[Array] = []
        for i in range(self.n_targets):
            z = y[:, None, i] - self.means[..., i]
            for j in range(i):
                z -= self._factors[..., i, j] * solved[j]
            z /= self._factors[..., i, i]
            solved.append(z)
            terms -= z * z / 2
        return log_sum_exp(terms)

    def pdf_grid(self, grid: Array) -> Array:
        if not self.shared:
            return np.exp(self._log_on(grid[None]))
        top = self.log_heights.max(axis=1, keepdims=True)
        heights = np.exp(self.log_heights - top)
        values = np.empty((len(self), len(grid)))
        features, loadings = distance_factors(grid, self.means[0], self.precisions[0])
        for block in blocks(len(grid), heights.shape[1]):
            values[:, block] = heights @ np.exp(-0.5 * features[block] @ loadings).T
        return values * np.exp(top)

    def pdf_at(self, points: Array) -> Array:
        return np.exp(self._log_on(points))

    def _log_on(self, points: Array) -> Array:
        """The log density at points (n|1, g, D): (n, g)."""
        (n, c), g = self.log_weights.shape, points.shape[1]
        values = np.empty((n, g))
        log_heights = np.maximum(self.log_heights, -1e100)  # matrix products need finite entries
        arrays = [for_rows(array, n) for array in (points, self.means, self.precisions)]
        for rows in blocks(n, g * (c + self.n_targets**2)):
            features, loadings = distance_factors(*(array[rows] for array in arrays))
            loadings *= -0.5
            loadings[:, -1] += log_heights[rows]
            for block in blocks(g, c):
                values[rows, block] = log_sum_exp(features[:, block] @ loadings)
        return values

    def mean(self) -> Array:
        return (self.weights[:, None] @ self.means)[:, 0]

    def std(self) -> Array:
        return self._by_target(lambda marginal, _: marginal.std())

    def cdf(self, y: Array) -> Array:
        return self._by_target(lambda marginal, j: marginal.cdf(y[:, j]))

    def prob(self, low: Array, high: Array) -> Array:
        return self._by_target(lambda marginal, j: marginal.prob(low[:, j], high[:, j]))

    def ppf(self, q: Array) -> Array:
        return self._by_target(lambda marginal, _: marginal.ppf(q))

    def hdr(self, p: float) -> Array:
        return np.stack(widen([self.marginal(j).hdr(p) for j in range(self.n_targets)]), axis=-1)

    def modes(self, k: int) -> Array:
        return highest_modes(self.log_heights, self.means, self.precisions, k)

    def covers(self, y: Array, level: float) -> Array:
        return self._by_target(lambda marginal, j: marginal.covers(y[:, j], level))

    def pit(self, y: Array, resolution: Array, uniform: Array) -> Array:
        return self._by_target(lambda m, j: m.pit(y[:, j], resolution[[j]], uniform[:, [j]]))

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        chosen = self._choose(rng.random((len(self), size)))
        normals = rng.standard_normal((len(self), size, self.n_targets))
        return self._place(chosen, normals).swapaxes(0, 1)

    def _place(self, chosen: Array, normals: Array) -> Array:
        """Draws (n, size, D) from the chosen components, given standard ones (n|1, size, D)."""
        offsets = np.einsum("...ij,...j->...i", self._gather(self._factors, chosen), normals)
        return self._gather(self.means, chosen) + offsets

    def _quasi_draws(self, sets: int, seed: int) -> list[Array]:
        """Independent sets of quasi-random draws, each (n, draws, D)."""
        from scipy.stats import qmc

        sobol = qmc.Sobol(sets * (self.n_targets + 1), seed=np.random.default_rng(seed))
        uniform = np.maximum(sobol.random(MONTE_CARLO_DRAWS), 1e-12)[None]
        return [
            self._place(self._choose(part[..., 0]), ndtri(part[..., 1:]))
            for part in np.split(uniform, sets, axis=2)
        ]

    def crps(self, y: Array) -> Array:
        """The energy score, E|X - y| - E|X - X'| / 2."""
        first, second = self._quasi_draws(2, seed=0)
        gaps = first - y[:, None], second - y[:, None], first - second
        to_first, to_second, between = (np.linalg.norm(gap, axis=2).mean(axis=1) for gap in gaps)
        return (to_first + to_second - between) / 2

    def distances(self, others: Sequence[VectorNormalMixture], seed: int) -> Array:
        (draws,) = self._quasi_draws(1, seed)
        logs = np.stack([m._log_on(draws) for m in (self, *others)], axis=1)
        log_ratio = logs[:, :1] - logs[:, 1:]
        tv = -np.expm1(-np.maximum(log_ratio, 0.0)).mean(axis=2)
        return np.stack([tv, np.maximum(log_ratio.mean(axis=2), 0.0)], axis=2)
