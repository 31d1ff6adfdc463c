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
    evidence = np.array([member.log_evidence for member in fit.committee])
    shares = np.cumsum(np.exp(evidence - evidence.max()))
    seats = np.searchsorted(
        shares / shares[-1], (np.arange(COMMITTEE_SEATS) + 0.5) / COMMITTEE_SEATS
    )
    return replace(
        fit, committee=tuple(fit.committee[seat] for seat in seats), sound=(True,) * len(seats)
    )


def averaged_over_alphas(fit: bm.EvidenceFit) -> bm.EvidenceFit:
    """Each member twice more, with its log alphas one draw either way from their Laplace fit."""
    rng, members = np.random.default_rng(0), []
    for member in fit.committee:
        gamma = np.maximum(member.history["gamma"][-1], 1)
        move = rng.normal(size=len(gamma)) * np.sqrt(2 / gamma)
        for sign in (1, -1):
            problem = fit.problem.with_alphas(member.laplace.alpha * np.exp(sign * move))
            members += bm.fit_evidence(problem, start=member.laplace.mean).committee
    return replace(fit, committee=tuple(members), sound=(True,) * len(members))


def measure(cache: Path | None) -> pd.DataFrame:
    reference = gap.reference("mlp", cache)
    fit = partial(bm.fit_evidence, reference.problem)
    default = fit()
    fits = {
        "textbook: the mode, one member": fit(point="mode", schedule="fixed-point", n_members=1),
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
