"""Equally spaced von Mises kernels (Hjorth 1999, section 4.2.1)."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from bayesmdn._core.arguments import check_count
from bayesmdn._core.limits import MAX_KERNELS
from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.distributions import Mixture, VonMisesMixture
from bayesmdn.kernels.base import SettledState, TrainingTargets
from bayesmdn.kernels.circular import CircularFamily, von_mises_log_density
from bayesmdn.kernels.fixed import WIDTH_PER_SPACING, FixedKernels


@dataclass(frozen=True)
class FixedVonMises(CircularFamily):
    """Kernels evenly spaced round a circle, of which only the weights depend on the inputs.

        p(y | x) = Σ_k π_k(x) exp(κ cos(2π (y / period - k / n))) / (period I₀(κ))

    The width 1 / sqrt(κ) follows the spacing, as for `FixedGaussian`.

    Args:
        n: How many, from 2. The first is at zero.
        period: As for `VonMises`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = [0, 1, 2, 3], [350, 10, 25, 40]
        >>> bm.MDN(bm.Linear(), bm.FixedVonMises(36, period=360)).bind(X, y).n_weights
        72
    """

    n: int = field()  # unlike the base class, no default
    adaptive: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "n", check_count("n", self.n, minimum=2, maximum=MAX_KERNELS))

    def settle(self, targets: TrainingTargets) -> SettledState:
        width = np.maximum(WIDTH_PER_SPACING * self.period / self.n, targets.resolution / 2)
        # Counting from the kernel at the mean direction makes the fit turn exactly with the data.
        first = np.round(self.mean_direction(targets) / (2 * np.pi) * self.n) % self.n
        return {"kappa": (self.period / (2 * np.pi * width)) ** 2, "first": first}

    def build(self, state: SettledState) -> "VonMisesRing":
        return VonMisesRing(self.n, self.period, float(state["kappa"][0]), int(state["first"][0]))


class VonMisesRing(FixedKernels):
    """The outputs begin at kernel `first`; mixtures list the kernels from zero."""

    def __init__(self, n_kernels: int, period: float, kappa: float, first: int) -> None:
        super().__init__(n_kernels)
        self.centres = np.arange(n_kernels) * period / n_kernels
        self.period, self.kappa, self.first = period, kappa, first
        self.owners = np.roll(self.owners, -first)

    def log_densities(self, values: Tensor, xp: Namespace = NUMPY) -> Tensor:
        radians_per_unit = 2 * np.pi / self.period
        offsets = (values - self.centres[self.owners, None]) * radians_per_unit
        return von_mises_log_density(offsets, np.array([self.kappa]), xp) + np.log(radians_per_unit)

    def with_weights(self, log_weights: Array) -> Mixture:
        kappas = np.full((1, self.n_kernels), self.kappa)
        from_zero = np.roll(log_weights, self.first, axis=1)
        return VonMisesMixture(from_zero, self.centres[None], kappas, self.period)

    def roughness(self) -> Array:
        identity = np.eye(self.n_kernels)
        differences = np.roll(identity, 1, axis=0) - 2 * identity + np.roll(identity, -1, axis=0)
        return differences.T @ differences
