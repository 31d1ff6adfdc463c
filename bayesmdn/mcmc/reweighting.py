"""Importance resampling of draws."""

import numpy as np

from bayesmdn import arviz_compat
from bayesmdn._core.types import Array

LEAST_SHARE = 0.1  # of the draws, in effective size
HEAVY_TAIL = 0.7  # Pareto k


def resampled_positions(log_ratio: Array) -> Array:
    """Flat positions, in order and shaped like `log_ratio`, that follow its weights."""
    flat = log_ratio.ravel()
    if np.ptp(flat) < 1e-9:
        return np.arange(flat.size).reshape(log_ratio.shape)
    weights, k = arviz_compat.smooth_weights(flat)
    share = 1 / (weights**2).sum() / flat.size
    # A high k alone can come from weights that are nearly equal, which are harmless.
    if not share >= (0.5 if k > HEAVY_TAIL else LEAST_SHARE):
        raise ValueError(
            f"hyperprior is too far from the one that was sampled: the importance weights "
            f"degenerate to {share:.1%} of the draws (Pareto k {k:.2f}). Sample again with it."
        )
    levels = (np.arange(flat.size) + 0.5) / flat.size
    return np.minimum(np.searchsorted(weights.cumsum(), levels), flat.size - 1).reshape(
        log_ratio.shape
    )
