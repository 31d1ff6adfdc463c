"""What a comparing command prints, writes and exits with."""

import json
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from typer import Exit, Option

import bayesmdn
from bayesmdn._core.files import atomic_write
from bayesmdn.cli.outputs import check_file, check_fit_file
from bayesmdn.cli.terminal import VERDICT_FELL_SHORT, exit_if_interrupted, show, show_table, tell
from bayesmdn.comparison.result import Comparison

WIDTH = 100
SHOWN = ["verdict", "tv", "tv_low", "tv_high", "tv_95", "nll", "coverage_90"]


Requirement = Literal["adequate", "marginal", "conclusive"]
ACCEPTED = {
    "adequate": {"adequate"},
    "marginal": {"adequate", "marginal"},
    "conclusive": {"adequate", "marginal", "inadequate"},
}


@dataclass(frozen=True)
class Delivery:
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The HTML report.")] = (
        Path("report.html")
    )
    json_file: Annotated[
        Path | None, Option("--json", metavar="FILE", help="The same numbers as JSON.")
    ] = None
    require: Annotated[
        Requirement | None, Option(help="Exit with 3 unless the verdict is at least this.")
    ] = None

    def check(self, *inputs: Path | str | None, save: Path | None = None) -> None:
        """Refuse, before the long work, files that could not be written after it."""
        options: dict[Path, str] = {}
        for option, path in {"-o": self.output, "--json": self.json_file, "--save": save}.items():
            if path is not None and (other := options.setdefault(path.resolve(), option)) != option:
                raise ValueError(f"{option} and {other} both name {path}; give each its own file.")
        check_file(self.output, inputs, ".html", ".htm")
        if self.json_file is not None:
            check_file(self.json_file, inputs, ".json")
        if save is not None:
            check_fit_file(save, inputs)

    def deliver(self, comparison: Comparison, then: Callable[[], None] = lambda: None) -> None:
        """`then` is further work, done once the verdict is safely written."""
        for answer in comparison.answers:
            show(f"{answer.question} {answer.short}.")
            show(textwrap.fill(answer.detail, WIDTH, initial_indent="  ", subsequent_indent="  "))
        show(f"\nVerdict: {comparison.verdict}")
        show("".join(f"- {reason}\n" for reason in comparison.further_reasons))
        show_table(comparison.distinct_predictions()[SHOWN].dropna(axis=1, how="all"))
        if self.json_file is not None:
            text = json.dumps(comparison.to_dict(), indent=2, default=lambda value: value.item())
            with atomic_write(self.json_file) as temporary:
                temporary.write_text(text + "\n", encoding="utf-8")
            tell(f"Wrote {self.json_file}")
        bayesmdn.write_report(comparison, self.output)
        tell(f"Wrote {self.output}")
        exit_if_interrupted(comparison.reference)
        then()
        if self.require and comparison.verdict not in ACCEPTED[self.require]:
            tell(f"The verdict is {comparison.verdict}, short of --require {self.require}.")
            raise Exit(VERDICT_FELL_SHORT)
