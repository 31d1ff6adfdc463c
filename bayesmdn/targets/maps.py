"""Increasing maps from a target to the latent value on which the mixture lives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array


class Map(ABC):
    """A subclass is a frozen dataclass of numbers, which saved fits store."""

    @abstractmethod
    def forward(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """The latent values, elementwise."""

    @abstractmethod
    def log_slope(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """The log of `forward`'s derivative."""

    @abstractmethod
    def inverse(self, latent: Array) -> Array:
        """The targets, for any latent values."""

    def log_slope_at(self, latent: Array) -> Array:
        """`log_slope` at latent values. Near a bound, they keep digits that the targets lose."""
        return self.log_slope(self.inverse(latent))

    @property
    def knots(self) -> Array:
        """Latent values between which `inverse` is nearly a polynomial, for quadratures."""
        return np.empty(0)


@dataclass(frozen=True)
class Identity(Map):
    def forward(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return y

    def log_slope(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return xp.clip(y, 0.0, 0.0)

    def inverse(self, latent: Array) -> Array:
        return latent


@dataclass(frozen=True)
class _FromBound(Map):
    """A function of the distance d from a lower bound, or with a `sign` of -1 an upper one.

    The `offset` is added to d, so that the bound itself can be observed.
    """

    bound: float
    sign: float
    offset: float

    def _distance(self, y: Tensor) -> Tensor:
        return self.sign * (y - self.bound) + self.offset

    def _at(self, distance: Array) -> Array:
        return self.bound + self.sign * (distance - self.offset)


@dataclass(frozen=True)
class Power(_FromBound):
    """d ** exponent."""

    exponent: float

    def forward(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return self.sign * self._distance(y) ** self.exponent

    def log_slope(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return np.log(self.exponent) + (self.exponent - 1) * xp.log(self._distance(y))

    def inverse(self, latent: Array) -> Array:
        return self._at(self.sign * np.sign(latent) * np.abs(latent) ** (1 / self.exponent))

    def log_slope_at(self, latent: Array) -> Array:
        return np.log(self.exponent) + (1 - 1 / self.exponent) * np.log(np.abs(latent))


@dataclass(frozen=True)
class Log(_FromBound):
    """log(reach) + 2 log(exp(r) - 1), with r² = d / reach: log d, but a square root beyond `reach`.

    Under a plain logarithm, a kernel that is wide far from the data has an absurd mean.
    """

    reach: float

    def forward(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        r = xp.sqrt(self._distance(y) / self.reach)
        return self.sign * (np.log(self.reach) + 2 * (r + xp.log(-xp.expm1(-r))))

    def log_slope(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        r = xp.sqrt(self._distance(y) / self.reach)
        return -xp.log(-self.reach * r * xp.expm1(-r))

    def inverse(self, latent: Array) -> Array:
        r = np.logaddexp(0, (self.sign * latent - np.log(self.reach)) / 2)
        return self._at(self.reach * r * r)

    def log_slope_at(self, latent: Array) -> Array:
        u = (self.sign * latent - np.log(self.reach)) / 2
        log_r = np.where(u < -30, u, np.log(np.logaddexp(0, np.maximum(u, -30))))
        return np.logaddexp(0, -u) - log_r - np.log(self.reach)

    @property
    def knots(self) -> Array:
        return self.sign * (np.rint(np.log(self.reach)) + np.arange(-24, 9, 2))


@dataclass(frozen=True)
class _Between(Map):
    """A function of the distances from `low` and `high`, each with an offset."""

    low: float
    high: float
    low_offset: float
    high_offset: float

    @property
    def _width(self) -> float:
        return self.high - self.low + self.low_offset + self.high_offset

    def _distances(self, y: Tensor) -> tuple[Tensor, Tensor]:
        return y - self.low + self.low_offset, self.high - y + self.high_offset

    def _at(self, distance: Array, is_low: Array) -> Array:
        from_low, from_high = distance - self.low_offset, distance - self.high_offset
        return np.where(is_low, self.low + from_low, self.high - from_high)


@dataclass(frozen=True)
class Probit(_Between):
    """The normal quantile of the share of the way from one bound to the other."""

    def forward(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        # A share near 1 has lost the digits that the distance from `high` keeps.
        below, above = self._distances(y)
        is_low = below < above
        return xp.where(is_low, 1.0, -1.0) * xp.ndtri(xp.where(is_low, below, above) / self._width)

    def log_slope(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return self.log_slope_at(self.forward(y, xp))

    def inverse(self, latent: Array) -> Array:
        return self._at(self._width * special.ndtr(-np.abs(latent)), latent < 0)

    def log_slope_at(self, latent: Array) -> Array:
        return 0.5 * latent**2 + np.log(np.sqrt(2 * np.pi) / self._width)

    @property
    def knots(self) -> Array:
        return np.arange(-6.0, 7.0, 1.5)


@dataclass(frozen=True)
class Softplus(_Between):
    """The distance from the middle, in ranges; but a logarithm within a `margin` of each bound.

    The margin is a share of the range. The inverse is a difference of two softplus functions.
    """

    margin: float

    @property
    def _log_factor(self) -> float:
        return float(np.log(-np.expm1(-1 / self.margin)))

    def _shares(self, y: Tensor) -> list[Tensor]:
        return [distance / self._width for distance in self._distances(y)]

    def _bend(self, share: Tensor, xp: Namespace) -> Tensor:
        return xp.log(-xp.expm1(-share / self.margin))

    def _depths(self, latent: Array) -> tuple[Array, Array]:
        """How many margins inside the nearer bound, and inside the further one."""
        return (0.5 - np.abs(latent)) / self.margin, (0.5 + np.abs(latent)) / self.margin

    def forward(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        below, above = self._shares(y)
        return (below - above) / 2 + self.margin * (self._bend(below, xp) - self._bend(above, xp))

    def log_slope(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        bends = sum(self._bend(share, xp) for share in self._shares(y))
        return self._log_factor - np.log(self._width) - bends

    def inverse(self, latent: Array) -> Array:
        near, far = self._depths(latent)
        share = self.margin * (np.logaddexp(0, near) - np.logaddexp(0, -far))
        return self._at(self._width * share, latent < 0)

    def log_slope_at(self, latent: Array) -> Array:
        near, far = self._depths(latent)
        bends = np.logaddexp(0, -near) + np.logaddexp(0, -far)
        return bends - self._log_factor - np.log(self._width)

    @property
    def knots(self) -> Array:
        out = 0.5 + self.margin * np.arange(-12.0, 25.0, 2.0)
        return np.unique([-out, out])


@dataclass(frozen=True)
class SinhArcsinh(Map):
    """sinh(tail × asinh(u)) / tail, with u = (y - centre) / scale (Jones and Pewsey 2009).

    With a small `tail` it is nearly asinh(u), but its inverse grows only as a power.
    """

    centre: float
    scale: float
    tail: float

    def forward(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return xp.sinh(self.tail * xp.arcsinh((y - self.centre) / self.scale)) / self.tail

    def log_slope(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        u, bent = (y - self.centre) / self.scale, self.tail * self.forward(y, xp)
        return 0.5 * (xp.log1p(bent * bent) - xp.log1p(u * u)) - np.log(self.scale)

    def inverse(self, latent: Array) -> Array:
        return self.centre + self.scale * np.sinh(np.arcsinh(self.tail * latent) / self.tail)

    @property
    def knots(self) -> Array:
        return np.arange(-12.0, 13.0, 2.0)


MAPS: dict[str, type[Map]] = {
    kind.__name__: kind for kind in (Identity, Power, Log, Probit, Softplus, SinhArcsinh)
}
