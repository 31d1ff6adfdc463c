"""Kernels for one real target that is seen as an interval, or that is confined to a window.

A row's likelihood under a kernel is the kernel's mass in the row's interval, or its density if the
interval is a point. Values are (rows, 2), the ends, or (rows, 1).

A window truncates the mixture. The engines count the mass that it cuts off as a penalty, as they do
for faded kernels. Without that, a kernel could keep its shape while its mean and width ran away
together, along a curve that neither engine can follow.
"""

from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.distributions import Mixture
from bayesmdn.kernels.adaptive import MOST_SD, AdaptiveKernels
from bayesmdn.kernels.masses import FAR, NARROW, Mass, log_mass

if TYPE_CHECKING:
    from bayesmdn.kernels.real import RealKernels

# A hidden kernel's mean stays this many standard deviations deep, and its log scale keeps this
# share of its deviation.
HIDDEN_SDS, HIDDEN_SCALE = 4.0, 0.4


def scaled_intervals(
    values: Tensor, shift: float, unit: float, window: Array, xp: Namespace
) -> Tensor:
    """Rows last: a finite point of each interval, its two ends, and the log of its length.

    All but the length are less `shift` and over `unit`, as `window` is. A point's log length is 0.
    """
    low, high = (xp.clip((values[:, j] - shift) / unit, *window) for j in (0, -1))
    middle = xp.where(low > -FAR, low, xp.where(high < FAR, high, 0.0))
    middle = xp.where((low > -FAR) & (high < FAR), (low + high) / 2, middle)
    log_length = xp.log(xp.where(high > low, (high - low) * unit, 1.0))
    return xp.concatenate([row[None] for row in (middle, low, high, log_length)])


def scaled_window(window: Array | tuple[float, float], shift: float, unit: float) -> Array:
    return np.clip((np.array(window) - shift) / unit, -FAR, FAR)


