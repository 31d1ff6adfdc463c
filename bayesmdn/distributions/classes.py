"""Class probabilities, as mixtures of point masses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.types import Array
from bayesmdn.data.cells import as_text
from bayesmdn.distributions.mixture import Mixture


@dataclass(frozen=True, eq=False)
class ClassMixture(Mixture):
    """`log_weights` (n, c) are the log probabilities of the labels `classes` (c,)."""

    classes: Array

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "classes", np.asarray(self.classes))
        c = self.log_weights.shape[1]
        if self.classes.shape != (c,) or len(set(self.classes.tolist())) != c:
            raise ValueError(
                f"classes is {self.classes.tolist()}; pass {c} distinct labels, one for each "
                "column of log_weights."
            )

    def same_kind(self, other: Mixture) -> bool:
        return isinstance(other, ClassMixture) and np.array_equal(other.classes, self.classes)

    @property
    def centres(self) -> Array:
        return self.classes[None]

    def as_values(self, values: Any, name: str, *, infinite: bool = False) -> Array:
        labels = np.asarray(values, dtype=object)
        if self.classes.dtype.kind == "U":  # spelt as in training, where " cat" became "cat"
            spelt = as_text(labels.ravel()).to_numpy().reshape(labels.shape)
            labels = np.where(
                self._columns(labels.ravel()).reshape(labels.shape) < 0, spelt, labels
            )
        unknown = labels.ravel()[self._columns(labels.ravel()) < 0]
        if unknown.size:
            raise ValueError(
                f"{name} has labels that the model does not know, such as "
                f"{pd.unique(unknown)[:5].tolist()}; use those of {self.classes.tolist()}."
            )
        return labels

    def _columns(self, labels: Array) -> Array:
        known = pd.Index(self.classes, dtype=object)
        return known.get_indexer(pd.Index(labels, dtype=object))

    def logpdf(self, y: Array) -> Array:
        return self.log_weights[np.arange(len(self)), self._columns(y)]

    def pdf_grid(self, grid: Array) -> Array:
        return self.weights[:, self._columns(grid)]

    def modes(self, k: int) -> Array:
        ranked = self.classes[np.argsort(-self.log_weights, axis=1, kind="stable")[:, :k]]
        if k <= len(self.classes):
            return ranked
        padded = np.full((len(self), k), np.nan, float if ranked.dtype.kind in "iuf" else object)
        padded[:, : len(self.classes)] = ranked
        return padded

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        return self.classes[self._choose(rng.random((len(self), size)))].T

    def crps(self, y: Array) -> Array:
        """The Brier score, from 0 to 2."""
        return (self.weights**2).sum(axis=1) - 2 * np.exp(self.logpdf(y)) + 1

    def pit(self, y: Array, resolution: Array, uniform: Array) -> Array:
        earlier = np.arange(len(self.classes)) < self._columns(y)[:, None]
        return (self.weights * earlier).sum(axis=1) + uniform[:, 0] * np.exp(self.logpdf(y))

    def covers(self, y: Array, level: float) -> Array:
        """Whether y is among the likeliest classes that together reach `level`."""
        likelier = self.log_weights > self.logpdf(y)[:, None]
        return (self.weights * likelier).sum(axis=1) < level

    def distances(self, others: Sequence[ClassMixture], seed: int) -> Array:
        log_q = np.stack([other.log_weights for other in others], axis=1)
        p, log_p = self.weights[:, None], self.log_weights[:, None]
        log_ratio = np.subtract(log_p, log_q, out=np.zeros_like(log_q), where=p > 0)
        tv = np.abs(p - np.exp(log_q)).sum(axis=2) / 2
        return np.stack([tv, np.maximum((p * log_ratio).sum(axis=2), 0.0)], axis=2)
