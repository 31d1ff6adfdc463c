"""Mixtures of von Mises distributions on the circle."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import i0e, i1e

from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import for_rows
from bayesmdn.distributions.kernel_sum import KernelSum, SquaredExponentialSum
from bayesmdn.distributions.mesh import Mesh
from bayesmdn.distributions.mixture import Mixture
from bayesmdn.distributions.scalar import ScalarMixture, squared_gap_to_step
from bayesmdn.distributions.von_mises_cdf import SHARP, broad_cdf, fourier_coefficients, sharp_cdf


@dataclass(frozen=True, eq=False)
class VonMisesMixture(ScalarMixture):
    """`log_weights` is (n, c); `means`, in the target's units, and `kappas` are (n|1, c).

    The density is per unit of the target. Angles are reported in [0, period), and the cdf counts
    from 0. Intervals and the PIT count from opposite the mean, so that they turn with the data.
    """

    kappas: Array
    period: float = 2 * np.pi

    component_fields = ("means", "kappas")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_shape("means")
        self._check_shape("kappas")
        if not (self.kappas >= 0).all():
            raise ValueError("kappas has negative or NaN entries; pass numbers from 0 up.")
        if not 0 < self.period < np.inf:
            raise ValueError(f"period is {self.period}; pass a positive number, such as 360.")

    def same_kind(self, other: Mixture) -> bool:
        return isinstance(other, VonMisesMixture) and other.period == self.period

    @property
    def cycle(self) -> float:
        return self.period

    @property
    def _radians(self) -> float:
        """Radians per unit of the target."""
        return 2 * np.pi / self.period

    @property
    def centres(self) -> Array:
        return self.wrap(self.means)

    @property
    def widths(self) -> Array:
        return 1 / (self._radians * np.sqrt(np.maximum(self.kappas, 1.0)))

    @cached_property
    def _i0e(self) -> Array:
        return i0e(self.kappas)

    @cached_property
    def kernel_sum(self) -> KernelSum:
        # kappa (cos d - 1) = -2 kappa sin²(d / 2), and the second form does not cancel.
        half = self.means * self._radians / 2
        steepness = np.sqrt(2 * self.kappas)
        return SquaredExponentialSum(
            self.log_weights - np.log(self.period * self._i0e),
            np.stack([steepness * np.cos(half), -steepness * np.sin(half)], axis=1),
            self.period,
        )

    def bounds(self) -> Array:
        return np.array([[0.0, self.period]])

    def wrap(self, x: Array) -> Array:
        wrapped = np.mod(x, self.period)
        # Rounding error just below zero must not come out as a full turn.
        return np.where(wrapped > self.period * (1 - 1e-14), 0.0, wrapped)

    def as_values(self, values: object, name: str, *, infinite: bool = False) -> Array:
        return super().as_values(values, name, infinite=False)

    @cached_property
    def _series(self) -> tuple[Array, Array, Array]:
        """The broad components' mass (n,) and Fourier coefficients; the sharp weights (n, c)."""
        broad = np.where(self.kappas < SHARP, self.weights, 0.0)
        kappas = np.where(self.kappas < SHARP, self.kappas, 0.0)
        coefficients = fourier_coefficients(broad, self.means * self._radians, kappas)
        return broad.sum(axis=1), coefficients, self.weights - broad

    def _antiderivative(self, x: Array, rows: Array) -> Array:
        mass, coefficients, sharp_weights = (array[rows] for array in self._series)
        values = broad_cdf(x * self._radians, mass, coefficients)
        at, sharp = np.nonzero(sharp_weights)
        if at.size:
            means, kappas = (
                for_rows(a, len(self))[rows[at], sharp] for a in (self.means, self.kappas)
            )
            masses = sharp_weights[at, sharp] * sharp_cdf((x[at] - means) * self._radians, kappas)
            values += np.bincount(at, masses, len(x))
        return values

    @cached_property
    def _at_zero(self) -> Array:
        return self._antiderivative(np.zeros(len(self)), self._rows)

    def _cumulative(self, x: Array, rows: Array) -> Array:
        return self._antiderivative(x, rows) - self._at_zero[rows]

    @cached_property
    def _resultant(self) -> Array:
        lengths = i1e(self.kappas) / self._i0e
        return (self.weights * (lengths * np.exp(1j * self.means * self._radians))).sum(axis=1)

    def mean(self) -> Array:
        return self.wrap(np.angle(self._resultant) / self._radians)

    def std(self) -> Array:
        """The circular standard deviation, sqrt(-2 log R), in the target's units."""
        length = np.clip(np.abs(self._resultant), np.finfo(float).eps, 1.0)
        return np.sqrt(-2 * np.log(length)) / self._radians

    def scatter(self, draws: Array) -> Array:
        arrows = np.exp(1j * draws * self._radians)
        deviations = np.angle(arrows * arrows.sum(axis=0).conj()) / self._radians
        return (deviations**2).mean(axis=0)

    def prob(self, low: Array, high: Array) -> Array:
        arc = np.where(high - low >= self.period, self.period, self.wrap(high - low))
        start = self.wrap(low)
        mass = self.cumulative(start + arc, self._rows) - self.cumulative(start, self._rows)
        return np.clip(mass, 0.0, 1.0)

    def _from_cut(self, y: Array) -> Array:
        """The mass between the point opposite the mean and y (n,)."""
        cut = self.mean() - self.period / 2
        return self.prob(cut, cut + self.wrap(y - cut))

    def covers(self, y: Array, level: float) -> Array:
        return np.abs(self._from_cut(y) - 0.5) <= level / 2

    def pit(self, y: Array, resolution: Array, uniform: Array) -> Array:
        half = resolution[0] / 2
        if half == 0:
            return self._from_cut(y)
        return (self._from_cut(y - half) + uniform[:, 0] * self.prob(y - half, y + half)) % 1.0

    def ppf(self, q: Array) -> Array:
        inside = (q > 0) & (q < 1)
        quantiles = self._quantiles_from(np.zeros(len(self)), np.where(inside, q, 0.5))
        return np.where(inside, quantiles, 0.0)

    def interval(self, p: float) -> Array:
        return self._quantiles_from(self.mean() - self.period / 2, np.array([1 - p, 1 + p]) / 2)

    def _quantiles_from(self, cut: Array, q: Array) -> Array:
        origin = self.cumulative(cut, self._rows)[:, None]
        low = cut[:, None]
        start = low + self.wrap(self.mean()[:, None] - low)
        return self.wrap(self._solve_cdf(q, origin, low, low + self.period, start))

    def span(self) -> Array:
        return np.repeat(self.bounds(), len(self), axis=0)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        chosen = self._choose(rng.random((len(self), size)))
        offsets = rng.vonmises(0.0, self._gather(self.kappas, chosen)) / self._radians
        return self.wrap(self._gather(self.means, chosen) + offsets).T

    def crps(self, y: Array) -> Array:
        """E d(X, y) - E d(X, X') / 2 for the arc length d.

        That is the Brier score of "y is in the half circle from x on", integrated over x.
        """
        half = self.period / 2
        mesh = Mesh(self.edges(half))
        first, second = self.kernel_sum.on(mesh.points), self.kernel_sum.on(mesh.points + half)
        ahead = mesh.integral(first)[:, None] + mesh.running_integral(second - first)
        ahead /= mesh.integral(first + second)[:, None]
        y = self.wrap(y)
        return squared_gap_to_step(mesh, np.where(y[:, None] < half, 1 - ahead, ahead), y % half)
