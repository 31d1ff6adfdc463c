"""The curvature for a round, as cheaply as the round allows. Gradients are always exact."""

from dataclasses import dataclass

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.evidence import laplace
from bayesmdn.evidence.settings import Settings
from bayesmdn.model import Problem
from bayesmdn.model.likelihood import Likelihood

SINGLE_ROUNDING = 1e-7
LARGE = 200_000  # rows times weights; below this single precision saves too little


@dataclass(frozen=True, eq=False)
class Curvatures:
    """`rough` stands in for all rows until the last round. Matrices are in the prior's basis."""

    problem: Problem
    settings: Settings
    rough: Likelihood

    @classmethod
    def of(cls, problem: Problem, settings: Settings, rng: np.random.Generator) -> "Curvatures":
        rows, count = problem.likelihood, settings.curvature_rows
        if rows.n_rows > 1.3 * count:
            kept = np.sort(rng.choice(rows.n_rows, count, replace=False))
            rows = rows.subset(kept, rows.n_rows / count)
        return cls(problem, settings, rows)

    def dtype(self, previous: Array | None, precision: Array) -> type:
        """Single precision where its rounding is small beside the prior, weight by weight."""
        is_small = self.rough.n_rows * self.problem.n_weights < LARGE
        if previous is None or is_small or self.settings.tolerance < 1e-3:
            return float
        harmless = SINGLE_ROUNDING * np.max(np.abs(previous.diagonal()) / precision) < 0.05
        return np.float32 if harmless else float

    def at(self, u: Array, dtype: type, whole: bool = False) -> Array:
        basis, rows = self.problem.prior.basis, self.problem.likelihood if whole else self.rough
        return basis.matrix_coordinates(
            rows.curvature(basis.weights(u), self.settings.exact, dtype)
        )

    def gaussian(self, curvature: Array, precision: Array) -> laplace.Laplace:
        if self.settings.curvature == "blocks":
            outputs = self.problem.network.labels()["output"]
            return laplace.by_blocks(
                curvature, precision, np.append(self.problem.kernels.parts, "")[outputs]
            )
        factorise = laplace.by_eigenvalues if self.settings.exact else laplace.by_cholesky
        return factorise(curvature, precision)
