"""Draws as ArviZ data, under the names of `to_pymc`, and Gaussians as such draws."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bayesmdn import arviz_compat
from bayesmdn._core.arguments import check_count, check_seed
from bayesmdn._core.limits import check_stored_draws
from bayesmdn._core.memory import CHUNK_FLOATS, blocks
from bayesmdn._core.types import Array
from bayesmdn.kernels import Kernels
from bayesmdn.kernels.gate import GateCorrection
from bayesmdn.model import Problem
from bayesmdn.model.likelihood import Likelihood
from bayesmdn.model.outputs import WeightDraws
from bayesmdn.model.variables import Variables
from bayesmdn.networks.propagation import Covariance, OutputMoves, propagator
from bayesmdn.posterior.gaussian import GaussianPosterior
from bayesmdn.posterior.outputs import needs_moderation

# Some of the draws, by position in the chains laid end to end; the kernels that they predict
# with; a chunk of the training rows; the outputs there, (outputs, draws, rows); and their targets.
Chunk = tuple[Array, Kernels, slice, Array, Array]


def inference_data(
    problem: Problem,
    weights: Array,
    log_alpha: Array,
    chunks: Iterable[Chunk],
    rng: np.random.Generator,
    statistics: Mapping[str, Array] | None = None,
) -> Any:
    """Arrays have the axes (chain, draw, ...). A problem without its rows reads no `chunks`."""
    prior, variables = problem.prior, Variables(problem)
    alpha = prior.alpha_from(log_alpha)
    u = prior.basis.coordinates(weights.reshape(-1, problem.n_weights).T).T.reshape(weights.shape)
    posterior = {"w": weights, "alpha": alpha, "w_raw": u * np.sqrt(prior.precision(alpha))}
    groups = {"posterior": posterior | ({"log_alpha": log_alpha} if prior.free_names else {})}
    if statistics:
        groups["sample_stats"] = dict(statistics)
    if problem.has_rows:
        data = variables.training()
        y = data.pop("y")
        log_likelihood, replicas = _of_rows(variables, y, weights.shape[:2], chunks, rng)
        groups["log_likelihood"], groups["posterior_predictive"] = log_likelihood, replicas
        groups["observed_data"], groups["constant_data"] = {"y": y}, data
    return arviz_compat.from_groups(groups, variables.coords, variables.dims)


def _of_rows(
    variables: Variables,
    y: Array,
    shape: tuple[int, ...],
    chunks: Iterable[Chunk],
    rng: np.random.Generator,
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Each row's weighted log likelihood under each draw, and a draw of its target."""
    rows, count = variables.problem.likelihood, int(np.prod(shape))
    check_stored_draws(count, len(y) + y.size)
    log_likelihood, replicas = np.empty((count, len(y))), np.empty((count, *y.shape), y.dtype)
    for draws, kernels, own, z, t in chunks:
        log_likelihood[draws, own] = _log_likelihood(rows, kernels, own, z, t)
        drawn = variables.draw(kernels, z.reshape(len(z), -1), rng)
        replicas[draws, own] = drawn.reshape(len(draws), -1, *y.shape[1:])
    return {"y": log_likelihood.reshape(*shape, -1)}, {"y": replicas.reshape(*shape, *y.shape)}


def _log_likelihood(rows: Likelihood, kernels: Kernels, own: slice, z: Array, t: Array) -> Array:
    """Weighted: (draws, rows)."""
    log_densities = kernels.log_likelihood(z.reshape(len(z), -1), np.tile(t, z.shape[1]))
    return rows.weighted(log_densities.reshape(z.shape[1:]) + rows.log_factors[own], own)


def _linearised(
    rows: Likelihood, kernels: Kernels, centre: Array, weights: Array, moderating: Covariance | None
) -> Iterator[tuple[Kernels, slice, Array, Array]]:
    """With the network linear about `centre`. Given the draws' covariance, they are moderated."""
    moves = OutputMoves(weights - centre)
    propagate = None if moderating is None else propagator(moderating)
    cost = 4 * moves.row_cost(rows.network.layers)
    cost += propagate.row_cost(rows.network.layers) if propagate else 0
    for own, trace, t in rows.traces(centre, cost):
        shifts = moves.moves(trace.blocks(), len(trace.z))
        if propagate:
            maps = kernels.moderation(trace.z, propagate(trace.blocks(), len(trace.z)))
            shifts = (maps @ shifts.transpose(2, 0, 1)).transpose(1, 2, 0)
        yield kernels, own, trace.z[:, None] + shifts, t


def linearised_log_likelihood(problem: Problem, centre: Array, weights: Array) -> Array:
    """Of each training row under each draw, with the network linear about `centre`."""
    chunks = _linearised(problem.likelihood, problem.kernels, centre, weights, None)
    return np.hstack([_log_likelihood(problem.likelihood, *chunk) for chunk in chunks])


def gaussians_to_arviz(
    problem: Problem,
    gaussians: Sequence[GaussianPosterior],
    draws: int,
    seed: int,
    corrections: Sequence[GateCorrection | None] | None,
) -> Any:
    """One chain, in which the members' draws are shuffled together.

    With `corrections`, one for each Gaussian, the outputs are moderated as in prediction.
    """
    check_stored_draws(check_count("draws", draws), problem.n_weights + problem.likelihood.n_rows)
    rng = np.random.default_rng(check_seed(seed))
    owner = rng.permutation(draws) % len(gaussians)
    positions = {i: np.flatnonzero(owner == i) for i in np.unique(owner)}
    weights = np.empty((draws, problem.n_weights))
    for i, own in positions.items():
        weights[own] = gaussians[i].draw(len(own), rng)
    log_alpha = np.log([gaussian.alpha[problem.prior.free] for gaussian in gaussians])[owner]
    moderated = corrections is not None and needs_moderation(problem.network, problem.kernels)

    def chunks() -> Iterator[Chunk]:
        for i, own in positions.items():
            kernels = problem.kernels.corrected(corrections[i] if corrections else None)
            mean, covariance = gaussians[i].mean, gaussians[i].covariance if moderated else None
            for chunk in _linearised(problem.likelihood, kernels, mean, weights[own], covariance):
                yield own, *chunk

    return inference_data(problem, weights[None], log_alpha[None], chunks(), rng)


def _chunks(problem: Problem, weights: Array) -> Iterator[Chunk]:
    rows, network = problem.likelihood, problem.network
    for own in blocks(rows.n_rows, rows.gradient_cost, CHUNK_FLOATS):
        features, t = network.features(rows.x[own]), rows.kernels.encode(rows.y[own])
        for draws in blocks(len(weights), 4 * network.n_outputs * t.shape[1], CHUNK_FLOATS):
            z = WeightDraws(network, weights[draws]).draws(features)
            yield np.arange(draws.start, draws.stop), rows.kernels, own, z, t


def draws_to_arviz(
    problem: Problem, weights: Array, log_alpha: Array, statistics: Mapping[str, Array]
) -> Any:
    """Arrays have the axes (chain, draw, ...). Groups about the rows need the problem's rows."""
    chunks = _chunks(problem, weights.reshape(-1, problem.n_weights))
    return inference_data(problem, weights, log_alpha, chunks, np.random.default_rng(0), statistics)