class IntervalKernels(AdaptiveKernels):
    """The `exact` kernels, seen through intervals. `t` is as `scaled_intervals` gives it."""

    def __init__(
        self, exact: "RealKernels", window: tuple[float, float], seen: Array | None
    ) -> None:
        scale_slots = exact.layout[1:] - exact.layout[1:].min()
        super().__init__(exact.gate, exact.link, scale_slots, bool(exact.constant.any()))
        self.exact, self.standard = exact, exact.standard
        self.shift, self.unit = float(exact.shift[0]), float(exact.unit[0])
        self.window = scaled_window(window, self.shift, self.unit)
        self.has_intervals = seen is not None
        seen = np.array([-np.inf, np.inf]) if seen is None else seen
        self.seen = scaled_window(seen, self.shift, self.unit)
        self.is_truncated, self.textbook = bool(np.isfinite(window).any()), False
        self.loses_mass |= self.is_truncated
        self._whole_window = self.encode(np.array([window]))

    def encode(self, values: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return scaled_intervals(values, self.shift, self.unit, self.window, xp)

    def log_likelihood_of_values(self, z: Tensor, values: Tensor, xp: Namespace) -> Tensor:
        return self.log_likelihood(z, self.encode(values, xp), xp)

    def start(self, t: Array, rng: np.random.Generator) -> Array:
        # An open interval's value lies beyond its one end.
        beyond = (t[2] >= FAR).astype(float) - (t[1] <= -FAR)
        return self.exact.start(t[:1] + beyond * np.exp(self.link.log_target_sd[0]) / 2, rng)

    def log_likelihood(self, z: Tensor, t: Array, xp: Namespace = NUMPY) -> Tensor:
        return super().log_likelihood(z, t, xp) - self._log_kept(z, xp)

    def _log_kept(self, z: Tensor, xp: Namespace) -> Tensor:
        return super().log_likelihood(z, self._whole_window, xp) if self.is_truncated else 0.0

    def fading_penalty(self, z: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return super().fading_penalty(z, xp) - self._log_kept(z, xp)

    # The penalty is the error of a row that is known only to lie in the window.
    def fading_penalty_gradient(self, z: Array) -> Array:
        return self.nll_and_grad(z, self._whole_window)[1]

    def fading_penalty_curvature(self, z: Array) -> Array:
        return self.curvature(z, self._whole_window)

    def components(
        self, log_weights: Array, theta: Array, mean_covariance: Array | None
    ) -> Mixture:
        """The weights are those of the truncated kernels, which a `Transform` then truncates."""
        if self.is_truncated:
            variances = 0 if mean_covariance is None else mean_covariance[..., 0, 0]
            widths = np.sqrt(np.exp(2 * theta[1]) + variances)
            kept = log_mass(self.standard, *((end - theta[0]) / widths for end in self.window))
            by_draw = (log_weights + kept).reshape(len(kept), self.n_kernels, -1)
            log_weights = special.log_softmax(by_draw, axis=1) - np.log(by_draw.shape[2])
        return self.exact.components(log_weights.reshape(theta.shape[1:]), theta, mean_covariance)

    def moderation(self, z: Array, covariance: Array) -> Array:
        """Of a kernel beyond `seen`, such as one for the zeros, the rows say only that it stays
        there. Its deviations are cut to a share of its depth."""
        maps = super().moderation(z, covariance)
        if self.n_kernels == 1:  # it is known from the other rows
            return maps
        theta, (means, scales) = self._parameters(z)[0], self.layout
        widths = np.exp(theta[1])
        depths = np.maximum(self.seen[0] - theta[0], theta[0] - self.seen[1]) / widths
        is_hidden = np.clip(depths, 0, 1).T
        most = widths * np.maximum(MOST_SD, depths / HIDDEN_SDS)
        factors = np.minimum(1, most / np.sqrt(np.maximum(covariance[means, means], 1e-30)))
        maps[:, means] *= (1 - is_hidden * (1 - factors.T))[..., None]
        if (self.owners[scales] >= 0).all():
            maps[:, scales] *= (1 - is_hidden * (1 - HIDDEN_SCALE))[..., None]
        return maps

    def _ends(self, theta: Tensor, t: Array, xp: Namespace = NUMPY) -> tuple[Tensor, ...]:
        """Whether each interval is wide, and its ends in widths; harmless ones where it is not."""
        rates = xp.exp(-theta[1])
        is_wide = (t[2] - t[1]) * rates > NARROW
        a, b = (t[1] - theta[0]) * rates, (t[2] - theta[0]) * rates
        return is_wide, xp.where(is_wide, a, -1.0), xp.where(is_wide, b, 1.0)

    def log_density(self, theta: Tensor, t: Array, xp: Namespace = NUMPY) -> Tensor:
        is_wide, a, b = self._ends(theta, t, xp)
        narrow = self.exact.log_density(theta, t[:1], xp) + t[3]
        return xp.where(is_wide, log_mass(self.standard, a, b, xp), narrow)

    def _masses(self, theta: Array, t: Array) -> tuple[Array, Mass]:
        """Which intervals are wide, (kernels, rows), and the masses of those."""
        is_wide, a, b = self._ends(theta, t)
        return is_wide, Mass.between(self.standard, a[is_wide], b[is_wide])

    def score(self, theta: Array, t: Array, mean_covariance: Array | None) -> tuple[Array, Array]:
        log_density, score = self.exact.score(theta, t[:1], mean_covariance)
        is_wide, mass = self._masses(theta, t)
        rates = np.exp(-theta[1, is_wide])
        variances = 0 if mean_covariance is None else mean_covariance[0, 0, is_wide]
        log_density += t[3]
        log_density[is_wide], score[:, is_wide] = mass.averaged(variances * rates**2)
        score[0, is_wide] *= rates
        return log_density, score

    def observed_information(self, theta: Array, t: Array) -> Array:
        information = self.exact.observed_information(theta, t[:1])
        is_wide, mass = self._masses(theta, t)
        information[:, :, is_wide] = _per_unit(mass.information, theta[1, is_wide])
        return information

    def expected_information(self, theta: Array, t: Array) -> Array:
        """Where a censored row was censored is known only for that row, so an interval gives the
        information that it holds. Averaged over the rows, that is the expected one."""
        information = self.exact.expected_information(theta, t)
        is_wide, mass = self._masses(theta, t)
        information[:, :, is_wide] = _per_unit(mass.convex_information, theta[1, is_wide])
        return information

    def label_probabilities(self, z: Array, t: Array) -> Array:
        """An interval's information is a kernel's only as far as the row is that kernel's."""
        if not self.has_intervals:
            return super().label_probabilities(z, t)
        return self.responsibilities(z, t)


def _per_unit(information: Array, log_scales: Array) -> Array:
    """From a mean counted in widths to one in the kernels' units."""
    rates = np.exp(-log_scales)
    information[0] *= rates
    information[:, 0] *= rates
    return information
