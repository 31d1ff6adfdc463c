"""What every mixture of one real target shares, transformed or not."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions.mixture import Mixture

QUANTILES = 512  # behind a highest-density level


@dataclass(frozen=True, eq=False)
class RealLine(Mixture):
    """An observation is an interval from `low` to `high`, each (n,), that includes its ends."""

    def same_kind(self, other: Mixture) -> bool:
        if not isinstance(other, RealLine):
            return False
        mine, theirs = self.transforms[0], other.transforms[0]
        shift = abs(mine.nearest(theirs.origin) - theirs.origin)
        return mine.step == theirs.step and shift <= 1e-4 * mine.step

    @abstractmethod
    def log_prob(self, low: Array, high: Array) -> Array:
        """The interval's log probability, accurate far in the tails: (n,)."""

    @abstractmethod
    def pit_range(self, low: Array, high: Array) -> Array:
        """P(Y < low) and P(Y ≤ high), between which a randomised PIT is uniform: (n, 2)."""

    def _prob(self, low: Array, high: Array) -> Array:
        return np.exp(self.log_prob(low, high))

    def prob(self, low: Array, high: Array) -> Array:
        if (low > high).any():
            raise ValueError("low exceeds high, and only circular targets wrap; swap them.")
        return np.minimum(self._prob(low, high), 1.0)

    def log_likelihood(self, low: Array, high: Array) -> Array:
        exact = low == high
        if exact.all():
            return self.logpdf(low)
        return np.where(exact, self.logpdf(np.where(exact, low, 0.0)), self.log_prob(low, high))

    def pit(self, y: Array, resolution: Array, uniform: Array) -> Array:
        transform = self.transforms[0]
        y, half = transform.nearest(y), 0.0 if transform.has_masses else resolution[0] / 2
        below, above = self.pit_range(y - half, y + half).T
        return below + uniform[:, 0] * (above - below)

    def covers(self, y: Array, level: float) -> Array:
        transform = self.transforms[0]
        if not transform.has_masses:
            return np.abs(self.cdf(y) - 0.5) <= level / 2
        y = transform.nearest(y)
        return share_inside(self.pit_range(y, y), level)

    def hdr_level(self, y: Array) -> Array:
        """Half of the mass that ties with y counts, as does half of an atom."""
        transform = self.transforms[0]
        points = np.column_stack([y, self.ppf((np.arange(QUANTILES) + 0.5) / QUANTILES)])
        heights = self.log_on(points)
        if not transform.step:
            heights[np.isin(points, transform.atom_values)] += 1e4  # above any density
        own, others = heights[:, :1], heights[:, 1:]
        return ((others > own).mean(axis=1) + (others >= own).mean(axis=1)) / 2


def share_inside(ranges: Array, level: float) -> Array:
    """The chance that a PIT, uniform on ranges (n, 2), is in the central interval: (n,).

    Its mean is the level itself if the predictions are calibrated (Czado et al. 2009).
    """
    lengths = np.ptp(ranges, axis=1)
    inside = np.ptp(np.clip(ranges, (1 - level) / 2, (1 + level) / 2), axis=1)
    at_point = np.abs(ranges[:, 0] - 0.5) <= level / 2
    return np.divide(inside, lengths, out=at_point.astype(float), where=lengths > 0)
