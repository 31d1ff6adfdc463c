"""Adaptive von Mises kernels for angles."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy import special

from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.distributions import Mixture, VonMisesMixture
from bayesmdn.kernels.adaptive import AdaptiveFamily, AdaptiveKernels
from bayesmdn.kernels.base import SettledState, TrainingTargets
from bayesmdn.kernels.circular import CircularFamily, von_mises_log_density
from bayesmdn.kernels.gate import Gate
from bayesmdn.kernels.scale import ScaleLink

SERIES_FROM = 2000.0  # above this concentration, differences of Bessel functions lose digits


@dataclass(frozen=True)
class VonMises(CircularFamily, AdaptiveFamily):
    """Circular kernels whose weights, directions and concentrations depend on the inputs.

        p(y | x) = Σ_k π_k(x) exp(κ_k(x) cos(2π (y - m_k(x)) / period)) / (period I₀(κ_k(x)))

    The target is one angle, and the density is per unit of it. A narrow kernel is nearly normal,
    with a standard deviation of 1 / sqrt(κ) radians.

    Args:
        n: How many. By default trial fits to the training rows choose from 1 to 12.
        period: Of the target: 360 for degrees, 24 for hours. If it is left out it is 2π, and
            angles that do not look like radians are refused.
        fade: As for `Gaussian`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = [0, 1, 2, 3], [350, 10, 25, 40]
        >>> bm.MDN(bm.Linear(), bm.VonMises(2, period=360)).bind(X, y).n_weights
        12
    """

    _: KW_ONLY
    fade: bool = True

    def __post_init__(self) -> None:
        CircularFamily.__post_init__(self)
        AdaptiveFamily.__post_init__(self)

    def settle(self, targets: TrainingTargets) -> SettledState:
        # Measuring from the mean direction makes the fit turn with the data.
        floor = np.pi / self.period * targets.resolution
        return {"origin": self.mean_direction(targets), "floor": floor, **self._fading(targets)}

    def build(self, state: SettledState) -> "VonMisesKernels":
        assert self.n
        return VonMisesKernels(self.n, self.period, state)


def _shortfall(kappa: Array) -> Array:
    """kappa (1 - A), where A = I1 / I0 is the mean cosine."""
    direct = kappa * (1 - special.i1e(kappa) / special.i0e(kappa))
    return np.where(kappa < SERIES_FROM, direct, 0.5 + (1 + 1 / kappa) / (8 * kappa))


def _cosine_variance(kappa: Array, shortfall: Array) -> Array:
    """kappa² dA/dkappa."""
    direct = shortfall * (2 * kappa - shortfall + 1) - kappa
    return np.where(kappa < SERIES_FROM, direct, 0.5 + (2 + 3 / kappa) / (8 * kappa))


class VonMisesKernels(AdaptiveKernels):
    """A kernel's parameters are its direction in radians and log(1 / sqrt(kappa))."""

    def __init__(self, n_kernels: int, period: float, state: SettledState) -> None:
        link = ScaleLink(state["floor"][:, None, None], np.zeros((1, 1, 1)))
        super().__init__(
            Gate((n_kernels,), float(state["threshold"])), link, np.arange(n_kernels)[None], False
        )
        self.period, self.origin = period, float(state["origin"][0])
        self.radians_per_unit = 2 * np.pi / period

    def encode(self, values: Array) -> Array:
        return (values.T * self.radians_per_unit - self.origin + np.pi) % (2 * np.pi) - np.pi

    def log_density(self, theta: Tensor, t: Array, xp: Namespace = NUMPY) -> Tensor:
        per_radian = von_mises_log_density(t - theta[0], xp.exp(-2 * theta[1]), xp)
        return per_radian + np.log(self.radians_per_unit)

    def score(self, theta: Array, t: Array, mean_covariance: Array | None) -> tuple[Array, Array]:
        offsets, kappa = t - theta[0], np.exp(-2 * theta[1])
        # A direction of variance v keeps exp(-v / 2) of the cosine. `drop` is kappa (1 - cosine).
        kept = 1.0 if mean_covariance is None else np.exp(-mean_covariance[0, 0] / 2)
        drop = kappa * (2 * kept * np.sin(offsets / 2) ** 2 + (1 - kept))
        score = np.array([kept * kappa * np.sin(offsets), 2 * (drop - _shortfall(kappa))])
        return -drop - np.log(self.period * special.i0e(kappa)), score

    def observed_information(self, theta: Array, t: Array) -> Array:
        offsets, kappa = t - theta[0], np.exp(-2 * theta[1])
        shortfall, drop = _shortfall(kappa), 2 * kappa * np.sin(offsets / 2) ** 2
        cross = 2 * kappa * np.sin(offsets)
        of_scale = 4 * (drop - shortfall + _cosine_variance(kappa, shortfall))
        return np.array([[kappa - drop, cross], [cross, of_scale]])

    def expected_information(self, theta: Array, t: Array) -> Array:
        kappa = np.exp(-2 * theta[1])
        shortfall, zero = _shortfall(kappa), np.zeros_like(kappa)
        return np.array([[kappa - shortfall, zero], [zero, 4 * _cosine_variance(kappa, shortfall)]])

    def components(
        self, log_weights: Array, theta: Array, mean_covariance: Array | None
    ) -> Mixture:
        kappa = np.exp(-2 * theta[1])
        if mean_covariance is not None:
            kappa = _convolved(kappa, mean_covariance[..., 0, 0])
        means = np.mod((theta[0] + self.origin) / self.radians_per_unit, self.period)
        return VonMisesMixture(log_weights, means, kappa, self.period)

    def start(self, t: Array, rng: np.random.Generator) -> Array:
        count = self.n_kernels
        centres = np.quantile(t, (np.arange(count) + rng.uniform()) / count)
        sd = max(float(t.std()), 1e-3)
        return self.outputs_for(
            centres[None], np.log([sd / (count if count > 3 else np.sqrt(count))])
        )


def _convolved(kappa: Array, variance: Array) -> Array:
    """The concentration with the mean cosine of a kernel whose direction has this variance."""
    table = np.geomspace(1e-4, 1e10, 1000)
    variances = -2 * np.log1p(-_shortfall(table) / table)  # of the wrapped normal that matches
    total = np.exp(np.interp(np.log(kappa), np.log(table), np.log(variances))) + variance
    return np.exp(np.interp(-np.log(total), -np.log(variances), np.log(table)))
