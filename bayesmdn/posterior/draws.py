"""Draws from one or more chains."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesmdn._core.types import Array


@dataclass(frozen=True, eq=False)
class Draws:
    """Every array has the axes (chain, draw, ...)."""

    weights: Array
    log_alpha: Array  # of the free classes
    statistics: dict[str, Array]  # the sampler's, such as "diverging" and "n_steps"
    seconds: float = 0.0  # of CPU time, over all chains, tuning included

    @property
    def n_chains(self) -> int:
        return len(self.weights)

    def __len__(self) -> int:
        return int(self.weights.shape[1])

    def chain(self, index: int) -> Self:
        own = slice(index, index + 1)
        statistics = {name: values[own] for name, values in self.statistics.items()}
        seconds = self.seconds / self.n_chains
        return type(self)(self.weights[own], self.log_alpha[own], statistics, seconds)

    def first(self, count: int) -> Self:
        statistics = {name: values[:, :count] for name, values in self.statistics.items()}
        return type(self)(
            self.weights[:, :count], self.log_alpha[:, :count], statistics, self.seconds
        )

    @classmethod
    def join(cls, parts: Sequence[Self], axis: int) -> Self:
        """More chains along axis 0, or longer ones along axis 1."""
        shared = [name for name in parts[0].statistics if all(name in p.statistics for p in parts)]
        return cls(
            np.concatenate([part.weights for part in parts], axis),
            np.concatenate([part.log_alpha for part in parts], axis),
            {name: np.concatenate([p.statistics[name] for p in parts], axis) for name in shared},
            sum(part.seconds for part in parts),
        )
