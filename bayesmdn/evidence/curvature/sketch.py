"""The curvature of many weights, as a random sketch.

Each row of a sketch M, (size, weights), sums a few data rows' gradients, whose parts in the outputs
are drawn with the Fisher information as covariance. So M'M is that information on average, across
all layers, and it determines the posterior well once it has a few times gamma rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesmdn._core.memory import CHUNK_FLOATS, blocks
from bayesmdn._core.types import Array
from bayesmdn.evidence.curvature.base import CurvatureBackend
from bayesmdn.evidence.curvature.sketch_factorisation import SketchFactorisation
from bayesmdn.evidence.regimes import Regime
from bayesmdn.model.likelihood import Likelihood
from bayesmdn.networks.propagation import LowRankCovariance, OutputMoves
from bayesmdn.optimise import Cost, Point, Solver, damped_step
from bayesmdn.priors import WeightPrior

FIRST_SIZE, MOST_SIZE, MOST_NUMBERS = 512, 4096, 10**8
FULL, CROWDED = 0.45, 0.7  # gamma over size, past which a sketch grows, or is of no use
TERMS = 32  # the fewest data rows in one row of a sketch
ROUND_DRAWS, KEPT_DRAWS = 16, 128
GROUP = 8  # draws that one data row is averaged over, each both ways


def largest_sketch(n_weights: int) -> int:
    return min(MOST_SIZE, MOST_NUMBERS // n_weights)


def is_too_small(gamma: float, n_weights: int) -> bool:
    """Whether even the largest sketch is."""
    return gamma > FULL * largest_sketch(n_weights)


@dataclass(eq=False)
class Sketch:
    matrix: Array
    latest: SketchFactorisation | None = None  # factorising is dear, so steps reuse it


class SketchBackend(CurvatureBackend[Sketch, SketchFactorisation]):
    """Every round uses the same random numbers, so that the alphas can settle."""

    def __init__(
        self, rows: Likelihood, prior: WeightPrior, regime: Regime, rng: np.random.Generator
    ) -> None:
        super().__init__(rows, prior, regime, rng)
        self.size = min(FIRST_SIZE, largest_sketch(rows.network.n_weights))
        self.gamma, self.seed = 0.0, int(rng.integers(2**63))

    def _matrix(
        self,
        rows: Likelihood,
        u: Array,
        rng: np.random.Generator,
        shifts: Sequence[OutputMoves] = (),
    ) -> Array:
        """With `shifts`, each data row's outputs are moved by one of their draws."""
        w, terms = self.prior.basis.weights(u), max(TERMS, -(-rows.n_rows // self.size))
        passes = -(-self.size * terms // rows.n_rows)
        order = np.concatenate([rng.permutation(rows.n_rows) for _ in range(passes)])
        order = order[: self.size * terms].reshape(self.size, terms)
        weights = np.ones(rows.n_rows) if rows.row_weights is None else rows.row_weights
        scales = np.sqrt(weights * rows.n_rows / order.size)
        matrix = np.empty((self.size, len(w)))
        cost = terms * rows.gradient_cost * (GROUP if shifts else 1)
        for chunk, own in enumerate(blocks(self.size, cost, CHUNK_FLOATS)):
            picked = order[own].ravel()
            trace = rows.network.trace(w, rows.network.features(rows.x[picked]))
            z, layers = trace.z, trace.blocks()
            if shifts:
                moves = shifts[chunk % len(shifts)].moves(layers, len(z))
                each = np.arange(len(picked))
                z = z + moves[:, each % GROUP, each] * rng.choice([-1, 1], len(picked))
            t = rows.kernels.encode(rows.y[picked])
            grad = rows.kernels.random_gradients(z, t, rng) * scales[picked]
            for layer in layers:
                of_units = layer.vjp(grad[layer.outputs, None]).reshape(layer.units, -1, terms)
                inputs = layer.inputs.reshape(len(layer.inputs), -1, terms)
                products = of_units.swapaxes(0, 1) @ inputs.transpose(1, 2, 0)
                matrix[own, layer.weights] = products.reshape(len(products), -1)
            if self.prior.basis.vectors is not None:
                matrix[own] = self.prior.basis.coordinates(matrix[own].T).T
        return matrix

    def at(
        self, u: Array, precision: Array, previous: Sketch | None = None, last: bool = False
    ) -> Sketch:
        while True:
            rng = np.random.default_rng(self.seed)
            sketch = Sketch(self._matrix(self.rows if last else self.rough, u, rng))
            gamma = self.factorise(sketch, precision).gamma
            if gamma < FULL * self.size or self.size >= largest_sketch(len(u)):
                return sketch
            self.size = min(int(1.4 * gamma / FULL), largest_sketch(len(u)))
            if not last and gamma < CROWDED * len(sketch.matrix):
                return sketch
            del sketch

    def averaged(
        self,
        rows: Likelihood,
        u: Array,
        factor: SketchFactorisation,
        sd_factor: float,
        rng: np.random.Generator,
    ) -> tuple[float, Array, Sketch]:
        """Chunks of rows take turns among groups of draws, so that their errors cancel."""
        basis, error, gradient = self.prior.basis, 0.0, np.zeros(len(u))
        draws = sd_factor * basis.weights(factor.deviations(KEPT_DRAWS, rng).T).T
        shifts = [OutputMoves(group) for group in draws.reshape(-1, GROUP, len(u))]
        # Chunks short enough to use every group.
        cost = max(4 * GROUP * rows.gradient_cost, CHUNK_FLOATS * len(shifts) // rows.n_rows)
        for chunk, (own, trace, t) in enumerate(rows.traces(basis.weights(u), cost)):
            moves = shifts[chunk % len(shifts)].moves(trace.blocks(), len(trace.z))
            z = trace.z[:, None] + np.concatenate([moves, -moves], axis=1)
            errors, grad = rows.kernels.averaged_gradient(z, t)
            error += rows.weighted(errors, own).sum()
            gradient += trace.gradient(rows.weighted(grad, own))
        return error, basis.coordinates(gradient), Sketch(self._matrix(rows, u, rng, shifts))

    def blend(self, old: Sketch, new: Sketch, rate: float) -> Sketch:
        """Independent sketches add as variances do. `new` is used up."""
        new.matrix *= np.sqrt(rate / (1 - rate))
        new.matrix += old.matrix
        new.matrix *= np.sqrt(1 - rate)
        return new

    def diagonal(self, curvature: Sketch) -> Array:
        return np.einsum("mw,mw->w", curvature.matrix, curvature.matrix)

    def factorise(
        self, curvature: Sketch, precision: Array, clip: bool = True
    ) -> SketchFactorisation:
        if curvature.latest is None or not np.array_equal(curvature.latest.precision, precision):
            curvature.latest = SketchFactorisation(curvature.matrix, precision, self.gamma)
            self.gamma = curvature.latest.gamma
        return curvature.latest

    def covariance(self, factor: SketchFactorisation, kept: bool = False) -> LowRankCovariance:
        draws = factor.deviations(KEPT_DRAWS if kept else ROUND_DRAWS, self.rng)
        return LowRankCovariance(np.ascontiguousarray(self.prior.basis.weights(draws.T).T))

    def step(
        self, cost: Cost, point: Point, curvature: Sketch, precision: Array, damping: float
    ) -> tuple[Point, float, Solver]:
        """The damping is in units of the prior precision, at the alphas of the round before."""
        factor = curvature.latest or self.factorise(curvature, precision)
        return damped_step(cost, point, factor.damped_solver, factor.precision, damping, 0.01)
