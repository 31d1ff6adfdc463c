"""From a network output to a kernel's log standard deviation."""

from dataclasses import dataclass

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.namespace import NUMPY, Namespace, Tensor

# In logs, about the targets' own spread: the output is taken as it is from LOW to HIGH, and
# saturates within MARGIN beyond them, so that inputs far from the data give finite densities.
LOW, HIGH, MARGIN = -8.0, 2.0, 2.0


@dataclass(frozen=True)
class ScaleLink:
    """variance = floor² + exp(2 · bounded output). Both fields are (targets, 1, 1)."""

    floor: Array
    log_spread: Array

    def _bounded(self, z: Tensor, xp: Namespace) -> tuple[Tensor, Tensor]:
        inside = xp.clip(z, self.log_spread + LOW, self.log_spread + HIGH)
        excess = xp.tanh((z - inside) / MARGIN)
        return inside + MARGIN * excess, excess

    def log_sd(self, z: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return 0.5 * xp.log(self.floor**2 + xp.exp(2 * self._bounded(z, xp)[0]))

    def with_slope(self, z: Array) -> tuple[Array, Array]:
        """`log_sd` and its derivative."""
        bounded, excess = self._bounded(z, NUMPY)
        free = np.exp(2 * bounded)
        variance = free + self.floor**2
        return 0.5 * np.log(variance), free / variance * (1 - excess * excess)

    def bend(self, z: Array) -> Array:
        """The second derivative of `log_sd`."""
        bounded, excess = self._bounded(z, NUMPY)
        share, slope = 1 / (1 + self.floor**2 * np.exp(-2 * bounded)), 1 - excess**2
        return 2 * share * slope * ((1 - share) * slope - excess / MARGIN)
