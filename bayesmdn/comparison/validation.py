"""`validate`: sample a fit's own problem, then compare."""

from typing import Any

from bayesmdn.comparison.comparing import compare
from bayesmdn.comparison.quick import quick
from bayesmdn.comparison.result import Comparison
from bayesmdn.data.arguments import check_choice
from bayesmdn.evidence import EvidenceFit
from bayesmdn.mcmc import fit_mcmc


def validate(
    fit: EvidenceFit,
    X_train: Any = None,
    y_train: Any = None,
    *,
    X_test: Any = None,
    y_test: Any = None,
    method: str = "nuts",
    sample_weight: Any = None,
    seed: int = 0,
    progress: Any = None,
    **options: Any,
) -> Comparison:
    """Say whether an evidence fit can be trusted, by sampling the same problem.

    Without `X_test` the densities are compared at the training inputs, and not scored.
    `method="quick"` runs short chains, in seconds. Other options go to `fit_mcmc`.
    """
    check_choice("method", method, ("nuts", "quick"))
    if not isinstance(fit, EvidenceFit):
        raise ValueError(f"fit must come from fit_evidence; got {type(fit).__name__}.")
    if X_test is None and (y_test is not None or X_train is None):
        raise ValueError("X_test is needed with y_test, and when X_train is left out.")
    problem = fit.problem.with_rows(X_train, y_train, sample_weight=sample_weight)
    X_test = X_train if X_test is None else X_test
    predicted = fit.predict(X_test, "map")  # bad test rows must fail before the long work
    if y_test is not None:
        predicted.logpdf(y_test)
    if method == "quick":
        return quick(fit, problem, X_test, y_test, seed, progress, options)
    reference = fit_mcmc(problem, seed=seed, progress=progress, guide=fit, **options)
    return compare(fit, reference, X_test, y_test, seed=seed)
