"""The cost of one gradient of the posterior, and of one step of each NUTS that could use it."""

import time
import timeit

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import bayesmdn as bm
from bayesmdn.mcmc.compiled import Compiled
from bayesmdn.mcmc.coordinates import Coordinates, NonCentred
from comparisons.samplers import LABELS, setting
from comparisons.tools import markdown, parser, write_section

RUN = {"draws": 30, "tune": 30, "chains": 1, "cores": 1}


def microseconds(coordinates: Coordinates) -> str:
    position = 0.1 * np.random.default_rng(0).normal(size=coordinates.size)
    coordinates.log_density(position)
    times = timeit.repeat(
        lambda: coordinates.log_density(position), timer=time.process_time, number=100
    )
    return f"{1e4 * min(times):.0f}"


def pymc_step(problem: bm.Problem) -> str:
    """PyMC's own NUTS on its default backend, without the time that compiling takes."""
    import pymc as pm

    options = {"nuts_sampler": "pymc", "progressbar": False, "compute_convergence_checks": False}
    found = pm.sample(
        model=bm.to_pymc(problem), nuts={"max_treedepth": 6}, random_seed=0, **RUN, **options
    )
    statistics = found["sample_stats"]
    return f"{1e6 * float(statistics['process_time_diff'].sum() / statistics['n_steps'].sum()):.0f}"


def main() -> None:
    parser(__doc__).parse_args()
    rows = []
    with threadpool_limits(1):
        for name in ("smooth", "mlp"):
            problem = setting(name)[0]
            rows.append(
                {
                    "problem": LABELS[name],
                    "NumPy gradient, µs": microseconds(NonCentred(problem)),
                    "compiled gradient, µs": microseconds(Compiled(problem)),
                    "a step of PyMC's NUTS, µs": pymc_step(problem) if name == "smooth" else "",
                }
            )
    write_section("speed.md", "gradients", markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
