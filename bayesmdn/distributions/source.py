"""Where a `Density` gets its rows from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions.mixture import Mixture
from bayesmdn.distributions.targets import as_numbers, default_names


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
class MixtureSource:
    """A plain mixture, taken as a point estimate."""

    whole: Mixture
    target_names: tuple[str, ...]
    resolution: Array
    faintest_mode: float = 0.0

    @classmethod
    def checked(cls, mixture: Mixture, names: Sequence[str] | None, resolution: Any) -> Self:
        count = mixture.n_targets
        if not np.allclose(np.exp(mixture.log_weights).sum(axis=1), 1.0, rtol=0, atol=1e-6):
            raise ValueError(
                "mixture has weights that do not sum to 1; pass log_weights through "
                "scipy.special.log_softmax."
            )
        if names is None:
            names = default_names(count)
        names = (names,) if isinstance(names, str) else tuple(names)
        if len(names) != count or len(set(names)) != count:
            raise ValueError(f"target_names is {names}; pass {count} distinct name(s).")
        steps = as_numbers(resolution, "resolution")
        if steps.shape not in ((), (count,)) or (steps < 0).any():
            raise ValueError(
                f"resolution is {resolution!r}; pass a step of 0 or more, or one for each target."
            )
        return cls(mixture, names, np.broadcast_to(steps, (count,)))

    @property
    def n_rows(self) -> int:
        return len(self.whole)

    @property
    def cost(self) -> int:
        return self.whole.floats_per_row

    def mixture(self, rows: Array) -> Mixture:
        return self.whole.take(rows)

    def draw_means(self, rows: Array) -> Array:
        return self.mixture(rows).mean()[None]

    def mixing(self, rows: Array) -> Array:
        return np.exp(self.whole.log_weights[rows])

    def dominant(self, rows: Array) -> Array:
        return self.mixture(rows).dominant()


@dataclass(frozen=True, eq=False)
class Selection:
    """Some rows of another source and, if `target` is given, one target of its vector."""

    parent: Source
    rows: Array
    target: int | None = None

    @property
    def n_rows(self) -> int:
        return len(self.rows)

    @property
    def cost(self) -> int:
        return self.parent.cost

    @property
    def faintest_mode(self) -> float:
        return self.parent.faintest_mode

    @property
    def target_names(self) -> tuple[str, ...]:
        names = self.parent.target_names
        return names if self.target is None else (names[self.target],)

    @property
    def resolution(self) -> Array:
        steps = self.parent.resolution
        return steps if self.target is None else steps[[self.target]]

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
