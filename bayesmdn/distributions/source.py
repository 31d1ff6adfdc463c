"""Where a `Density` gets its rows from."""

from dataclasses import dataclass, field
from typing import NoReturn, Protocol

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions.mixture import Mixture
from bayesmdn.distributions.vector import VectorMixture


class Source(Protocol):
    """Predictions for n rows, built on request. `rows` is an int array of length m."""

    @property
    def n_rows(self) -> int: ...

    @property
    def cost(self) -> int:
        """Floats held per row while building a chunk."""

    @property
    def target_names(self) -> tuple[str, ...]: ...

    @property
    def resolution(self) -> Array:
        """The rounding step of each target, 0 if none: (D,)."""

    @property
    def has_exact_grids(self) -> bool:
        """Whether `pdf_grid` must not interpolate."""

    @property
    def faintest_mode(self) -> float:
        """The least density, relative to a row's highest, at which a maximum counts as a mode."""

    def mixture(self, rows: Array) -> Mixture:
        """The predictive mixtures, with the same number of components for any rows."""

    def draw_means(self, rows: Array) -> Array:
        """The conditional mean under each equally weighted posterior draw: (draws, m[, D])."""

    def mixing(self, rows: Array) -> Array:
        """(m, kernels)."""

    def dominant(self, rows: Array) -> Array:
        """The centre of the heaviest kernel: (m[, D])."""


@dataclass(frozen=True, eq=False)
class Selection:
    """Some rows of another source and, if `target` is given, one or more targets of its vector."""

    parent: Source
    rows: Array
    target: int | list[int] | None = None

    @property
    def n_rows(self) -> int:
        return len(self.rows)

    @property
    def cost(self) -> int:
        return self.parent.cost

    @property
    def has_exact_grids(self) -> bool:
        return self.parent.has_exact_grids

    @property
    def faintest_mode(self) -> float:
        return self.parent.faintest_mode

    @property
    def target_names(self) -> tuple[str, ...]:
        names = self.parent.target_names
        return names if self.target is None else tuple(names[j] for j in np.ravel(self.target))

    @property
    def resolution(self) -> Array:
        steps = self.parent.resolution
        return steps if self.target is None else steps[np.ravel(self.target)]

    def mixture(self, rows: Array) -> Mixture:
        mixture = self.parent.mixture(self.rows[rows])
        return mixture if self.target is None else mixture.marginal(self.target)

    def draw_means(self, rows: Array) -> Array:
        return self._of_target(self.parent.draw_means(self.rows[rows]))

    def mixing(self, rows: Array) -> Array:
        return self.parent.mixing(self.rows[rows])

    def dominant(self, rows: Array) -> Array:
        return self._of_target(self.parent.dominant(self.rows[rows]))

    def _of_target(self, values: Array) -> Array:
        return values if self.target is None else values[..., self.target]


@dataclass(frozen=True, eq=False)
class Conditioned(Selection):
    """The targets `target` of a vector, where those `given` have the `values` (n, len(given))."""

    given: list[int] = field(kw_only=True)
    values: Array = field(kw_only=True)

    def mixture(self, rows: Array) -> Mixture:
        joint = self.parent.mixture(self.rows[rows])
        assert isinstance(joint, VectorMixture)
        return joint.condition(self.given, self.values[rows])

    def dominant(self, rows: Array) -> Array:
        return self.mixture(rows).dominant()

    def draw_means(self, rows: Array) -> NoReturn:
        raise ValueError(
            "variance_split and mixing describe equally weighted draws, which conditioning "
            "reweights; ask them of the density before condition()."
        )

    mixing = draw_means
