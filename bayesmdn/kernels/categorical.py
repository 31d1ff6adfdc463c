"""Classification, as fixed kernels that each hold one class."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from bayesmdn._core.limits import MAX_KERNELS
from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.data.targets import as_labels
from bayesmdn.distributions import ClassMixture, Mixture
from bayesmdn.kernels.base import KernelFamily, SettledState, TrainingTargets
from bayesmdn.kernels.fixed import FixedKernels

IMPOSSIBLE = -1e30  # a log density of zero that keeps gradients finite


@dataclass(frozen=True)
class Categorical(KernelFamily):
    """Classification: the targets are labels, and the mixing coefficients their probabilities.

        P(y = class k | x) = exp(z_k(x)) / Σ_j exp(z_j(x))

    The classes are the distinct training labels, in sorted order.

    Example:
        >>> import bayesmdn as bm
        >>> problem = bm.MDN(bm.Linear(), bm.Categorical()).bind([0, 1, 2, 3], list("baba"))
        >>> density = problem.predict([0, 0, 0, 0], [1.5])
        >>> density.classes.tolist(), density.mixing().tolist()
        (['a', 'b'], [[0.5, 0.5]])
    """

    adaptive: ClassVar[bool] = False
    numeric: ClassVar[bool] = False

    def read_targets(self, y: Any, n_rows: int) -> tuple[Array, tuple[str, ...]]:
        labels, name = as_labels(y, n_rows)
        return np.array(labels.tolist())[:, None], (name,)

    def review_targets(self, values: Array, names: tuple[str, ...]) -> None:
        count = len(np.unique(values))
        if not 2 <= count <= MAX_KERNELS:
            raise ValueError(
                f"Categorical needs 2 to {MAX_KERNELS:,} classes, but {names[0]!r} has {count:,}. "
                "Check the column; for a measured quantity use Gaussian kernels."
            )

    def settle(self, targets: TrainingTargets) -> SettledState:
        return {"classes": np.unique(targets.values)}

    def build(self, state: SettledState) -> "Classes":
        return Classes(state["classes"])


class Classes(FixedKernels):
    def __init__(self, classes: Array) -> None:
        super().__init__(len(classes))
        self.classes = classes

    def encode(self, values: Array) -> Array:
        codes = pd.Index(self.classes).get_indexer(values[:, 0])
        if (codes < 0).any():
            raise ValueError(
                f"y has the class {values[codes < 0, 0].tolist()[0]!r}, which the model does not "
                f"know; its classes are {self.classes.tolist()}."
            )
        return super().encode(codes[:, None].astype(float))

    def log_densities(self, values: Tensor, xp: Namespace = NUMPY) -> Tensor:
        return IMPOSSIBLE * xp.clip(abs(values - np.arange(self.n_kernels)[:, None]), 0, 1)

    def with_weights(self, log_weights: Array) -> Mixture:
        return ClassMixture(log_weights, self.classes)
