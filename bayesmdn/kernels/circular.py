"""What the two families for angles share."""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np

from bayesmdn._core.arguments import check_positive
from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.data.angles import check_radians, check_units, refuse_codes
from bayesmdn.data.targets import check_varies
from bayesmdn.kernels.base import KernelFamily, TrainingTargets


class AssumedPeriod(float):
    """A period that the user did not give, which the angles must therefore be seen to fit."""


RADIANS = AssumedPeriod(math.tau)


@dataclass(frozen=True)
class CircularFamily(KernelFamily):
    """`n` kernels for one target that repeats every `period`."""

    n: int | None = None
    _: KW_ONLY
    period: float = RADIANS

    def __post_init__(self) -> None:
        check_positive("period", self.period)
        if not isinstance(self.period, AssumedPeriod):
            object.__setattr__(self, "period", float(self.period))

    def review_targets(self, values: Array, names: tuple[str, ...]) -> None:
        if values.shape[1] != 1:
            raise ValueError(
                f"y has {values.shape[1]} columns, but {type(self).__name__} models one angle. "
                "Fit each angle on its own."
            )
        check_varies(self.canonical(values), names)
        refuse_codes(values[:, 0], names[0], self.period)
        if isinstance(self.period, AssumedPeriod):
            check_radians(values[:, 0], names[0])
        check_units(values[:, 0], names[0], self.period)

    def canonical(self, values: Array) -> Array:
        return np.mod(values, self.period)

    def mean_direction(self, targets: TrainingTargets) -> Array:
        """In radians, (1,); zero if the targets are not to be standardised."""
        points = np.exp(2j * np.pi / self.period * targets.values)
        return np.angle(np.average(points, axis=0, weights=targets.weights)) * targets.standardise


def von_mises_log_density(offset: Tensor, kappa: Tensor, xp: Namespace = NUMPY) -> Tensor:
    """Per radian, in a form that stays accurate at any concentration."""
    return -2 * kappa * xp.sin(offset / 2) ** 2 - xp.log(2 * np.pi * xp.i0e(kappa))
