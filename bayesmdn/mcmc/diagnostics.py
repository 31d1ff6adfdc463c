"""Convergence, judged in function space.

Relabelling kernels or hidden units changes the weights and no density, so the chains are compared
on log densities at probe rows and on the alphas, never on the weights.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesmdn import arviz_compat
from bayesmdn._core.memory import CHUNK_FLOATS, blocks
from bayesmdn._core.types import Array
from bayesmdn.model import Problem
from bayesmdn.posterior.draws import Draws

PROBES = 24
MAX_RHAT, MIN_ESS = 1.01, 400  # Vehtari et al. (2021)
SETTLED_RHAT, SETTLED_ESS = 1.05, 100  # enough to place an alpha's 90% range roughly
MAX_DIVERGENT = 0.02


def probe_log_densities(problem: Problem, draws: Draws) -> Array:
    """Of evenly spaced training rows: (chain, draw, probes)."""
    rows = np.unique(np.linspace(0, problem.likelihood.n_rows - 1, PROBES).astype(int))
    probes, weights = problem.likelihood.subset(rows), np.concatenate(draws.weights)
    found = np.empty((len(weights), len(rows)))
    for own in blocks(len(weights), len(rows) * problem.kernels.n_outputs, CHUNK_FLOATS):
        z = np.hstack([problem.network.outputs(w, probes.features) for w in weights[own]])
        t = np.tile(probes.targets, len(weights[own]))
        found[own] = problem.kernels.log_likelihood(z, t).reshape(-1, len(rows))
    return probes.weighted(found, slice(None)).reshape(draws.n_chains, len(draws), -1)


@dataclass(frozen=True, eq=False)
class Diagnostics:
    table: pd.DataFrame  # `rhat`, `ess` and `tail_ess` for each quantity
    divergences: int
    n_draws: int  # over all chains
    settled: dict[str, bool]  # for each free alpha, and each "rank N" of sorted ones
    at_depth_limit: int  # draws whose trajectories `max_depth` shortened
    tuned: bool  # False if a budget left a chain less than half of its warm-up

    @property
    def densities(self) -> pd.DataFrame:
        """The table's rows for the probes."""
        return self.table[self.table.index.str.startswith("the log density")]

    @property
    def rhat(self) -> float:
        return float(np.max(self.table["rhat"].to_numpy()))

    @property
    def ess(self) -> float:
        """The smallest, in the bulk or the tails."""
        return float(np.min(self.table[["ess", "tail_ess"]].to_numpy()))

    @property
    def too_divergent(self) -> bool:
        return self.divergences > MAX_DIVERGENT * self.n_draws

    @property
    def problems(self) -> list[str]:
        """Why the chains cannot be trusted; empty if they can."""
        found = [] if self.tuned else ["the budget cut the warm-up short"]
        if self.table.isna().any(axis=None):
            found.append("the chains are too short, or never moved, so R-hat cannot be computed")
        if self.rhat > MAX_RHAT:
            worst = self.table["rhat"].idxmax()
            found.append(
                f"the chains disagree on {worst} (R-hat {self.rhat:.3f}, limit {MAX_RHAT})"
            )
        if self.ess < MIN_ESS:
            worst = self.table[["ess", "tail_ess"]].min(axis=1).idxmin()
            found.append(f"{worst} has {int(self.ess)} effective draws, of the {MIN_ESS} needed")
        if self.too_divergent:
            found.append(
                f"{self.divergences} of {self.n_draws} transitions diverged "
                f"(limit {MAX_DIVERGENT:.0%})"
            )
        return found

    @property
    def notes(self) -> list[str]:
        """What slowed the chains without making them wrong."""
        if not self.at_depth_limit:
            return []
        return [f"max_depth shortened {self.at_depth_limit} of {self.n_draws} trajectories"]


def diagnose_chains(problem: Problem, draws: Draws, probes: Array) -> Diagnostics:
    """Alphas of units or kernels that have no fixed label are sorted within each draw."""
    identifiable = problem.prior.identifiable[problem.prior.free]
    ranks = [f"rank {i + 1}" for i in range((~identifiable).sum())]
    alphas = {name: f"alpha ({name})" for name in problem.prior.comparable_names}
    alphas |= {rank: f"unlabelled alpha of {rank}" for rank in ranks}
    names = [
        *alphas.values(),
        *(f"the log density at probe {i + 1}" for i in range(probes.shape[2])),
    ]
    log_alpha, n_draws = draws.log_alpha, probes[..., 0].size
    values = np.concatenate(
        [log_alpha[..., identifiable], np.sort(log_alpha[..., ~identifiable]), probes], 2
    )
    moved = np.ptp(draws.weights, axis=1).any()
    rows = [
        # A row that is classified with certainty has the same log density in every draw.
        arviz_compat.rhat_and_ess(each) if np.ptp(each) or not moved else [1.0, n_draws, n_draws]
        for each in np.moveaxis(values, 2, 0)
    ]
    table = pd.DataFrame(rows, names, ["rhat", "ess", "tail_ess"])
    good = (table["rhat"] <= SETTLED_RHAT) & (table[["ess", "tail_ess"]].min(axis=1) >= SETTLED_ESS)
    settled = {
        c: c in alphas and bool(good[alphas[c]]) for c in (*problem.prior.free_names, *ranks)
    }
    return Diagnostics(
        table=table,
        divergences=int(np.sum(draws.statistics.get("diverging", 0))),
        n_draws=n_draws,
        settled=settled,
        at_depth_limit=int(np.sum(draws.statistics.get("reached_max_treedepth", 0))),
        tuned=bool(np.all(draws.statistics.get("tuned", True))),
    )
