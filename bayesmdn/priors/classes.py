"""Which weights each scheme puts in which class."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from bayesmdn._core.limits import MAX_CLASSES_TIMES_WEIGHTS
from bayesmdn._core.types import Array

BIASES = ("bias", "hidden bias")

# Weights that no scheme has claimed get a class by their role.
LEFT_OVER = {
    "input": "inputs",
    "hidden": "hidden",
    "hidden bias": "hidden biases",
    "centre": "centres",
    "output": "weights",
    "skip": "skip",
}

# Scales that start flexible collapse onto single rows before the means have settled.
START_STRENGTH = {"scale": 30.0}


@dataclass(frozen=True)
class WeightTable:
    """What is known of each weight; every array is (weights,), with -1 or "" for none."""

    role: Array
    part: Array  # of the output that it feeds
    kernel: Array  # that owns that output
    source: Array  # the user's column that it leaves
    unit: Array  # the hidden unit that it leaves
    roughness: Array | None  # its eigenvalue of the smoothness penalty, in the prior's basis
    kernels_identifiable: bool
    units_identifiable: bool

    def has_role(self, *roles: str) -> Array:
        return np.isin(self.role, roles)


@dataclass(frozen=True)
class WeightClass:
    """The penalty is the sum of `spectrum` times the squared weights, in the prior's basis."""

    name: str
    spectrum: Array  # (weights,)
    start: float = 1.0  # relative to the other alphas
    identifiable: bool = True  # whether it means the same in every fit
    source: str | None = None  # the input whose relevance it measures


def _distinct(values: Array, mask: Array) -> list[str]:
    return list(dict.fromkeys(values[mask].tolist()))


def _single(table: WeightTable) -> Iterator[WeightClass]:
    yield WeightClass("weights", ~table.has_role(*BIASES))


def _per_output(table: WeightTable) -> Iterator[WeightClass]:
    for role, suffix in (("output", ""), ("skip", " skip")):
        mask = table.has_role(role)
        for part in _distinct(table.part, mask):
            strength = START_STRENGTH.get(part, 1.0)
            yield WeightClass(part + suffix, mask & (table.part == part), strength)


def _per_kernel(table: WeightTable) -> Iterator[WeightClass]:
    mask = table.has_role("output", "skip") & (table.kernel >= 0)
    parts = _distinct(table.part, mask)
    for kernel in np.unique(table.kernel[mask]):
        for part in parts:
            yield WeightClass(
                f"kernel {kernel}" + (f" {part}" if len(parts) > 1 else ""),
                mask & (table.kernel == kernel) & (table.part == part),
                START_STRENGTH.get(part, 1.0),
                table.kernels_identifiable,
            )


def _per_unit(table: WeightTable) -> Iterator[WeightClass]:
    if (table.unit < 0).all():
        raise ValueError("The prior 'per-unit' needs hidden units: use an MLP or an RBF network.")
    for unit in np.unique(table.unit[table.unit >= 0]):
        yield WeightClass(f"unit {unit}", table.unit == unit, identifiable=table.units_identifiable)


def _ard(table: WeightTable) -> Iterator[WeightClass]:
    sources = _distinct(table.source, table.source != "")
    if not sources:
        raise ValueError(
            "The prior 'ard' needs weights that leave single inputs, and an RBF network without "
            "skip weights has none. Use skip=True, or an MLP."
        )
    for source in sources:
        yield WeightClass(f"input {source}", table.source == source, source=source)


def _smooth(table: WeightTable) -> Iterator[WeightClass]:
    if table.roughness is None:
        raise ValueError(
            "The prior 'smooth' needs kernels that lie in order: FixedGaussian or FixedVonMises. "
            "For other kernels use 'single', 'per-output' or 'ard'."
        )
    yield WeightClass("smoothness", table.has_role("output") * table.roughness)
    yield WeightClass("skip smoothness", table.has_role("skip") * table.roughness)
    yield WeightClass("bias smoothness", table.has_role("bias") * table.roughness)


SCHEMES: dict[str, Callable[[WeightTable], Iterator[WeightClass]]] = {
    "single": _single,
    "per-output": _per_output,
    "per-kernel": _per_kernel,
    "per-unit": _per_unit,
    "ard": _ard,
}


def weight_classes(schemes: tuple[str, ...], table: WeightTable) -> list[WeightClass]:
    """The classes of these schemes, and classes for the weights that they leave unbounded."""
    each = (c for name in dict.fromkeys(schemes) if name in SCHEMES for c in SCHEMES[name](table))
    most = MAX_CLASSES_TIMES_WEIGHTS // len(table.role)
    found = list(itertools.islice(each, most + 1))
    if len(found) > most:
        raise ValueError(
            f"The prior {schemes} gives over {most:,} classes, the limit for {len(table.role):,} "
            "weights. Use prior='per-output', or fewer inputs or units."
        )
    claimed = table.has_role(*BIASES) & ("single" in schemes)
    for weight_class in found:
        claimed |= weight_class.spectrum
    found += [
        WeightClass(name, table.has_role(role) & ~claimed) for role, name in LEFT_OVER.items()
    ]
    if "smooth" in schemes:
        found += _smooth(table)
    return [weight_class for weight_class in found if weight_class.spectrum.any()]
