"""Adaptive Student-t kernels, and the mixtures that they predict."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
from scipy import special

from bayesmdn._core.arguments import check_positive
from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.distributions import Mixture
from bayesmdn.distributions.batches import rows_of
from bayesmdn.distributions.kernel_sum import KernelSum
from bayesmdn.distributions.line import LineMixture
from bayesmdn.kernels.base import SettledState
from bayesmdn.kernels.gate import Gate
from bayesmdn.kernels.real import RealFamily, RealKernels

LOST_MASS = 1e-12  # in each tail, beyond the mesh of a quadrature


@dataclass(frozen=True)
class StudentT(RealFamily):
    """Heavy-tailed kernels for one real target, whose weights, means and scales follow the inputs.

    A kernel of mean m and scale s has the variance s² df / (df - 2), and the density

        p(y) ∝ (1 + (y - m)² / (df s²)) ** (-(df + 1) / 2) / s.

    A row far from a kernel hardly moves it, so outliers need no kernel of their own. The scale
    is at least half of the model's `resolution`.

    Args:
        n: How many. By default trial fits to the training rows choose from 1 to 12.
        df: The degrees of freedom, above 2 so that the variance exists. They are not learned:
            compare a few values with `select`. Large values approach `Gaussian`.
        fade: As for `Gaussian`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(50)
        >>> bm.MDN(bm.Linear(), bm.StudentT(2, df=3)).bind(X, y).n_weights
        12
    """

    n: int | None = None
    _: KW_ONLY
    df: float = 4.0
    fade: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "df", check_positive("df", self.df))
        if self.df <= 2:
            raise ValueError(f"df must be above 2, or the variance is infinite; got {self.df:g}.")

    def review_targets(self, values: Array, names: tuple[str, ...]) -> None:
        if values.shape[1] != 1:
            raise ValueError(
                f"y has {values.shape[1]} columns, but StudentT models one target. "
                "Fit each on its own, or use Gaussian kernels."
            )
        super().review_targets(values, names)

    def build(self, state: SettledState) -> "StudentTKernels":
        assert self.n
        return StudentTKernels(self.n, self.df, state)


def _log_peak(df: Array | float) -> Array:
    """The standard t's log density at zero. A difference of log gammas would cancel at large df."""
    return np.log(special.poch(df / 2, 0.5) / np.sqrt(np.pi * df))


