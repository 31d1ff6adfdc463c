"""What a comparison found."""

import json
from dataclasses import dataclass
from importlib import metadata
from platform import python_version
from typing import Any

import pandas as pd

from bayesmdn.data.arguments import Array
from bayesmdn.distributions import Density
from bayesmdn.mcmc import MCMCFit
from bayesmdn.model.summary import brief

PACKAGES = ("bayesmdn", "numpy", "scipy", "pandas", "scikit-learn", "pymc", "nutpie", "arviz")


def versions() -> dict[str, str]:
    """Of Python and of the installed packages that bear on the results."""
    found = {name: d.version for name in PACKAGES for d in metadata.distributions(name=name)}
    return {"python": python_version(), **found}


def _plain(table: pd.DataFrame) -> dict[str, Any]:
    names = [key if isinstance(key, str) else "/".join(key) for key in table.index]
    return dict(json.loads(table.set_axis(names).to_json(orient="index", double_precision=15)))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Made by `compare` or `validate`. A verdict is about agreement with MCMC, never about whether
    the model suits the data.

    Attributes:
        verdict: The moderated output's; with several named fits, the first one's.
        reasons: What differs and what to try, in sentences.
        alphas: By class, or by fit and class.
        predictive: By method, or by the fits' names, and then "reference".
        reference_error: The total variation that Monte Carlo error puts in the reference.
        rows: The positions in `X_test` at which the densities were compared.
        row_tv: Total variation at those rows, with a column for each method or fit.
        densities: Each prediction at those rows, "reference" included.
        fits: The fits by name; a single one is named "moderated".
        method: "nuts", or "quick" for a reference of short chains.
    """

    verdict: str
    reasons: list[str]
    alphas: pd.DataFrame
    predictive: pd.DataFrame
    reference_error: float
    rows: Array
    row_tv: pd.DataFrame
    densities: dict[str, Density]
    fits: dict[str, Any]
    reference: MCMCFit
    X_test: Any
    y_test: Any
    method: str = "nuts"

    def __repr__(self) -> str:
        return "\n".join([f"Comparison: {self.verdict}", *(f"- {line}" for line in self.reasons)])

    def to_dict(self) -> dict[str, Any]:
        """The same numbers in plain types for JSON, with None for what was not measured."""
        reference, found = self.reference, self.reference.diagnostics
        sampler = {
            "converged": reference.converged,
            "rhat": found.rhat,
            "ess": found.ess,
            "divergences": found.divergences,
            "chains": reference.draws.n_chains,
            "draws": len(reference.draws),
            "monte_carlo_tv": self.reference_error,
            "seconds": reference.seconds,
            "seed": reference.sampling.seed if reference.sampling else None,
        }
        known = ("converged", "log_evidence", "gamma", "seconds", "seed")
        return {
            "verdict": self.verdict,
            "reasons": list(self.reasons),
            "method": self.method,
            "model": brief(reference.problem.model),
            "training_rows": reference.problem.settled.n_rows,
            "test_rows": len(self.X_test),
            "compared_rows": len(self.rows),
            "weights": reference.problem.n_weights,
            "alphas": _plain(self.alphas),
            "predictive": _plain(self.predictive),
            "fits": {
                name: {key: getattr(fit, key) for key in known if hasattr(fit, key)}
                for name, fit in self.fits.items()
            },
            "reference": json.loads(pd.Series(sampler, dtype=object).to_json(double_precision=15)),
            "versions": versions(),
        }
