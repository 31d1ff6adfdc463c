"""The options and the work that compare, demo and validate have in common."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

import bayesmdn as bm
from bayesmdn.cli.delivery import Delivery
from bayesmdn.cli.holdout import already_checked
from bayesmdn.cli.options import Quiet, Sampler, Seed, Workers
from bayesmdn.cli.tables.data import Data
from bayesmdn.cli.terminal import tell
from bayesmdn.comparison.compared_rows import most_rows, spaced
from bayesmdn.comparison.validation import BUDGETS, sample_until_firm
from bayesmdn.model.summary import brief


@dataclass(frozen=True, kw_only=True)
class Validation:
    quick: Annotated[bool, Option("--quick", help="A budget of 15 seconds.")] = False
    delivery: Delivery
    seed: Seed = 0
    quiet: Quiet = False
    sampler: Sampler
    workers: Workers

    def __post_init__(self) -> None:
        if self.quick and self.sampler.budget is not None:
            raise ValueError("--quick and --budget both set the budget; give one of them.")

    def options(self) -> dict[str, Any]:
        """Those of `bm.validate`."""
        method, given = "quick" if self.quick else "nuts", self.sampler.given()
        return {"method": method, "seed": self.seed, "progress": not self.quiet, **given}

    def fit_and_validate(self, name: str, problem: bm.Problem, held_out: Data) -> bm.Comparison:
        with self.workers.use(), already_checked():
            tell(f"Model {name}: {brief(problem.model)}")
            inputs = ", ".join(problem.settled.encoder.columns)
            tell(
                f"{problem.settled.n_rows:,} training rows, {len(held_out.X):,} test rows, "
                f"{problem.n_weights:,} weights; inputs: {inputs}"
            )
            fit = bm.fit_evidence(problem, seed=self.seed, progress=not self.quiet)
            return bm.validate(fit, X_test=held_out.X, y_test=held_out.y, **self.options())

    def refit(self, comparison: bm.Comparison, problem: bm.Problem, data: Data) -> bm.Fit:
        """The recommended engine's fit of the checked model's `problem` on every row.

        Without --draws, chains run until they are as precise as a verdict's.
        """
        options = self.options()
        fit = bm.fit_evidence(problem, seed=self.seed, progress=not self.quiet)
        if comparison.recommended is not comparison.reference:
            return fit
        options.setdefault("budget", BUDGETS[options.pop("method")])
        options.setdefault("chains", comparison.reference.draws.n_chains)
        if "checkpoint" in options:
            options["checkpoint"] /= "all-rows"
        X = data.X.iloc[spaced(len(data.X), most_rows(problem))]
        return sample_until_firm(problem, {}, X, guide=fit, **options)
