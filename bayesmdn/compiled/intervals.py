"""One Gaussian kernel seen through an interval, as in `IntervalKernels`."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import erfcx

from bayesmdn.compiled.elementary import exp, exp_or_zero, log
from bayesmdn.compiled.jit import inlined, inner
from bayesmdn.compiled.lanes import Lanes, Stack, maximum, polynomial, total, where
from bayesmdn.compiled.mixing import Targets
from bayesmdn.kernels import masses
from bayesmdn.kernels.intervals import IntervalKernels

LOG_ROOT_TURN = 0.5 * math.log(2 * math.pi)
NARROW_IN_SINGLE = 0.012  # there a difference of cdfs cancels sooner
PIVOT = 4.0


def _scaled_mills(u: Any) -> Any:
    """(x + PIVOT) P(z > x) / f(x), as a smooth function of u = (x - PIVOT) / (x + PIVOT)."""
    x = PIVOT * (1 + u) / (1 - u)
    return (x + PIVOT) * math.sqrt(math.pi / 2) * erfcx(x / math.sqrt(2))


_fitted = Chebyshev.interpolate(_scaled_mills, 19).convert(kind=Polynomial)
_mills_series = polynomial(np.asarray(_fitted.coef, dtype=float).tolist(), 20)


@inlined
def mills(x: Lanes) -> Lanes:
    """Mills's ratio, P(z > x) / f(x), for x ≥ 0."""
    inverse = 1 / (x + PIVOT)
    return _mills_series((x - PIVOT) * inverse) * inverse


@inner
def _mass(a: Lanes, b: Lanes, half_variance: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """As `Mass.averaged`: the log mass, and its derivatives in the mean and the log scale."""
    sign = where(0 * a < a + b, -1 + 0 * a, 1)
    a, b = where(sign < 0, -b, a), where(sign < 0, -a, b)  # now f(a) ≤ f(b)
    fall, is_tail = exp_or_zero(0.5 * (b - a) * (b + a)), b < 0
    near, far = mills(maximum(b, -b)), fall * mills(-a)
    log_pdf = -0.5 * b * b - LOG_ROOT_TURN
    pdf = exp_or_zero(log_pdf)
    # In a tail f(b) is taken out, since it may underflow.
    rest = maximum(where(is_tail, near - far, 1 - pdf * (near + far)), 1e-30)
    at_b = where(is_tail, 1, pdf) / rest
    at_a = at_b * fall
    # The k-th of these is D[z ** k].
    d0, d1 = at_a - at_b, at_a * a - at_b * b
    d2, d3 = at_a * a * a - at_b * b * b, at_a * a * a * a - at_b * b * b * b
    curvature = d0 * d0 - d1
    half_variance = where(curvature < 0, 0 * a, half_variance)
    by_mean = d0 * (2 * curvature - d1 - 1) + d2
    by_scale = 2 * d0 * (d1 * d0 - d2) + d3 - d1 * (1 + d1) + 2 * curvature
    log_mass = log(rest) + where(is_tail, log_pdf, 0) - half_variance * curvature
    return log_mass, sign * (d0 + half_variance * by_mean), d1 + half_variance * by_scale


class CompiledIntervals(NamedTuple):
    narrow: float
    log_normaliser: float

    @classmethod
    def of(cls, kernels: IntervalKernels, dtype: type) -> tuple["CompiledIntervals", float]:
        """With the constant that `score` leaves out of each row's error."""
        narrow = NARROW_IN_SINGLE if dtype is np.float32 else masses.NARROW
        log_normaliser = LOG_ROOT_TURN + math.log(kernels.unit)
        return cls(narrow, log_normaliser), 0.0

    @staticmethod
    def score(own: Any, theta: Stack, precisions: Stack, targets: Targets, out: Stack) -> Lanes:
        t, rate = targets.t, exp(-theta[1])
        half_variance = 0 * rate
        if targets.is_averaged:
            half_variance = 0.5 * targets.mean_covariance[0] * precisions[0]
        of_mean = (t[0] - theta[0]) * rate
        of_scale = of_mean * of_mean + 2 * half_variance - 1
        log_density = t[3] - own.log_normaliser - theta[1] - 0.5 * (of_scale + 1)

        is_wide = own.narrow < (t[2] - t[1]) * rate
        if total(is_wide) > 0:
            a, b = (t[1] - theta[0]) * rate, (t[2] - theta[0]) * rate
            mass = _mass(where(is_wide, a, -1), where(is_wide, b, 1), half_variance)
            log_density = where(is_wide, mass[0], log_density)
            of_mean, of_scale = where(is_wide, mass[1], of_mean), where(is_wide, mass[2], of_scale)
        out[0], out[1] = of_mean * rate, of_scale
        return log_density
