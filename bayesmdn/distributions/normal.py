"""Mixtures of normal distributions on the line."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from bayesmdn._core.types import Array
from bayesmdn.distributions.kernel_sum import KernelSum, SquaredExponentialSum
from bayesmdn.distributions.line import LineMixture


@dataclass(frozen=True, eq=False)
class NormalMixture(LineMixture):
    """`log_weights` is (n, c); `means` and `sds` are (n|1, c)."""

    sds: Array

    component_fields = ("means", "sds")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_shape("means")
        self._check_shape("sds")
        if not (self.sds > 0).all():
            raise ValueError("sds has zero, negative or NaN entries; pass positive numbers.")

    @property
    def widths(self) -> Array:
        return self.sds

    @cached_property
    def kernel_sum(self) -> KernelSum:
        steepness = np.sqrt(0.5) / self.sds
        loadings = np.stack(np.broadcast_arrays(steepness, -self.means * steepness), axis=1)
        log_heights = self.log_weights - np.log(np.sqrt(2 * np.pi) * self.sds)
        return SquaredExponentialSum(log_heights, loadings)

    @property
    def variances(self) -> Array:
        return self.sds**2

    def standard_cdf(self, z: Array, rows: Array) -> Array:
        return ndtr(z)

    def standard_log_cdf(self, z: Array, rows: Array) -> Array:
        return log_ndtr(z)

    def standard_log_pdf(self, z: Array, rows: Array) -> Array:
        return -(z * z + np.log(2 * np.pi)) / 2

    def standard_ppf(self, q: Array) -> Array:
        return ndtri(q)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        chosen = self._choose(rng.random((len(self), size)))
        return rng.normal(self._gather(self.means, chosen), self._gather(self.sds, chosen)).T
