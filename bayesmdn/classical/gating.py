"""A fitted mixture of experts, taken apart (Roweis 2003)."""

from typing import Any, NamedTuple

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.classical.fit import MLFit
from bayesmdn.distributions import Density, Mixture, transformed
from bayesmdn.evidence import EvidenceFit
from bayesmdn.kernels.adaptive import AdaptiveKernels
from bayesmdn.kernels.categorical import IMPOSSIBLE
from bayesmdn.model.outputs import WeightDraws
from bayesmdn.networks.blend import BlendHead


class Experts(NamedTuple):
    """A mixture of experts at some rows, made by `experts`. It unpacks as `gates, outputs`.

    Attributes:
        gates: The gate's probabilities, (rows, experts).
        outputs: What each expert predicts, (rows, experts) or (rows, experts, targets).

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.crossing_lines(100)
        >>> fit = bm.fit_ml(bm.MDN(bm.Linear(), bm.Gaussian(2, scale="shared")), X, y)
        >>> bm.classical.experts(fit, X[:3]).gates.sum(axis=1).round(6)
        array([1., 1., 1.])
    """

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
    """Take a fitted mixture apart into its gate and its experts, at `fit.weights`.

    The experts are the kernels or, under one kernel, those of a `Blend` network.

    Args:
        fit: From `fit_ml` or `fit_evidence`, with adaptive kernels.
        X: Inputs like the training ones, (rows, inputs).

    Returns:
        The gate's probabilities, and each expert's output in the target's units.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.crossing_lines(100)
        >>> fit = bm.fit_ml(bm.MDN(bm.Linear(), bm.Gaussian(2, scale="shared")), X, y)
        >>> gates, lines = bm.classical.experts(fit, [1.0])
        >>> sorted(lines[0].round().tolist())  # y = -x and y = x
        [-1.0, 1.0]
    """
    kernels, network = _kernels(fit), fit.problem.network
    features = network.features(fit.problem.encode(X))
    z = network.outputs(fit.weights, features)
    for head, own, reads, outputs in network.layout if kernels.n_kernels == 1 else ():
        if isinstance(head, BlendHead) and kernels.means[0, 0] in outputs:
            gates = head.gates(fit.weights[own], features[reads])
            alone = np.repeat(z[:, None], len(gates), axis=1)
            alone[outputs] = head.proposals(fit.weights[own], features[reads])
            return Experts(gates.T, _centres(fit, kernels.mixture(alone)))
    mixture = kernels.mixture(z[:, None])
    return Experts(mixture.weights, _centres(fit, mixture))


def _centres(fit: MLFit | EvidenceFit, latent: Mixture) -> Array:
    return transformed(latent, fit.problem.settled.transforms).centres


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
    """Predict with only the expert that the gate favours at each row, at `fit.weights`.

    Args:
        fit: From `fit_ml` or `fit_evidence`, with adaptive kernels.
        X: Inputs like the training ones, (rows, inputs).

    Returns:
        The density of that one kernel, for each row.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.crossing_lines(100)
        >>> fit = bm.fit_ml(bm.MDN(bm.Linear(), bm.Gaussian(2, scale="shared")), X, y)
        >>> bm.classical.hard_selection(fit, [1.0]).mean().round()  # the rising line
        array([1.])
    """
    outputs = _HeaviestKernel(fit)
    return fit.problem.density(fit.problem.encode(X), [outputs])
