"""What every batch of finite mixtures offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import for_rows, log_sum_exp, rows_of
from bayesmdn.distributions.targets import read_numbers
from bayesmdn.targets import Transform


@dataclass(frozen=True, eq=False)
class Mixture(ABC):
    """One mixture of c components for each of n rows, in the target's own units.

    `log_weights` (n, c) is normalised. Component arrays have a leading axis of n, or of 1 when
    all rows share them. Methods take checked arrays; `Density` checks, chunks and documents.
    A target y is (n,), or (n, D) for a vector, and [D] marks the axis that a vector adds.
    """

    log_weights: Array

    component_fields: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for name in ("log_weights", *self.component_fields):
            object.__setattr__(self, name, np.asarray(getattr(self, name), dtype=float))
        if self.log_weights.ndim != 2 or self.log_weights.size == 0:
            raise ValueError(
                f"log_weights has shape {self.log_weights.shape}; pass (rows, components), "
                "with at least one of each."
            )

    def _check_shape(self, name: str, *trailing: int) -> None:
        n, c = self.log_weights.shape
        shape = getattr(self, name).shape
        if shape not in ((n, c, *trailing), (1, c, *trailing)):
            raise ValueError(
                f"{name} has shape {shape}, which does not match log_weights; pass "
                f"{(n, c, *trailing)}, or {(1, c, *trailing)} if all rows share it."
            )

    def __len__(self) -> int:
        return len(self.log_weights)

    @cached_property
    def weights(self) -> Array:
        """(n, c)."""
        return np.exp(self.log_weights)

    @property
    def shared(self) -> bool:
        """Whether all rows have the same components."""
        return all(len(array) == 1 for array in self.parameters().values())

    @property
    def n_targets(self) -> int:
        return 1

    @property
    def transforms(self) -> tuple[Transform, ...]:
        """How each real target follows from `latent`."""
        return ()

    @property
    def latent(self) -> Mixture:
        """The mixture that holds the components."""
        return self

    def with_latent(self, latent: Mixture) -> Mixture:
        """What the same transforms make of another latent mixture."""
        return latent

    @property
    def floats_per_row(self) -> int:
        """What storing one more row costs."""
        own = [array[0].size for array in self.parameters().values()]
        return self.log_weights.shape[1] + sum(own)

    @property
    def working_floats_per_row(self) -> int:
        """About what the hungriest method holds per row."""
        return 20 * self.floats_per_row + 1000

    def parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.component_fields}

    def same_kind(self, other: Mixture) -> bool:
        """Whether both are distributions over the same space."""
        return type(other) is type(self) and other.n_targets == self.n_targets

    def take(self, rows: Array | slice) -> Self:
        """The mixtures of some rows."""
        taken: dict[str, Any] = {k: rows_of(v, rows) for k, v in self.parameters().items()}
        return replace(self, log_weights=self.log_weights[rows], **taken)

    @staticmethod
    def pool(mixtures: Sequence[Mixture], masses: Sequence[float] | None = None) -> Mixture:
        """The average of mixtures of one kind over the same rows, with equal or given `masses`."""
        if not mixtures:
            raise ValueError("mixtures is empty; pass at least one mixture to pool.")
        first = mixtures[0]
        kinds = {(type(m), len(m), m.transforms) for m in mixtures}
        if len(kinds) > 1 or not all(map(first.same_kind, mixtures)):
            raise ValueError(
                "mixtures differ in kind or in their number of rows; pool only predictions "
                "of the same target for the same rows."
            )
        if len(mixtures) == 1:
            return first
        if first.latent is not first:
            return first.with_latent(Mixture.pool([m.latent for m in mixtures], masses))
        log_masses = np.log(masses or [1 / len(mixtures)] * len(mixtures))
        log_weights = [m.log_weights + mass for m, mass in zip(mixtures, log_masses, strict=True)]
        parts = {name: [getattr(m, name) for m in mixtures] for name in first.component_fields}
        if all(_all_equal(arrays) for arrays in parts.values()):
            return replace(first, log_weights=log_sum_exp(np.stack(log_weights, axis=-1)))
        joined: dict[str, Any] = {}
        for name, arrays in parts.items():
            n_rows = max(map(len, arrays))
            joined[name] = np.concatenate([for_rows(array, n_rows) for array in arrays], axis=1)
        return replace(first, log_weights=np.concatenate(log_weights, axis=1), **joined)

    @staticmethod
    def stack(chunks: Sequence[Mixture]) -> Mixture:
        """One batch from consecutive chunks of rows."""
        if len(chunks) == 1:
            return chunks[0]
        if chunks[0].latent is not chunks[0]:
            return chunks[0].with_latent(Mixture.stack([chunk.latent for chunk in chunks]))
        joined: dict[str, Any] = {"log_weights": np.concatenate([c.log_weights for c in chunks])}
        for name in chunks[0].component_fields:
            arrays = [getattr(chunk, name) for chunk in chunks]
            if len(arrays[0]) > 1 or not _all_equal(arrays):
                joined[name] = np.concatenate(list(map(for_rows, arrays, map(len, chunks))))
        return replace(chunks[0], **joined)

    def modes_above(self, k: int, faintest: float) -> Array:
        """`modes`, with NaN for those under `faintest` times the highest one's density."""
        modes = self.modes(k)
        if faintest and k > 1:
            found = np.where(np.isnan(modes), modes[:, :1], modes)
            heights = np.column_stack([self.logpdf(found[:, i]) for i in range(k)])
            modes[heights < heights[:, :1] + np.log(faintest)] = np.nan
        return modes

    def as_values(self, values: Any, name: str, *, infinite: bool = False) -> Array:
        """A user's values of the target as an array that the other methods accept."""
        return read_numbers(values, name, infinite=infinite)

    @property
    @abstractmethod
    def centres(self) -> Array:
        """The components' means, or the classes: (n|1, c[, D])."""

    @abstractmethod
    def logpdf(self, y: Array) -> Array:
        """(n,)."""

    def log_likelihood(self, low: Array, high: Array) -> Array:
        """`logpdf` where the ends are equal, and elsewhere the interval's log probability: (n,)."""
        return self.logpdf(low)

    def log_on(self, points: Array) -> Array:
        """Each row's log density at points (n|1, g[, D]): (n, g)."""
        columns = for_rows(points, len(self)).swapaxes(0, 1)
        return np.column_stack([self.logpdf(column) for column in columns])

    def pdf_at(self, points: Array) -> Array:
        """The same as densities, which may be 0 far in the tails."""
        return np.exp(self.log_on(points))

    def pdf_grid(self, grid: Array) -> Array:
        """Every row's density at the points (g[, D]): (n, g)."""
        return self.pdf_at(grid[None])

    @abstractmethod
    def modes(self, k: int) -> Array:
        """(n, k[, D]), highest first, padded with NaN."""

    @abstractmethod
    def sample(self, size: int, rng: np.random.Generator) -> Array:
        """(size, n[, D])."""

    @abstractmethod
    def crps(self, y: Array) -> Array:
        """The kernel score that suits this kind of target: (n,), lower is better."""

    @abstractmethod
    def pit(self, y: Array, resolution: Array, uniform: Array) -> Array:
        """(n[, D]). `uniform` (n, D) places y within its rounding step, `resolution` (D,)."""

    @abstractmethod
    def covers(self, y: Array, level: float) -> Array:
        """Whether y is in the prediction set of that probability, or what share of it: (n[, D])."""

    @abstractmethod
    def distances(self, others: Sequence[Any], seed: int) -> Array:
        """TV and KL(self || other) for others of the same kind: (n, len(others), 2)."""

    def dominant(self) -> Array:
        """The centre of the heaviest component: (n[, D])."""
        heaviest = self.log_weights.argmax(axis=1)
        return for_rows(self.centres, len(self))[np.arange(len(self)), heaviest]

    def _choose(self, uniform: Array) -> Array:
        """The components that uniform numbers (n|1, size) pick: (n, size)."""
        ends = self.weights.cumsum(axis=1)
        ends /= ends[:, -1:]
        # Each row is moved up by its number, so that one search serves them all.
        rows, count = np.arange(len(self))[:, None], ends.shape[1]
        found = (ends + rows).ravel().searchsorted(uniform + rows, side="right")
        return np.minimum(found - count * rows, count - 1)

    def _gather(self, array: Array, chosen: Array) -> Array:
        """A component array (n|1, c, ...) at the chosen components: (n, size, ...)."""
        return for_rows(array, len(self))[np.arange(len(self))[:, None], chosen]

    # The rest needs a target with an order and a distance.

    def _refuse(self, what: str) -> NoReturn:
        raise ValueError(
            f"{what} has no meaning for classes, which have neither order nor distance; "
            "use mixing() for their probabilities or modes() for the likeliest."
        )

    def mean(self) -> Array:
        """(n[, D])."""
        self._refuse("A mean")

    def std(self) -> Array:
        """(n[, D])."""
        self._refuse("A standard deviation")

    def scatter(self, draws: Array) -> Array:
        """The variance of values of the target (draws, n[, D]): (n[, D])."""
        return draws.var(axis=0)

    def cdf(self, y: Array) -> Array:
        """(n[, D])."""
        self._refuse("A cdf")

    def prob(self, low: Array, high: Array) -> Array:
        """(n[, D])."""
        self._refuse("The probability of a range")

    def ppf(self, q: Array) -> Array:
        """The quantiles at levels (m,): (n, m[, D])."""
        self._refuse("A quantile")

    def interval(self, p: float) -> Array:
        """The ends of the equal-tailed interval: (n, 2[, D])."""
        return self.ppf(np.array([1 - p, 1 + p]) / 2)

    def hdr(self, p: float) -> Array:
        """(n, k, 2[, D]), padded with NaN."""
        self._refuse("A highest-density region")

    def span(self) -> Array:
        """A range that holds nearly all of each row's mass: (n, 2[, D])."""
        return self.interval(0.998)

    def hdr_level(self, y: Array) -> Array:
        """The mass where the joint density exceeds that at y: (n,)."""
        raise ValueError("A highest-density level needs a real target, or a vector of them.")

    def marginal(self, j: int | Sequence[int]) -> Mixture:
        """The mixture of target j alone, or of several."""
        return self


def _all_equal(arrays: Sequence[Array]) -> bool:
    return all(array is arrays[0] or np.array_equal(array, arrays[0]) for array in arrays)
