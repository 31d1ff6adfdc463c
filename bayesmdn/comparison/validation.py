"""`validate`: sample a fit's own problem until the verdict is firm, then compare."""

import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from bayesmdn._core.arguments import ConvergenceWarning, check_choice, check_positive, check_seed
from bayesmdn.comparison.compared_rows import most_rows, spaced, take_rows
from bayesmdn.comparison.comparing import compare
from bayesmdn.comparison.distances import distances_to_reference
from bayesmdn.comparison.observed import read_observed
from bayesmdn.comparison.pooling import pool_chains
from bayesmdn.comparison.result import Comparison
from bayesmdn.comparison.verdicts import ENOUGH, fault_of_chains, verdict
from bayesmdn.distributions import Density
from bayesmdn.evidence import EvidenceFit
from bayesmdn.mcmc import MCMCFit, fit_mcmc
from bayesmdn.model import Problem

BUDGETS = {"nuts": 600.0, "quick": 15.0}  # seconds
CHAINS = 8  # the error bars come from their spread
MANY_DIVERGENCES = 100  # their rate is then known, and longer chains would not lower it
TIMED_ROWS, PASSES = 8, 8  # the final tables cost about this many distances at every row


def validate(
    fit: EvidenceFit,
    X_train: Any = None,
    y_train: Any = None,
    *,
    X_test: Any = None,
    y_test: Any = None,
    method: str = "nuts",
    budget: float | None = None,
    sample_weight: Any = None,
    seed: int = 0,
    progress: Any = None,
    **options: Any,
) -> Comparison:
    """Say whether an evidence fit can be trusted, by sampling the same problem.

    The chains grow until the verdict is firm and their Monte Carlo error is at most 0.02 in total
    variation. A run that is interrupted, or uses up its budget, returns what it has.

    Args:
        fit: From `fit_evidence`.
        X_train: Its training inputs, which a loaded fit needs.
        y_train: Their targets.
        X_test: Where the densities are compared; by default at `X_train`.
        y_test: Held-out targets, to say whether the model suits the data.
        method: "quick" makes the default budget 15 seconds, and changes nothing else.
        budget: Seconds for the whole call; by default 600.
        sample_weight: The training rows' weights, if they had any.
        seed: For the chains and the comparison.
        progress: True for a bar on standard error, or a function (stage, done, total).
        **options: For `fit_mcmc`, such as `chains` (here 8), `cores` or `checkpoint`. With
            `draws`, the chains have that length, firm or not.

    Returns:
        The comparison, with the chains as its `reference`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(200)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.Gaussian(1)), X, y)
        >>> bm.validate(fit, X, y, cores=1).verdict
        'adequate'
    """
    began, seed = time.monotonic(), check_seed(seed)
    check_choice("method", method, BUDGETS)
    budget = BUDGETS[method] if budget is None else check_positive("budget", budget)
    if not isinstance(fit, EvidenceFit):
        raise ValueError(f"fit must come from fit_evidence; got {type(fit).__name__}.")
    if X_test is None and (y_test is not None or X_train is None):
        raise ValueError("X_test is needed with y_test, and when X_train is left out.")
    problem = fit.problem.with_rows(X_train, y_train, sample_weight=sample_weight)
    X_test = X_train if X_test is None else X_test
    predicted = fit.predict(X_test, "map")  # bad test rows must fail before the long work
    if y_test is not None:
        read_observed(predicted, y_test)
    X = take_rows(X_test, spaced(len(predicted), most_rows(problem)))
    density = fit.predict(X)
    left = budget - _closing_seconds(density) - (time.monotonic() - began)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the verdict says what they can tell
        reference = sample_until_firm(
            problem,
            {"fit": density},
            X,
            guide=fit,
            budget=max(left, budget / 4),
            seed=seed,
            progress=progress,
            **{"chains": CHAINS, **options},
        )
    return replace(compare(fit, reference, X_test, y_test, seed=seed), method=method)


def sample_until_firm(
    problem: Problem, densities: Mapping[str, Density], X: Any, *, seed: int, **options: Any
) -> MCMCFit:
    """`fit_mcmc` under `stopping_rule`, unless `draws` fixes the chains' length."""
    until = None if options.get("draws") else stopping_rule(densities, X, seed)
    return fit_mcmc(problem, until=until, seed=seed, **options)


def stopping_rule(densities: Mapping[str, Density], X: Any, seed: int) -> Callable[[MCMCFit], bool]:
    """For `fit_mcmc`: whether the chains grade these densities firmly at X, or never will."""

    def enough(reference: MCMCFit) -> bool:
        if fault_of_chains(reference):
            found = reference.diagnostics
            return found.tuned and found.too_divergent and found.divergences >= MANY_DIVERGENCES
        pool = pool_chains(reference, densities, X, seed)
        verdicts = [verdict(estimate, pool.error) for estimate in pool.estimates.values()]
        return pool.error <= ENOUGH and not pool.drift and "inconclusive" not in verdicts

    return enough


def _closing_seconds(density: Density) -> float:
    """About how long `compare` will take, from a trial on a few rows."""
    few = density[spaced(len(density), TIMED_ROWS)]
    began = time.monotonic()
    distances_to_reference({"itself": few}, few)
    return PASSES * (time.monotonic() - began) * len(density) / len(few)
