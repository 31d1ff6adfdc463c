"""Fitting the parts of a settled model to each other."""

from typing import TYPE_CHECKING

import numpy as np

from bayesmdn.kernels import KernelFamily, Kernels
from bayesmdn.model.training_rows import TrainingRows
from bayesmdn.networks import Network
from bayesmdn.priors import Prior, WeightPrior
from bayesmdn.priors.classes import WeightTable
from bayesmdn.priors.weight_prior import PriorBasis

if TYPE_CHECKING:
    from bayesmdn.model.problem import Settled


def build_kernels(family: KernelFamily, settled: "Settled", rows: TrainingRows | None) -> Kernels:
    """Seen through intervals, or truncated, where the target needs it."""
    kernels = family.build(settled.kernels)
    if len(settled.transforms) != 1:
        return kernels
    (transform,) = settled.transforms
    is_censored = np.isfinite(settled.seen).any() or (rows is not None and rows.ends is not None)
    if is_censored or transform.has_masses:
        return kernels.through_intervals(transform.window, settled.seen)
    if np.isfinite(transform.window).any():
        return kernels.through_intervals(transform.window, None)
    return kernels


def weight_prior(
    prior: Prior, network: Network, kernels: Kernels, sources: tuple[str, ...]
) -> WeightPrior:
    """`sources` names the user's column behind each encoded input."""
    labels = network.labels()
    output = labels["output"]
    basis, roughness = PriorBasis(), None
    penalty = kernels.roughness() if "smooth" in prior.schemes else None
    if penalty is not None:
        values, vectors = np.linalg.eigh(penalty)
        values[values < 1e-13 * values.max()] = 0
        basis = PriorBasis(int(np.argmax(output >= 0)), vectors)
        roughness = np.append(values, 0)[output]
    # Each lookup ends in a "none" entry, which a label of -1 selects.
    table = WeightTable(
        role=labels["role"],
        part=np.append(kernels.parts, "")[output],
        kernel=np.append(kernels.owners, -1)[output],
        source=np.append(sources, "")[labels["input"]],
        unit=labels["unit"],
        roughness=roughness,
        kernels_identifiable=kernels.identifiable,
        units_identifiable=not any(head.symmetries for head in network.heads),
    )
    return WeightPrior(prior, table, basis)
