"""`compare`: approximate fits against a sampled reference."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from bayesmdn._core.arguments import check_count, check_seed
from bayesmdn.comparison import contrasts
from bayesmdn.comparison.compared_rows import most_rows, spaced, take_rows
from bayesmdn.comparison.distances import distances_to_reference
from bayesmdn.comparison.observed import read_observed
from bayesmdn.comparison.pooling import pool_chains
from bayesmdn.comparison.reasons import ending, explain
from bayesmdn.comparison.result import Comparison, label_of
from bayesmdn.comparison.scores import COVERAGES, JOINT_COVERAGES
from bayesmdn.comparison.verdicts import fault_of_chains, fault_of_pool, verdict
from bayesmdn.evidence import EvidenceFit
from bayesmdn.mcmc import MCMCFit
from bayesmdn.posterior import Fit, check_fit

EXPECTED = "a fit or a dict of fits"
COLUMNS = (
    *("verdict", "tv", "tv_low", "tv_high", "tv_95", "kl"),
    *("nll", "nll_se", "nll_difference", "nll_difference_se"),
    *("crps", *COVERAGES, *JOINT_COVERAGES, "pit_ks", "pit_p"),
    *("mixing_difference", "mean_difference", "weight_variance_ratio"),
)


def _named(fit: Fit | Mapping[str, Fit], reference: MCMCFit) -> dict[str, Fit]:
    if not isinstance(reference, MCMCFit):
        raise ValueError(
            f"reference must be an MCMCFit, from fit_mcmc or from_draws; "
            f"got {type(reference).__name__}."
        )
    if isinstance(fit, Mapping):
        fits = {str(name): check_fit("fit", each, EXPECTED) for name, each in fit.items()}
    else:
        fits = {next(iter(check_fit("fit", fit, EXPECTED).predictors())): fit}
    if not fits or "reference" in fits:
        raise ValueError("fit must hold at least one fit, and none may be named 'reference'.")
    for name, each in fits.items():
        if each.problem.fingerprint != reference.problem.fingerprint:
            raise ValueError(
                f"{f'fit {name!r}' if isinstance(fit, Mapping) else 'fit'} and reference are of "
                "different problems: their rows, kind of target, network, kernels or seed differ. "
                "Sample the fit's own problem, with fit_mcmc(fit.problem)."
            )
    return fits


def compare(
    fit: Fit | Mapping[str, Fit],
    reference: MCMCFit,
    X_test: Any,
    y_test: Any = None,
    *,
    max_rows: int | None = None,
    seed: int = 0,
) -> Comparison:
    """Contrast a fit's alphas, outputs and densities with those of MCMC on the same problem.

    Args:
        fit: An evidence fit, which is compared by each of its methods; any other fit; or a dict of
            named fits, each compared by its default prediction.
        reference: From `fit_mcmc` or `from_draws`.
        X_test: The inputs at which the densities are compared, (rows, inputs).
        y_test: Their targets, held out from training, which may be `Censored`. Without them
            nothing is scored.
        max_rows: The NLL uses every test row, and the rest at most this many evenly spaced ones:
            by default 2000, or 400 for adaptive kernels, whose mixtures are far larger.
        seed: For the points at which the densities are compared.

    Returns:
        The verdict, its reasons and the tables behind it.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(200)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.Gaussian(1)), X, y)
        >>> bm.compare(fit, bm.fit_mcmc(fit.problem, cores=1), X).verdict
        'adequate'
    """
    fits, seed, problem = _named(fit, reference), check_seed(seed), reference.problem
    if isinstance(fit, Mapping):
        whole = {name: each.predict(X_test) for name, each in fits.items()}
    else:  # from the plainest method to the default
        whole = {name: predict(X_test) for name, predict in reversed(fit.predictors().items())}
    names = list(whole)
    whole["reference"] = reference.predict(X_test)
    n_rows = len(whole["reference"])
    rows = spaced(
        n_rows, most_rows(problem) if max_rows is None else check_count("max_rows", max_rows)
    )
    densities = {name: density[rows] for name, density in whole.items()}

    tables = []
    if y_test is not None:
        y = read_observed(whole["reference"], y_test)
        tables.append(contrasts.likelihood_table(whole if len(rows) < n_rows else densities, y))
        tables.append(contrasts.calibration_table(densities, y[rows], seed))
    tables.append(
        contrasts.output_table(densities, densities["reference"], problem.kernels.identifiable)
    )
    ours = {name: densities[name] for name in names}
    gaps = distances_to_reference(ours, densities["reference"], seed)
    row_tv = pd.DataFrame({name: gap.tv for name, gap in gaps.items()}, index=rows)
    pool = pool_chains(reference, ours, take_rows(X_test, rows), seed, judged=fits)
    fault = fault_of_chains(reference) or fault_of_pool(pool)

    tables.append(pd.DataFrame(pool.estimates, ["tv", "tv_low", "tv_high"]).T)
    predictive = pd.concat(tables, axis=1).reindex(columns=COLUMNS)
    if whole["reference"].n_targets == 1:
        predictive = predictive.drop(columns=list(JOINT_COVERAGES))
    predictive["tv_95"] = row_tv.quantile(0.95)
    predictive["kl"] = pd.Series({name: gap.kl.mean() for name, gap in gaps.items()})
    predictive.loc["reference", ["tv", "tv_95", "kl"]] = 0.0
    predictive["verdict"] = [
        *("inconclusive" if fault else verdict(pool.estimates[n], pool.error) for n in names),
        "converged" if reference.converged else "not converged",
    ]

    alphas = {
        name: contrasts.alpha_table(each, reference)
        if isinstance(each, EvidenceFit)
        else contrasts.no_alphas()
        for name, each in fits.items()
    }
    reasons = ([fault] if fault else []) + ending(reference, pool.error)
    for name, each in fits.items():
        row = predictive.loc[name]
        reasons += explain(label_of(name), each, row, alphas[name], reference, fault is None)
    first = next(iter(fits))
    return Comparison(
        verdict=str(predictive.loc[first, "verdict"]),
        reasons=reasons,
        alphas=pd.concat(alphas, names=["fit", "class"])
        if isinstance(fit, Mapping)
        else alphas[first],
        predictive=predictive,
        reference_error=pool.error,
        rows=rows,
        row_tv=row_tv,
        densities=densities,
        fits=fits,
        reference=reference,
        X_test=X_test,
        y_test=y_test,
        fault=fault,
        seed=seed,
    )
