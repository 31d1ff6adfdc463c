"""The few ArviZ calls in use, alike on ArviZ 0 and ArviZ 1. ArviZ is imported only when called."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesmdn._core.types import Array

SHORTEST_TAIL = 5  # draws, to which a Pareto distribution can be fitted


def quiet_import() -> warnings.catch_warnings:
    """Hides the notice of ArviZ 1 that importing ArviZ 0 gives once a day."""
    return warnings.catch_warnings(action="ignore", category=FutureWarning)


def _arviz() -> Any:
    with quiet_import():
        import arviz
    return arviz


def _is_old() -> bool:
    return bool(_arviz().__version__.startswith("0."))


def from_groups(
    groups: Mapping[str, Any], coords: Mapping[str, Any], dims: Mapping[str, Any]
) -> Any:
    """Each group maps names to arrays; those of draws have the axes (chain, draw, ...)."""
    layout = {"coords": dict(coords), "dims": {name: list(own) for name, own in dims.items()}}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*chains.*draws")
        if _is_old():
            return _arviz().from_dict(**groups, **layout)
        return _arviz().from_dict(groups, sample_dims=["chain", "draw"], **layout)


def rhat_and_ess(values: Array) -> Array:
    """Rank-normalised R-hat, and bulk and tail effective sizes, of (chain, draw) values."""
    if len(values) == 1:  # ArviZ wants two chains; the halves of one still show a drift
        values = values[0, : values.size // 2 * 2].reshape(2, -1)
    if values.shape[1] < 4:
        return np.full(3, np.nan)
    stats = _arviz() if _is_old() else _array_stats()
    with np.errstate(all="ignore"):
        bulk, tail = stats.ess(values), stats.ess(values, method="tail", prob=(0.05, 0.95))
        # A quantile at which a twentieth of the draws tie has no error to measure.
        return np.array([stats.rhat(values), bulk, bulk if np.isnan(tail) else tail], dtype=float)


def _array_stats() -> Any:
    """ArviZ 1's functions of arrays, which no `rcParams` affect."""
    from arviz_stats.base import array_stats

    return array_stats


def smooth_weights(log_weights: Array, efficiency: float = 1.0) -> tuple[Array, float]:
    """Pareto-smoothed, normalised importance weights (draws,), and the tail's shape k.

    `efficiency` is the effective share of the draws.
    """
    log_weights = log_weights - log_weights.max()
    plain = np.exp(log_weights) / np.exp(log_weights).sum()
    if len(plain) < 5 * SHORTEST_TAIL:
        return plain, np.inf
    tail = min(len(plain) // 5, int(3 * np.sqrt(len(plain) / efficiency)))
    if np.partition(log_weights, -tail)[-tail] > -1e-12:  # the largest weights are all alike
        return plain, 0.0
    with np.errstate(all="ignore"):
        if _is_old():
            smoothed, k = _arviz().psislw(log_weights[None], reff=efficiency)
        else:
            smoothed, k = _array_stats().psislw(-log_weights[None], r_eff=efficiency)
    # ArviZ 1 gives NaN for a tail of repeated draws, and that would pass any limit on k.
    return np.exp(smoothed[0]), np.inf if np.isnan(k[0]) else float(k[0])
