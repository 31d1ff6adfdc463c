"""The command line. Results go to standard output; progress and messages to standard error."""

import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

import bayesmdn
from bayesmdn.cli import comparing, fitting, predicting
from bayesmdn.cli.options import with_groups
from bayesmdn.cli.terminal import BAD_INPUT, show, show_warning, tell

app = typer.Typer(
    help="Bayesian mixture density networks: the evidence framework, checked against MCMC.",
    epilog="Exit codes: 0 finished; 2 a mistake in the command or its files; "
    "3 the verdict fell short of --require; 130 interrupted.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in (
    comparing.compare,
    comparing.demo,
    fitting.fit,
    predicting.predict,
    predicting.score,
    comparing.report,
    comparing.validate,
    fitting.select,
    fitting.models,
):
    app.command()(with_groups(command))


def _show_version(wanted: bool) -> None:
    if wanted:
        show(f"bayesmdn {bayesmdn.__version__}")
        raise typer.Exit


@app.callback()
def _shared_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command, and exit with its code."""
    with warnings.catch_warnings():
        warnings.showwarning = show_warning
        # Notices of changes in other libraries are for programmers.
        warnings.simplefilter("ignore", FutureWarning)
        try:
            app(arguments, prog_name="bayesmdn")
        except (ValueError, OSError) as error:
            tell(f"Error: {error}")
            sys.exit(BAD_INPUT)
        except MemoryError:
            tell("Error: there is not enough memory. Use a smaller model, or fewer rows or draws.")
            sys.exit(BAD_INPUT)
