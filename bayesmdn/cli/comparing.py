"""The commands that write a report: compare, demo, validate and report."""

from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Option

import bayesmdn as bm
from bayesmdn.cli.choosing import Kind, choose_model, model_name
from bayesmdn.cli.delivery import Delivery
from bayesmdn.cli.holdout import already_checked, hold_out, on_all_rows
from bayesmdn.cli.options import (
    Columns,
    DataFile,
    FitColumns,
    FitFile,
    Model,
    Seed,
    Weight,
)
from bayesmdn.cli.tables.data import Data, data_for, naming, training_data
from bayesmdn.cli.tables.files import Reading
from bayesmdn.cli.tables.splits import split_rows
from bayesmdn.cli.terminal import exit_if_interrupted, show, tell
from bayesmdn.cli.validation import Validation

TestFile = Annotated[Path | None, Option(metavar="FILE", help="Rows to compare and score at.")]


def compare(
    file: DataFile,
    *,
    model: Model = None,
    test: TestFile = None,
    split: Annotated[
        str | None,
        Option(metavar="HOW", help="Hold out a fifth: random (default), blocks, last, group:COL."),
    ] = None,
    save: Annotated[
        Path | None,
        Option(metavar="FIT", help="Keep the recommended engine's fit, refitted on every row."),
    ] = None,
    columns: Columns,
    kind: Kind,
    validation: Validation,
    reading: Reading,
) -> None:
    """Fit a table by evidence and by MCMC, and say which fit to take."""
    if test and split:
        raise ValueError("--test and --split both choose the test rows; give one of them.")
    validation.delivery.check(file, test, model, save=save)
    split = split or "random"
    group = split.removeprefix("group:") if split.startswith("group:") else None
    cells = reading.read(file)
    name, seed = model_name(model, kind.period), validation.seed
    chosen = kind.model(name)
    data = training_data(cells, columns, group, chosen)
    with naming(file):
        if test is None:
            train_rows, test_rows = split_rows(cells.raw.loc[data.X.index], split, seed=seed)
            problem, held_out = hold_out(chosen, data, train_rows, test_rows, seed)
        else:
            problem = data.bind(chosen, seed)
    if test is not None:
        held_out = data_for(problem, reading.read(test, problem))
    comparison = validation.fit_and_validate(name, problem, held_out)

    def keep() -> None:
        if save is None:
            return
        with validation.workers.use(), already_checked():
            kept = comparison.recommended
            if test is None:
                kept = validation.refit(comparison, on_all_rows(problem, chosen, data, seed), data)
        bm.save(kept, save)
        engine = "MCMC" if isinstance(kept, bm.MCMCFit) else "evidence"
        tell(f"Wrote {save}: the {engine} fit of all {kept.problem.settled.n_rows:,} rows")
        exit_if_interrupted(kept)

    validation.delivery.deliver(comparison, then=keep)


def demo(*, model: Model = None, validation: Validation) -> None:
    """Run `compare` on bundled data: the wind's direction at JFK airport, three hours ahead."""
    validation.delivery.check(model)
    X, y = bm.datasets.wind_jfk()
    name, seed = model_name(model, 360.0), validation.seed
    train_rows, test_rows = split_rows(X, "blocks", seed=seed)
    problem, held_out = hold_out(choose_model(name, 360.0), Data(X, y), train_rows, test_rows, seed)
    validation.delivery.deliver(validation.fit_and_validate(name, problem, held_out))


def validate(
    saved: FitFile,
    file: Annotated[Path, Argument(metavar="FILE", help="The table that it was fitted to.")],
    *,
    test: TestFile = None,
    columns: FitColumns,
    weight: Weight = None,
    validation: Validation,
    reading: Reading,
) -> None:
    """Sample a saved evidence fit's own problem, and say whether the fit can be trusted."""
    validation.delivery.check(saved, file, test)
    fit = bm.load(saved)
    if not isinstance(fit, bm.EvidenceFit):
        raise ValueError(f"{saved} is not an evidence fit; make one with `bayesmdn fit`.")
    train = data_for(fit.problem, reading.read(file, fit.problem), columns, weight)
    with naming(file, train.lines):
        fit.problem.with_rows(train.X, train.y, sample_weight=train.weights)
    held_out = Data(train.X)
    if test is not None:
        held_out = data_for(fit.problem, reading.read(test, fit.problem), columns)
    options = {"X_test": held_out.X, "y_test": held_out.y, **validation.options()}
    with validation.workers.use(), already_checked():
        comparison = bm.validate(fit, train.X, train.y, sample_weight=train.weights, **options)
    validation.delivery.deliver(comparison)


def report(
    saved: FitFile,
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="Rows to draw and score the fit at.")
    ] = None,
    *,
    reference: Annotated[
        Path | None,
        Option(metavar="FIT", help="A saved MCMC fit of the same problem, to compare with."),
    ] = None,
    delivery: Delivery,
    seed: Seed = 0,
    columns: FitColumns,
    reading: Reading,
) -> None:
    """Write the report of a saved fit, or of its comparison with a saved MCMC fit."""
    if reference is None and (delivery.json_file or delivery.require):
        raise ValueError("--json and --require are about a comparison, so they need --reference.")
    if reference is not None and file is None:
        raise ValueError("--reference needs FILE, the rows at which to compare the fits.")
    delivery.check(saved, file, reference)
    fit, X, y = bm.load(saved), None, None
    if file is not None:
        data = data_for(fit.problem, reading.read(file, fit.problem), columns)
        X, y = data.X, data.y
    with already_checked():
        if reference is not None:
            chains = cast(bm.MCMCFit, bm.load(reference))  # `compare` refuses anything else
            delivery.deliver(bm.compare(fit, chains, X, y, seed=seed))
            return
        bm.write_report(fit, delivery.output, X=X, y=y)
    show(fit.summary())
    tell(f"Wrote {delivery.output}")
