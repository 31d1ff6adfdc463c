"""The verdict's table, and the scores."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from bayesmdn import plots
from bayesmdn.comparison.verdicts import ADEQUATE, MARGINAL
from bayesmdn.plots.agreement import by_method
from bayesmdn.plots.style import list_height
from bayesmdn.report.blocks import (
    Block,
    Table,
    Text,
    cell,
    count,
    panels,
    picture,
    share_legend,
    with_error,
)
from bayesmdn.report.subject import Subject

METHODS = (
    "moderated averages over the corrected Gaussian, and is what the fit predicts with; laplace "
    "averages over the textbook Gaussian; probit moderates the mixing coefficients alone; map "
    "uses the most probable weights."
)

# For each column of a result: its heading, and how a row shows in it.
Columns = dict[str, tuple[str, Callable[[Any], str]]]
AGREEMENT: Columns = {
    "verdict": ("Verdict", lambda row: row["verdict"]),
    "tv": ("Mean TV", lambda row: cell(row["tv"], ".3f")),
    "tv_95": ("TV, 95th percentile", lambda row: cell(row["tv_95"], ".3f")),
    "kl": ("KL", lambda row: cell(row["kl"], "z.3f")),
    "nll_difference": (
        "NLL above reference",
        lambda row: with_error(row["nll_difference"], row["nll_difference_se"], "+z.3f"),
    ),
    "mixing_difference": ("Mixing difference", lambda row: cell(row["mixing_difference"], ".3f")),
    "mean_difference": ("Mean difference", lambda row: cell(row["mean_difference"], ".3f")),
    "weight_variance_ratio": (
        "Weight variance ratio",
        lambda row: cell(row["weight_variance_ratio"], ".2f"),
    ),
}
SCORES: Columns = {
    "nll": ("NLL", lambda row: with_error(row["nll"], row["nll_se"])),
    "crps": ("CRPS", lambda row: cell(row["crps"], ".4g")),
    "coverage_50": ("50% coverage", lambda row: cell(row["coverage_50"], ".1%")),
    "coverage_90": ("90% coverage", lambda row: cell(row["coverage_90"], ".1%")),
    "pit_ks": ("PIT distance", lambda row: cell(row["pit_ks"], ".3f")),
    "pit_p": ("PIT p-value", lambda row: cell(row["pit_p"], ".2g")),
}


def _cells(table: pd.DataFrame, columns: Columns) -> tuple[list[str], list[list[str]]]:
    """A header and rows, without the columns that were not measured."""
    kept = [column for key, column in columns.items() if table[key].notna().any()]
    rows = [[str(name), *(show(row) for _, show in kept)] for name, row in table.iterrows()]
    return ["Prediction", *(heading for heading, _ in kept)], rows


def agreement(subject: Subject) -> Iterator[Block]:
    comparison = subject.comparison
    if comparison is None:
        return
    table = by_method(comparison)
    caption = (
        f"Total variation (TV) is the share of probability that lies elsewhere than in the "
        f"reference, here over {count(len(comparison.rows), 'row')}: a mean up to {ADEQUATE} is "
        f"adequate and up to {MARGINAL} marginal. The mean difference is in predictive standard "
        "deviations, and a weight variance ratio of 1 matches the reference."
    )
    yield Table(*_cells(table, AGREEMENT), caption, words=2, verdicts=1)
    if len(table) > len(comparison.fits):
        yield Text(f"The methods: {METHODS}")
    figure, (ax,) = panels(1, 1, list_height(len(table)) - 0.4)
    plots.plot_distances(comparison, ax=ax)
    yield picture(
        figure,
        "Distance from the reference.",
        "A dot is the mean over rows, and its line runs to the 95th percentile. The reference's "
        f"own Monte Carlo error is {comparison.reference_error:.3f}.",
    )


def calibration(subject: Subject) -> Iterator[Block]:
    sample, comparison = subject.sample, subject.comparison
    if sample is None or sample.y is None:
        argument = "y_test to compare" if comparison else "X and y to write_report"
        yield Text(f"No targets were given, so nothing is scored. Pass {argument}.")
        return
    drawn = len(sample.y)
    if comparison is None:
        assert subject.scores is not None
        table, total = subject.scores, int(subject.scores["n"].iloc[0])
        scope = f"Over the {count(total, 'row')} given. Training rows would flatter the model."
    else:
        table = comparison.predictive.loc[[*by_method(comparison).index, "reference"]]
        total = len(comparison.X_test)
        scope = f"Over {count(total, 'test row')}."
        if drawn < total:
            scope = f"The NLL is over {total:,} test rows, and the rest over {drawn:,} of them."
    first = next(iter(sample.densities.values()))
    header, rows = _cells(table, SCORES)
    if first.classes is not None or first.n_targets > 1:
        header[header.index("CRPS")] = "Energy score" if first.classes is None else "Brier score"
    yield Text("These scores say whether the model suits the data, which a verdict does not.")
    yield Table(
        header,
        rows,
        f"{scope} NLL is the mean negative log density, with its standard error; lower is better. "
        "The probability integral transform (PIT) is tested for uniformity by Kolmogorov–Smirnov, "
        "which assumes independent rows.",
    )
    figure, axes = panels(2, 2, 3.0)
    plots.plot_pit(sample.densities, sample.y, ax=axes[0])
    plots.plot_coverage(sample.densities, sample.y, ax=axes[1])
    share_legend(figure, axes)
    reading = (
        "A set of likeliest classes usually covers more than its nominal level."
        if first.classes is not None
        else "A U shape on the left, or a curve below zero on the right, means densities that are "
        "too narrow; a hump, or a curve above zero, too wide."
    )
    yield picture(figure, "PIT and coverage.", f"Over {count(drawn, 'row')}. {reading}")
