"""The further fits that a check makes."""

import warnings
from dataclasses import replace
from typing import Any

from bayesmdn._core.arguments import ConvergenceWarning
from bayesmdn._core.limits import check_dense
from bayesmdn.evidence import EvidenceFit
from bayesmdn.mcmc import MCMCFit, fit_mcmc
from bayesmdn.model import Problem


def checked_fit(fit: EvidenceFit, X: Any, y: Any, sample_weight: Any, check: str) -> EvidenceFit:
    """An evidence fit with its training rows, small enough for the matrices of this `check`."""
    if not isinstance(fit, EvidenceFit):
        raise ValueError(f"fit must come from fit_evidence; got {type(fit).__name__}.")
    check_dense(fit.problem.n_weights, check)
    fit.posterior[0].matrix()  # refuses a sketch before the long work
    return replace(fit, problem=fit.problem.with_rows(X, y, sample_weight=sample_weight))


def quietly() -> warnings.catch_warnings:
    """For the many fits inside a check, whose own result says how well they did."""
    return warnings.catch_warnings(action="ignore", category=ConvergenceWarning)


def sampled(problem: Problem, **options: Any) -> MCMCFit:
    """`fit_mcmc` as one step of a check, all of which Ctrl-C stops."""
    with quietly():
        fit = fit_mcmc(problem, **options)
    if fit.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return fit
