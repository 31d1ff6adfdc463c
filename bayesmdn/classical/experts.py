"""A fitted mixture of experts, taken apart (Roweis 2003)."""

from typing import Any, NamedTuple

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.classical.fit import MLFit
from bayesmdn.distributions import Density
from bayesmdn.evidence import EvidenceFit
from bayesmdn.kernels.adaptive import AdaptiveKernels
from bayesmdn.kernels.categorical import IMPOSSIBLE
from bayesmdn.model.outputs import WeightDraws
from bayesmdn.networks.blend import BlendHead


class Experts(NamedTuple):
    """The gate's probabilities (n, experts), and what each expert predicts (n, experts[, D])."""

    gates: Array
    outputs: Array


def _kernels(fit: MLFit | EvidenceFit) -> AdaptiveKernels:
    if not isinstance(fit, MLFit | EvidenceFit):
        raise ValueError(
            "fit must come from fit_ml or fit_evidence, whose experts keep their labels; "
            f"got {type(fit).__name__}."
        )
    if not isinstance(fit.problem.kernels, AdaptiveKernels):
        raise ValueError(
            f"fit must have Gaussian or VonMises kernels; got {fit.problem.family!r}, "
            "which do not depend on the inputs."
        )
    return fit.problem.kernels


def experts(fit: MLFit | EvidenceFit, X: Any) -> Experts:
    """The gate and the experts at `fit.weights`, in the target's units.

    The experts are the kernels or, under one kernel, those of a `Blend` network.
    """
    kernels, network = _kernels(fit), fit.problem.network
    features = network.features(fit.problem.encode(X))
    z = network.outputs(fit.weights, features)
    for head, own, reads, outputs in network.layout if kernels.n_kernels == 1 else ():
        if isinstance(head, BlendHead) and kernels.means[0, 0] in outputs:
            gates = head.gates(fit.weights[own], features[reads])
            alone = np.repeat(z[:, None], len(gates), axis=1)
            alone[outputs] = head.proposals(fit.weights[own], features[reads])
            return Experts(gates.T, kernels.mixture(alone).centres)
    mixture = kernels.mixture(z[:, None])
    return Experts(mixture.weights, mixture.centres)


class _HeaviestKernel(WeightDraws):
    def __init__(self, fit: MLFit | EvidenceFit) -> None:
        self.kernels = _kernels(fit)
        super().__init__(fit.problem.network, fit.weights[None])

    def draws(self, features: Array) -> Array:
        z, gate, logits = super().draws(features), self.kernels.gate, self.kernels.logits
        chosen = gate.log_weights(z[logits, 0]).argmax(axis=0)
        on_path, passed = gate.paths[:, chosen], gate.below[:, chosen]
        z[logits, 0] = IMPOSSIBLE * (passed - on_path)
        return z


def hard_selection(fit: MLFit | EvidenceFit, X: Any) -> Density:
    """The density of the one kernel that the gate favours at each row, at `fit.weights`."""
    outputs = _HeaviestKernel(fit)
    return fit.problem.density(fit.problem.encode(X), [outputs])
