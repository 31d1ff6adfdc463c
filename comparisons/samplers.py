"""The chains against other samplers, and how far `fit_mcmc` gets with its defaults.

Needs nutpie and walnutpie. `--release` is a checkout of the last release, whose sampler is NUTS.
"""

import pickle
import subprocess
import sys
import time
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit
from threadpoolctl import threadpool_limits

import bayesmdn as bm
from bayesmdn.arviz_compat import rhat_and_ess
from bayesmdn.compiled.gradient import nll_and_grad
from bayesmdn.posterior.draws import Draws
from comparisons.data import load
from comparisons.tools import cached, markdown, parser, write_section

CHAINS = 2
# Iterations of warm-up and draws, which give each sampler between ten seconds and two minutes.
LENGTHS = {
    "mcycle": {"ours": (200, 1200), "nutpie": (300, 700), "walnutpie": (400, 1000)},
    "yacht": {"ours": (200, 400), "nutpie": (125, 175), "walnutpie": (200, 300)},
}
RELEASE_LENGTHS = {"mcycle": (75, 100), "yacht": (50, 75)}
UNITS = {"mcycle": 8, "yacht": 24}
KERNELS = {"mcycle": (1, 3), "yacht": (1,)}
RELEASE = """
import pickle, sys
import bayesmdn as bm
X, y, units, kernels, options = pickle.load(sys.stdin.buffer)
model = bm.MDN(bm.MLP(units), bm.Gaussian(kernels))
fit = bm.fit_mcmc(model, X, y, cores=1, compiled=False, **options)
pickle.dump((fit.probes, fit.draws.log_alpha, fit.seconds), sys.stdout.buffer)
"""


class Run(NamedTuple):
    probes: np.ndarray
    log_alpha: np.ndarray
    seconds: float


@njit(error_model="numpy")
def non_centred(packed, base, spectra, shape, rate, position):
    """The log density of `to_pymc`'s variables under a gamma hyperprior, and its gradient."""
    raw, log_alpha = position[: len(base)], position[len(base) :]
    alpha, gradient = np.exp(log_alpha), np.empty(len(base))
    variance = 1 / (base + alpha @ spectra)
    sd = np.sqrt(variance)
    error = nll_and_grad(packed, raw * sd, gradient)
    of_alpha = 0.5 * (spectra @ (gradient * raw * sd * variance)) - rate
    value = (shape * log_alpha - rate * alpha).sum() - error - 0.5 * (raw @ raw)
    slope = np.concatenate((-gradient * sd - raw, shape + alpha * of_alpha))
    if not np.isfinite(value + slope.sum()):  # a NaN would spread to walnutpie's step size
        return -np.inf, np.zeros(len(position))
    return value, slope


def by_nutpie(log_density, start, tune, draws, seed):
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    model = from_pyfunc(
        len(start),
        lambda: log_density,
        lambda *_: lambda position: {"position": position.copy()},
        [np.dtype(float)],
        [start.shape],
        ["position"],
        make_initial_point_fn=lambda _: start.copy(),
    )
    options = {
        "chains": 1,
        "seed": seed,
        "progress_bar": False,
        "low_rank_modified_mass_matrix": True,
    }
    trace = nutpie.sample(model, draws=draws, tune=tune, **options)
    return trace["posterior"]["position"].values[0]


def by_walnutpie(log_density, start, tune, draws, seed):
    from walnutpie import walnuts_pyfunc

    lengths = {"min_warmup_iter": tune, "max_warmup_iter": tune}
    lengths |= {"min_sampling_iter": draws, "max_sampling_iter": draws}
    # Its default of 5 doublings is far too few for these posteriors.
    options = {"inits": start, "num_chains": 1, "seed": seed, "max_trajectory_doublings": 8}
    return np.asarray(walnuts_pyfunc(log_density, **lengths, **options)[0])


def library(sampler, guide: bm.EvidenceFit, tune: int, draws: int) -> Run:
    problem, prior = guide.problem, guide.problem.prior
    packed, hyperprior = problem.likelihood.packed(np.float32), prior.hyperprior
    log_density = partial(
        non_centred, packed, prior.base, prior.spectra, hyperprior.shape, hyperprior.rate
    )
    posteriors = guide.posterior[:CHAINS]
    starts = [
        np.append(b.mean * prior.precision(b.alpha) ** 0.5, np.log(b.alpha)) for b in posteriors
    ]
    sampler(log_density, starts[0], 5, 5, 0)  # imports and compiles
    began = time.process_time()
    positions = [sampler(log_density, start, tune, draws, i) for i, start in enumerate(starts)]
    seconds = time.process_time() - began
    raw, log_alpha = np.split(np.array(positions), [problem.n_weights], axis=2)
    found = Draws(raw / np.sqrt(prior.precision(np.exp(log_alpha))), log_alpha, {})
    return Run(bm.MCMCFit.of(problem, found, None).probes, log_alpha, seconds)


