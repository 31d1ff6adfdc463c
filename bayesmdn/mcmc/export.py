"""A sampler's draws as ArviZ data."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.data.blocks import blocks
from bayesmdn.evidence.export import Chunk, inference_data
from bayesmdn.model import Problem
from bayesmdn.model.likelihood import CHUNK_NUMBERS
from bayesmdn.model.outputs import WeightDraws


def _chunks(problem: Problem, weights: Array) -> Iterator[Chunk]:
    rows, network = problem.likelihood, problem.network
    for own in blocks(rows.n_rows, rows.gradient_cost, CHUNK_NUMBERS):
        features, t = network.features(rows.x[own]), rows.kernels.encode(rows.y[own])
        for draws in blocks(len(weights), 4 * network.n_outputs * t.shape[1], CHUNK_NUMBERS):
            z = WeightDraws(network, weights[draws]).draws(features)
            yield np.arange(draws.start, draws.stop), own, z, t


def to_arviz(
    problem: Problem, weights: Array, log_alpha: Array, statistics: Mapping[str, Array]
) -> Any:
    """Arrays have the axes (chain, draw, ...). Groups about the rows need the problem's rows."""
    chunks = _chunks(problem, weights.reshape(-1, problem.n_weights))
    return inference_data(problem, weights, log_alpha, chunks, np.random.default_rng(0), statistics)
