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
    """Bishop's inverse problem: X (n, 1) and the target t (n,), with up to three branches.

    t is uniform on [0, 1], and x = t + 0.3 sin 2πt + noise uniform on ±0.1.
    """
    n, rng = check_count("n", n), np.random.default_rng(check_seed(seed))
    t = rng.uniform(0, 1, n)
    x = _s_forward(t) + rng.uniform(-_S_NOISE, _S_NOISE, n)
    return x[:, None], t


def s_curve_density(x: Any, t: Any) -> Array:
    """The true p(t | x) of `s_curve`; zero for an x that cannot occur.

    x and t broadcast, except that X (n, 1) with t (n,) pairs the rows and gives (n,).
    For a map (n, g), pass X with `grid[None, :]`.
    """
    x, t = _pair(x, t)
    length = _s_length_below(x + _S_NOISE) - _s_length_below(x - _S_NOISE)
    possible = (np.abs(x - _s_forward(t)) <= _S_NOISE) & (t >= 0) & (t <= 1)
    return possible / np.where(length > 0, length, np.inf)


def crossing_lines(n: int = 1000, *, seed: int = 0) -> tuple[Array, Array]:
    """Two linear experts under a logistic gate: X (n, 1) and y (n,).

    x is uniform on [-1, 1]; y is x with probability 1 / (1 + exp(-2x)), otherwise -x, plus
    Gaussian noise of standard deviation 0.1.
    """
    n, rng = check_count("n", n), np.random.default_rng(check_seed(seed))
    x = rng.uniform(-1, 1, n)
    rising = rng.uniform(size=n) < expit(_GATE_SLOPE * x)
    return x[:, None], np.where(rising, x, -x) + rng.normal(0, _LINE_NOISE, n)


def crossing_lines_density(x: Any, y: Any) -> Array:
    """The true p(y | x) of `crossing_lines`, with the shapes of `s_curve_density`."""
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
