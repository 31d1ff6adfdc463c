"""The tables that set approximate fits beside a sampled reference."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.types import Array
from bayesmdn.comparison.observed import Observed
from bayesmdn.comparison.pooling import pool_chains
from bayesmdn.comparison.scores import scores_of, standard_error
from bayesmdn.distributions import Density
from bayesmdn.evidence import EvidenceFit
from bayesmdn.mcmc import MCMCFit

ALPHA_COLUMNS = ["evidence", "moderated", "reference_low", "reference_median", "reference_high"]


def no_alphas() -> pd.DataFrame:
    """The table of a fit that has no evidence values."""
    empty = pd.DataFrame(columns=ALPHA_COLUMNS, dtype=float)
    return empty.assign(settled=np.array([], bool), inside=pd.array([], "boolean"))


def alpha_table(fit: EvidenceFit, reference: MCMCFit) -> pd.DataFrame:
    """The classes that both have. Those without a fixed label are compared by rank."""
    sampled, ours = reference.alpha, fit.alpha
    shared = [c for c in fit.problem.prior.classes if c.name in sampled]
    rows = {c.name: (ours[c.name], fit.moderated_alpha[c.name], sampled[c.name]) for c in shared}
    loose = [rows.pop(c.name) for c in shared if not c.identifiable]
    if loose:
        ranked = (np.sort(column, axis=0) for column in zip(*loose, strict=True))
        rows |= {f"rank {i + 1}": row for i, row in enumerate(zip(*ranked, strict=True))}
    values = [(a, b, *np.quantile(draws, [0.05, 0.5, 0.95])) for a, b, draws in rows.values()]
    table = pd.DataFrame(values, pd.Index(list(rows), name="class"), ALPHA_COLUMNS, dtype=float)
    settled, free = reference.diagnostics.settled, reference.problem.prior.free_names
    held = {c.name for c in shared if c.name not in free}
    table["settled"] = np.array([name in held or settled.get(name, False) for name in rows], bool)
    inside = table["evidence"].between(table["reference_low"], table["reference_high"])
    table["inside"] = inside.astype("boolean").where(table["settled"])
    return table


def reference_error(reference: MCMCFit, X: Any, seed: int) -> float:
    """The total variation that Monte Carlo error puts in `reference.predict(X)`."""
    return pool_chains(reference, {}, X, seed, draws=len(reference.thinned())).error


def output_table(
    densities: Mapping[str, Density], reference: Density, identifiable: bool
) -> pd.DataFrame:
    """Mixing coefficients, conditional means and weight variance against the reference's."""

    def mixing(density: Density) -> Array:
        return density.mixing() if identifiable else np.sort(density.mixing())

    shares = mixing(reference)
    table = pd.DataFrame(np.nan, list(densities), ["mean_difference", "weight_variance_ratio"])
    table["mixing_difference"] = [
        0.5 * np.abs(mixing(density) - shares).sum(axis=1).mean() for density in densities.values()
    ]
    if reference.classes is not None:
        return table
    mean, sd, variance = reference.mean(), reference.std(), reference.variance_split().weights
    for name, density in densities.items():
        offset = density.mean() - mean
        if reference.period is not None:
            offset = (offset + reference.period / 2) % reference.period - reference.period / 2
        table.loc[name, "mean_difference"] = np.sqrt(np.mean((offset / sd) ** 2))
        own = variance if density is reference else density.variance_split().weights
        with np.errstate(divide="ignore", invalid="ignore"):  # a reference of one draw
            table.loc[name, "weight_variance_ratio"] = np.mean(own.mean(0) / variance.mean(0))
    return table


def likelihood_table(densities: Mapping[str, Density], y: Any) -> pd.DataFrame:
    """Test NLL, and its excess over that of "reference" with a paired standard error."""
    nll = pd.DataFrame({name: -density.logpdf(y) for name, density in densities.items()})
    possible = nll[np.isfinite(nll["reference"])]  # the rest are beyond a bound that all share
    excess = possible.sub(possible["reference"], axis=0)
    return pd.DataFrame(
        {
            "nll": nll.mean(),
            "nll_se": nll.apply(standard_error, raw=True),
            "nll_difference": excess.mean(),
            "nll_difference_se": excess.sem(),
        }
    )


def calibration_table(densities: Mapping[str, Density], y: Observed, seed: int) -> pd.DataFrame:
    scores = {name: scores_of(density, y, seed=seed).iloc[0] for name, density in densities.items()}
    return pd.DataFrame(scores).T.drop(columns=["n", "nll", "nll_se"])
