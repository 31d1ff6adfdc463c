"""What mixtures share when their targets follow from latent values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.distributions.mixture import Mixture
from bayesmdn.targets import Transform


@dataclass(frozen=True, eq=False)
class Transformed(Mixture):
    """The targets that `maps`, a transform for each, make of the mixture `base`."""

    base: Mixture
    maps: tuple[Transform, ...]

    @property
    def latent(self) -> Mixture:
        return self.base

    @property
    def transforms(self) -> tuple[Transform, ...]:
        return self.maps

    def with_latent(self, latent: Mixture) -> Self:
        return replace(self, log_weights=latent.log_weights, base=latent)

    @property
    def n_targets(self) -> int:
        return self.base.n_targets

    @property
    def floats_per_row(self) -> int:
        return self.base.floats_per_row

    @property
    def working_floats_per_row(self) -> int:
        return 2 * self.base.working_floats_per_row + 10_000

    def take(self, rows: Array | slice) -> Self:
        return self.with_latent(self.base.take(rows))

    @property
    def centres(self) -> Array:
        return to_targets(self.base.centres, self.maps)

    def logpdf(self, y: Array) -> Array:
        return self.log_on(y[:, None])[:, 0]


def to_targets(latent: Array, transforms: Sequence[Transform]) -> Array:
    """The targets for latent values (...[, D])."""
    if len(transforms) < 2:
        return transforms[0].to_target(latent) if transforms else latent
    return np.stack([t.to_target(latent[..., j]) for j, t in enumerate(transforms)], axis=-1)


def transformed(mixture: Mixture, transforms: Sequence[Transform]) -> Mixture:
    """The distribution of the targets, given that of their latent values."""
    from bayesmdn.distributions.lattice import LatticeLine
    from bayesmdn.distributions.transformed_line import ContinuousLine
    from bayesmdn.distributions.transformed_vector import TransformedVector

    if all(transform.is_plain for transform in transforms):
        return mixture
    if len(transforms) != len(mixture.transforms):
        raise ValueError(f"A {type(mixture).__name__} cannot take {len(transforms)} transform(s).")
    scalar = LatticeLine if transforms[0].step else ContinuousLine
    kind: type[Transformed] = TransformedVector if mixture.centres.ndim == 3 else scalar
    return kind(mixture.log_weights, mixture, tuple(transforms))
