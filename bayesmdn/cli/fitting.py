"""The commands that make and choose fits: fit, select and models."""

from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from typer import Argument, Option

import bayesmdn as bm
from bayesmdn._core.arguments import check_choice
from bayesmdn.cli.choosing import Kind, model_name
from bayesmdn.cli.options import Columns, DataFile, Model, Quiet, Sampler, Seed, Workers
from bayesmdn.cli.outputs import check_fit_file
from bayesmdn.cli.tables.data import naming, training_data
from bayesmdn.cli.tables.files import Reading
from bayesmdn.cli.terminal import exit_if_interrupted, show, show_table, tell
from bayesmdn.data.cells import on_lines
from bayesmdn.descriptions import named_model, named_models, to_toml
from bayesmdn.engines import ENGINES
from bayesmdn.evidence.selection import check_comparable
from bayesmdn.model.summary import brief

Members = Annotated[
    int | None, Option(min=1, metavar="N", help="Starts in an evidence fit's committee.")
]


def fit(
    file: DataFile,
    *,
    output: Annotated[Path, Option("--output", "-o", metavar="FIT", help="The file to save.")],
    model: Model = None,
    engine: Annotated[str, Option(metavar="NAME", help=f"{', '.join(ENGINES)}.")] = "evidence",
    members: Members = None,
    seed: Seed = 0,
    quiet: Quiet = False,
    columns: Columns,
    kind: Kind,
    sampler: Sampler,
    workers: Workers,
    reading: Reading,
) -> None:
    """Fit a model to all rows of a table, and save the fit."""
    if check_choice("--engine", engine, ENGINES) != "mcmc":
        sampler.refuse("without --engine mcmc")
    if engine != "evidence" and members is not None:
        raise ValueError(f"--members would have no effect with --engine {engine}.")
    options = sampler.given() | ({} if members is None else {"n_members": members})
    check_fit_file(output, [file, model])
    chosen = kind.model(model_name(model, kind.period))
    data = training_data(reading.read(file), columns, model=chosen)
    with naming(file):
        problem = data.bind(chosen, seed)
    with workers.use():
        fitted = ENGINES[engine].fit(problem, seed=seed, progress=not quiet, **options)
    bm.save(fitted, output)
    show(fitted.summary())
    tell(f"Wrote {output}")
    exit_if_interrupted(fitted)


def select(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE | FIT...", help="One table with --model, or saved evidence fits."),
    ],
    *,
    model: Annotated[
        list[str] | None,
        Option("--model", metavar="NAME|FILE", help="A candidate; repeat it for each."),
    ] = None,
    members: Members = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FIT", help="Save the best fit.")
    ] = None,
    seed: Seed = 0,
    quiet: Quiet = False,
    columns: Columns,
    kind: Kind,
    workers: Workers,
    reading: Reading,
) -> None:
    """Rank models of one table by their log evidence, best first."""
    if output is not None:
        check_fit_file(output, [*files, *(model or ())])
    if not model and not columns.target and len(files) > 1:
        workers.refuse("on saved fits")
        columns.censoring.refuse("on saved fits")
        if members is not None or kind != Kind():
            raise ValueError("--members and the kind of target would have no effect on saved fits.")
        fits = _saved_fits(files)
    elif model and len(files) == 1:
        candidates = {name: kind.model(name) for name in model}
        data = training_data(reading.read(files[0]), columns, model=candidates[model[0]])
        options: dict[str, Any] = {"n_members": members, "seed": seed, "progress": not quiet}
        with workers.use(), on_lines(data.lines):
            ranked = bm.select(candidates, data.X, data.y, sample_weight=data.weights, **options)
        fits = ranked["fit"].to_dict()
    else:
        raise ValueError(
            "Give one table with --target and a --model for each candidate, or several saved fits."
        )
    ranking = _ranking(fits)
    show_table(ranking)
    if output is not None:
        bm.save(fits[ranking.index[0]], output)
        tell(f"Wrote {output}")


def models(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="Print this one as a file to edit.")
    ] = None,
) -> None:
    """List the models that --model takes by name."""
    descriptions = named_models()
    if name is not None:
        show(to_toml(named_model(name), descriptions[name]).rstrip())
        return
    width = max(map(len, descriptions))
    for each, description in descriptions.items():
        show(f"{each:{width}}  {description}")


def _saved_fits(files: list[Path]) -> dict[str, bm.EvidenceFit]:
    fits = {}
    for path in files:
        if not isinstance(each := bm.load(path), bm.EvidenceFit):
            raise ValueError(f"{path} is not an evidence fit, so it has no log evidence.")
        fits[str(path)] = each
    problems = [each.problem for each in fits.values()]
    if len({(p.settled.rows_digest, p.family.numeric) for p in problems}) > 1:
        raise ValueError(
            "The fits differ in their training rows, inputs or kind of target, so their "
            "evidences cannot be ranked. Fit each to the same columns of the same table."
        )
    check_comparable(problems)
    return fits


def _ranking(fits: dict[str, bm.EvidenceFit]) -> pd.DataFrame:
    rows = [
        (f.log_evidence, f.problem.n_weights, f.converged, brief(f.problem.model))
        for f in fits.values()
    ]
    table = pd.DataFrame(rows, list(fits), ["log_evidence", "weights", "converged", "model"])
    table.insert(1, "difference", table["log_evidence"] - table["log_evidence"].max())
    return table.sort_values("log_evidence", ascending=False)
