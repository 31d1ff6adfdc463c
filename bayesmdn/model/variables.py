"""A problem's rows and parameters as the named arrays that PyMC and ArviZ work with."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.kernels import Kernels
from bayesmdn.kernels.categorical import Classes
from bayesmdn.model.problem import Problem


@dataclass(frozen=True, eq=False)
class Variables:
    """`X` is numbers in the user's units, with a column for each category and for a column's gaps.

    `y` is in the user's units too; a class is its position among the sorted labels. For a
    censored target, `censoring` says how far each row's interval reaches below and above `y`.
    """

    problem: Problem

    @cached_property
    def _is_given(self) -> Array:
        """Which encoded inputs are in `X`. The marks of wild values are computed from it."""
        places = self.problem.settled.encoder.places
        marks = [place.start + 1 for code, place in places if code.warp and code.warp.has_tails]
        return ~np.isin(np.arange(places[-1][1].stop), marks)

    @property
    def has_vectors(self) -> bool:
        return len(self.problem.settled.target_names) > 1

    @property
    def dims(self) -> dict[str, tuple[str, ...]]:
        return {
            "X": ("row", "input"),
            "y": ("row", "target") if self.has_vectors else ("row",),
            "sample_weight": ("row",),
            "censoring": ("row", "end"),
            "w": ("weight",),
            "w_raw": ("weight",),
            "alpha": ("class",),
            "log_alpha": ("free_class",),
        }

    @property
    def coords(self) -> dict[str, list[Any]]:
        """The rows have no labels, so that their number can change."""
        problem = self.problem
        inputs = [name for code in problem.settled.encoder.codes for name in code.names]
        return {
            "input": [name for name, is_given in zip(inputs, self._is_given) if is_given],
            "target": list(problem.settled.target_names),
            "end": ["below", "above"],
            "weight": list(range(problem.n_weights)),
            "class": list(problem.prior.names),
            "free_class": list(problem.prior.free_names),
        }

    def training(self) -> dict[str, Array]:
        """`X`, `y`, and `sample_weight` and `censoring` if the rows have them."""
        rows = self.problem.rows
        inputs = self.problem.settled.encoder.restore(rows.x)[:, self._is_given]
        weights = {} if rows.weights is None else {"sample_weight": rows.weights}
        censoring = {} if rows.ends is None else {"censoring": np.abs(rows.ends - rows.y)}
        return {"X": inputs, "y": self.targets(rows.y), **weights, **censoring}

    def inputs(self, X: Any) -> Array:
        """The user's table as `X`."""
        return self.problem.settled.encoder.unscaled(X)[:, self._is_given]

    def encoded(self, X: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """`X` as the network reads it."""
        if not self._is_given.all():
            X = X[:, np.cumsum(self._is_given) - 1]
        return self.problem.settled.encoder.scaled(X, xp)

    def targets(self, values: Array) -> Array:
        """Targets (rows, targets) as `y`."""
        kernels = self.problem.kernels
        if isinstance(kernels, Classes):
            return kernels.encode(values)[-1].astype(np.int64)
        return values if self.has_vectors else values[:, 0]

    def draw(self, kernels: Kernels, z: Array, rng: np.random.Generator) -> Array:
        """A draw of `y` for each column of outputs, (outputs, rows)."""
        values = self.problem.draw_targets(kernels, z, rng)
        return self.targets(values.reshape(z.shape[1], -1))
