"""Options that several commands share. A dataclass here is a group, and a panel of the help."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, is_dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from bayesmdn._core.arguments import MAX_SEED, check_positive
from bayesmdn.parallel import use_workers

DataFile = Annotated[
    Path, Argument(metavar="FILE", help="A table: CSV, TSV, Excel or Parquet.", show_default=False)
]
FitFile = Annotated[Path, Argument(metavar="FIT", help="A saved fit.", show_default=False)]
Seed = Annotated[int, Option(min=0, max=MAX_SEED, metavar="N", help="Fixes all that is random.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress bars.")]
Model = Annotated[
    str | None,
    Option("--model", metavar="NAME|FILE", help="A name from `bayesmdn models`, or a TOML file."),
]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each dataclass parameter as its fields, and hand the command the dataclass."""

    def flattened(function: Any) -> Iterator[inspect.Parameter]:
        for each in inspect.signature(function).parameters.values():
            yield from flattened(each.annotation) if is_dataclass(each.annotation) else [each]

    def call(function: Any, /, **given: Any) -> Any:
        own = {name: p.annotation for name, p in inspect.signature(function).parameters.items()}
        groups = {name: call(kind, **given) for name, kind in own.items() if is_dataclass(kind)}
        return function(**{name: (given | groups)[name] for name in own})

    flat = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in flattened(command)]
    run = functools.wraps(command)(lambda **given: call(command, **given))
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


def panel(title: str) -> Callable[..., Any]:
    return lambda metavar, text, *names, **more: Option(
        *names, metavar=metavar, help=text, rich_help_panel=title, **more
    )


_column, _sampler, _worker = panel("Columns"), panel("Sampler"), panel("Workers")
_censoring = panel("Censoring")

Names = list[str] | None
Weight = Annotated[str | None, _column("COL", "How many times each training row counts.")]


@dataclass(frozen=True)
class Overrides:
    """A group in which None leaves the choice to the library."""

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def options(self) -> list[str]:
        return [f"--{name.replace('_', '-')}" for name in self.given()]

    def refuse(self, reason: str) -> None:
        """For a run in which these options would silently do nothing."""
        if names := self.options():
            raise ValueError(f"{', '.join(names)} would have no effect {reason}.")


@dataclass(frozen=True)
class Censoring(Overrides):
    """The columns that say which targets are only limits."""

    censored: Annotated[
        str | None, _censoring("COL[=VALUE]", "1 where the true value is at least the target.")
    ] = None
    event: Annotated[
        str | None, _censoring("COL[=VALUE]", "The opposite: 1 where a time ended in its event.")
    ] = None
    left_censored: Annotated[
        str | None, _censoring("COL[=VALUE]", "1 where the true value is at most the target.")
    ] = None
    upper: Annotated[
        str | None, _censoring("COL", "The value lies from the target to this. A gap is open.")
    ] = None

    def __post_init__(self) -> None:
        if self.censored is not None and self.event is not None:
            raise ValueError("--censored and --event are each other's opposite; give one of them.")
        if self.upper is not None and len(self.given()) > 1:
            raise ValueError("--upper gives every row's interval, so it takes no column of flags.")


@dataclass(frozen=True)
class Columns:
    """Which columns a new fit uses."""

    target: Annotated[Names, _column("COLS", "What to predict (required); a,b for two.")] = None
    inputs: Annotated[Names, _column("COLS", "By default, all the other columns.")] = None
    ignore: Annotated[Names, _column("COLS", "Not inputs, such as identifiers.")] = None
    categorical: Annotated[Names, _column("COLS", "Inputs whose numbers are labels.")] = None
    weight: Weight = None
    censoring: Censoring = field(default_factory=Censoring)


FitInputs = Annotated[
    Names, _column("COLS", "The fit's inputs, in its order, if the file names them otherwise.")
]


@dataclass(frozen=True, kw_only=True)
class FitColumns:
    """Where a file differs from the one that a saved fit was made from."""

    target: Annotated[
        Names, _column("COLS", "The fit's targets, if the file names them otherwise.")
    ] = None
    inputs: FitInputs = None
    censoring: Censoring = field(default_factory=Censoring)
    uncensored: Annotated[
        bool, _censoring(None, "Do without the fit's own columns of censoring.", "--uncensored")
    ] = False

    def __post_init__(self) -> None:
        if self.uncensored:
            self.censoring.refuse("with --uncensored")


@dataclass(frozen=True)
class Sampler(Overrides):
    draws: Annotated[
        int | None, _sampler("N", "In each chain. By default, as many as are needed.", min=1)
    ] = None
    tune: Annotated[int | None, _sampler("N", "Warm-up iterations in each chain.", min=1)] = None
    chains: Annotated[int | None, _sampler("N", "Independent chains.", min=1)] = None
    budget: Annotated[
        float | None, _sampler("SECONDS", "Stop sampling by then, and use what there is.")
    ] = None
    checkpoint: Annotated[
        Path | None,
        _sampler("FOLDER", "Keeps the draws; the same command resumes.", file_okay=False),
    ] = None

    def __post_init__(self) -> None:
        if self.budget is not None:
            check_positive("--budget", self.budget)


@dataclass(frozen=True)
class Workers(Overrides):
    jobs: Annotated[
        int | None,
        _worker("N", "Local processes; -1 for every core, the default for chains alone."),
    ] = None
    scheduler: Annotated[
        str | None, _worker("ADDRESS", "A Dask scheduler's HOST:PORT, to use its workers.")
    ] = None

    def use(self) -> AbstractContextManager[None]:
        return use_workers(self.scheduler, self.jobs)
