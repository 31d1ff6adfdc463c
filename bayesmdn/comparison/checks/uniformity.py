"""A test that ranks are uniform, on their cumulative counts.

The statistic is the smallest binomial tail probability of any cumulative count, so that it sees a
shift and a wrong width alike. Its null distribution is simulated.
"""

from functools import cached_property

import numpy as np
from scipy import special

from bayesmdn._core.types import Array

NULL_DRAWS = 20_000


class UniformRanks:
    """What `count` independent ranks from 0 to `draws` look like."""

    def __init__(self, count: int, draws: int) -> None:
        self.count, self.draws = count, draws
        self.expected = np.arange(1, draws + 1) / (draws + 1)  # the fraction up to each rank
        counts = np.arange(count + 1)[:, None]
        at_most = special.bdtr(counts, count, self.expected)
        at_least = special.bdtr(count - counts, count, 1 - self.expected)
        # Equal tails must tie, though they were reached by different roundings.
        self._log_tails = np.log(np.maximum(np.minimum(at_most, at_least), 1e-300)).round(9)

    def histogram(self, ranks: Array) -> Array:
        return np.bincount(ranks, minlength=self.draws + 1)

    def _statistic(self, histograms: Array) -> Array:
        cumulative = histograms.cumsum(axis=-1)[..., :-1]
        return self._log_tails[cumulative, np.arange(self.draws)].min(axis=-1)

    @cached_property
    def _null(self) -> Array:
        chances = np.full(self.draws + 1, 1 / (self.draws + 1))
        histograms = np.random.default_rng(0).multinomial(self.count, chances, NULL_DRAWS)
        return np.sort(self._statistic(histograms))

    def _p_values(self, statistic: Array) -> Array:
        return (np.searchsorted(self._null, statistic, side="right") + 1) / (NULL_DRAWS + 1)

    def p_value(self, ranks: Array) -> float:
        return float(self._p_values(self._statistic(self.histogram(ranks))))

    def band(self, level: float) -> tuple[Array, Array]:
        """The cumulative fractions, (draws,) each, that ranks stay within just if p > `level`."""
        allowed = self._p_values(self._log_tails) > level
        return allowed.argmax(axis=0) / self.count, 1 - allowed[::-1].argmax(axis=0) / self.count
