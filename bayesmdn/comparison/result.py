"""What a comparison found."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib import metadata
from platform import python_version
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.types import Array
from bayesmdn.comparison.answers import Answer, agrees, suits, take
from bayesmdn.comparison.suitability import Suitability, assess
from bayesmdn.distributions import Density
from bayesmdn.mcmc import MCMCFit
from bayesmdn.model.summary import brief
from bayesmdn.posterior import Fit

PACKAGES = ("bayesmdn", "numpy", "scipy", "pandas", "scikit-learn", "pymc", "numba", "arviz")


def versions() -> dict[str, str]:
    """Of Python and of the installed packages that bear on the results."""
    found = {name: d.version for name in PACKAGES for d in metadata.distributions(name=name)}
    return {"python": python_version(), **found}


def label_of(name: str) -> str:
    """A compared fit, as a sentence calls it."""
    return {"moderated": "the evidence fit", "fit": "the fit"}.get(name, f"the fit {name!r}")


def _plain(table: pd.DataFrame) -> dict[str, Any]:
    names = [key if isinstance(key, str) else "/".join(key) for key in table.index]
    return dict(json.loads(table.set_axis(names).to_json(orient="index", double_precision=15)))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How far a fit is from MCMC, made by `compare` or `validate`.

    A verdict is about agreement with MCMC. `suitability` is about the data, and `answers` puts both
    in words.

    The table `predictive` has these columns, beside those of `score`:

    | Columns | Meaning |
    | --- | --- |
    | `verdict` | The grade of `tv`; for the reference, whether it converged |
    | `tv`, `tv_low`, `tv_high` | Mean total variation less Monte Carlo noise; its 90% interval |
    | `tv_95`, `kl` | The 95th percentile of `row_tv`; the mean of KL(reference ‖ fit) |
    | `nll_difference`, `nll_difference_se` | The NLL less the reference's; its paired error |
    | `mixing_difference` | Half the summed difference of the mixing coefficients |
    | `mean_difference` | The RMS difference of the means, in predictive standard deviations |
    | `weight_variance_ratio` | The posterior variance of the mean, over the reference's |

    Attributes:
        verdict: "adequate", "marginal", "inadequate" or "inconclusive". It is the moderated
            output's, or the first of several named fits'.
        reasons: What differs and what to try, in sentences.
        alphas: By class, or by fit and class: `evidence`, `moderated`, and the reference's 5%,
            50% and 95% quantiles, `reference_low`, `reference_median` and `reference_high`.
            `inside` says whether `evidence` lies within those, and is missing unless `settled`.
        predictive: A row for each method, or each named fit, and then "reference".
        reference: The chains.
        reference_error: The total variation that Monte Carlo error puts in the reference.
        rows: The positions in `X_test` at which the densities were compared.
        row_tv: Total variation at those rows, uncorrected, with a column for each method or fit.
        densities: Each prediction at those rows, "reference" included.
        fits: The fits by name; a single evidence fit is named "moderated".
        fault: Why the chains can give no verdict at all, or None.
        method: As given to `validate`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(60)
        >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1))
        >>> comparison = bm.validate(bm.fit_evidence(model, X, y), X, y, chains=4, cores=1)
        >>> comparison.verdict, type(comparison.recommended).__name__
        ('adequate', 'EvidenceFit')
    """

    verdict: str
    reasons: list[str]
    alphas: pd.DataFrame
    predictive: pd.DataFrame
    reference_error: float
    rows: Array
    row_tv: pd.DataFrame
    densities: dict[str, Density]
    fits: dict[str, Fit]
    reference: MCMCFit
    X_test: Any
    y_test: Any
    fault: str | None
    seed: int
    method: str = "nuts"

    def __repr__(self) -> str:
        reasons = (f"- {line}" for line in self.further_reasons)
        return "\n".join([f"Comparison: {self.verdict}", *map(str, self.answers), *reasons])

    @property
    def further_reasons(self) -> list[str]:
        """The reasons that `answers` does not give."""
        return [reason for reason in self.reasons if reason != self.fault]

    @property
    def recommended(self) -> Fit:
        """The fit to use: the sampled one where the verdict is firm and not "adequate"."""
        return self.fits.get(self._recommended_name, self.reference)

    @property
    def _recommended_name(self) -> str:
        return "reference" if self.verdict in ("marginal", "inadequate") else next(iter(self.fits))

    @cached_property
    def suitability(self) -> Suitability | None:
        """How well the recommended fit suits the test rows; None without their targets."""
        if self.y_test is None:
            return None
        problems = [fit.problem for fit in (self.reference, *self.fits.values())]
        problem = next((each for each in problems if each.has_rows), problems[0])
        density = self.recommended.predict(self.X_test)
        scores = self.predictive.loc[self._recommended_name]
        return assess(problem, density, self.y_test, scores, len(self.rows), self.seed)

    @property
    def answers(self) -> tuple[Answer, Answer, Answer]:
        """Whether the model suits the data, whether the fit agrees with MCMC, and which to take."""
        name = next(iter(self.fits))
        return (
            suits(self.suitability),
            agrees(label_of(name), self.predictive.loc[name], self.fault),
            take(label_of(name), self.verdict),
        )

    def distinct_predictions(self) -> pd.DataFrame:
        """Give `predictive` without repeats, from the verdict's row down to the reference.

        Returns:
            The table. Methods with the same density share a row, as in "moderated = laplace".
        """
        groups: dict[str, list[str]] = {}
        methods = [
            m for m in ("laplace", "map", "probit") if m in self.row_tv and m not in self.fits
        ]
        for name in (*self.fits, *methods):
            twins = (g for g in groups if np.allclose(self.row_tv[g], self.row_tv[name], 0, 1e-9))
            groups.setdefault(next(twins, name) if name in methods else name, []).append(name)
        table = self.predictive.loc[[*groups, "reference"]]
        return table.rename(index={name: " = ".join(same) for name, same in groups.items()})

    def to_dict(self) -> dict[str, Any]:
        """Give the same numbers in plain types.

        Returns:
            A dict for JSON, with None for what was not measured.
        """
        reference, found = self.reference, self.reference.diagnostics
        sampler = {
            **reference.facts(),
            "rhat": found.rhat,
            "ess": found.ess,
            "divergences": found.divergences,
            "chains": reference.draws.n_chains,
            "draws": len(reference.draws),
            "monte_carlo_tv": self.reference_error,
        }
        return {
            "verdict": self.verdict,
            "recommended": self._recommended_name,
            "suitability": self.suitability and asdict(self.suitability),
            "answers": [answer._asdict() for answer in self.answers],
            "reasons": list(self.reasons),
            "method": self.method,
            "model": brief(reference.problem.model),
            "training_rows": reference.problem.settled.n_rows,
            "test_rows": len(self.X_test),
            "compared_rows": len(self.rows),
            "weights": reference.problem.n_weights,
            "alphas": _plain(self.alphas),
            "predictive": _plain(self.predictive),
            "fits": {name: fit.facts() for name, fit in self.fits.items()},
            "reference": json.loads(pd.Series(sampler, dtype=object).to_json(double_precision=15)),
            "versions": versions(),
        }
