"""What lies behind a verdict: what differs, and what to try."""

from collections.abc import Iterator

import pandas as pd

from bayesmdn.evidence import EvidenceFit
from bayesmdn.mcmc import MCMCFit
from bayesmdn.posterior import Fit

VARIANCE_FACTOR = 2.0
ENDINGS = {"budget": "Sampling used up its budget", "interrupted": "Sampling was interrupted"}


def ending(reference: MCMCFit, error: float) -> list[str]:
    """That the chains were cut short, if they were."""
    if reference.stop_reason not in ENDINGS:
        return []
    return [
        f"{ENDINGS[reference.stop_reason]} at {len(reference.draws):,} draws a chain, with a Monte "
        f"Carlo error of {error:.3f} in total variation."
    ]


def _differences(row: pd.Series, alphas: pd.DataFrame) -> Iterator[str]:
    excess, se = row["nll_difference"], row["nll_difference_se"]
    if abs(excess) > max(2 * se, 0.01):
        yield (
            f"On the test rows its negative log likelihood is {abs(excess):.3f} ± {se:.3f} "
            f"{'worse' if excess > 0 else 'better'} than the MCMC's."
        )
    ratio = row["weight_variance_ratio"]
    if ratio > VARIANCE_FACTOR or ratio < 1 / VARIANCE_FACTOR:
        yield (
            f"The variance of the conditional mean is {ratio:.2g} times the MCMC's, so error bars "
            f"on the mean are too {'wide' if ratio > 1 else 'narrow'}."
        )
    for name, alpha in alphas[~alphas["inside"].fillna(True)].iterrows():
        stronger = alpha["evidence"] > alpha["reference_high"]
        yield (
            f"The alpha of {name!r} is {alpha['evidence']:.3g}, outside the MCMC's 5% to 95% range "
            f"of {alpha['reference_low']:.3g} to {alpha['reference_high']:.3g}: the evidence fit "
            f"regularises those weights {'more' if stronger else 'less'}."
        )


def _remedies(fit: EvidenceFit, reference: MCMCFit) -> Iterator[str]:
    problem, prior, n_members = fit.problem, fit.problem.prior, len(fit.sound)
    if fit.stop_reason == "max_rounds":
        yield "a higher max_rounds, since it stopped before it converged"
    if prior.free.sum() < reference.problem.prior.free.sum():
        yield "leaving alpha free, since this fit holds it fixed"
    if problem.kernels.roughness() is not None and "smoothness" not in prior.names:
        yield "the smooth prior, whose posterior is nearer to a Gaussian"
    if not (problem.network.linear and problem.kernels.identifiable) and n_members < 4:
        yield f"a larger committee than n_members={n_members}, to cover more of the modes"
    if problem.settled.n_rows < 3 * problem.n_weights:
        share = problem.settled.n_rows / problem.n_weights
        yield f"more rows or a smaller model, since there are only {share:.1f} rows for each weight"


def explain(
    label: str, fit: Fit, row: pd.Series, alphas: pd.DataFrame, reference: MCMCFit, sound: bool
) -> list[str]:
    """The reasons for the verdict in a fit's row of the table. Unsound chains support none."""
    if not sound:
        return [f"For what it is worth, {label} is {row['tv']:.3f} from them in total variation."]
    reasons = [
        f"In the worst 5% of rows {label} differs from MCMC by {row['tv_95']:.3f} or more in total "
        "variation."
    ]
    if row["verdict"] == "inconclusive":
        return [*reasons, "The interval spans two grades. Sample for longer to narrow it."]
    reasons += _differences(row, alphas)
    if row["verdict"] == "adequate" or not isinstance(fit, EvidenceFit):
        return reasons
    if remedies := "; or ".join(_remedies(fit, reference)):
        reasons.append(f"To bring the evidence fit nearer, try {remedies}.")
    return reasons
