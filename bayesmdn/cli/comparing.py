"""The commands that write a report: compare, demo, validate and report."""

from pathlib import Path
from typing import Annotated, Any, cast

from typer import Argument, Option

import bayesmdn as bm
from bayesmdn.cli.choosing import choose_model, default_model
from bayesmdn.cli.holdout import already_checked, hold_out
from bayesmdn.cli.keeping import refit
from bayesmdn.cli.options import (
    Columns,
    DataFile,
    FitFile,
    FitInputs,
    FitTargets,
    Model,
    Period,
    Quiet,
    Reading,
    Sampler,
    Seed,
    Weight,
    Workers,
)
from bayesmdn.cli.outcome import Outcome
from bayesmdn.cli.tables.data import Data, data_for, naming, training_data
from bayesmdn.cli.tables.splits import split_rows
from bayesmdn.cli.terminal import exit_if_interrupted, show, tell
from bayesmdn.model.summary import brief

Quick = Annotated[bool, Option("--quick", help="A budget of 15 seconds.")]
TestFile = Annotated[Path | None, Option(metavar="FILE", help="Rows to compare and score at.")]


def compare(
    file: DataFile,
    *,
    model: Model = None,
    period: Period = None,
    test: TestFile = None,
    split: Annotated[
        str | None,
        Option(metavar="HOW", help="Hold out a fifth: random (default), blocks, last, group:COL."),
    ] = None,
    save: Annotated[
        Path | None,
        Option(metavar="FIT", help="Keep the recommended engine's fit, refitted on every row."),
    ] = None,
    quick: Quick = False,
    outcome: Outcome,
    seed: Seed = 0,
    quiet: Quiet = False,
    columns: Columns,
    sampler: Sampler,
    workers: Workers,
    reading: Reading,
) -> None:
    """Fit a table by evidence and by MCMC, and say which fit to take."""
    if test and split:
        raise ValueError("--test and --split both choose the test rows; give one of them.")
    options = _validation_options(quick, sampler, seed, quiet)
    outcome.check(file, test, model, save=save)
    split = split or "random"
    group = split.removeprefix("group:") if split.startswith("group:") else None
    cells = reading.read(file)
    data = training_data(cells, columns, group)
    name = model or default_model(period)
    chosen = choose_model(name, period)
    with naming(file):
        if test is None:
            train_rows, test_rows = split_rows(cells.raw, split, seed=seed)
            problem, held_out = hold_out(chosen, data, train_rows, test_rows, seed)
        else:
            problem = chosen.bind(data.X, data.y, sample_weight=data.weights, seed=seed)
    if test is not None:
        held_out = data_for(problem, reading.read(test))
    comparison = _fit_and_validate(name, problem, held_out, workers, options)

    def keep() -> None:
        if save is None:
            return
        with workers.use(), already_checked():
            kept = refit(comparison, data, options) if test is None else comparison.recommended
        bm.save(kept, save)
        engine = "MCMC" if isinstance(kept, bm.MCMCFit) else "evidence"
        tell(f"Wrote {save}: the {engine} fit of all {kept.problem.settled.n_rows:,} rows")
        exit_if_interrupted(kept)

    outcome.deliver(comparison, then=keep)


def demo(
    *,
    model: Model = None,
    quick: Quick = False,
    outcome: Outcome,
    seed: Seed = 0,
    quiet: Quiet = False,
    sampler: Sampler,
    workers: Workers,
) -> None:
    """Run `compare` on bundled data: the wind's direction at JFK airport, three hours ahead."""
    options = _validation_options(quick, sampler, seed, quiet)
    outcome.check(model)
    X, y = bm.datasets.wind_jfk()
    name = model or default_model(360.0)
    train_rows, test_rows = split_rows(X, "blocks", seed=seed)
    problem, held_out = hold_out(choose_model(name, 360.0), Data(X, y), train_rows, test_rows, seed)
    outcome.deliver(_fit_and_validate(name, problem, held_out, workers, options))


def validate(
    saved: FitFile,
    file: Annotated[Path, Argument(metavar="FILE", help="The table that it was fitted to.")],
    *,
    test: TestFile = None,
    quick: Quick = False,
    outcome: Outcome,
    seed: Seed = 0,
    quiet: Quiet = False,
    target: FitTargets = None,
    inputs: FitInputs = None,
    weight: Weight = None,
    sampler: Sampler,
    workers: Workers,
    reading: Reading,
) -> None:
    """Sample a saved evidence fit's own problem, and say whether the fit can be trusted."""
    options = _validation_options(quick, sampler, seed, quiet)
    outcome.check(saved, file, test)
    fit = bm.load(saved)
    if not isinstance(fit, bm.EvidenceFit):
        raise ValueError(f"{saved} is not an evidence fit; make one with `bayesmdn fit`.")
    train = data_for(fit.problem, reading.read(file), inputs, target, weight)
    with naming(file):
        fit.problem.with_rows(train.X, train.y, sample_weight=train.weights)
    held_out = Data(train.X)
    if test is not None:
        held_out = data_for(fit.problem, reading.read(test), inputs, target)
    with workers.use(), already_checked():
        comparison = bm.validate(
            fit,
            train.X,
            train.y,
            sample_weight=train.weights,
            X_test=held_out.X,
            y_test=held_out.y,
            **options,
        )
    outcome.deliver(comparison)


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
    outcome: Outcome,
    seed: Seed = 0,
    target: FitTargets = None,
    inputs: FitInputs = None,
    reading: Reading,
) -> None:
    """Write the report of a saved fit, or of its comparison with a saved MCMC fit."""
    if reference is None and (outcome.json_file or outcome.require):
        raise ValueError("--json and --require are about a comparison, so they need --reference.")
    if reference is not None and file is None:
        raise ValueError("--reference needs FILE, the rows at which to compare the fits.")
    outcome.check(saved, file, reference)
    fit, X, y = bm.load(saved), None, None
    if file is not None:
        data = data_for(fit.problem, reading.read(file), inputs, target)
        X, y = data.X, data.y
    with already_checked():
        if reference is not None:
            chains = cast(bm.MCMCFit, bm.load(reference))  # `compare` refuses anything else
            outcome.deliver(bm.compare(fit, chains, X, y, seed=seed))
            return
        bm.write_report(fit, outcome.output, X=X, y=y)
    show(fit.summary())
    tell(f"Wrote {outcome.output}")


def _validation_options(quick: bool, sampler: Sampler, seed: int, quiet: bool) -> dict[str, Any]:
    if quick and sampler.budget is not None:
        raise ValueError("--quick and --budget both set the budget; give one of them.")
    method = "quick" if quick else "nuts"
    return {"method": method, "seed": seed, "progress": not quiet, **sampler.given()}


def _fit_and_validate(
    name: str, problem: bm.Problem, held_out: Data, workers: Workers, options: dict[str, Any]
) -> bm.Comparison:
    with workers.use(), already_checked():
        tell(f"Model {name}: {brief(problem.model)}")
        tell(
            f"{problem.settled.n_rows:,} training rows, {len(held_out.X):,} test rows, "
            f"{problem.n_weights:,} weights; inputs: {', '.join(problem.settled.encoder.columns)}"
        )
        fit = bm.fit_evidence(problem, seed=options["seed"], progress=options["progress"])
        return bm.validate(fit, X_test=held_out.X, y_test=held_out.y, **options)
