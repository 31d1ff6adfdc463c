"""The few ArviZ calls in use, alike on ArviZ 0 and ArviZ 1. ArviZ is imported only when called."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesmdn.data.arguments import Array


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
        return _arviz().from_dict(groups, **layout)


def rhat_and_ess(values: Array) -> tuple[Array, Array]:
    """Rank-normalised R-hat and bulk effective size of (chain, draw, k) values: two (k,)."""
    import xarray

    if len(values) == 1:  # ArviZ wants two chains; the halves of one still show a drift
        half = values.shape[1] // 2
        values = values[0, : 2 * half].reshape(2, half, values.shape[2])
    if values.shape[1] < 4:
        return np.full(values.shape[2], np.nan), np.full(values.shape[2], np.nan)
    data = xarray.Dataset({"v": (("chain", "draw", "k"), values)})
    with np.errstate(all="ignore"):
        return _arviz().rhat(data)["v"].values, _arviz().ess(data, method="bulk")["v"].values


def smooth_weights(log_weights: Array) -> tuple[Array, float]:
    """Pareto-smoothed, normalised importance weights (draws,), and the tail's shape k."""
    if _is_old():
        smoothed, k = _arviz().psislw(log_weights[None].copy(), reff=1)
    else:
        from arviz_stats.base import array_stats

        smoothed, k = array_stats.psislw(-log_weights[None], r_eff=1)
    return np.exp(smoothed[0]), float(k[0])


@dataclass(frozen=True, eq=False)
class Loo:
    """PSIS leave-one-out cross-validation; `pointwise` and `pareto_k` are (rows,)."""

    elpd: float
    se: float
    effective_parameters: float
    pointwise: Array
    pareto_k: Array


def loo(idata: Any) -> Loo:
    result = _arviz().loo(idata, pointwise=True)
    names = ("elpd_loo", "p_loo", "loo_i") if _is_old() else ("elpd", "p", "elpd_i")
    elpd, effective, pointwise = (getattr(result, name) for name in names)
    return Loo(
        float(elpd), float(result.se), float(effective), pointwise.values, result.pareto_k.values
    )
