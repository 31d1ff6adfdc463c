"""`fit_mcmc`: growing the chains in stages, until there is a reason to stop."""

import math
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bayesmdn._core.arguments import (
    ConvergenceWarning,
    check_count,
    check_flag,
    check_positive,
    check_probability,
    check_seed,
)
from bayesmdn._core.limits import MAX_STORED_NUMBERS, check_dense, check_stored_draws
from bayesmdn._core.progress import Report, reporting
from bayesmdn.mcmc.chains import Chains
from bayesmdn.mcmc.checkpoints import check_folder
from bayesmdn.mcmc.fit import MCMCFit
from bayesmdn.mcmc.mass import dense_pays
from bayesmdn.mcmc.starts import starts
from bayesmdn.mcmc.state import ChainRecord, Sampling
from bayesmdn.model import MDN, Problem, as_problem
from bayesmdn.parallel import check_jobs
from bayesmdn.posterior import Fit, GaussianPosterior

FIRST_DRAWS, GROWTH, MOST_DRAWS = 100, 1.5, 20_000  # in each chain, with `draws` left out

# Without a budget, a run that does not converge ends after so many gradients, the same on every
# machine; or, where they are dear, after so many seconds.
GRADIENTS, BUDGET = 5_000_000, 1200.0

ENDINGS = {
    "draws": "Ask for more draws, or call extend.",
    "budget": "The budget ran out: raise it, or call extend.",
    "interrupted": "The run was interrupted; extend continues it.",
}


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
    budget: float | None = None,
    until: Callable[[MCMCFit], bool] | None = None,
    precondition: bool | None = None,
    max_depth: int = 10,
    guide: Fit | None = None,
    checkpoint: str | Path | None = None,
) -> MCMCFit:
    """Sample the weights and the alphas, by Hamiltonian Monte Carlo from dispersed starts.

    Args:
        model: An `MDN`, or a `Problem`, which carries its own rows.
        X: The training inputs, (rows, inputs).
        y: Their targets, (rows[, targets]).
        draws: In each chain. By default 100, and half as many again until the chains converge.
        tune: Iterations of warm-up in each chain.
        chains: Independent chains, each with its own start and tuning.
        target_accept: Higher means smaller steps, of which fewer are halved or rejected.
        cores: Chains to run at once; by default as `joblib.parallel_config` says, or else one for
            each core. The draws do not depend on it.
        sample_weight: How many times each row counts, (rows,).
        seed: For binding the model, and for the chains.
        progress: True for a bar on standard error, or a function (stage, done, total).
        budget: Seconds for the whole run, compiling aside. With this and `draws` left out, the
            run ends after about 5 million gradients or 20 minutes.
        until: With `draws` left out, a test of the fit so far that takes convergence's place.
        precondition: Whether the mass matrix is dense, or diagonal. The posterior is the same. By
            default dense up to 1500 weights, or 4000 if the network is linear in them.
        max_depth: A draw takes at most 2 ** max_depth steps, before any are halved.
        guide: An evidence fit of this problem. Up to half of the chains start at its members.
        checkpoint: A folder in which each chain keeps its draws. The same call resumes from it.

    Returns:
        An `MCMCFit`, also when the budget runs out or Ctrl-C is pressed. One that has neither
        converged nor satisfied `until` comes with a `ConvergenceWarning`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(60)
        >>> fit = bm.fit_mcmc(bm.MDN(bm.Linear(), bm.Gaussian(1)), X, y, cores=1)
        >>> fit.converged, fit.stop_reason
        (True, 'converged')
    """
    began = time.monotonic()
    problem = as_problem(model, X, y, sample_weight, check_seed(seed))
    if problem.prior.free_names:
        problem.prior.proper_hyperprior()
    precondition = dense_pays(problem) if precondition is None else precondition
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
    check_stored_draws(chains * total, problem.n_weights)
    cores = check_jobs(cores, "cores")
    if until is not None and (draws is not None or not callable(until)):
        raise ValueError("until must be a function of the fit so far, with draws left out.")
    initial = () if guide is None else _gaussians_of(guide, problem)
    folder = check_folder(checkpoint)
    gradients = GRADIENTS if budget is None and until is None else math.inf
    if budget is None:
        seconds = BUDGET if draws is None else math.inf
    else:
        seconds = check_positive("budget", budget)

    with reporting(progress) as report:
        records = [ChainRecord(state) for state in starts(problem, sampling, initial)]
        seconds -= time.monotonic() - began
        running = Chains(problem, sampling, records, cores, folder, seconds)
        try:
            if draws is None:
                fit = _in_stages(running, until, gradients, report)
            else:
                running.grow(draws, report)
                fit = MCMCFit.of_chains(running, draws)
                fit = fit if len(fit.draws) == draws else fit.stopped("budget")
        except KeyboardInterrupt:
            if not len(running):
                raise
            fit = MCMCFit.of_chains(running, draws or MOST_DRAWS).stopped("interrupted")
    if fit.stop_reason != "until" and not fit.converged:
        causes = "; ".join(fit.diagnostics.problems + fit.diagnostics.notes)
        message = f"The chains have not converged: {causes}. {ENDINGS[fit.stop_reason]}"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return fit


def _in_stages(
    chains: Chains, until: Callable[[MCMCFit], bool] | None, gradients: float, report: Report
) -> MCMCFit:
    numbers = chains.sampling.chains * chains.problem.n_weights
    total, most = FIRST_DRAWS, min(MOST_DRAWS, MAX_STORED_NUMBERS // numbers)
    while True:
        chains.grow(total, report)
        began = time.monotonic()
        fit = MCMCFit.of_chains(chains, total)
        if until is None and fit.converged:
            return fit.stopped("converged")
        if chains.is_late:
            return fit.stopped("budget")
        if until is not None and until(fit):
            return fit.stopped("until")
        affordable = min(most, gradients / fit.draws.statistics["n_steps"].sum() * total)
        if affordable < 1.1 * total:
            return fit
        chains.keep_back(time.monotonic() - began)  # for judging the last stage
        if chains.is_late:
            return fit.stopped("budget")
        total = int(min(GROWTH * total, affordable))


def _gaussians_of(guide: Fit, problem: Problem) -> tuple[GaussianPosterior, ...]:
    if not (
        isinstance(guide, Fit)
        and isinstance(guide.posterior, tuple)
        and guide.problem.fingerprint == problem.fingerprint
        and guide.problem.prior.names == problem.prior.names
    ):
        raise ValueError("guide must be an evidence fit of the same problem and classes, or None.")
    return guide.posterior
