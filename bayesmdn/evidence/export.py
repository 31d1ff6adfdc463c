"""Gaussian beliefs as ArviZ data."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesmdn import arviz_compat
from bayesmdn.data.arguments import Array, check_count, check_seed
from bayesmdn.evidence.belief import Belief
from bayesmdn.limits import check_stored_draws
from bayesmdn.model import Problem
from bayesmdn.networks.spread import OutputMoves


def linearised_log_likelihood(problem: Problem, centre: Array, weights: Array) -> Array:
    """Of each training row under each draw, with the network linear about `centre`."""
    rows, moves = problem.likelihood, OutputMoves(weights - centre)
    pieces = []
    for own, trace, t in rows.traces(centre, 4 * moves.row_cost(rows.network.layers)):
        z = trace.z[:, None] + moves.moves(trace.blocks(), len(trace.z))
        errors = problem.kernels.error_gradient(z.reshape(len(z), -1), np.tile(t, len(weights)))[0]
        pieces.append(-rows.weighted(errors.reshape(len(weights), -1), own))
    return np.hstack(pieces)


def to_arviz(problem: Problem, beliefs: Sequence[Belief], draws: int, seed: int) -> Any:
    """One chain, in which the members' draws are shuffled together."""
    check_stored_draws(check_count("draws", draws), problem.n_weights + problem.likelihood.n_rows)
    rng = np.random.default_rng(check_seed(seed))
    owner = rng.permutation(draws) % len(beliefs)
    weights = np.empty((draws, problem.n_weights))
    log_likelihood = np.empty((draws, problem.likelihood.n_rows))
    for i in np.unique(owner):
        own = weights[owner == i] = beliefs[i].draw(int((owner == i).sum()), rng)
        log_likelihood[owner == i] = linearised_log_likelihood(problem, beliefs[i].mean, own)
    alpha = np.array([belief.alpha for belief in beliefs])[owner]
    return arviz_compat.inference_data(
        weights[None], alpha[None], problem.prior.names, log_likelihood=log_likelihood[None]
    )
