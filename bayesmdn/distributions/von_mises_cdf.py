"""The von Mises cdf to about 1e-11, by two series. Angles are in radians.

Broad components have short Fourier series, which add up to one series for a whole row. Sharp
ones are nearly normal in z = 2 sqrt(kappa) sin(angle / 2). SciPy's cdf is not used, since its
normal approximation is off by 2e-6 at kappa = 60.
"""

import numpy as np
from scipy.special import ndtr

from bayesmdn._core.memory import blocks
from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import rows_of

SHARP = 50.0  # the concentration at which the series change over
_HARMONICS = np.arange(1, 57)
_CORRECTIONS = 6


def fourier_coefficients(weights: Array, means: Array, kappas: Array) -> Array:
    """For `broad_cdf`, from weights (n, c) and components (n|1, c): complex (n, harmonics)."""
    coefficients = np.zeros((len(weights), len(_HARMONICS)), dtype=complex)
    if len(means) == len(kappas) == 1:
        moments = _moments(means, kappas)
        coefficients[:, : len(moments)] = weights @ moments[:, 0].T
    else:
        for block in blocks(len(weights), 4 * weights.shape[1]):
            moments = _moments(rows_of(means, block), rows_of(kappas, block))
            sums = moments.swapaxes(0, 1) @ weights[block, :, None]
            coefficients[block, : len(moments)] = sums[..., 0]
    return coefficients / (np.pi * _HARMONICS)


def _moments(means: Array, kappas: Array) -> Array:
    """E exp(-i j angle) for each harmonic j that exceeds 1e-12: (harmonics, n|1, c)."""
    harmonics = _HARMONICS[: int(7 + 7.1 * np.sqrt(kappas.max()))]
    turn = np.exp(-1j * means)
    moments = np.empty((len(harmonics), *np.broadcast(means, kappas).shape), dtype=complex)
    # The ratios I_j / I_(j-1) of Bessel functions are stable downward.
    ratio = np.zeros_like(kappas)
    for j in harmonics[::-1]:
        ratio = kappas / (2 * j + kappas * ratio)
        np.multiply(ratio, turn, out=moments[j - 1])
    for j in harmonics[:-1]:
        moments[j] *= moments[j - 1]
    return moments


def broad_cdf(angles: Array, mass: Array, coefficients: Array) -> Array:
    """An antiderivative at angles (m,) of broad components of total weight `mass` (m,)."""
    turn = np.broadcast_to(np.exp(1j * angles)[:, None], coefficients.shape)
    return mass * angles / (2 * np.pi) + (coefficients * turn.cumprod(axis=1)).imag.sum(axis=1)


def sharp_cdf(offsets: Array, kappas: Array) -> Array:
    """An antiderivative of each component, at any offset from its mean.

    The density of z is proportional to phi(z) / sqrt(1 - z² / 4 kappa). The root is expanded in
    powers, and each term integrated by parts.
    """
    turns = np.rint(offsets / (2 * np.pi))
    sine = np.sin(offsets / 2 - np.pi * turns)
    small = 0.25 / kappas
    z = sine / np.sqrt(small)
    edge = sine * np.sqrt(small / (2 * np.pi)) * np.exp(-np.minimum(z * z, 600.0) / 2)
    partial, whole = ndtr(z), np.ones_like(small)
    total, norm, coefficient = partial.copy(), whole.copy(), 1.0
    sine *= sine
    for j in range(1, _CORRECTIONS + 1):
        coefficient *= (2 * j - 1) / (2 * j)
        factor = (2 * j - 1) * small
        partial = factor * partial - edge
        whole = factor * whole
        total += coefficient * partial
        norm += coefficient * whole
        edge *= sine
    return turns + total / norm
