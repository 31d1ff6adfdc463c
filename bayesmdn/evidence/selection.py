"""Ranking models by their evidence."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.progress import reporting
from bayesmdn.evidence.engine import fit_evidence
from bayesmdn.model import MDN, Problem, as_problem
from bayesmdn.parallel import check_jobs, run_each


def check_comparable(problems: Sequence[Problem]) -> None:
    """Refuse problems whose evidences are not probabilities of the same thing."""

    def atoms(problem: Problem) -> tuple[float, ...]:
        # For whole numbers, a probability and a density are the same.
        return tuple(a for t in problem.settled.transforms if t.step != 1 for a in t.atom_values)

    if len({problem.family.numeric for problem in problems}) > 1:
        raise ValueError(
            "The models mix Categorical with densities, whose evidences are in different units. "
            "Rank each kind on its own."
        )
    if len(set(map(atoms, problems))) > 1:
        raise ValueError(
            "Some of the models give a bound a probability and some a density, so their evidences "
            "are in different units. Give them the same kind of target."
        )
    if len({problem.settled.n_rows for problem in problems}) > 1:
        raise ValueError(
            "Some of the models leave out a wild target and some keep it, so their evidences are "
            "of different rows. Correct or drop that row."
        )


def select(
    models: Mapping[str, MDN] | Iterable[MDN],
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    seed: int = 0,
    progress: Any = None,
    n_jobs: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit each candidate, and rank them by log evidence, highest first.

    Args:
        models: The candidates: a list, indexed by position, or a dict by name.
        X: Inputs, (rows, inputs).
        y: Targets, (rows,) or (rows, targets).
        sample_weight: How many times each row counts, (rows,).
        seed: For every candidate's settling and starts.
        progress: True for a bar on standard error, or a function (stage, done, total).
        n_jobs: Candidates to fit at once, as in joblib.
        **options: Passed to `fit_evidence`.

    Returns:
        A row for each candidate, with the columns `model`, `log_evidence`, `difference` from the
        best, `n_weights`, `gamma` over all classes, `converged` and `fit`.

    Example:
        >>> import bayesmdn as bm
        >>> models = {n: bm.MDN(bm.Linear(), bm.Gaussian(n)) for n in (1, 3)}
        >>> bm.select(models, *bm.datasets.s_curve(200), n_members=2, refine=0).index.tolist()
        [3, 1]
    """
    if isinstance(models, Mapping):
        named: dict[Any, Any] = dict(models)
    else:
        named = dict(enumerate(models)) if isinstance(models, Iterable) else {}
    if not named or not all(isinstance(model, MDN) for model in named.values()):
        raise ValueError(f"models must be a list or dict of at least one MDN; got {models!r}.")
    problems = [as_problem(model, X, y, sample_weight, seed) for model in named.values()]
    check_comparable(problems)
    if check_jobs(n_jobs) == 1:
        options["n_jobs"] = 1  # or the members would still go to a cluster
    tasks = [partial(fit_evidence, problem, seed=seed, **options) for problem in problems]
    with reporting(progress) as report:
        fits = run_each(tasks, n_jobs, lambda done: report("Models", done, len(tasks)))
    evidence = np.array([fit.log_evidence for fit in fits])
    table = {
        "model": list(named.values()),
        "log_evidence": evidence,
        "difference": evidence - evidence.max(),
        "n_weights": [fit.problem.n_weights for fit in fits],
        "gamma": [sum(fit.gamma.values()) for fit in fits],
        "converged": [fit.converged for fit in fits],
        "fit": fits,
    }
    return pd.DataFrame(table, index=list(named)).sort_values("log_evidence", ascending=False)
