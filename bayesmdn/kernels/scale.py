"""From a network output to a kernel's log standard deviation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array

# In logs, about the targets' standard deviation: the output is taken as it is from LOW to HIGH, and
# saturates within MARGIN beyond them, so that inputs far from the data give finite densities.
LOW, HIGH, MARGIN = -8.0, 2.0, 2.0


@dataclass(frozen=True)
class ScaleLink:
    """variance = floor² + exp(2 · bounded output). The arrays are (targets, 1, 1)."""

    floor: Array
    log_target_sd: Array
    ceiling: float = np.inf  # for the width, where it is lower than the usual saturation

    @cached_property
    def knees(self) -> tuple[Array, Array]:
        """The outputs between which nothing saturates."""
        high = np.minimum(self.log_target_sd + HIGH, np.log(self.ceiling) - MARGIN)
        return self.log_target_sd + LOW, high

    def _bounded(self, z: Tensor, xp: Namespace, dtype: Any = float) -> tuple[Tensor, Tensor]:
        inside = xp.clip(z, *(knee.astype(dtype) for knee in self.knees))
        excess = xp.tanh((z - inside) / MARGIN)
        return inside + MARGIN * excess, excess

    def log_sd(self, z: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return 0.5 * xp.log(self.floor**2 + xp.exp(2 * self._bounded(z, xp)[0]))

    @cached_property
    def _identity_range(self) -> tuple[float, float]:
        """The outputs that no target's bound touches."""
        return float(self.knees[0].max()), float(self.knees[1].min())

    def with_derivative(self, z: Array) -> tuple[Array, Array]:
        """`log_sd` and its derivative, in z's own precision."""
        bounded, excess = z, None
        low, high = self._identity_range
        if not low < z.min(initial=np.inf) <= z.max(initial=-np.inf) < high:
            bounded, excess = self._bounded(z, NUMPY, z.dtype)
        free = np.exp(2 * bounded)
        variance = free + (self.floor**2).astype(z.dtype)
        free /= variance
        return 0.5 * np.log(variance), free if excess is None else free * (1 - excess * excess)

    def second_derivative(self, z: Array) -> Array:
        """The second derivative of `log_sd`."""
        bounded, excess = self._bounded(z, NUMPY)
        free, derivative = 1 / (1 + self.floor**2 * np.exp(-2 * bounded)), 1 - excess**2
        return 2 * free * derivative * ((1 - free) * derivative - excess / MARGIN)
