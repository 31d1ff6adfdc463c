"""What `MDN(...)` leaves out, chosen from the sizes of the training data."""

from dataclasses import replace

import numpy as np

from bayesmdn.kernels import Gaussian, KernelFamily, Kernels
from bayesmdn.kernels.circular import CircularFamily
from bayesmdn.model.training_rows import TrainingRows
from bayesmdn.networks import MLP, RBF, Architecture
from bayesmdn.priors import Gamma, Prior

FIRST_LAYER_WEIGHTS = 1000  # with many inputs, hidden units are given up to stay near this
MOST_UNITS = 24  # in a single layer
FULL_COVARIANCE_TARGETS = 5

# Adaptive kernels need a hyperprior that lets an irrelevant input's alpha grow large but not run
# away, and biases of about the size of a standardised target.
SHAPE, RATE, BIAS_PRECISION = 0.25, 0.0005, 0.2
FEW_INPUTS = 10


def kernels(rows: TrainingRows) -> KernelFamily:
    n_targets = rows.y.shape[1]
    covariance = "full" if n_targets <= FULL_COVARIANCE_TARGETS else "diagonal"
    return Gaussian(covariance=covariance if n_targets > 1 else "spherical")


def first_layer_limit(rows: TrainingRows) -> int:
    return max(FIRST_LAYER_WEIGHTS // rows.x.shape[1], 4)


def network(rows: TrainingRows, family: KernelFamily) -> Architecture:
    n_rows, n_inputs = rows.x.shape
    if not family.adaptive:
        return RBF(int(np.clip(n_rows // 10, 3, np.clip(n_rows // 300, 10, 25))))
    if isinstance(family, CircularFamily):
        # Spare units let a direction wind round the circle to pass through single rows.
        return MLP(int(np.clip(n_rows // (45 * n_inputs), 4, MOST_UNITS)), skip=True)
    units = 8 * rows.y.shape[1] if n_inputs <= 2 else MOST_UNITS
    return MLP(min(units, MOST_UNITS, max(n_rows // 3, 2), first_layer_limit(rows)))


def narrow_network(rows: TrainingRows, growth: float = 1.0) -> MLP:
    """For a vector: straight lines from the inputs, if those are few, and a few units for bends."""
    n_inputs, n_targets = rows.x.shape[1], rows.y.shape[1]
    units = min(round(3 * n_targets * growth), MOST_UNITS, first_layer_limit(rows))
    return MLP(units, skip=n_inputs <= FEW_INPUTS)


def _adaptive_prior(n_inputs: int) -> Prior:
    """The rate caps the alphas. Many irrelevant inputs, each held only that loosely, would
    together give the network enough freedom to fit the noise."""
    rate = RATE * min(1, FEW_INPUTS / n_inputs) ** 3
    return Prior(hyperprior=Gamma(SHAPE, float(f"{rate:.1g}")), bias_precision=BIAS_PRECISION)


def prior(
    given: Prior | None,
    architecture: Architecture,
    family: KernelFamily,
    built: Kernels,
    n_inputs: int,
) -> Prior:
    if given is not None and given.classes != "auto":
        return given
    base = given or (_adaptive_prior(n_inputs) if family.adaptive else Prior())
    if built.roughness() is not None:
        return replace(base, classes="smooth")
    if isinstance(architecture, MLP):
        return replace(base, classes=("ard", "per-output"))
    return replace(base, classes="per-output")
