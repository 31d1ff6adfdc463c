"""What every mixture of a vector of real targets shares."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import widen
from bayesmdn.distributions.mixture import Mixture


@dataclass(frozen=True, eq=False)
class VectorMixture(Mixture):
    """Densities, modes and draws are joint. Whatever needs an order is given for each marginal."""

    def same_kind(self, other: Mixture) -> bool:
        return isinstance(other, VectorMixture) and other.n_targets == self.n_targets

    @abstractmethod
    def condition(self, given: Sequence[int], values: Array) -> Mixture:
        """The mixture of the other targets, where these have the values (n, len(given))."""

    @abstractmethod
    def quasi_draws(self, sets: int, seed: int) -> list[Array]:
        """Independent sets of quasi-random draws, each (n, draws, D)."""

    def _by_target(self, method: Callable[[Mixture, int], Array]) -> Array:
        return np.stack([method(self.marginal(j), j) for j in range(self.n_targets)], axis=-1)

    def mean(self) -> Array:
        return self._by_target(lambda marginal, _: marginal.mean())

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

    def covers(self, y: Array, level: float) -> Array:
        return self._by_target(lambda marginal, j: marginal.covers(y[:, j], level))

    def pit(self, y: Array, resolution: Array, uniform: Array) -> Array:
        return self._by_target(lambda m, j: m.pit(y[:, j], resolution[[j]], uniform[:, [j]]))

    def hdr_level(self, y: Array) -> Array:
        (draws,) = self.quasi_draws(1, seed=0)
        return (self.log_on(draws) > self.logpdf(y)[:, None]).mean(axis=1)

    def crps(self, y: Array) -> Array:
        """The energy score, E|X - y| - E|X - X'| / 2."""
        first, second = self.quasi_draws(2, seed=0)
        gaps = first - y[:, None], second - y[:, None], first - second
        to_first, to_second, between = (np.linalg.norm(gap, axis=2).mean(axis=1) for gap in gaps)
        return (to_first + to_second - between) / 2

    def distances(self, others: Sequence[Mixture], seed: int) -> Array:
        (draws,) = self.quasi_draws(1, seed)
        logs = np.stack([m.log_on(draws) for m in (self, *others)], axis=1)
        log_ratio = logs[:, :1] - logs[:, 1:]
        tv = -np.expm1(-np.maximum(log_ratio, 0.0)).mean(axis=2)
        return np.stack([tv, np.maximum(log_ratio.mean(axis=2), 0.0)], axis=2)
