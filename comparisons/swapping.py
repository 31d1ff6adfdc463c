"""A second sampler, for fixed kernels under a prior that treats all kernels alike.

There the posterior's modes differ in which of two neighbouring kernels is switched on, and NUTS
crosses between them about once in 200 draws. This alternates plain Hamiltonian Monte Carlo with
Metropolis moves that exchange two neighbours' weights, which nutpie has no way to interleave.
"""

import time

import numpy as np
from threadpoolctl import threadpool_limits

import bayesmdn as bm
from bayesmdn.mcmc.chains import coordinates_for
from bayesmdn.mcmc.draws import Draws

WARM_UP, LEAPFROGS, ACCEPTANCE = 60, (10, 50), 0.8


def applies(problem: bm.Problem) -> bool:
    alike = problem.model.prior.schemes in {("single",), ("per-unit",), ("per-kernel",)}
    return alike and problem.network.linear and not problem.family.adaptive


def exchange(problem: bm.Problem, w: np.ndarray, log_alpha: np.ndarray, rng) -> tuple:
    """Offer each pair of neighbours an exchange. The prior is the same either way."""
    rows, count = problem.likelihood, problem.kernels.n_kernels
    logits, densities = w.reshape(count, -1) @ rows.features, rows.targets[:count]
    shares, order = np.exp(logits - logits.max(axis=0)), np.arange(count)
    error = -np.log((shares * densities).sum(axis=0)).sum()
    for first in rng.permutation(count):
        trial, pair = order.copy(), [first - 1, first]
        trial[pair] = order[pair[::-1]]
        trial_error = -np.log(np.einsum("kn,kn->n", shares[trial], densities)).sum()
        if rng.logistic() < error - trial_error:
            order, error = trial, trial_error
    if problem.model.prior.schemes == ("per-kernel",):
        log_alpha = log_alpha[order]
    return w.reshape(count, -1)[order].ravel(), log_alpha


def transition(coordinates, position, steps: np.ndarray, rng) -> tuple[np.ndarray, float]:
    """The next position, and the rise in energy. `steps` holds each coordinate's step."""
    momentum, (value, gradient) = rng.normal(size=len(steps)), coordinates.log_density(position)
    energy, trial = momentum @ momentum / 2 - value, position
    for _ in range(rng.integers(*LEAPFROGS)):
        momentum = momentum + steps * gradient / 2
        trial = trial + steps * momentum
        value, gradient = coordinates.log_density(trial)
        momentum = momentum + steps * gradient / 2
    rise = np.nan_to_num(momentum @ momentum / 2 - value - energy, nan=np.inf)
    return trial if rng.exponential() > rise else position, rise


def run_chain(coordinates, before: Draws, draws: int, rng) -> Draws:
    began, problem, count = time.process_time(), coordinates.problem, coordinates.n_weights
    earlier = list(zip(before.weights[0], before.log_alpha[0]))[:: len(before) // 200 + 1]
    seen = np.array([coordinates.position(*draw) for draw in earlier])
    slopes = np.array([coordinates.log_density(position)[1] for position in seen])
    steps = 0.1 * np.sqrt(seen.std(axis=0) / slopes.std(axis=0))
    position, kept = seen[-1], []
    for iteration in range(-WARM_UP, draws):
        position, rise = transition(coordinates, position, steps * rng.uniform(0.5, 1), rng)
        if iteration < 0:
            steps *= np.exp(0.2 * (np.exp(-max(rise, 0)) - ACCEPTANCE))
        w, log_alpha = exchange(problem, coordinates.weights(position), position[count:], rng)
        position = coordinates.position(w, log_alpha)
        kept.append((w, log_alpha, rise > 1000))
    weights, log_alphas, diverging = (np.array(column)[None] for column in zip(*kept[WARM_UP:]))
    return Draws(weights, log_alphas, {"diverging": diverging}, time.process_time() - began)


def resample(fit: bm.MCMCFit, draws: int, most_draws: int) -> bm.MCMCFit:
    """New chains from the ends of NUTS's, `draws` longer at a time until they converge."""
    problem, rng = fit.problem, np.random.default_rng(0)
    guide = bm.fit_evidence(problem).runs[0].moderated
    coordinates, pieces = coordinates_for(problem, guide, fit.sampling), []
    while True:
        starts = pieces[-1] if pieces else fit.draws
        with threadpool_limits(1), np.errstate(all="ignore"):
            chains = [
                run_chain(coordinates, starts.chain(i), draws, rng) for i in range(starts.n_chains)
            ]
        pieces.append(Draws.join(chains, axis=0))
        found = bm.MCMCFit.of(problem, Draws.join(pieces, axis=1), None)
        if found.converged or len(found.draws) >= most_draws:
            return found
