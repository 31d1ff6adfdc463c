"""What a report is about: a comparison or a lone fit, read into one form."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from bayesmdn.comparison.result import Comparison
from bayesmdn.comparison.rows import most_rows, spaced
from bayesmdn.comparison.scores import score
from bayesmdn.data.arguments import Array
from bayesmdn.distributions import Density
from bayesmdn.evidence import EvidenceFit
from bayesmdn.mcmc import MCMCFit
from bayesmdn.model import Problem
from bayesmdn.plots.sources import input_table, named_densities

DRAWN_METHODS = ("moderated", "laplace", "map")

Predictors = dict[str, tuple[Any, str | None]]


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows whose densities are drawn."""

    labels: Array  # of the user's rows
    inputs: pd.DataFrame
    y: Array | None
    densities: dict[str, Density]  # of a comparison: the reference's and each fit's own


@dataclass(frozen=True, eq=False)
class Subject:
    problem: Problem
    fits: dict[str, Any]  # without a comparison's reference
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


def _by_method(fit: EvidenceFit) -> Predictors:
    return {method: (fit, method) for method in DRAWN_METHODS}


def _of_comparison(comparison: Comparison, X: Any, y: Any) -> Subject:
    fits, reference, rows = comparison.fits, comparison.reference, comparison.rows
    predictors: Predictors = {"reference": (reference, None)}
    if len(comparison.row_tv.columns) > len(fits):  # one evidence fit, by each of its methods
        distinct = [name.split(" = ")[0] for name in comparison.distinct_predictions().index]
        predictors |= {m: (fits["moderated"], m) for m in DRAWN_METHODS if m in distinct}
    else:
        predictors |= {name: (fit, None) for name, fit in fits.items()}
    if X is not None:
        named_densities(reference.predict(X), y)  # bad rows are refused, drawn or not
    densities, targets = named_densities(comparison, None)
    inputs = input_table(reference.problem, comparison.X_test).iloc[rows]
    sample = Sample(
        _labels(comparison.X_test, rows),
        inputs,
        targets,
        {name: densities[name] for name in ("reference", *fits)},
    )
    dots = (comparison.X_test, comparison.y_test) if X is None else (X, y)
    return Subject(reference.problem, fits, predictors, dots, sample, comparison, reference)


def _of_fit(fit: Any, X: Any, y: Any) -> Subject:
    predictors: Predictors = (
        _by_method(fit) if isinstance(fit, EvidenceFit) else {"fit": (fit, None)}
    )
    sample = scores = None
    if X is not None:
        whole = {
            name: fit.predict(X, method) if method else fit.predict(X)
            for name, (_, method) in predictors.items()
        }
        _, y = named_densities(whole, y)
        inputs = input_table(fit.problem, X)
        rows = spaced(len(inputs), most_rows(fit.problem))
        if y is not None:
            scores = pd.DataFrame({name: score(each, y).iloc[0] for name, each in whole.items()}).T
        densities = {name: each[rows] for name, each in whole.items()}
        sample = Sample(
            _labels(X, rows), inputs.iloc[rows], None if y is None else y[rows], densities
        )
    chains = fit if isinstance(fit, MCMCFit) else None
    return Subject(fit.problem, {"fit": fit}, predictors, (X, y), sample, None, chains, scores)


def read_subject(source: Any, X: Any, y: Any) -> Subject:
    if X is None and y is not None:
        raise ValueError("X is needed with y: pass the inputs of the same rows.")
    if isinstance(source, Comparison):
        return _of_comparison(source, X, y)
    is_fit = hasattr(source, "predict") and hasattr(source, "summary")
    if not is_fit or not isinstance(getattr(source, "problem", None), Problem):
        raise ValueError(
            f"comparison_or_fit must be a Comparison or a fit; got {type(source).__name__}. "
            "For several fits, pass compare({name: fit, ...}, reference, X_test)."
        )
    return _of_fit(source, X, y)
