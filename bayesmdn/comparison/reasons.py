"""A verdict in plain words: what differs, and what to try."""

from collections.abc import Iterator

import pandas as pd

from bayesmdn.comparison.verdicts import ADEQUATE, MARGINAL, grade
from bayesmdn.evidence import EvidenceFit
from bayesmdn.mcmc import MCMCFit

VARIANCE_FACTOR = 2.0


def _headline(label: str, row: pd.Series, doubt: str) -> Iterator[str]:
    distance = (
        f"{label} differs from the MCMC's by {row['tv']:.3f} in total variation on average, and by "
        f"{row['tv_95']:.3f} or more in the worst 5% of rows"
    )
    if row["verdict"] != "inconclusive":
        yield f"{distance}; up to {ADEQUATE} is adequate and up to {MARGINAL} marginal."
        return
    yield doubt
    yield f"For what it is worth, {distance[0].lower()}{distance[1:]}."


def _differences(row: pd.Series, alphas: pd.DataFrame) -> Iterator[str]:
    for name, alpha in alphas[~alphas["inside"]].iterrows():
        stronger = alpha["evidence"] > alpha["reference_high"]
        yield (
            f"The alpha of {name!r} is {alpha['evidence']:.3g}, outside the MCMC's 5% to 95% range "
            f"of {alpha['reference_low']:.3g} to {alpha['reference_high']:.3g}: the evidence fit "
            f"regularises those weights {'more' if stronger else 'less'}."
        )
    ratio = row["weight_variance_ratio"]
    if ratio > VARIANCE_FACTOR or ratio < 1 / VARIANCE_FACTOR:
        yield (
            f"The variance of the conditional mean is {ratio:.2g} times the MCMC's, so error bars "
            f"on the mean are too {'wide' if ratio > 1 else 'narrow'}."
        )
    excess, se = row["nll_difference"], row["nll_difference_se"]
    if abs(excess) > max(2 * se, 0.01):
        yield (
            f"On the test rows its negative log likelihood is {abs(excess):.3f} ± {se:.3f} "
            f"{'worse' if excess > 0 else 'better'} than the MCMC's."
        )


def _remedies(fit: EvidenceFit, reference: MCMCFit) -> Iterator[str]:
    problem, prior = fit.problem, fit.problem.prior
    if not fit.converged:
        yield "a higher max_rounds, since the evidence fit stopped before it converged"
    if prior.free.sum() < reference.problem.prior.free.sum():
        yield "leaving alpha free, since this fit holds it fixed"
    if problem.kernels.roughness() is not None and "smoothness" not in prior.names:
        yield "the smooth prior, whose posterior is nearer to a Gaussian"
    if not (problem.network.linear and problem.kernels.labelled):
        yield f"a larger committee than n_members={len(fit.runs)}, to cover more of the modes"
    if problem.settled.n_rows < 3 * problem.n_weights:
        share = problem.settled.n_rows / problem.n_weights
        yield f"a smaller model, since there are only {share:.1f} rows for each weight"
    yield "the MCMC fit's own predictions"


def explain(
    name: str,
    fit: object,
    predictive: pd.DataFrame,
    alphas: pd.DataFrame,
    reference: MCMCFit,
    doubt: str,
) -> list[str]:
    """The reasons for the verdict in the row `name` of `predictive`, or else the `doubt`."""
    row, single = predictive.loc[name], name == "moderated"
    label = "The moderated density" if single else f"The density of {name!r}"
    reasons = list(_headline(label, row, doubt))
    if row["verdict"] == "inconclusive":
        return reasons
    reasons += _differences(row, alphas)
    if single and "laplace" in predictive.index:
        textbook = predictive.loc["laplace", "tv"]
        if grade(textbook) != row["verdict"]:
            reasons.append(
                f"Textbook Laplace, uncorrected, is {grade(textbook)} at {textbook:.3f}."
            )
    if row["verdict"] != "adequate" and isinstance(fit, EvidenceFit):
        reasons.append(f"Try {'; or '.join(_remedies(fit, reference))}.")
    return reasons
