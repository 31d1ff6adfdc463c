"""The mass of a kernel in an interval, and its derivatives in the kernel's mean and log scale."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array

FAR = 1e8  # in the kernels' units: it stands for an infinite end, and keeps every product finite
NARROW = 1e-5  # in kernel widths: a shorter interval is its density times its length
MOST_GAIN = 0.05  # in nats, that an uncertain mean may add to a log mass


class Standard(Protocol):
    """A symmetric distribution, of which a kernel is mean + scale × z. Its density is f."""

    def log_pdf(self, z: Tensor, xp: Namespace = NUMPY) -> Tensor: ...

    def log_cdf(self, z: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """Accurate in the lower tail."""

    def slopes(self, z: Array) -> tuple[Array, Array]:
        """f′ / f and f″ / f."""


class StandardNormal:
    def log_pdf(self, z: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return -0.5 * (z * z + np.log(2 * np.pi))

    def log_cdf(self, z: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return xp.log_ndtr(z)

    def slopes(self, z: Array) -> tuple[Array, Array]:
        return -z, z * z - 1


def log_mass(standard: Standard, a: Tensor, b: Tensor, xp: Namespace = NUMPY) -> Tensor:
    """log P(a < z < b), for finite a < b."""
    is_upper = a + b > 0  # mirror the upper tail, where a difference of cdfs would cancel
    low, high = (standard.log_cdf(xp.where(is_upper, -q, p), xp) for p, q in ((a, b), (b, a)))
    return high + xp.log(-xp.expm1(xp.clip(low - high, -700.0, -1e-300)))


@dataclass(frozen=True, eq=False)
class Mass:
    """P(a < z < b), with the ends in widths from the mean, and the mean counted in widths too.

    Every derivative is a difference between the ends, D[g] = (g(a) f(a) - g(b) f(b)) / P.
    """

    log: Array
    ends: Array  # (2, ...)
    ratios: Array  # f(a) / P and -f(b) / P
    first: Array  # f′ / f at the ends
    second: Array  # f″ / f

    @classmethod
    def between(cls, standard: Standard, a: Array, b: Array) -> "Mass":
        log, ends = log_mass(standard, a, b), np.array([a, b])
        ratios = np.exp(np.clip(standard.log_pdf(ends) - log, -700, 50))
        ratios[ratios < 1e-200] = 0  # subnormal products are slow
        ratios[1] *= -1
        return cls(log, ends, ratios, *standard.slopes(ends))

    def _difference(self, g: Array | float) -> Array:
        return (self.ratios * g).sum(axis=0)

    @property
    def score(self) -> Array:
        """The gradient of `log` in the mean and the log scale: (2, ...)."""
        return np.array([self._difference(1), self._difference(self.ends)])

    @property
    def information(self) -> Array:
        """Minus its Hessian: (2, 2, ...)."""
        score, stretch = self.score, 1 + self.ends * self.first
        cross = self._difference(stretch)
        own = [
            [self._difference(self.first), cross],
            [cross, self._difference(self.ends * stretch)],
        ]
        return score * score[:, None] + np.array(own)

    @property
    def convex_information(self) -> Array:
        """`information` without the terms in the score, whose mean is zero.

        What is left is the Hessian in mean / scale and 1 / scale, carried back. For a Gaussian it
        has no negative eigenvalue (Burridge 1981).
        """
        (of_mean, of_scale), information = self.score, self.information
        # Rounding and heavy tails can still leave one.
        first = np.maximum(information[0, 0], 1e-12)
        second = np.maximum(information[1, 1] - of_scale, 1e-12)
        most = (1 - 1e-6) * np.sqrt(first * second)
        cross = np.clip(information[0, 1] - of_mean, -most, most)
        return np.array([[first, cross], [cross, second]])

    def averaged(self, variance: Array) -> tuple[Array, Array]:
        """`log` and `score`, averaged to second order over a mean of this variance."""
        (of_mean, of_scale), slope = self.score, self._difference(self.first)
        curvature = of_mean * of_mean + slope
        by_mean = of_mean * (2 * curvature + slope) + self._difference(self.second)
        by_scale = 2 * of_mean * (self._difference(self.ends * self.first) + of_scale * of_mean)
        by_scale += self._difference(self.ends * self.second) + of_scale * slope + 2 * curvature
        # The optimiser would chase a gain from negative curvature, which far out is only rounding.
        loss = variance / 2 * curvature
        half = variance / 2 * (loss > -MOST_GAIN)
        log = self.log - np.maximum(loss, -MOST_GAIN)
        return log, self.score + half * np.array([by_mean, by_scale])
