"""What the checks need to know about a fit's problem."""

import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from bayesmdn.data.arguments import Array, ConvergenceWarning
from bayesmdn.evidence import EvidenceFit
from bayesmdn.limits import check_dense
from bayesmdn.mcmc import MCMCFit, fit_mcmc
from bayesmdn.model import Problem
from bayesmdn.priors import Prior


def checked_fit(fit: Any, X: Any, y: Any, sample_weight: Any, check: str) -> EvidenceFit:
    """An evidence fit with its training rows, small enough for the matrices of this `check`."""
    if not isinstance(fit, EvidenceFit):
        raise ValueError(f"fit must come from fit_evidence; got {type(fit).__name__}.")
    check_dense(fit.problem.n_weights, check)
    fit.runs[0].laplace.matrix()  # refuses a sketch before the long work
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


def with_alphas(problem: Problem, alpha: Array) -> Problem:
    """The same problem with every alpha fixed."""
    prior = problem.model.prior
    assert isinstance(prior, Prior)
    return problem.with_prior(replace(prior, alpha=problem.prior.by_name(alpha)))


def log_symmetries(problem: Problem) -> float:
    """The log of the number of relabellings of the weights that change no density.

    Hidden units can be reordered and tanh units negated, and the branches at each node of the
    gate of adaptive kernels can be reordered.
    """
    kernels = problem.kernels
    nodes = [] if kernels.labelled else kernels.softmaxes
    of_kernels = sum(math.lgamma(len(kernels.parts[node]) + 1) for node in nodes)
    return float(of_kernels + sum(head.symmetries for head in problem.network.heads))


def simulate(problem: Problem, w: Array, x: Array, rng: np.random.Generator) -> Array:
    """One target for each encoded input, from the network with these weights."""
    z = problem.network.outputs(w, problem.network.features(x))
    return problem.kernels.mixture(z[:, None]).sample(1, rng)[0]
