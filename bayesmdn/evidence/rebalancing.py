"""Undoing the bias of fading, for the moderated output.

A fit holds a kernel just above the threshold wherever a few rows might need it, which gives it too
much mass. So each kernel's total is set to its responsibility for the training rows, and the
threshold is raised for as long as those rows do not object.
"""

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.kernels.adaptive import AdaptiveKernels
from bayesmdn.kernels.gate import GateCorrection
from bayesmdn.model.likelihood import Likelihood

FACTORS = (1.5, 2.0, 3.0)  # on the threshold
OBJECTION = 1.92  # in nats: a likelihood-ratio test at 5%
EM_STEPS = 4
PSEUDO_ROWS = 0.5  # so that a kernel with no rows is left as it is
MOST_ROWS = 20_000


def _balanced(
    kernels: AdaptiveKernels, threshold: float, z: Array, t: Array, counts: Array
) -> tuple[GateCorrection, float]:
    """The shifts that suit this threshold, by EM, and the log likelihood that they reach."""
    correction = GateCorrection(threshold, np.zeros(kernels.n_kernels))
    for _ in range(EM_STEPS):
        own = kernels.corrected(correction)
        needed = own.responsibilities(z, t) @ counts + PSEUDO_ROWS
        given = np.exp(own.gate.log_mixing(z[kernels.logits])) @ counts + PSEUDO_ROWS
        correction = GateCorrection(threshold, correction.shifts + np.log(needed / given))
    return correction, float(kernels.corrected(correction).log_likelihood(z, t) @ counts)


def rebalance(rows: Likelihood, w: Array) -> GateCorrection | None:
    """None where nothing fades."""
    kernels = rows.kernels
    if not (kernels.fades and isinstance(kernels, AdaptiveKernels)):
        return None
    if rows.n_rows > MOST_ROWS:  # the threshold is then so low that its bias is lost in the rest
        return GateCorrection(kernels.gate.threshold, np.zeros(kernels.n_kernels))
    z = np.hstack([trace.z for _, trace, _ in rows.traces(w, rows.gradient_cost)])
    counts = rows.weighted(np.ones(rows.n_rows), slice(None))
    best, highest = _balanced(kernels, kernels.gate.threshold, z, rows.targets, counts)
    for factor in FACTORS:
        threshold = factor * kernels.gate.threshold
        correction, reached = _balanced(kernels, threshold, z, rows.targets, counts)
        if reached < highest - OBJECTION:
            break
        best, highest = correction, max(highest, reached)
    return best
