"""`compare --save`: the recommended engine's fit of the checked model, on every row."""

from typing import Any

import bayesmdn as bm
from bayesmdn.cli.tables.data import Data
from bayesmdn.comparison.compared_rows import most_rows, spaced
from bayesmdn.comparison.validation import BUDGETS, stopping_rule


def refit(comparison: bm.Comparison, data: Data, options: dict[str, Any]) -> bm.Fit:
    """`options` are those of `validate`. Chains run until they are as precise as a verdict's."""
    options, seed = dict(options), options["seed"]
    model = comparison.reference.problem.model
    problem = model.bind(data.X, data.y, sample_weight=data.weights, seed=seed)
    fit = bm.fit_evidence(problem, seed=seed, progress=options["progress"])
    if comparison.recommended is not comparison.reference:
        return fit
    options.setdefault("budget", BUDGETS[options.pop("method")])
    options.setdefault("chains", comparison.reference.draws.n_chains)
    if "checkpoint" in options:
        options["checkpoint"] /= "all-rows"
    X = data.X.iloc[spaced(len(data.X), most_rows(problem))]
    until = None if options.get("draws") else stopping_rule({}, X, seed)
    return bm.fit_mcmc(problem, guide=fit, until=until, **options)
