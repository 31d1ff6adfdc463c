"""The verdict's table, and the scores."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from bayesmdn import plots
from bayesmdn.comparison.observed import Observed
from bayesmdn.comparison.verdicts import ADEQUATE, MARGINAL
from bayesmdn.distributions import Density
from bayesmdn.plots.style import list_height
from bayesmdn.report.data import ReportData
from bayesmdn.report.elements import (
    Element,
    Table,
    Text,
    cell,
    count,
    panels,
    picture,
)
from bayesmdn.targets import Censored

METHODS = (
    "moderated is what the evidence fit predicts with, its Gaussian after correction; laplace "
    "averages over the same fit's Gaussian as it stands; probit moderates the mixing coefficients "
    "alone; map uses the fitted weights as if certain. Each mixes the same committee, and methods "
    "that give the same density share a row."
)

# For each column of a result: its heading and its number format.
AGREEMENT = {
    "verdict": ("Verdict", ""),
    "tv": ("Mean TV", ".3f"),
    "tv_low": ("90% interval", ".3f"),
    "tv_95": ("Worst 5% of rows", ".3f"),
    "kl": ("KL", "z.3f"),
    "nll_difference": ("NLL above reference", "+z.3f"),
    "mixing_difference": ("Mixing difference", ".3f"),
    "mean_difference": ("Mean difference", ".3f"),
    "weight_variance_ratio": ("Weight variance ratio", ".2f"),
}
SCORES = {
    "nll": ("NLL", ".3f"),
    "crps": ("CRPS", ".4g"),
    "coverage_50": ("50% coverage", ".1%"),
    "coverage_90": ("90% coverage", ".1%"),
    "joint_coverage_50": ("Joint 50%", ".1%"),
    "joint_coverage_90": ("Joint 90%", ".1%"),
    "pit_ks": ("PIT distance", ".3f"),
    "pit_p": ("PIT p-value", ".2g"),
}


def _cells(table: pd.DataFrame, columns: dict[str, Any]) -> tuple[list[str], list[list[str]]]:
    """A header and rows, without the columns that were not measured."""

    def show(row: pd.Series, key: str) -> str:
        text, error = cell(row[key], columns[key][1]), row.get(f"{key}_se", math.nan)
        if key == "tv_low":
            return f"{text} to {row['tv_high']:.3f}"
        return f"{text} ± {error:.3f}" if math.isfinite(error) else text

    kept = [key for key in columns if key in table and table[key].notna().any()]
    rows = [[str(name), *(show(row, key) for key in kept)] for name, row in table.iterrows()]
    return ["Prediction", *(columns[key][0] for key in kept)], rows


def agreement(data: ReportData) -> Iterator[Element]:
    comparison = data.comparison
    if comparison is None:
        return
    table = comparison.distinct_predictions().iloc[:-1]
    caption = (
        f"Total variation (TV) is the share of probability that lies elsewhere than in the "
        f"reference, here over {count(len(comparison.rows), 'row')}: a mean up to {ADEQUATE} is "
        f"adequate and up to {MARGINAL} marginal. The mean and its interval are corrected for "
        f"the reference's Monte Carlo error, which is {comparison.reference_error:.3f}. "
        "The mean difference is in predictive standard deviations, and a weight variance ratio of "
        "1 matches the reference."
    )
    yield Table(*_cells(table, AGREEMENT), caption, words=2, verdicts=1)
    if len(comparison.row_tv.columns) > len(comparison.fits):
        yield Text(f"The methods: {METHODS}")
    figure, axes = panels(2, 2, max(2.8, list_height(len(table))))
    plots.plot_distances(comparison, ax=axes[0])
    plots.plot_row_distances(comparison, ax=axes[1])
    yield picture(
        figure,
        "Distance from the reference.",
        "Left: the mean over rows, with its 90% interval. Right: single rows of the first "
        "prediction, against the input that their distance varies with most.",
    )


def _explain_scores(density: Density, y: Observed) -> str:
    text = "NLL is the mean negative log density, with its standard error; lower is better. "
    if any(transform.has_masses for transform in density.transforms):
        text += (
            "A count, or a bound that rows lie on, scores its probability, and counts towards an "
            "interval that ends on it by the share that the interval needs. "
        )
    if density.n_targets > 1:
        text += (
            "Coverage is the mean over the targets, and joint coverage that of the highest-density "
            "regions of all together. "
        )
    test = "Kolmogorov–Smirnov"
    if isinstance(y, Censored):
        test = "a score test"
        text += (
            f"{(~y.exact).mean():.0%} of the rows are censored, and score the probability of their "
            "intervals. Coverage is estimated with them, and left out where they hide it. "
        )
    return (
        f"{text}The probability integral transform (PIT) is tested for uniformity by {test}, which "
        "assumes independent rows."
    )


def calibration(data: ReportData) -> Iterator[Element]:
    sample, comparison = data.sample, data.comparison
    if sample is None or sample.y is None:
        argument = "y_test to compare" if comparison else "X and y to write_report"
        yield Text(f"No targets were given, so nothing is scored. Pass {argument}.")
        return
    drawn = len(sample.y)
    if comparison is None:
        assert data.scores is not None
        table, total = data.scores, int(data.scores["n"].iloc[0])
        scope = f"Over the {count(total, 'row')} given. Training rows would flatter the model."
    else:
        table = comparison.distinct_predictions()
        total = len(comparison.X_test)
        scope = f"Over {count(total, 'test row')}."
        if drawn < total:
            scope = f"The NLL is over {total:,} test rows, and the rest over {drawn:,} of them."
    first = next(iter(sample.densities.values()))
    header, rows = _cells(table, SCORES)
    if first.classes is not None or first.n_targets > 1:
        header[header.index("CRPS")] = "Energy score" if first.classes is None else "Brier score"
    yield Table(header, rows, f"{scope} {_explain_scores(first, sample.y)}")
    figure, axes = panels(2, 2, 3.0)
    plots.plot_pit(sample.densities, sample.y, ax=axes[0])
    plots.plot_coverage(sample.densities, sample.y, ax=axes[1])
    band = (
        "By chance alone, one bar or dot in twenty lies outside the grey band, and more do if "
        "neighbouring rows are alike."
    )
    reading = (
        "A set of likeliest classes usually covers more than its nominal level."
        if first.classes is not None
        else "A U shape on the left, or a curve below zero on the right, means densities that are "
        "too narrow; a hump, or a curve above zero, too wide."
    )
    yield picture(figure, "PIT and coverage.", f"Over {count(drawn, 'row')}. {band} {reading}")
