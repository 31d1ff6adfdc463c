"""Removing the hidden units that the evidence has switched off (after Williams 1994)."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayesmdn.data.arguments import Array, check_positive
from bayesmdn.evidence import EvidenceFit, fit_evidence
from bayesmdn.model import Problem
from bayesmdn.networks import MLP, RBF
from bayesmdn.networks.layers import Layers
from bayesmdn.priors import Prior


def prune(
    fit: EvidenceFit, X: Any = None, y: Any = None, *, threshold: float = 0.5, **options: Any
) -> EvidenceFit:
    """Refit without the hidden units whose gamma is below `threshold`, until none is left.

    `fit` is of an MLP, or an RBF network with fixed centres, under the prior "per-unit". A unit's
    gamma counts its outgoing weights that the data determine. Each layer keeps at least one unit.
    A loaded fit needs its training `X` and `y`. `options` go to `fit_evidence`.
    """
    threshold = check_positive("threshold", threshold)
    _check(fit)
    if X is not None or y is not None:
        weight = options.pop("sample_weight", None)
        fit = replace(fit, problem=fit.problem.with_rows(X, y, sample_weight=weight))
    while True:
        layers = _kept_units(fit, threshold)
        if all(kept.all() for kept in layers):
            return fit
        smaller, start = without_units(fit.problem, fit.weights, layers)
        fit = fit_evidence(smaller, **{"seed": fit.seed, **options}, start=start)


def _check(fit: Any) -> None:
    if not isinstance(fit, EvidenceFit):
        raise ValueError(f"fit must come from fit_evidence; got {type(fit).__name__}.")
    network, prior = fit.problem.model.network, fit.problem.model.prior
    if not (isinstance(network, MLP) or (isinstance(network, RBF) and not network.learn_centres)):
        raise ValueError(f"fit must be of an MLP, or an RBF with fixed centres; got {network!r}.")
    assert isinstance(prior, Prior)
    units = [name for name in fit.alpha if name.startswith("unit ")]
    if not units or not set(units) <= set(fit.problem.prior.free_names):
        raise ValueError(
            f"fit must have the prior 'per-unit', with the units' alphas free; got {prior!r}."
        )


def _kept_units(fit: EvidenceFit, threshold: float) -> list[Array]:
    """A mask for each hidden layer."""
    network = fit.problem.model.network
    gamma = np.array([value for name, value in fit.gamma.items() if name.startswith("unit ")])
    ends = np.cumsum(network.layers)[:-1] if isinstance(network, MLP) else []
    return [own >= min(threshold, own.max()) for own in np.split(gamma, ends)]


def without_units(problem: Problem, w: Array, layers: list[Array]) -> tuple[Problem, Array]:
    """The problem and the weights with only the units that these masks keep."""
    network, settled, head = problem.model.network, problem.settled, problem.network.heads[0]
    kept = np.append(np.concatenate(layers), True)[problem.network.labels()["unit"]]
    if isinstance(network, MLP):
        assert isinstance(head, Layers)
        for layer, own in enumerate(layers):
            incoming = slice(head.starts[layer], head.starts[layer + 1])
            kept[incoming] &= np.repeat(own, head.fan_ins[layer])
        sizes = tuple(int(own.sum()) for own in layers)
        network = replace(network, hidden=sizes if len(sizes) > 1 else sizes[0])
    else:
        assert isinstance(network, RBF)
        centres = settled.network["centres"][layers[0]]
        settled = replace(settled, network={**settled.network, "centres": centres})
        network = replace(network, centres=len(centres))
    return Problem(replace(problem.model, network=network), settled, problem.rows), w[kept]
