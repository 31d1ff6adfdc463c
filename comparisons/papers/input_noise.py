"""Bishop and Qazaz's estimate of input-dependent noise, against those that do not marginalise."""

from functools import partial

import numpy as np
import pandas as pd

import bayesmdn as bm
from bayesmdn.descriptions import named_model
from comparisons.papers.shared import at_map, publish
from comparisons.tools import cached, parser

DRAWS = 100


def noise_sd(x: np.ndarray) -> np.ndarray:
    return 0.05 + 0.25 * x


def variance_ratios(n_rows: int, draws: int) -> pd.DataFrame:
    """For each data set and method, the geometric mean over x of fitted over true variance."""
    model, grid, ratios = named_model("hjorth-input-noise"), np.linspace(0.1, 0.9, 17), []
    for seed in range(draws):
        rng = np.random.default_rng(seed)
        x = rng.uniform(0, 1, n_rows)
        problem = model.bind(x, np.sin(2 * np.pi * x) + rng.normal(0, noise_sd(x)), seed=seed)
        fits = {
            "Maximum likelihood": bm.fit_ml(problem, method="irls"),
            "Posterior mode": bm.fit_evidence(problem, point="mode", tolerance=0.02, refine=0),
            "Bishop and Qazaz": bm.fit_evidence(
                problem, point="marginal", tolerance=0.02, refine=0
            ),
        }
        sds = {name: at_map(fit, grid).std() / noise_sd(grid) for name, fit in fits.items()}
        ratios.append({name: np.exp(2 * np.log(sd).mean()) for name, sd in sds.items()})
    return pd.DataFrame(ratios)


def main() -> None:
    cache, table = parser(__doc__).parse_args().cache, []
    for n_rows in 30, 100:
        logs = np.log(cached(cache, f"noise-{n_rows}", partial(variance_ratios, n_rows, DRAWS)))
        means, errors = np.exp(logs.mean()), np.exp(logs.mean()) * logs.sem()
        table.append({"Rows": n_rows} | {k: f"{means[k]:.2f} ± {errors[k]:.2f}" for k in logs})
    publish("noise", table)


if __name__ == "__main__":
    main()
