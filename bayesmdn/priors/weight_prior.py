"""A prior settled on one network's weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress

import numpy as np

from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.priors.classes import WeightTable, weight_classes
from bayesmdn.priors.description import Prior
from bayesmdn.priors.hyperpriors import Hyperprior


@dataclass(frozen=True)
class PriorBasis:
    """An orthogonal basis in which every penalty is diagonal.

    The smooth prior rotates the last layer, the weights from `start` on, by the eigenvectors of its
    difference penalty. The other priors need no rotation.
    """

    start: int = 0
    vectors: Array | None = None  # (kernels, kernels)

    def _rotate(self, rotation: Array, v: Tensor, xp: Namespace) -> Tensor:
        last = v[self.start :]
        rotated = (rotation @ last.reshape((len(rotation), -1))).reshape(last.shape)
        return xp.concatenate([v[: self.start], rotated]) if self.start else rotated

    def coordinates(self, w: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """Weights to coordinates in this basis, along the first axis."""
        return w if self.vectors is None else self._rotate(self.vectors.T, w, xp)

    def weights(self, u: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """The inverse of `coordinates`."""
        return u if self.vectors is None else self._rotate(self.vectors, u, xp)

    def matrix_coordinates(self, matrix: Array) -> Array:
        """A symmetric matrix over the weights, in this basis."""
        return self.coordinates(self.coordinates(matrix).T)

    def matrix_weights(self, matrix: Array) -> Array:
        """The inverse of `matrix_coordinates`."""
        return self.weights(self.weights(matrix).T)


class WeightPrior:
    """In `basis`, the weights are independent with precisions `base + alpha @ spectra`.

    Vectors of alphas hold every class, in the order of `names`; `free` marks those to be inferred.
    """

    def __init__(self, prior: Prior, table: WeightTable, basis: PriorBasis) -> None:
        self.classes = weight_classes(prior.schemes, table)
        self.names = tuple(c.name for c in self.classes)
        self.spectra = np.array([c.spectrum for c in self.classes], dtype=float)
        self.basis, self.hyperprior = basis, prior.hyperprior
        unclassed = table.has_role("hidden bias") & ~self.spectra.any(axis=0)
        self.base = prior.bias_precision * (table.has_role("bias") | unclassed)
        self.fixed = self._read_fixed(prior.alpha)
        self.free = np.isnan(self.fixed)
        self.free_names = tuple(compress(self.names, self.free))
        self.identifiable = np.array([c.identifiable for c in self.classes], dtype=bool)
        # The alphas that are inferred and mean the same in every fit or chain.
        self.comparable_names = list(compress(self.names, self.free & self.identifiable))

    def _read_fixed(self, alpha: float | Mapping[str, float] | None) -> Array:
        if not isinstance(alpha, Mapping):
            return np.full(len(self.names), np.nan if alpha is None else alpha)
        for name in alpha:
            if name not in self.names:
                raise ValueError(
                    f"alpha names the class {name!r}, which this prior lacks; "
                    f"its classes are {', '.join(map(repr, self.names))}."
                )
        return np.array([alpha.get(name, np.nan) for name in self.names])

    def by_name(self, values: Array) -> dict[str, float]:
        return dict(zip(self.names, np.asarray(values, dtype=float).tolist(), strict=True))

    def start(self, strength: float) -> Array:
        """Alphas to begin a fit with."""
        return np.where(self.free, [strength * c.start for c in self.classes], self.fixed)

    def alpha_from(self, log_alpha: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """Every alpha, from the logs of the free ones, along the last axis."""
        return xp.exp(log_alpha) @ np.eye(len(self.names))[self.free] + np.nan_to_num(self.fixed)

    def precision(self, alpha: Tensor) -> Tensor:
        """(weights,), in `basis`."""
        return self.base + alpha @ self.spectra

    def proper_hyperprior(self) -> Hyperprior:
        """The hyperprior, for work that needs a distribution over the alphas."""
        if self.hyperprior is None:
            raise ValueError(
                "hyperprior=None is flat, so the alphas have no distribution to sample. "
                "Give a hyperprior such as LogNormal(0, 4), or fix every alpha."
            )
        return self.hyperprior

    def log_hyperprior(self, log_alpha: Array) -> float:
        """Of the free log alphas; zero if it is flat."""
        return float(self.hyperprior.log_density(log_alpha).sum()) if self.hyperprior else 0.0

    def log_density(self, w: Array, alpha: Array) -> float:
        """log p(w | alpha)."""
        precision, u = self.precision(alpha), self.basis.coordinates(w)
        return 0.5 * float(np.log(precision / (2 * np.pi)).sum() - precision @ u**2)

    def sample(self, draws: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Weights (draws, weights) and alphas (draws, classes)."""
        shape = draws, len(self.free_names)
        log_alpha = self.proper_hyperprior().sample(shape, rng) if shape[1] else np.empty(shape)
        alpha = self.alpha_from(log_alpha)
        u = rng.normal(size=(draws, len(self.base))) / np.sqrt(self.precision(alpha))
        return self.basis.weights(u.T).T, alpha
