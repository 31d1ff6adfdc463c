"""A simulated ERS-1 scatterometer: radar backscatter from the sea as a function of the wind."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from bayesmdn._core.arguments import check_count, check_positive, check_seed
from bayesmdn._core.types import Array

# Azimuth from the flight direction and incidence on track 11, in degrees. The incidences follow
# from an altitude of 780 km and are good to about 1.5 degrees.
_BEAMS = {"fore": (45.0, 45.5), "mid": (90.0, 35.0), "aft": (135.0, 45.5)}

# CMOD5.N's c1 to c28, under the number that they have in the literature.
_C = dict(enumerate([
    -0.6878, -0.7957, 0.3380, -0.1728, 0.0000, 0.0040, 0.1103,
    0.0159, 6.7329, 2.7713, -2.2885, 0.4971, -0.7250, 0.0450,
    0.0066, 0.3222, 0.0120, 22.7000, 2.0813, 3.0000, 8.3659,
    -3.3428, 1.3236, 6.2437, 2.3893, 0.3249, 4.1590, 1.6930,
], start=1))  # fmt: skip


def scatterometer(
    n: int = 3000,
    *,
    seed: int = 0,
    noise_db: float = 0.2,
    speeds: tuple[float, float] = (4, 24),
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulated radar backscatter on track 11 of the ERS-1 satellite, and the wind behind it.

    Opposite winds scatter almost alike, so the direction given the backscatter has two or more
    modes. `scatterometer_db` gives the inputs without noise.

    Args:
        n: The number of rows.
        seed: Fixes the rows.
        noise_db: The standard deviation of Gaussian noise on each input, in dB.
        speeds: The lowest and highest wind speed, in m/s.

    Returns:
        A table of the beams `fore`, `mid` and `aft` in dB, (n, 3), and one of the wind, (n, 2). Its
        `speed` is uniform over `speeds`. Its `direction`, where the wind comes from in degrees from
        the flight direction, is uniform on [0, 360).

    Example:
        >>> import bayesmdn as bm
        >>> X, wind = bm.datasets.scatterometer(100)
        >>> list(X), list(wind)
        (['fore', 'mid', 'aft'], ['speed', 'direction'])
    """
    n, rng = check_count("n", n), np.random.default_rng(check_seed(seed))
    noise_db = check_positive("noise_db", noise_db, allow_zero=True)
    if np.shape(speeds) != (2,):
        raise ValueError(f"speeds must be a pair (lowest, highest) in m/s; got {speeds!r}.")
    lowest, highest = (check_positive("each of speeds", speed) for speed in speeds)
    if lowest > highest:
        raise ValueError(f"speeds must be in the order (lowest, highest); got {speeds!r}.")
    speed, direction = rng.uniform(lowest, highest, n), rng.uniform(0, 360, n)
    measured = scatterometer_db(speed, direction) + rng.normal(0, noise_db, (n, len(_BEAMS)))
    wind = pd.DataFrame({"speed": speed, "direction": direction})
    return pd.DataFrame(measured, columns=list(_BEAMS)), wind


def scatterometer_db(speed: Any, direction: Any) -> Array:
    """The inputs of `scatterometer` without their noise.

    Args:
        speed: The wind's speed in m/s. It broadcasts with `direction`.
        direction: Where the wind comes from, in degrees from the flight direction.

    Returns:
        The fore, mid and aft beams' backscatter in dB, (..., 3).

    Example:
        >>> import bayesmdn as bm
        >>> bm.datasets.scatterometer_db(10, [0, 180]).shape
        (2, 3)
    """
    beams = [
        cmod5n(speed, np.subtract(direction, azimuth), incidence)
        for azimuth, incidence in _BEAMS.values()
    ]
    return 10 * np.log10(np.stack(beams, axis=-1))


def cmod5n(speed: Any, direction: Any, incidence: Any) -> Array:
    """The C-band model function CMOD5.N (Hersbach 2010): B₀ (1 + B₁ cos φ + B₂ cos 2φ)^1.6.

    The arguments broadcast, and each B depends on the speed and the incidence.

    Args:
        speed: The wind's speed in m/s.
        direction: φ, in degrees from the beam; 0 when the wind blows towards the radar.
        incidence: The beam's angle from the vertical, in degrees.

    Returns:
        The backscatter on a linear scale, not in dB.

    Example:
        >>> import bayesmdn as bm
        >>> upwind, crosswind = bm.datasets.cmod5n(10, [0, 90], 40)
        >>> bool(upwind > crosswind)
        True
    """
    v = np.asarray(speed, dtype=float)
    if (v < 0).any():
        raise ValueError(f"speed must be zero or positive; got {v.min():g}.")
    x = (np.asarray(incidence, dtype=float) - 40) / 25
    phi = np.radians(np.asarray(direction, dtype=float))
    harmonics = 1 + _upwind(v, x) * np.cos(phi) + _crosswind(v, x) * np.cos(2 * phi)
    return _isotropic(v, x) * harmonics**1.6


def _polynomial(x: Array, first: int, last: int) -> Array:
    return np.polyval([_C[i] for i in range(last, first - 1, -1)], x)


def _isotropic(v: Array, x: Array) -> Array:
    s, knee = _polynomial(x, 7, 8) * v, _polynomial(x, 12, 13)
    # The knee is negative at steep incidence, where the power law is never used.
    ratio = np.where(s < knee, s, 1) / np.where(s < knee, knee, 1)
    saturation = expit(np.maximum(s, knee)) * ratio ** (knee * expit(-knee))
    level = 10 ** (_polynomial(x, 1, 4) + _polynomial(x, 5, 6) * v)
    return level * saturation ** _polynomial(x, 9, 11)


def _upwind(v: Array, x: Array) -> Array:
    factor = 0.5 + x - np.tanh(4 * (x + _C[16] + _C[17] * v))
    return (_C[14] * (1 + x) - _C[15] * v * factor) * expit(-0.34 * (v - _C[18]))


def _crosswind(v: Array, x: Array) -> Array:
    knee, power = _C[19], _C[20]
    y = 1 + v / _polynomial(x, 21, 23)
    below = knee - (knee - 1) / power + (y - 1) ** power / (power * (knee - 1) ** (power - 1))
    w = np.where(y < knee, below, y)
    return (_polynomial(x, 27, 28) * w - _polynomial(x, 24, 26)) * np.exp(-w)
