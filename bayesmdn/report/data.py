"""What a report is about: a comparison or a lone fit, read into one form."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from bayesmdn._core.types import Array
from bayesmdn.comparison.compared_rows import most_rows, spaced
from bayesmdn.comparison.observed import Observed
from bayesmdn.comparison.result import Comparison
from bayesmdn.comparison.scores import score
from bayesmdn.distributions import Density
from bayesmdn.evidence import EvidenceFit
from bayesmdn.mcmc import MCMCFit
from bayesmdn.model import Problem
from bayesmdn.plots.sources import input_table, named_densities
from bayesmdn.posterior import Fit, check_fit
from bayesmdn.posterior.base import predictor

DRAWN_METHODS = ("moderated", "laplace", "map")

Predictors = dict[str, tuple[Fit, str | None]]


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows whose densities are drawn."""

    labels: Array  # of the user's rows
    inputs: pd.DataFrame
    y: Observed | None
    densities: dict[str, Density]  # of a comparison: the reference's and each fit's own


@dataclass(frozen=True, eq=False)
class ReportData:
    problem: Problem
    fits: dict[str, Fit]  # without a comparison's reference
    predictors: Predictors  # the fit and method behind each drawn density
    dots: tuple[Any, Any]  # X and y for the maps; either may be None
    sample: Sample | None
    comparison: Comparison | None = None
    chains: MCMCFit | None = None
    scores: pd.DataFrame | None = None  # a lone fit's

    @property
    def evidence_fits(self) -> dict[str, EvidenceFit]:
        return {name: fit for name, fit in self.fits.items() if isinstance(fit, EvidenceFit)}


def _labels(X: Any, rows: Array) -> Array:
    """A table's own index, by which rows held out of a larger one can be found again."""
    return X.index.to_numpy()[rows] if isinstance(X, pd.DataFrame | pd.Series) else rows


def _of_comparison(comparison: Comparison, X: Any, y: Any) -> ReportData:
    fits, reference, rows = comparison.fits, comparison.reference, comparison.rows
    predictors: Predictors = {"reference": (reference, None)}
    predictors |= {name: (fit, None) for name, fit in fits.items()}
    # Only a lone fit is compared by each of its methods.
    distinct = [name.split(" = ")[0] for name in comparison.distinct_predictions().index]
    first = next(iter(fits.values()))
    predictors |= {m: (first, m) for m in DRAWN_METHODS if m in distinct and m not in fits}
    if X is not None:
        named_densities(reference.predict(X), y)  # bad rows are refused, drawn or not
    densities, targets = named_densities(comparison, None)
    inputs = input_table(reference.problem, comparison.X_test).iloc[rows]
    drawn = {name: densities[name] for name in ("reference", *fits)}
    sample = Sample(_labels(comparison.X_test, rows), inputs, targets, drawn)
    dots = (comparison.X_test, comparison.y_test) if X is None else (X, y)
    return ReportData(reference.problem, fits, predictors, dots, sample, comparison, reference)


def _of_fit(fit: Fit, X: Any, y: Any) -> ReportData:
    predictors: Predictors = {m: (fit, m) for m in DRAWN_METHODS if m in fit.predictors()}
    predictors = predictors or {"fit": (fit, None)}
    sample = scores = None
    if X is not None:
        whole = {name: predictor(fit, method)(X) for name, (_, method) in predictors.items()}
        _, y = named_densities(whole, y)
        inputs = input_table(fit.problem, X)
        rows = spaced(len(inputs), most_rows(fit.problem))
        if y is not None:
            scores = pd.DataFrame({name: score(each, y).iloc[0] for name, each in whole.items()}).T
        densities = {name: each[rows] for name, each in whole.items()}
        targets = None if y is None else y[rows]
        sample = Sample(_labels(X, rows), inputs.iloc[rows], targets, densities)
    chains = fit if isinstance(fit, MCMCFit) else None
    return ReportData(fit.problem, {"fit": fit}, predictors, (X, y), sample, None, chains, scores)


def read_report_data(source: Comparison | Fit, X: Any, y: Any) -> ReportData:
    if X is None and y is not None:
        raise ValueError("X is needed with y: pass the inputs of the same rows.")
    if isinstance(source, Comparison):
        return _of_comparison(source, X, y)
    expected = "a Comparison or a fit (for several, pass compare({name: fit, ...}, ...))"
    return _of_fit(check_fit("comparison_or_fit", source, expected), X, y)
