"""Other corrections for the MLP of the agreement study, against the same reference."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bayesmdn as bm
from comparisons import gap
from comparisons.tools import markdown, parser, write_section

COMMITTEE_SEATS = 16  # shared out in proportion to the evidences


def weighted_by_evidence(fit: bm.EvidenceFit) -> bm.EvidenceFit:
    evidence = np.array([run.log_evidence for run in fit.runs])
    shares = np.cumsum(np.exp(evidence - evidence.max()))
    seats = np.searchsorted(
        shares / shares[-1], (np.arange(COMMITTEE_SEATS) + 0.5) / COMMITTEE_SEATS
    )
    return replace(fit, runs=tuple(fit.runs[seat] for seat in seats))


def averaged_over_alphas(fit: bm.EvidenceFit) -> bm.EvidenceFit:
    """Each member twice more, with its log alphas one draw either way from their Laplace fit."""
    rng, runs = np.random.default_rng(0), []
    for run in fit.runs:
        gamma = np.maximum(run.history["gamma"][-1], 1)
        move = rng.normal(size=len(gamma)) * np.sqrt(2 / gamma)
        for sign in (1, -1):
            problem = fit.problem.with_alphas(run.laplace.alpha * np.exp(sign * move))
            runs += bm.fit_evidence(problem, start=run.laplace.mean).runs
    return replace(fit, runs=tuple(runs))


def measure(cache: Path | None) -> pd.DataFrame:
    reference = gap.reference("mlp", cache)
    fit = partial(bm.fit_evidence, reference.problem)
    default = fit()
    fits = {
        'textbook: `point="mode"`, one member': fit(point="mode", n_members=1),
        "the marginal point, one member": fit(n_members=1),
        "the marginal point, eight members: the default": default,
        "members weighted by their evidence": weighted_by_evidence(default),
        "averaged over the alphas": averaged_over_alphas(default),
        'δ in the update: `update="exact"`': fit(update="exact"),
        "variational steps: `refine=30`": fit(refine=30),
    }
    found = bm.compare(fits, reference, gap.X_TEST, gap.Y_TEST, max_rows=gap.ROWS).predictive
    return found.loc[list(fits), ["tv", "nll_difference", "weight_variance_ratio"]]


def main() -> None:
    table = measure(parser(__doc__).parse_args().cache).reset_index()
    table.columns = ["fit", "TV", "NLL − MCMC's", "weight variance / MCMC's"]
    write_section("agreement.md", "corrections", markdown(table))


if __name__ == "__main__":
    main()
