"""Reviving a kernel that has faded, as one half of a kernel that two would fit better.

A kernel fades if it has no rows early in a fit, before the network has found the shape that needs
it, and no gradient brings it back. This is the split move of Ueda et al. (2000).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bayesmdn._core import packed
from bayesmdn._core.types import Array
from bayesmdn.evidence.rounds import Iterate
from bayesmdn.kernels.adaptive import AdaptiveKernels
from bayesmdn.model.likelihood import Likelihood
from bayesmdn.networks.layers import Layers
from bayesmdn.optimise import evaluate, quasi_newton

MOST_ROWS = 1500  # on which splits are tried
FADED_ROWS, SPLIT_ROWS = 0.5, 30.0  # a kernel's responsibility: at most, and at least
NOISE, LEAST_GAIN = 8.0, 0.005  # what a split must gain, in nats: over those rows, and in each
PARTING, STEPS = 0.8, 20  # how far each half starts from the whole, in widths; and steps from there


class Split(NamedTuple):
    gain: float
    kernel: int
    shifts: Array  # (2, outputs of a kernel): what each half adds to the whole's outputs


def _outputs(kernels: AdaptiveKernels, kernel: int) -> Array:
    """Its logit, and then its means and scales."""
    return np.flatnonzero(kernels.owners == kernel)


def _can_copy(rows: Likelihood) -> bool:
    """Whether each output belongs to one kernel, and is a bias plus weights of its own."""
    kernels, heads = rows.kernels, rows.network.heads
    if not (kernels.fades and isinstance(kernels, AdaptiveKernels)):
        return False
    is_plain = all(type(head) is Layers and head.activations[-1] is None for head in heads)
    has_biases = (rows.network.labels()["role"] == "bias").sum() == kernels.n_outputs
    return bool(
        is_plain and has_biases and len(kernels.softmaxes) == 1 and min(kernels.owners) >= 0
    )


@dataclass(frozen=True, eq=False)
class _Trial:
    """The outputs `z` at some rows, to be moved by the same shifts in every row."""

    kernels: AdaptiveKernels
    z: Array
    targets: Array
    counts: Array
    mean_covariance: Array | None

    def split(self, whole: int, spare: int, rng: np.random.Generator) -> Split:
        kernels, z, order = self.kernels, self.z.copy(), np.arange(self.kernels.n_kernels)
        first, second = _outputs(kernels, whole), _outputs(kernels, spare)
        moved, z[second], order[spare] = np.concatenate([first, second]), z[first], whole
        covariance = None if self.mean_covariance is None else self.mean_covariance[:, :, order]

        def cost(shifts: Array) -> tuple[float, Array]:
            shifted = z.copy()
            shifted[moved] += shifts[:, None]
            errors, gradient = kernels.nll_and_grad(shifted, self.targets, covariance)
            return float(errors @ self.counts), gradient[moved] @ self.counts

        # The whole's information sets the scale of each parameter; it has none for its logit.
        fisher = packed.unpack(kernels.fisher(self.z, self.targets) @ self.counts, len(z))
        mass = kernels.label_probabilities(self.z, self.targets)[whole] @ self.counts
        information = fisher[np.ix_(first, first)] / max(mass, 1e-9)
        information[0, 0] = 1.0
        values, vectors = np.linalg.eigh(information)
        root = vectors / np.sqrt(np.maximum(values, 1e-9 * values[-1]))
        direction = rng.normal(size=len(first))
        parting = PARTING * root @ direction / np.linalg.norm(direction)
        start = np.array([parting, -parting])
        start[:, 0] = -np.log(2)
        inverse = np.kron(np.eye(2), root @ root.T * 2 / max(mass, 1.0))
        end = quasi_newton(cost, evaluate(cost, start.ravel()), inverse.dot, STEPS, 1e-9)
        before = kernels.nll_and_grad(self.z, self.targets, self.mean_covariance)[0] @ self.counts
        return Split(float(before - end.value), whole, end.position.reshape(2, -1))


def revived(rows: Likelihood, at: Iterate, rng: np.random.Generator) -> Iterate | None:
    """With the splits that gain most, one for each faded kernel; None if there are none."""
    if not _can_copy(rows):
        return None
    # Only the smooth prior of fixed kernels has a basis in which u is not w.
    kernels, w, covariance = rows.kernels, at.u.copy(), at.mean_covariance
    assert isinstance(kernels, AdaptiveKernels)
    needed = sum(
        rows.weighted(kernels.responsibilities(trace.z, t), own).sum(axis=1)
        for own, trace, t in rows.traces(w, rows.gradient_cost)
    )
    if not (faded := np.flatnonzero(needed < FADED_ROWS).tolist()):
        return None
    kept = np.sort(rng.permutation(rows.n_rows)[:MOST_ROWS])
    sample = rows.subset(kept)
    counts = sample.weighted(np.ones(len(kept)), slice(None))
    own_covariance = None if covariance is None else covariance[..., kept].astype(float)
    z = rows.network.outputs(w, sample.features)
    trial = _Trial(kernels, z, sample.targets, counts, own_covariance)
    splits = [trial.split(k, faded[0], rng) for k in np.flatnonzero(needed > SPLIT_ROWS).tolist()]
    splits = [split for split in splits if split.gain > NOISE + LEAST_GAIN * counts.sum()]
    if not splits:
        return None

    labels, order = rows.network.labels(), np.arange(kernels.n_kernels)
    for split, spare in zip(sorted(splits, key=lambda s: -s.gain), faded, strict=False):
        halves = np.array([_outputs(kernels, split.kernel), _outputs(kernels, spare)])
        for source, copy in halves.T:
            w[labels["output"] == copy] = w[labels["output"] == source]
        for output, shift in zip(halves.ravel(), split.shifts.ravel(), strict=True):
            w[(labels["output"] == output) & (labels["role"] == "bias")] += shift
        order[spare] = split.kernel
    return replace(at, u=w, mean_covariance=None if covariance is None else covariance[:, :, order])
