"""Simulation-based calibration of both engines, and of NUTS under a wrong prior."""

from functools import partial

import pandas as pd

import bayesmdn as bm
from bayesmdn import plots
from bayesmdn.parallel import use_workers
from comparisons.checks.figures import PAGE, panels
from comparisons.tools import cached, markdown, parser, with_workers, write_section

ROWS = 40
PRIOR = {"hyperprior": bm.LogNormal(0, 1), "bias_precision": 1.0}
WRONG = bm.Prior(hyperprior=bm.LogNormal(-2, 1), bias_precision=1.0)
MODELS = {
    "fixed": bm.MDN(bm.RBF(2, skip=False), bm.FixedGaussian(5), bm.Prior("smooth", **PRIOR)),
    "adaptive": bm.MDN(bm.Linear(), bm.Gaussian(2, scale="shared"), bm.Prior("single", **PRIOR)),
}
CASES = [
    ("fixed", "NUTS", {"simulations": 150}),
    ("fixed", "NUTS, wrong prior", {"simulations": 50, "simulate_from": WRONG}),
    ("fixed", "laplace", {"simulations": 150, "engine": "evidence", "method": "laplace"}),
    ("fixed", "moderated", {"simulations": 150, "engine": "evidence"}),
    ("adaptive", "NUTS", {"simulations": 100}),
    ("adaptive", "moderated", {"simulations": 100, "engine": "evidence"}),
]


def main() -> None:
    given = with_workers(parser(__doc__)).parse_args()
    X, y = bm.datasets.s_curve(ROWS)
    rows, results = [], {}
    for kernels, engine, options in CASES:
        run = partial(bm.calibrate, MODELS[kernels], X, y, **options)
        with use_workers(given.scheduler, given.jobs):
            found = cached(given.cache, f"calibration {kernels} {engine}", run)
        results[kernels, engine] = found
        rows.append(
            {
                "Kernels": kernels,
                "Engine": engine,
                "Simulations": len(found.ranks),
                "Uniform": "yes" if found.uniform else "no",
                "p": f"{found.p_value:.2g}",
                "Least uniform quantity": found.p_values.idxmin(),
            }
        )
    with panels("ranks", 2, 2, (12, 6.4)) as axes:
        for ax, (kernels, engine, _) in zip(axes.flat, CASES):
            plots.plot_ranks(results[kernels, engine], ax=ax).set_title(engine)
    write_section(PAGE, "calibration", markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
