"""`fit_mcmc` and `from_draws`."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bayesmdn.data.arguments import (
    check_count,
    check_flag,
    check_positive,
    check_probability,
    check_seed,
)
from bayesmdn.evidence import EvidenceFit
from bayesmdn.evidence.settings import SKETCHED_WEIGHTS
from bayesmdn.limits import MAX_STORED_NUMBERS, check_dense, check_stored_draws
from bayesmdn.mcmc.chains import Sampling, sample
from bayesmdn.mcmc.checkpoints import check_folder
from bayesmdn.mcmc.compiled import pays
from bayesmdn.mcmc.coordinates import NonCentred
from bayesmdn.mcmc.draws import Draws
from bayesmdn.mcmc.fit import MCMCFit
from bayesmdn.mcmc.guides import guides_for
from bayesmdn.model import MDN, Problem, as_problem
from bayesmdn.progress import reporting

FIRST_DRAWS, MOST_DRAWS = 400, 6400  # in each chain, when sampling until convergence
BUDGET = 1200.0  # seconds


def fit_mcmc(
    model: MDN | Problem,
    X: Any = None,
    y: Any = None,
    *,
    draws: int | None = None,
    tune: int = 200,
    chains: int = 4,
    target_accept: float = 0.9,
    cores: int | None = None,
    sample_weight: Any = None,
    seed: int = 0,
    progress: Any = None,
    budget: float = BUDGET,
    precondition: bool | None = None,
    compiled: bool | None = None,
    max_depth: int = 10,
    guide: EvidenceFit | None = None,
    checkpoint: str | Path | None = None,
    until: Callable[[MCMCFit], bool] | None = None,
) -> MCMCFit:
    """Sample the weights and the alphas with NUTS, from dispersed starts.

    Args:
        model: An `MDN` with `X` (rows, inputs) and `y` (rows[, targets]), or a `Problem`.
        draws: In each chain. By default 400, doubled until the chains converge, up to 6400.
        tune: Iterations of warm-up in each chain.
        target_accept: Higher means smaller steps and fewer divergences.
        cores: Chains to run at once; by default as `joblib.parallel_config` says, or else one for
            each core. The draws do not depend on it.
        progress: True for a bar on standard error, or a function (stage, done, total).
        budget: Seconds. With `draws` left out, no doubling starts that is expected to end later.
        precondition: Whether to sample in coordinates shaped by an evidence fit, or in plain
            non-centred ones. The posterior is the same. By default, if the network is linear in
            its weights and has at most 10,000.
        compiled: Whether the plain sampler takes its gradient from the compiled PyMC model, or
            from NumPy. By default, for long runs of small adaptive models, where that is faster.
        max_depth: A draw costs at most 2 ** max_depth gradients.
        guide: An evidence fit of this problem to start from, which saves making one.
        checkpoint: A folder in which each chain keeps its draws. The same call resumes from it.
        until: With `draws` left out, a test of the fit so far that replaces convergence.
    """
    began = time.monotonic()
    problem = as_problem(model, X, y, sample_weight, check_seed(seed))
    if problem.prior.free_names:
        problem.prior.proper_hyperprior()
    if precondition is None:
        dense = problem.n_weights <= SKETCHED_WEIGHTS
        precondition = problem.network.linear and dense and not compiled
    sampling = Sampling(
        chains=check_count("chains", chains, maximum=256),
        tune=check_count("tune", tune),
        target_accept=check_probability("target_accept", target_accept),
        max_depth=check_count("max_depth", max_depth, maximum=15),
        precondition=check_flag("precondition", precondition),
        seed=int(seed),
    )
    if precondition:
        check_dense(problem.n_weights, "The preconditioned sampler")
    total = FIRST_DRAWS if draws is None else check_count("draws", draws)
    if compiled is None:
        compiled = not precondition and pays(problem, chains * (tune + total))
    if check_flag("compiled", compiled) and precondition:
        raise ValueError("compiled=True is for the plain sampler; leave it or precondition out.")
    sampling = replace(sampling, compiled=compiled)
    cores = None if cores is None else check_count("cores", cores)
    check_positive("budget", budget)
    check_stored_draws(chains * total, problem.n_weights)
    _check_guide(guide, problem)
    folder = check_folder(checkpoint)
    most = min(MOST_DRAWS, MAX_STORED_NUMBERS // (chains * problem.n_weights))

    with reporting(progress) as report:
        guides, found = guides_for(problem, sampling, report, guide), None
        while True:
            found = sample(problem, guides, sampling, found, total, cores, folder, report)
            fit = MCMCFit.of(problem, found, sampling)
            spent = time.monotonic() - began
            if draws is None and (fit.converged if until is None else until(fit)):
                return replace(fit, stop_reason="converged" if until is None else "until")
            if draws is not None or 2 * total > most:
                return fit
            if 2 * spent > budget:
                return replace(fit, stop_reason="budget")
            total *= 2
            if fit.diagnostics.too_divergent:
                sampling = replace(sampling, target_accept=(2 + sampling.target_accept) / 3)


def _check_guide(guide: Any, problem: Problem) -> None:
    if guide is not None and not (
        isinstance(guide, EvidenceFit)
        and guide.problem.fingerprint == problem.fingerprint
        and guide.problem.model.prior == problem.model.prior
    ):
        raise ValueError("guide must be an evidence fit of the same problem and prior, or None.")


def from_draws(problem: Problem, idata: Any) -> MCMCFit:
    """An `MCMCFit` from any sampler's or ADVI's draws of `to_pymc(problem)`.

    The posterior group needs `w` or `w_raw`, and `log_alpha` or `alpha` unless all are fixed.
    """
    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be a Problem, from model.bind(X, y); got {problem!r}.")
    posterior, prior = getattr(idata, "posterior", None), problem.prior
    if posterior is None or not ("w" in posterior or "w_raw" in posterior):
        raise ValueError("idata must be ArviZ data whose posterior group holds 'w' or 'w_raw'.")

    def read(name: str, size: int) -> Any:
        values = np.asarray(posterior[name].transpose("chain", "draw", ...).values, dtype=float)
        if values.shape[2:] != (size,) or not np.isfinite(values).all():
            raise ValueError(
                f"idata's {name!r} must hold {size} finite number(s) in each draw; its shape is "
                f"{values.shape}. Sample to_pymc(problem) of this same problem."
            )
        return values

    weights = read("w" if "w" in posterior else "w_raw", problem.n_weights)
    if not prior.free_names:
        log_alpha = weights[..., :0]
    elif "log_alpha" in posterior:
        log_alpha = read("log_alpha", len(prior.free_names))
    elif "alpha" in posterior:
        log_alpha = np.log(read("alpha", len(prior.names))[..., prior.free])
    else:
        raise ValueError("idata's posterior group must hold 'log_alpha' or 'alpha'.")
    if "w" not in posterior:
        positions = np.concatenate([weights, log_alpha], axis=2)
        weights = np.apply_along_axis(NonCentred(problem).weights, 2, positions)
    found = getattr(idata, "sample_stats", {})
    statistics = {
        name: found[name].values for name in ("diverging", "energy", "n_steps") if name in found
    }
    return MCMCFit.of(problem, Draws(weights, log_alpha, statistics), None)
