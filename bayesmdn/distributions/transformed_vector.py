"""A vector of targets, each a smooth map of its latent value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions.mixture import Mixture
from bayesmdn.distributions.transformation import Transformed, to_targets, transformed
from bayesmdn.distributions.vector import VectorMixture
from bayesmdn.distributions.vector_normal import VectorNormalMixture
from bayesmdn.distributions.vector_peaks import Tilt, highest_modes


@dataclass(frozen=True, eq=False)
class TransformedVector(Transformed, VectorMixture):
    """No transform has a window, an atom or a lattice, since a box's mass has no closed form."""

    base: VectorNormalMixture

    def marginal(self, j: int | Sequence[int]) -> Mixture:
        return transformed(self.base.marginal(j), [self.maps[i] for i in np.atleast_1d(j)])

    def condition(self, given: Sequence[int], values: Array) -> Mixture:
        latent, _ = self._observe(values, given)
        rest = [transform for j, transform in enumerate(self.maps) if j not in given]
        return transformed(self.base.condition(given, latent), rest)

    def _observe(self, y: Array, columns: Sequence[int]) -> tuple[Array, Array]:
        """The latent values (..., D) and log Jacobian (...) of these columns' targets."""
        latent, log_slope = np.empty(y.shape), np.zeros(y.shape[:-1])
        for i, transform in enumerate(self.maps[j] for j in columns):
            impossible = transform.impossible(y[..., i])
            possible = np.where(impossible, transform.to_target(0.0), y[..., i])
            latent[..., i], _, factor = transform.observe(possible)
            log_slope += np.where(impossible, -np.inf, factor)
        return latent, log_slope

    def logpdf(self, y: Array) -> Array:
        latent, log_slope = self._observe(y, range(self.n_targets))
        return self.base.logpdf(latent) + log_slope

    def log_on(self, points: Array) -> Array:
        latent, log_slope = self._observe(points, range(self.n_targets))
        return self.base.log_on(latent) + log_slope

    def pdf_grid(self, grid: Array) -> Array:
        latent, log_slope = self._observe(grid, range(self.n_targets))
        return self.base.pdf_grid(latent) * np.exp(log_slope)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        return to_targets(self.base.sample(size, rng), self.maps)

    def quasi_draws(self, sets: int, seed: int) -> list[Array]:
        return [to_targets(draws, self.maps) for draws in self.base.quasi_draws(sets, seed)]

    def modes(self, k: int) -> Array:
        """A climb that reaches past the training rows, towards a bound, ends on that bound."""
        base, margin = self.base, 2 * self.base.std()
        near = np.array([[t.low + t.insets[0], t.high - t.insets[1]] for t in self.maps])
        with np.errstate(divide="ignore"):
            ends = [t.map.forward(np.clip(y, *t.attained)) for t, y in zip(self.maps, near)]
        low, high = np.where(np.isinf(near), near, ends).T
        low, high = np.minimum(low, base.mean() - margin), np.maximum(high, base.mean() + margin)
        tilt = Tilt(self._log_slopes, low, high)
        x = highest_modes(base.log_heights, base.means, base.precisions, k, tilt)
        x = np.where(x <= low[:, None], -np.inf, np.where(x >= high[:, None], np.inf, x))
        return to_targets(x, self.maps)

    def _log_slopes(self, x: Array) -> Array:
        return np.stack([t.map.log_slope_at(x[..., j]) for j, t in enumerate(self.maps)], axis=-1)
