"""One von Mises kernel's log density and its gradient, as in `VonMisesKernels`."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from bayesmdn._core.types import Array
from bayesmdn.compiled.elementary import half_angle, log, tanh
from bayesmdn.compiled.jit import inlined
from bayesmdn.compiled.lanes import Lanes, Stack
from bayesmdn.compiled.mixing import Targets
from bayesmdn.kernels.von_mises import VonMisesKernels

MIDDLE = 4.0  # the concentration that the series is centred on
SINGLE_DEGREE, DOUBLE_DEGREE = 20, 48  # for errors of 1e-8 and 1e-13


def _smooth_part(s: Any) -> Any:
    """log i0e(kappa) less its trend, at s = (kappa - MIDDLE) / (kappa + MIDDLE)."""
    return np.log(special.i0e(MIDDLE * (1 + s) / (1 - s))) - 0.5 * np.log((1 - s) / 2)


@cache
def _series(degree: int) -> Array:
    """The Chebyshev coefficients of `_smooth_part` and of its derivative: (terms, 2)."""
    values = chebyshev.chebinterpolate(_smooth_part, degree)
    return np.column_stack([values, np.append(chebyshev.chebder(values), 0)])


@inlined
def bessel(kappa: Lanes, series: Array) -> tuple[Lanes, Lanes]:
    """log i0e(kappa) and kappa (1 - I1 / I0), by Clenshaw's sum of `_series`."""
    rest = MIDDLE / (MIDDLE + kappa)
    s = 1 - 2 * rest
    value = grad = last_value = last_grad = 0 * s
    for n in range(len(series) - 1, -1, -1):
        value, last_value = 2 * s * value + (series[n, 0] - last_value), value
        grad, last_grad = 2 * s * grad + (series[n, 1] - last_grad), grad
    value, grad = value - s * last_value, grad - s * last_grad
    return value + 0.5 * log(rest), kappa * rest * (0.5 - 2 * rest * grad) * (1 / MIDDLE)


class CompiledVonMises(NamedTuple):
    series: Array  # (terms, 2)

    @classmethod
    def of(cls, kernels: VonMisesKernels, dtype: type) -> tuple["CompiledVonMises", float]:
        """With the constant that `score` leaves out of each row's error."""
        series = _series(DOUBLE_DEGREE if dtype is float else SINGLE_DEGREE)
        return cls(series.astype(dtype)), math.log(kernels.period)

    @staticmethod
    def score(own: Any, theta: Stack, precisions: Stack, targets: Targets, out: Stack) -> Lanes:
        kappa = precisions[0]
        sine, cosine = half_angle(targets.t[0] - theta[0])
        sin_offset, versine = 2 * sine * cosine, 2 * sine * sine
        if targets.is_averaged:
            # A mean of variance v keeps exp(-v / 2) of the cosine. This form of the loss is exact.
            half = tanh(0.25 * targets.mean_covariance[0])
            lost = 2 * half / (1 + half)
            sin_offset, versine = sin_offset - lost * sin_offset, versine + lost * (1 - versine)
        log_i0e, shortfall = bessel(kappa, own.series)
        out[0], out[1] = kappa * sin_offset, 2 * (kappa * versine - shortfall)
        return -kappa * versine - log_i0e
