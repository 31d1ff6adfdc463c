"""One input, one multimodal target, and a known conditional density."""

from typing import Any

import numpy as np
from scipy.special import expit

from bayesmdn._core.arguments import check_count, check_seed
from bayesmdn._core.types import Array

_S_NOISE = 0.1
_S_AMPLITUDE = 0.3

_GATE_SLOPE = 2.0
_LINE_NOISE = 0.1


def s_curve(n: int = 300, *, seed: int = 0) -> tuple[Array, Array]:
    """Bishop's inverse problem, whose target has up to three branches.

    The target t is uniform on [0, 1], and x = t + 0.3 sin 2πt + noise uniform on ±0.1.
    `s_curve_density` is the true density.

    Args:
        n: The number of rows.
        seed: Fixes the rows.

    Returns:
        X, (n, 1), and t, (n,).

    Example:
        >>> import bayesmdn as bm
        >>> X, t = bm.datasets.s_curve(100)
        >>> X.shape, t.shape
        ((100, 1), (100,))
    """
    n, rng = check_count("n", n), np.random.default_rng(check_seed(seed))
    t = rng.uniform(0, 1, n)
    x = _s_forward(t) + rng.uniform(-_S_NOISE, _S_NOISE, n)
    return x[:, None], t


def s_curve_density(x: Any, t: Any) -> Array:
    """The true p(t | x) of `s_curve`; zero for an x that cannot occur.

    Args:
        x: Inputs. X, (n, 1), with t, (n,), pairs the rows; otherwise x and t broadcast.
        t: Targets. For a map over g values, pass X with `grid[None, :]`.

    Returns:
        Densities: (n,) for paired rows, and (n, g) for a map.

    Example:
        >>> import bayesmdn as bm
        >>> bm.datasets.s_curve_density(0.45, [0.15, 0.35, 0.5]) > 0  # two branches, and a gap
        array([ True, False,  True])
    """
    x, t = _pair(x, t)
    length = _s_length_below(x + _S_NOISE) - _s_length_below(x - _S_NOISE)
    possible = (np.abs(x - _s_forward(t)) <= _S_NOISE) & (t >= 0) & (t <= 1)
    return possible / np.where(length > 0, length, np.inf)


def crossing_lines(n: int = 1000, *, seed: int = 0) -> tuple[Array, Array]:
    """Two linear experts under a logistic gate.

    x is uniform on [−1, 1]. y is x with probability 1 / (1 + exp(−2x)), and otherwise −x, plus
    Gaussian noise of standard deviation 0.1. `crossing_lines_density` is the true density.

    Args:
        n: The number of rows.
        seed: Fixes the rows.

    Returns:
        X, (n, 1), and y, (n,).

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.crossing_lines(100)
        >>> X.shape, y.shape
        ((100, 1), (100,))
    """
    n, rng = check_count("n", n), np.random.default_rng(check_seed(seed))
    x = rng.uniform(-1, 1, n)
    rising = rng.uniform(size=n) < expit(_GATE_SLOPE * x)
    return x[:, None], np.where(rising, x, -x) + rng.normal(0, _LINE_NOISE, n)


def crossing_lines_density(x: Any, y: Any) -> Array:
    """The true p(y | x) of `crossing_lines`.

    Args:
        x: Inputs. X, (n, 1), with y, (n,), pairs the rows; otherwise x and y broadcast.
        y: Targets.

    Returns:
        Densities, shaped as those of `s_curve_density`.

    Example:
        >>> import bayesmdn as bm
        >>> bm.datasets.crossing_lines_density(1.0, [-1, 0, 1]).round(2)
        array([0.48, 0.  , 3.51])
    """
    x, y = _pair(x, y)
    gate = expit(_GATE_SLOPE * x)
    rising, falling = (np.exp(-0.5 * ((y - line) / _LINE_NOISE) ** 2) for line in (x, -x))
    return (gate * rising + (1 - gate) * falling) / (_LINE_NOISE * np.sqrt(2 * np.pi))


def _pair(x: Any, y: Any) -> tuple[Array, Array]:
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    return (x[:, 0] if y.ndim == 1 and x.shape == (len(y), 1) else x), y


def _s_forward(t: Any) -> Array:
    return t + _S_AMPLITUDE * np.sin(2 * np.pi * t)


def _s_length_below(level: Array) -> Array:
    """The length of the set of t in [0, 1] where the curve lies below `level`."""
    from scipy.optimize.elementwise import find_root  # slow to import

    turn = np.arccos(-1 / (2 * np.pi * _S_AMPLITUDE)) / (2 * np.pi)
    length = np.zeros_like(level)
    # The curve is monotone on three pieces, each given from its lowest end to its highest.
    for bottom, top in ((0.0, turn), (1 - turn, turn), (1 - turn, 1.0)):
        reached = np.clip(level, _s_forward(bottom), _s_forward(top))
        found = find_root(lambda t, x: _s_forward(t) - x, sorted((bottom, top)), args=(reached,))
        length += np.abs(found.x - bottom)
    return length
