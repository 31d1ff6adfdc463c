"""A verdict in seconds, from short preconditioned chains.

Densities settle long before weights and alphas do, so chains that are far too short to converge
still show roughly how far the posterior's predictions lie from the fit's.
"""

import math
from dataclasses import replace
from typing import Any

from bayesmdn.comparison.comparing import build
from bayesmdn.comparison.result import Comparison
from bayesmdn.comparison.verdicts import ADEQUATE, Judge, grade
from bayesmdn.evidence import EvidenceFit
from bayesmdn.evidence.settings import SKETCHED_WEIGHTS
from bayesmdn.mcmc import MCMCFit, fit_mcmc
from bayesmdn.model import Problem

CHAINS = {"chains": 4, "tune": 30, "draws": 50, "target_accept": 0.8, "cores": 1}
ROWS = 200
MOST_DIVERGENT = 0.25
MOST_ERROR = ADEQUATE  # for the two kinder verdicts


def quick_verdict(tv: float, error: float, reference: MCMCFit) -> str:
    """Monte Carlo error adds to the measured distance about as variances do, and is taken out."""
    found = reference.diagnostics
    if math.isnan(found.rhat) or found.divergences > MOST_DIVERGENT * found.n_draws:
        return "inconclusive"
    verdict = grade(math.sqrt(max(tv**2 - error**2, 0)))
    if error > MOST_ERROR and grade(tv - error) != "inadequate":
        return "inconclusive"
    return verdict


def _doubt(reference: MCMCFit, error: float) -> str:
    found = reference.diagnostics
    return (
        f"The short chains cannot tell: their own error is {error:.3f} in total variation, and "
        f"{found.divergences} of their {found.n_draws} transitions diverged. Validate with NUTS."
    )


def quick(
    fit: EvidenceFit,
    problem: Problem,
    X_test: Any,
    y_test: Any,
    seed: int,
    progress: Any,
    options: dict[str, Any],
) -> Comparison:
    """`problem` is the fit's own, with its rows; `options` override those of the chains."""
    if problem.n_weights > SKETCHED_WEIGHTS:
        raise ValueError(
            f"A quick verdict factorises a matrix over all the weights, and takes at most "
            f"{SKETCHED_WEIGHTS:,}; this model has {problem.n_weights:,}. Validate a smaller "
            "model, or use method='nuts'."
        )
    settings: dict[str, Any] = {
        **CHAINS,
        "max_depth": 4 if problem.network.linear else 5,
        **options,
    }
    reference = fit_mcmc(
        problem, precondition=True, guide=fit, seed=seed, progress=progress, **settings
    )
    comparison = build(fit, reference, X_test, y_test, ROWS, seed, Judge(quick_verdict, _doubt))
    note = "This is a quick verdict, from chains too short to converge; NUTS gives a firm one."
    return replace(comparison, method="quick", reasons=[*comparison.reasons, note])
