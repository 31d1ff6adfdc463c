"""The evidence procedure's two claims about the alphas, set beside sampling."""

import numpy as np
import pandas as pd

from bayesmdn._core.types import Array
from bayesmdn.evidence import EvidenceFit, fit_evidence
from bayesmdn.mcmc import MCMCFit
from bayesmdn.posterior.axes import PrincipalAxes

BINS = 15
MARGIN = 1.0  # the least room, in log alpha, on each side of the fitted value
TOTAL = "all weights"


def _log_evidences(fit: EvidenceFit, position: int, values: Array) -> Array:
    """With one alpha at each of these rising values, and the weights fitted again.

    Each fit starts from its neighbour's weights, outward from the fit's own, to stay on one mode.
    """
    alpha, found = fit.gaussians("laplace")[0].alpha.copy(), np.empty(len(values))
    middle = int(np.searchsorted(values, alpha[position]))
    for side in (range(middle, len(values)), range(middle - 1, -1, -1)):
        neighbour = fit
        for index in side:
            alpha[position] = values[index]
            neighbour = fit_evidence(
                fit.problem.with_alphas(alpha),
                start=neighbour.weights,
                curvature=fit.settings.curvature,
                point=fit.settings.point,
                refine=0,
            )
            found[index] = neighbour.log_evidence
    return found


def evidence_curve(fit: EvidenceFit, reference: MCMCFit, name: str) -> pd.DataFrame:
    """Two densities of one class's log alpha, by bin: Laplace's, and the reference's histogram.

    Laplace's is the evidence times the reference's hyperprior, with the other alphas as fitted.
    """
    draws, fitted = np.log(reference.alpha[name]).ravel(), np.log(fit.alpha[name])
    low, high = np.quantile(draws, [0.002, 0.998])
    edges = np.linspace(min(low, fitted - MARGIN), max(high, fitted + MARGIN), BINS + 1)
    centres, width = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
    log_evidence = _log_evidences(fit, fit.problem.prior.names.index(name), np.exp(centres))
    log_density = log_evidence + reference.problem.prior.proper_hyperprior().log_density(centres)
    density = np.exp(log_density - log_density.max())
    columns = {
        "low": np.exp(edges[:-1]),
        "high": np.exp(edges[1:]),
        "log_evidence": log_evidence,
        "laplace": density / (width * density.sum()),
        "sampled": np.histogram(draws, edges)[0] / (width * len(draws)),
        "fitted": fit.alpha[name],
    }
    return pd.DataFrame(columns, pd.Index(np.exp(centres), name="alpha"))


def effective_parameters(fit: EvidenceFit, fixed: MCMCFit, identifiable: bool) -> pd.DataFrame:
    """Gamma by class, and over all weights with the biases, against draws at the same alphas.

    `sampled` is gamma's formula with the draws' variances for Laplace's, which needs labels.
    `waic`, the summed variance of the rows' log likelihoods, does not.
    """
    prior, rows, posterior = fit.problem.prior, fit.problem.likelihood, fit.gaussians("laplace")[0]
    total = np.sum(1 - PrincipalAxes.of(prior, posterior).shrinkage ** 2)
    table = pd.DataFrame(
        {"gamma": [*fit.gamma.values(), total], "sampled": np.nan, "waic": np.nan},
        pd.Index([*prior.names, TOTAL], name="class"),
    )
    if identifiable:
        precision = prior.precision(posterior.alpha)
        draws = prior.basis.coordinates(fixed.weights.reshape(-1, len(precision)).T)
        narrowing = 1 / precision - draws.var(axis=1)
        table["sampled"] = [*(posterior.alpha * (prior.spectra @ narrowing)), precision @ narrowing]
    variances = np.var([rows.pointwise(w) for w in fixed.thinned()], axis=0)
    # A row of weight k counts as k rows, but its weighted log likelihood varies k² times as much.
    counts = 1 if rows.row_weights is None else rows.row_weights
    table.loc[TOTAL, "waic"] = np.sum(variances / counts)
    return table
