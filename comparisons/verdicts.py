"""How long `validate` takes on `MDN()`, how two seeds agree, and how often its interval holds."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bayesmdn as bm
from bayesmdn.comparison.distances import distances
from bayesmdn.comparison.pooling import pool_chains
from bayesmdn.comparison.verdicts import grade
from comparisons.atlas_cases import SMALL, Case, interval, validated
from comparisons.tools import cached, markdown, parser, write_section

COVERED = SMALL[:1]
SEEDS = 20
LONGER = 10  # the long run's draws, over the median of the seeds'


def timing(case: Case, folder: Path, cache: Path | None) -> dict:
    runs = [validated(case, folder, cache, seed) for seed in range(2 if case in SMALL else 1)]
    found = [comparison for comparison, _ in runs]
    both = [comparison.densities["reference"] for comparison in found]
    return {
        "data": case.data,
        "rows": found[0].reference.problem.settled.n_rows,
        "weights": found[0].reference.problem.n_weights,
        "verdict": ", ".join(c.verdict for c in found),
        "TV (90% interval)": ", ".join(interval(c.predictive.loc["moderated"]) for c in found),
        "Monte Carlo error": ", ".join(f"{c.reference_error:.3f}" for c in found),
        "CPU seconds": ", ".join(f"{seconds:.0f}" for _, seconds in runs),
        "TV between seeds": distances(*both).tv.mean() if len(both) == 2 else np.nan,
    }


def coverage(case: Case, folder: Path, cache: Path | None) -> dict:
    runs = [validated(case, folder, cache, seed)[0] for seed in range(SEEDS)]
    fit, X = runs[0].fits["moderated"], runs[0].X_test
    draws = LONGER * int(np.median([len(run.reference.draws) for run in runs]))
    sample = partial(bm.fit_mcmc, fit.problem, draws=draws, seed=SEEDS, cores=1, budget=1e6)
    long = cached(cache, f"long-{case.key}", sample)
    pool = pool_chains(long, {"fit": fit.predict(X)}, X, 0, draws=20_000)
    truth = pool.estimates["fit"].tv
    table = pd.DataFrame([run.predictive.loc["moderated"] for run in runs])
    verdicts = table["verdict"].value_counts()
    return {
        "data": case.data,
        "long run's TV": f"{truth:.3f}, {grade(truth)}",
        "its Monte Carlo error": pool.error,
        "seeds' mean TV": table["tv"].mean(),
        "mean width": (table["tv_high"] - table["tv_low"]).mean(),
        "covered": f"{((table['tv_low'] <= truth) & (truth <= table['tv_high'])).sum()} of {SEEDS}",
        "verdicts": ", ".join(f"{count} {name}" for name, count in verdicts.items()),
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of benchmark data")
    options = arguments.parse_args()
    for name, study, cases in (("times", timing, SMALL), ("coverage", coverage, COVERED)):
        rows = [study(case, options.data, options.cache) for case in cases]
        write_section("agreement.md", name, markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