@dataclass(frozen=True)
class StandardT:
    df: float

    def log_pdf(self, z: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return _log_peak(self.df) - (self.df + 1) / 2 * xp.log1p(z * z / self.df)

    def log_cdf(self, z: Tensor, xp: Namespace = NUMPY) -> Tensor:
        # The small addend keeps betainc's derivative finite at z = 0.
        tail = 0.5 * xp.betainc(self.df / 2, 0.5, self.df / (self.df + z * z + 1e-14))
        return xp.log(xp.where(z < 0, xp.clip(tail, 1e-300, 1.0), 1 - tail))

    def slopes(self, z: Array) -> tuple[Array, Array]:
        rate = (self.df + 1) / (self.df + z * z)
        return -rate * z, rate * ((self.df + 3) * z * z / (self.df + z * z) - 1)


class StudentTKernels(RealKernels):
    """A kernel's parameters are its mean and log scale. Below, u = (t - mean) / scale."""

    def __init__(self, n_kernels: int, df: float, state: SettledState) -> None:
        gate = Gate((n_kernels,), float(state["threshold"]))
        super().__init__(gate, np.arange(n_kernels)[None], False, state)
        self.df, self.log_peak = df, float(_log_peak(df)) - math.log(self.unit[0])
        self.standard = StandardT(df)

    def _from_squares(self, theta: Tensor, squares: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """The log density, given u²."""
        return self.log_peak - theta[1] - (self.df + 1) / 2 * xp.log1p(squares / self.df)

    def log_density(self, theta: Tensor, t: Array, xp: Namespace = NUMPY) -> Tensor:
        return self._from_squares(theta, ((t - theta[0]) * xp.exp(-theta[1])) ** 2, xp)

    def score(self, theta: Array, t: Array, mean_covariance: Array | None) -> tuple[Array, Array]:
        """The average over the mean has no closed form, and Jensen's lower bound stands for it.

        The log density is convex in u², so the bound puts E u² in its place. That is also the
        variational bound of the t as a Gaussian whose precision has a gamma distribution.
        """
        offsets, precisions = t - theta[0], np.exp(-2 * theta[1])
        variances = 0 if mean_covariance is None else mean_covariance[0, 0]
        squares = (offsets * offsets + variances) * precisions
        weights = (self.df + 1) / (self.df + squares)
        score = np.array([weights * precisions * offsets, weights * squares - 1])
        return self._from_squares(theta, squares), score

    def observed_information(self, theta: Array, t: Array) -> Array:
        df, rates = self.df, np.exp(-theta[1])
        u = (t - theta[0]) * rates
        cross = 2 * df * u * rates
        information = np.array([[(df - u * u) * rates**2, cross], [cross, 2 * df * u * u]])
        return information * (df + 1) / (df + u * u) ** 2

    def expected_information(self, theta: Array, t: Array) -> Array:
        of_mean, zero = (self.df + 1) * np.exp(-2 * theta[1]), np.zeros_like(theta[1])
        return np.array([[of_mean, zero], [zero, zero + 2 * self.df]]) / (self.df + 3)

    def components(
        self, log_weights: Array, theta: Array, mean_covariance: Array | None
    ) -> Mixture:
        """A t whose mean has the variance V is taken for a wider t with more degrees of freedom.

        With scale² + V and df + (df - 2) V / scale², its variance is exact, and so is its shape
        as V tends to zero or to infinity. Between, the total variation is under 0.02 at df = 4.
        """
        squares = np.exp(2 * theta[1])
        variances = 0 if mean_covariance is None else mean_covariance[..., 0, 0]
        means, scales = self.shift + self.unit * theta[0], self.unit * np.sqrt(squares + variances)
        dfs = self.df + (self.df - 2) * variances / squares
        return StudentTMixture(log_weights, means, scales, dfs)


@dataclass(frozen=True, eq=False)
class StudentTMixture(LineMixture):
    """`log_weights` is (n, c); `means`, `scales` and `dfs` are (n|1, c)."""

    scales: Array
    dfs: Array

    component_fields = ("means", "scales", "dfs")

    @property
    def widths(self) -> Array:
        return self.scales

    @property
    def variances(self) -> Array:
        return self.scales**2 * self.dfs / (self.dfs - 2)

    @property
    def reach(self) -> float:
        return -float(self.standard_ppf(np.array(LOST_MASS)))

    @cached_property
    def kernel_sum(self) -> KernelSum:
        log_heights = self.log_weights + _log_peak(self.dfs) - np.log(self.scales)
        return StudentTSum(log_heights, self.means, self.dfs * self.scales**2, self.dfs + 1)

    def standard_cdf(self, z: Array, rows: Array) -> Array:
        return special.stdtr(rows_of(self.dfs, rows), z)

    def standard_log_cdf(self, z: Array, rows: Array) -> Array:
        cdf, dfs = self.standard_cdf(z, rows), rows_of(self.dfs, rows)
        logs = np.log(np.maximum(cdf, 1e-300))
        if (lost := cdf < 1e-300).any():  # there the tail is nearly the density over its log slope
            far = np.clip(z, -1e100, -1.0)
            tails = self.standard_log_pdf(far, rows) + np.log(-far / dfs - 1 / far)
            logs[lost] = np.where(np.isinf(z), -np.inf, tails)[lost]
        return logs

    def standard_log_pdf(self, z: Array, rows: Array) -> Array:
        dfs = rows_of(self.dfs, rows)
        return _log_peak(dfs) - (dfs + 1) / 2 * np.log1p(z * z / dfs)

    def standard_ppf(self, q: Array) -> Array:
        return special.stdtrit(self.dfs.min(), q)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        chosen = self._choose(rng.random((len(self), size)))
        means, scales, dfs = (self._gather(a, chosen) for a in (self.means, self.scales, self.dfs))
        return (means + scales * rng.standard_t(dfs)).T


@dataclass(frozen=True, eq=False)
class StudentTSum(KernelSum):
    """Shapes (1 + (x - mean)² / square) ** (-power / 2)."""

    means: Array
    squares: Array
    powers: Array

    def _at(self, x: Array, rows: Array) -> tuple[Array, Array, Array]:
        offsets = x[:, None] - rows_of(self.means, rows)
        return offsets, rows_of(self.squares, rows), rows_of(self.powers, rows)

    def log_shapes(self, x: Array, rows: Array) -> Array:
        offsets, squares, powers = self._at(x, rows)
        return -0.5 * powers * np.log1p(offsets * offsets / squares)

    def derivatives(self, x: Array, rows: Array) -> tuple[Array, Array, Array]:
        offsets, squares, powers = self._at(x, rows)
        inverse = 1 / (squares + offsets * offsets)
        rates = powers * inverse
        return self.log_shapes(x, rows), -rates * offsets, rates * (1 - 2 * squares * inverse)
