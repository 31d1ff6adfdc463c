"""Calibration from PIT values that are known only to lie in intervals.

Drawing each value uniformly within its interval would fill the gaps with the model's own belief,
so that under heavy censoring any model would look calibrated. Here the distribution of the PIT is
estimated from the intervals alone (Turnbull 1976), and is unknown where they do not show it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesmdn._core.types import Array

BINS = 40
EDGES = np.linspace(0, 1, BINS + 1)
MOST_STEPS, TOLERANCE = 1000, 1e-6
LEAST_SEEN = 0.1  # of the rows on each side of a level must be known to lie there
NULL_DRAWS, RESAMPLES = 9999, 100


@dataclass(frozen=True, eq=False)
class CensoredPit:
    """Each row's PIT lies from `low` to `high`, (n,). Equal ends are an exact value."""

    low: Array
    high: Array

    def __getitem__(self, rows: Array) -> "CensoredPit":
        return CensoredPit(self.low[rows], self.high[rows])

    @cached_property
    def _shares(self) -> Array:
        """How a calibrated model would spread each row over the bins: (n, BINS)."""
        low = np.minimum(self.low, 1 - 1e-12)[:, None]
        width = np.clip(self.high[:, None] - low, 1e-13, None)
        return np.diff(np.clip((EDGES - low) / width, 0, 1))

    def _estimate(self, weights: Array) -> Array:
        """The cdf at `EDGES` by EM, for each set of the rows' weights (sets, n) that sum to 1."""
        masses = np.full((len(weights), BINS), 1 / BINS)
        for _ in range(MOST_STEPS):
            before, chances = masses, np.maximum(masses @ self._shares.T, 1e-300)
            masses = masses * ((weights / chances) @ self._shares)
            if np.abs(masses - before).max() < TOLERANCE:
                break
        return np.pad(masses.cumsum(axis=1), [(0, 0), (1, 0)])

    @cached_property
    def cdf(self) -> Array:
        """The share of PIT values below each of `EDGES`; NaN where censoring hides it."""
        (cdf,) = self._estimate(np.full((1, len(self.low)), 1 / len(self.low)))
        imputed = np.append(0, self._shares.mean(axis=0).cumsum())
        below = (self.high[:, None] <= EDGES).mean(axis=0) - LEAST_SEEN * np.maximum(cdf, imputed)
        above = (self.low[:, None] >= EDGES).mean(axis=0) - LEAST_SEEN * (
            1 - np.minimum(cdf, imputed)
        )
        seen = np.minimum(below, above) > -1e-4
        return np.where(seen, cdf, np.nan)

    def resampled(self, seed: int) -> Array:
        """`cdf` under the Bayesian bootstrap: (RESAMPLES, edges)."""
        weights = np.random.default_rng(seed).dirichlet(np.ones(len(self.low)), RESAMPLES)
        return np.where(np.isnan(self.cdf), np.nan, self._estimate(weights))

    def test(self, seed: int) -> tuple[float, float]:
        """The greatest distance from uniform that shows, and the p-value of a score test.

        If the model is calibrated, P(PIT ≤ u | a row's interval) - u has mean zero. Censoring
        shrinks its variance too, so the greatest sum over rows is set against that variance.
        """
        terms = self._shares.cumsum(axis=1) - EDGES[1:]
        greatest = np.abs(terms.sum(axis=0)).max()
        # Two more rows at each extreme keep a few events from understating their own variance.
        extremes = np.sqrt(2) * np.array([1 - EDGES[1:], -EDGES[1:]])[:, :-1]
        root = np.linalg.qr(np.vstack([terms[:, :-1], extremes]), mode="r")
        null = np.random.default_rng(seed).standard_normal((NULL_DRAWS, len(root))) @ root
        p = (1 + (np.abs(null).max(axis=1) >= greatest).sum()) / (1 + NULL_DRAWS)
        return max(np.nanmax(np.abs(self.cdf - EDGES)), greatest / len(terms)), p


def central_share(cdf: Array, level: float) -> Array:
    """The coverage of central intervals, from a cdf (..., edges). `level` is a multiple of 0.05."""
    tail = round(BINS * (1 - level) / 2)
    return cdf[..., BINS - tail] - cdf[..., tail]
