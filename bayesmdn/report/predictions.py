"""Densities side by side."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from bayesmdn import plots
from bayesmdn.comparison.observed import log_likelihoods
from bayesmdn.plots.maps import contours, has_map
from bayesmdn.plots.style import literal
from bayesmdn.report.data import ReportData, Sample
from bayesmdn.report.elements import (
    Element,
    Table,
    Text,
    cell,
    panels,
    picture,
)

MOST_TARGETS, MOST_INPUTS = 3, 10


def maps(data: ReportData, target: int = 0) -> Figure:
    """Each drawn method's map of one target, on the first one's scale."""
    n = len(data.predictors)
    figure, axes = panels(n, max(n, 2) if n <= 4 else 3, 3.0)
    for ax, (name, (fit, method)) in zip(axes, data.predictors.items(), strict=True):
        like = None if ax is axes[0] else axes[0]
        plots.plot_density_map(fit, *data.dots, method=method, target=target, like=like, ax=ax)
        ax.set_title("reference (MCMC)" if name == "reference" else literal(name, 28))
        ax.label_outer()
        if contours(ax) is not None:  # as paths, the contours would be most of the file
            ax.set_axisbelow(False)
            ax.set_rasterization_zorder(2.2)
    if (shades := contours(axes[0])) is not None:
        ticks = np.asarray(shades.levels)[::3]
        figure.colorbar(
            shades, ax=axes, label=shades.get_label(), ticks=ticks, format="%.2g", pad=0.015
        )
    return figure


def _choose(data: ReportData, sample: Sample, each: int) -> tuple[dict[int, str], str]:
    """Rows of the sample with a word for each, and a sentence on how they were chosen."""
    name = next(name for name in sample.densities if name != "reference")
    if data.comparison is not None:
        badness = data.comparison.row_tv[name].to_numpy()
        rule = f"The worst rows are those where {name} is furthest from the reference"
    elif sample.y is not None:
        badness = -log_likelihoods(sample.densities[name], sample.y)
        rule = "The worst rows are those whose targets are least probable"
    else:
        rows = np.linspace(0, len(sample.labels) - 1, 2 * each).astype(int)
        return dict.fromkeys(rows.tolist(), "example"), "The rows are evenly spaced in the data."
    order = np.argsort(badness, kind="stable")
    worst = dict.fromkeys(order[::-1][:each].tolist(), "worst")
    typical = order[np.arange(1, each + 1) * len(order) // (each + 1)].tolist()
    chosen = {row: "typical" for row in typical if row not in worst} | worst
    return chosen, f"{rule}; the typical ones come from the middle of that ranking."


def _slices(sample: Sample, titles: dict[int, str]) -> Figure:
    densities, y = sample.densities, sample.y
    first = next(iter(densities.values()))
    if first.n_targets == 1:
        circular = first.period is not None
        figure, axes = panels(len(titles), 3, 3.1 if circular else 2.4, polar=circular)
        for ax, (row, title) in zip(axes, titles.items(), strict=True):
            plots.plot_density(densities, row, y=y, ax=ax).set_title(title)
    else:
        across = min(first.n_targets, MOST_TARGETS) + 1
        figure, axes = panels(len(titles) * across, across, 2.2)
        leading = dict(list(densities.items())[:2])  # more contours would hide each other
        for i, (row, title) in enumerate(titles.items()):
            *marginals, joint = axes[i * across : (i + 1) * across]
            for target, ax in enumerate(marginals):
                plots.plot_density(densities, row, y=y, target=target, ax=ax)
            plots.plot_joint_density(leading, row, y=y, ax=joint)
            marginals[0].set_title(title, loc="left")
    return figure


def _row_table(data: ReportData, sample: Sample, chosen: dict[int, str]) -> Table:
    inputs = sample.inputs.iloc[list(chosen)]
    shown = inputs.iloc[:, :MOST_INPUTS]
    notes = ["The inputs of those rows, named by the index of the table or counted from 0."]
    columns = {"Row": [str(p) for p in sample.labels[list(chosen)]], "Kind": list(chosen.values())}
    if data.comparison is not None:
        distances = data.comparison.row_tv[next(iter(data.fits))].iloc[list(chosen)]
        columns["TV"] = [cell(tv, ".3f") for tv in distances]
    if (outside := data.problem.outside(inputs)).any():
        columns["Outside"] = [cell(flag) for flag in outside]
        notes.append("A row is outside if it is unlike the training inputs.")
    if shown.shape != inputs.shape:
        notes.append(f"Only the first {MOST_INPUTS} of {inputs.shape[1]} inputs are listed.")
    values = [[cell(value) for value in column] for _, column in shown.items()]
    rows = list(zip(*columns.values(), *values, strict=True))
    return Table([*columns, *shown.columns], rows, " ".join(notes), words=2)


def densities(data: ReportData) -> Iterator[Element]:
    sample, names = data.sample, data.problem.settled.target_names
    if len(names) > MOST_TARGETS:
        yield Text(f"The first {MOST_TARGETS} of {len(names)} targets are drawn.")
    if has_map(data.problem):
        marks = "" if data.dots[1] is None else " The marks are observed rows."
        for target, name in enumerate(names[:MOST_TARGETS]):
            title = f"The distribution of {name} given {data.problem.settled.encoder.columns[0]}."
            scale = "All panels share one scale." if len(data.predictors) > 1 else ""
            yield picture(maps(data, target), title, scale + marks)
    if sample is None:
        yield Text("Pass X to write_report to see the densities of single rows.")
        return
    chosen, rule = _choose(data, sample, 3 if len(names) == 1 else 2)
    titles = {
        row: f"row {literal(sample.labels[row], 20)} ({word})" for row, word in chosen.items()
    }
    if data.comparison is not None:
        tv = data.comparison.row_tv[next(iter(data.fits))]
        titles = {row: f"{title}, TV {tv.iloc[row]:.2f}" for row, title in titles.items()}
    if len(names) > 1:
        rule += (
            " Each line shows the targets' marginals, then contours that hold 50% and 90% of the "
            f"mass{'' if len(names) == 2 else ' of the first two'}."
        )
    yield picture(_slices(sample, titles), "Single rows.", rule)
    yield _row_table(data, sample, chosen)
