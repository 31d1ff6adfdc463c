"""Radial basis functions of the squared distance q, with their derivatives in q."""

from dataclasses import dataclass

import numpy as np

from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array


@dataclass(frozen=True)
class GaussianBasis:
    squared_width: float

    def __call__(self, q: Tensor, xp: Namespace = NUMPY) -> Tensor:
        # The cap keeps products of far-off activations clear of slow subnormal numbers.
        return xp.exp(-xp.clip(q / (2 * self.squared_width), 0.0, 60.0))

    def derivatives(self, q: Array) -> tuple[Array, Array]:
        rate, value = -0.5 / self.squared_width, self(q)
        return rate * value, rate**2 * value


@dataclass(frozen=True)
class ThinPlateBasis:
    """q log q, as in Netlab: twice the textbook r² log r."""

    guard: float = 1e-30

    def __call__(self, q: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return q * xp.log(q + self.guard)

    def derivatives(self, q: Array) -> tuple[Array, Array]:
        return np.log(q + self.guard) + 1, 1 / (q + self.guard)


RadialBasis = GaussianBasis | ThinPlateBasis