def ours(guide: bm.EvidenceFit, tune: int, draws: int) -> Run:
    fit = bm.fit_mcmc(guide.problem, guide=guide, chains=CHAINS, tune=tune, draws=draws, cores=1)
    return Run(fit.probes, fit.draws.log_alpha, fit.seconds)


def release(folder: Path, arguments: tuple, tune: int, draws: int) -> Run:
    given = pickle.dumps((*arguments, {"chains": CHAINS, "tune": tune, "draws": draws}))
    command = [sys.executable, "-c", RELEASE]
    done = subprocess.run(command, input=given, cwd=folder, stdout=subprocess.PIPE, check=True)
    return Run(*pickle.loads(done.stdout))


def median_ess(values: np.ndarray) -> float:
    return float(np.median([rhat_and_ess(each)[1] for each in np.moveaxis(values, 2, 0)]))


def efficiency_rows(
    name: str, kernels: int, data: Path, folder: Path, cache: Path | None
) -> list[dict]:
    """Without fading, so that the release samples the same model."""
    (X, y), lengths = load(data, name, 0)[:2], LENGTHS[name]
    model = bm.MDN(bm.MLP(UNITS[name]), bm.Gaussian(kernels, fade=False), target=bm.Real())
    guide = bm.fit_evidence(model, X, y, n_members=CHAINS)
    runs = {"`fit_mcmc`": partial(ours, guide, *lengths["ours"])}
    if kernels == 1:
        runs["nutpie"] = partial(library, by_nutpie, guide, *lengths["nutpie"])
        runs["walnutpie"] = partial(library, by_walnutpie, guide, *lengths["walnutpie"])
    arguments = X, y, UNITS[name], kernels
    runs["last release"] = partial(release, folder, arguments, *RELEASE_LENGTHS[name])
    rows = []
    for number, (sampler, run) in enumerate(runs.items()):
        key = f"sampler-{name}-{kernels}-{number}"
        probes, log_alpha, seconds = cached(cache, key, lambda run=run: tuple(run()))
        within = sum(median_ess(chain[None]) for chain in probes)
        rows.append(
            {
                "Set": "" if number else f"{name}, {kernels} kernel{'s' * (kernels > 1)}",
                "Sampler": sampler,
                "CPU s": f"{seconds:.0f}",
                "Densities": f"{median_ess(probes) / seconds:.3g}",
                "Densities, chain by chain": f"{within / seconds:.3g}",
                "Alphas": f"{median_ess(log_alpha) / seconds:.2g}",
            }
        )
        print(rows[-1], flush=True)
    return rows


def default_rows(data: Path, cache: Path | None) -> list[dict]:
    curve, fixed = (
        bm.datasets.s_curve(300, seed=0),
        partial(bm.MDN, bm.RBF(10), bm.FixedGaussian(30), target=bm.Real()),
    )
    cases = {
        "mcycle, `MDN()`": (bm.MDN(), load(data, "mcycle", 0)[:2], None),
        'S-curve, 30 fixed kernels, `"single"`': (fixed("single"), curve, None),
        'the same, `"smooth"`, `budget=60`': (fixed("smooth"), curve, 60),
    }

    def measure(model: bm.MDN, rows: tuple, budget: float | None) -> dict:
        began = time.process_time()
        fit = bm.fit_mcmc(model, *rows, budget=budget, cores=1)
        found, densities = fit.diagnostics, fit.diagnostics.densities
        return {
            "Stopped by": fit.stop_reason,
            "Draws a chain": len(fit.draws),
            "CPU s": f"{time.process_time() - began:.0f}",
            "R-hat, densities": densities["rhat"].max(),
            "R-hat, all": found.rhat,
            "Least ESS, densities": f"{densities[['ess', 'tail_ess']].min(axis=None):.0f}",
            "Least ESS, all": f"{found.ess:.0f}",
        }

    return [
        {"Problem": label, **cached(cache, f"defaults-{number}", partial(measure, *case))}
        for number, (label, case) in enumerate(cases.items())
    ]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of benchmark data")
    arguments.add_argument("--release", type=Path, required=True)
    given = arguments.parse_args()
    warnings.simplefilter("ignore", bm.ConvergenceWarning)
    with threadpool_limits(1):
        rows = [
            row
            for name, counts in KERNELS.items()
            for kernels in counts
            for row in efficiency_rows(name, kernels, given.data, given.release, given.cache)
        ]
        write_section("sampling.md", "efficiency", markdown(pd.DataFrame(rows)))
        rows = default_rows(given.data, given.cache)
        write_section("sampling.md", "defaults", markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
