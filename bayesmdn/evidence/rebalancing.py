"""Undoing the one bias of fading: a kernel that a few rows need is held near the threshold."""

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.kernels.adaptive import AdaptiveKernels
from bayesmdn.model.likelihood import Likelihood

STEPS = 4
PSEUDO_ROWS = 0.5  # so that a kernel with no rows is left as it is
MOST_ROWS = 20_000


def mixing_shifts(rows: Likelihood, w: Array, rng: np.random.Generator) -> Array | None:
    """Additions to the log mixing coefficients that give each kernel as much mass, over the
    training rows, as it is responsible for: (kernels,), by EM. None where nothing fades."""
    kernels = rows.kernels
    if not (kernels.fades and isinstance(kernels, AdaptiveKernels)):
        return None
    rows, shifts = rows.sample(MOST_ROWS, rng), np.zeros(kernels.n_kernels)
    for _ in range(STEPS):
        shifted, totals = kernels.shifted(shifts), np.full((2, len(shifts)), PSEUDO_ROWS)
        for own, trace, t in rows.traces(w, rows.gradient_cost):
            mixing = np.exp(shifted.gate.log_mixing(trace.z[kernels.logits]))
            both = np.array([shifted.responsibilities(trace.z, t), mixing])
            totals += rows.weighted(both, own).sum(axis=2)
        shifts = shifts + np.log(totals[0] / totals[1])
    return shifts
