"""What a comparing command prints, writes and exits with."""

import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import bayesmdn
from bayesmdn.cli.terminal import VERDICT_FELL_SHORT, show, show_table, tell
from bayesmdn.comparison.result import Comparison
from bayesmdn.data.output import atomic_write, check_writable

SHOWN = ["verdict", "tv", "tv_95", "nll", "coverage_90"]


class Requirement(StrEnum):
    ADEQUATE = "adequate"
    MARGINAL = "marginal"
    CONCLUSIVE = "conclusive"


ACCEPTED = {
    Requirement.ADEQUATE: {"adequate"},
    Requirement.MARGINAL: {"adequate", "marginal"},
    Requirement.CONCLUSIVE: {"adequate", "marginal", "inadequate"},
}


@dataclass(frozen=True)
class Outcome:
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The HTML report.")
    ] = Path("report.html")
    json_file: Annotated[
        Path | None, typer.Option("--json", metavar="FILE", help="The same numbers as JSON.")
    ] = None
    require: Annotated[
        Requirement | None, typer.Option(help="Exit with 3 unless the verdict is at least this.")
    ] = None

    def check(self, *inputs: Path | str | None) -> None:
        """Refuse, before the long work, files that could not be written after it."""
        check_writable(self.output, inputs=inputs)
        if self.json_file is not None:
            check_writable(self.json_file, inputs=inputs)
            if self.json_file.resolve() == self.output.resolve():
                raise ValueError(f"--json and -o both name {self.output}; give each its own file.")

    def deliver(self, comparison: Comparison) -> None:
        show(f"Verdict: {comparison.verdict}")
        show("".join(f"- {reason}\n" for reason in comparison.reasons))
        show_table(comparison.predictive[SHOWN].dropna(axis=1, how="all"))
        if self.json_file is not None:
            text = json.dumps(comparison.to_dict(), indent=2, default=lambda value: value.item())
            with atomic_write(self.json_file) as temporary:
                temporary.write_text(text + "\n", encoding="utf-8")
            tell(f"Wrote {self.json_file}")
        bayesmdn.write_report(comparison, self.output)
        tell(f"Wrote {self.output}")
        if self.require and comparison.verdict not in ACCEPTED[self.require]:
            tell(f"The verdict is {comparison.verdict}, short of --require {self.require}.")
            raise typer.Exit(VERDICT_FELL_SHORT)
