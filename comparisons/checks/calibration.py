"""Simulation-based calibration of both engines, with controls that it must reject."""

from functools import partial

import numpy as np
import pandas as pd

import bayesmdn as bm
from bayesmdn import plots
from bayesmdn.comparison.checks import Calibration
from bayesmdn.comparison.checks.calibration import Experiment, rank
from bayesmdn.parallel import run_each, use_workers
from comparisons.checks.figures import PAGE, panels
from comparisons.tools import cached, markdown, parser, with_workers, write_section

ROWS, DRAWS, THIN, LEVEL = 20, 19, 6, 0.05
PRIOR = partial(bm.Prior, hyperprior=bm.LogNormal(0, 1), bias_precision=1.0)
MODELS = {
    "adaptive": bm.MDN(bm.MLP(2), bm.Gaussian(2), PRIOR(("ard", "per-output")), target=bm.Real()),
    "fixed": bm.MDN(bm.RBF(2, skip=False), bm.FixedGaussian(5), PRIOR("smooth"), target=bm.Real()),
}
SAMPLED = {"adaptive": 200, "fixed": 100}  # simulations
WIDTHS = {"MCMC": 1.0, "MCMC, half the width": 0.5, "MCMC, twice the width": 2.0}
GAUSSIAN = [("adaptive", "moderated"), ("fixed", "laplace"), ("fixed", "moderated")]


def simulations(problem: bm.Problem, count: int) -> list[tuple[dict, dict]]:
    options = {"tune": 60, "max_depth": 7}
    experiment = Experiment(problem, problem, "mcmc", "", DRAWS, THIN, options)
    streams = np.random.default_rng(0).spawn(count)
    return run_each([partial(experiment.simulation, rng) for rng in streams], None)


def ranked(found: list[tuple[dict, dict]], width: float) -> Calibration:
    """With each quantity's draws spread `width` times as widely about their median."""
    rng, rows = np.random.default_rng(0), []
    for true, drawn in found:
        spread = {q: v + (width - 1) * (v - np.median(v)) for q, v in drawn.items()}
        rows.append({q: rank(true[q], values, rng) for q, values in spread.items()})
    return Calibration(pd.DataFrame(rows), DRAWS, LEVEL)


def main() -> None:
    given = with_workers(parser(__doc__)).parse_args()
    problems = {name: model.bind(*bm.datasets.s_curve(ROWS)) for name, model in MODELS.items()}
    results = {}
    with use_workers(given.scheduler, given.jobs):
        for kernels, count in SAMPLED.items():
            run = partial(simulations, problems[kernels], count)
            found = cached(given.cache, f"calibration {kernels} mcmc", run)
            results |= {(kernels, name): ranked(found, width) for name, width in WIDTHS.items()}
        for kernels, method in GAUSSIAN:
            options = {"engine": "evidence", "method": method, "n_members": 1}
            run = partial(bm.calibrate, problems[kernels], **options)
            results[kernels, method] = cached(given.cache, f"calibration {kernels} {method}", run)
    rows = [
        {
            "Kernels": kernels,
            "Engine": engine,
            "Simulations": len(found.ranks),
            "Uniform": "yes" if found.uniform else "no",
            "p": f"{found.p_value:.2g}",
            "Least uniform quantity": found.p_values.idxmin(),
        }
        for (kernels, engine), found in sorted(results.items(), key=lambda item: item[0][0])
    ]
    with panels("ranks", 2, 2, (12, 6.4)) as axes:
        for ax, engine in zip(axes.flat, [*WIDTHS, "moderated"]):
            plots.plot_ranks(results["adaptive", engine], ax=ax).set_title(engine)
    write_section(PAGE, "calibration", markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
