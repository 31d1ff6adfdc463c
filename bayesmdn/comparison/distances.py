"""How far predictive densities are from a reference, row by row."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bayesmdn._core.arguments import check_seed
from bayesmdn._core.types import Array
from bayesmdn.distributions import Density


class Distances(NamedTuple):
    """Total variation, from 0 to 1, and KL(reference || density) in nats: (n,) each."""

    tv: Array
    kl: Array


def distances(density: Density, reference: Density, seed: int = 0) -> Distances:
    """By quadrature for one target, exactly for classes, and by Monte Carlo for vectors."""
    return distances_to_reference({"density": density}, reference, seed)["density"]


def distances_to_reference(
    densities: Mapping[str, Density], reference: Density, seed: int = 0
) -> dict[str, Distances]:
    """`distances` for several named densities, evaluating the reference once."""
    check_seed(seed)
    for name, density in densities.items():
        _check_comparable(name, density, reference)
    if not densities:
        return {}
    others = [density.chunks for density in densities.values()]
    found = np.empty((len(reference), len(others), 2))
    for rows in reference.chunks.rows(sum(other.floats_per_row for other in others)):
        mixtures = [other.mixture(rows) for other in others]
        found[rows] = reference.chunks.mixture(rows).distances(mixtures, seed)
    return {name: Distances(*found[:, index].T) for index, name in enumerate(densities)}


def same_target(density: Density, other: Density) -> bool:
    """Whether both are distributions over the same values."""
    return other.chunks.example.same_kind(density.chunks.example)


def _check_comparable(name: str, density: Density, reference: Density) -> None:
    if len(density) != len(reference):
        raise ValueError(
            f"{name} has {len(density)} row(s) and reference has {len(reference)}; "
            "predict both at the same inputs."
        )
    if not same_target(density, reference):
        raise ValueError(
            f"{name} and reference differ in their kind of target (its dimensions, rounding, "
            "period or classes); compare predictions of the same target."
        )
