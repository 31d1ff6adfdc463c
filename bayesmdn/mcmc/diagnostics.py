"""Convergence, judged in function space.

Relabelling kernels or hidden units changes the weights and no density, so the chains are compared
on log densities at probe rows and on the alphas, never on the weights.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesmdn import arviz_compat
from bayesmdn.data.arguments import Array
from bayesmdn.mcmc.draws import Draws
from bayesmdn.model import Problem

PROBES = 24
MAX_RHAT, MIN_ESS, MAX_DIVERGENT = 1.05, 100, 0.02


def probe_log_densities(problem: Problem, draws: Draws) -> Array:
    """Of evenly spaced training rows: (chain, draw, probes)."""
    rows = np.unique(np.linspace(0, problem.likelihood.n_rows - 1, PROBES).astype(int))
    probes = problem.likelihood.subset(rows)
    return np.array([[probes.pointwise(w) for w in chain] for chain in draws.weights])


@dataclass(frozen=True, eq=False)
class Diagnostics:
    table: pd.DataFrame  # `rhat` and `ess` for each quantity
    divergences: int
    n_draws: int  # over all chains
    classes: tuple[str, ...]  # whose alphas are free
    at_depth_limit: int
    tuned: bool = True

    @property
    def densities(self) -> pd.DataFrame:
        """The table's rows for the probes."""
        return self.table[self.table.index.str.startswith("the log density")]

    @property
    def settled(self) -> dict[str, bool]:
        """Whether the chains say anything of each free alpha."""
        good = (self.table["rhat"] <= MAX_RHAT) & (self.table["ess"] >= MIN_ESS)
        return {name: bool(good.get(f"alpha ({name})", False)) for name in self.classes}

    @property
    def rhat(self) -> float:
        return float(np.max(self.table["rhat"].to_numpy()))

    @property
    def ess(self) -> float:
        return float(np.min(self.table["ess"].to_numpy()))

    @property
    def too_divergent(self) -> bool:
        return self.divergences > MAX_DIVERGENT * self.n_draws

    @property
    def problems(self) -> list[str]:
        """Why the chains cannot be trusted; empty if they can."""
        if self.table.isna().any(axis=None):
            return ["the chains are too short, or never moved, so R-hat cannot be computed"]
        found = []
        if self.rhat > MAX_RHAT:
            worst = self.table["rhat"].idxmax()
            found.append(
                f"the chains disagree on {worst} (R-hat {self.rhat:.3f}, limit {MAX_RHAT})"
            )
        if self.ess < MIN_ESS:
            worst = self.table["ess"].idxmin()
            found.append(f"{worst} has {self.ess:.0f} effective draws, of the {MIN_ESS} needed")
        if self.too_divergent:
            found.append(
                f"{self.divergences} of {self.n_draws} transitions diverged "
                f"(limit {MAX_DIVERGENT:.0%})"
            )
        return found


def diagnose(problem: Problem, draws: Draws, probes: Array) -> Diagnostics:
    """Alphas of units or kernels that have no fixed label are sorted within each draw."""
    classes = [c for c, free in zip(problem.prior.classes, problem.prior.free, strict=True) if free]
    labelled = np.array([c.labelled for c in classes], dtype=bool)
    names = [f"alpha ({c.name})" for c in classes if c.labelled]
    names += [f"unlabelled alpha of rank {i + 1}" for i in range((~labelled).sum())]
    names += [f"the log density at probe {i + 1}" for i in range(probes.shape[2])]
    log_alpha = draws.log_alpha
    values = np.concatenate(
        [log_alpha[..., labelled], np.sort(log_alpha[..., ~labelled]), probes], 2
    )
    rhat, ess = arviz_compat.rhat_and_ess(values)
    divergences = int(np.sum(draws.statistics.get("diverging", 0)))
    at_limit = int(np.sum(draws.statistics.get("reached_max_treedepth", 0)))
    table = pd.DataFrame({"rhat": rhat, "ess": ess}, names)
    return Diagnostics(table, divergences, probes[..., 0].size, problem.prior.free_names, at_limit)
