"""Removing the hidden units that the evidence has switched off (after Williams 1994)."""

from dataclasses import replace
from typing import Any

import numpy as np

from bayesmdn._core.arguments import check_positive
from bayesmdn._core.types import Array
from bayesmdn.evidence import EvidenceFit, fit_evidence
from bayesmdn.model import Problem
from bayesmdn.networks import MLP, RBF
from bayesmdn.networks.layers import Layers


def prune(
    fit: EvidenceFit, X: Any = None, y: Any = None, *, max_loss: float = 1.0, **options: Any
) -> EvidenceFit:
    """Remove the hidden units of largest alpha and refit, for as long as the evidence allows.

    Args:
        fit: Of an MLP, or an RBF network with fixed centres, under the prior "per-unit".
        X: The training inputs, which only a loaded fit needs.
        y: Its training targets.
        max_loss: How far the log evidence may fall below the best seen, in nats.
        **options: More arguments for `fit_evidence`.

    Returns:
        The fit of the smallest network that was accepted. Each layer keeps a unit.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> model = bm.MDN(bm.RBF(6), bm.Gaussian(1, scale="constant"), "per-unit")
        >>> pruned = bm.classical.prune(bm.fit_evidence(model, X, y))
        >>> pruned.problem.model.network.centres < 6
        True
    """
    max_loss = check_positive("max_loss", max_loss, allow_zero=True)
    _check(fit)
    problem = fit.problem.with_rows(X, y, sample_weight=options.pop("sample_weight", None))
    if problem is not fit.problem:
        fit = replace(fit, problem=problem)
    best, count = fit.log_evidence, len(_unit_alphas(fit))
    while count := min(count, len(_unit_alphas(fit)) // 2):
        layers = _kept_units(fit, count)
        if all(kept.all() for kept in layers):
            break
        smaller, start = without_units(fit.problem, fit.weights, layers)
        trial = fit_evidence(smaller, **{"seed": fit.seed, **options}, start=start)
        if trial.log_evidence >= best - max_loss:
            fit, best = trial, max(best, trial.log_evidence)
        else:
            count //= 2
    return fit


def _check(fit: EvidenceFit) -> None:
    if not isinstance(fit, EvidenceFit):
        raise ValueError(f"fit must come from fit_evidence; got {type(fit).__name__}.")
    network, prior = fit.problem.model.network, fit.problem.prior_description
    if not (isinstance(network, MLP) or (isinstance(network, RBF) and not network.learn_centres)):
        raise ValueError(f"fit must be of an MLP, or an RBF with fixed centres; got {network!r}.")
    units = [name for name in fit.alpha if name.startswith("unit ")]
    if not units or not set(units) <= set(fit.problem.prior.free_names):
        raise ValueError(
            f"fit must have the prior 'per-unit', with the units' alphas free; got {prior!r}."
        )


def _unit_alphas(fit: EvidenceFit) -> Array:
    return np.array([alpha for name, alpha in fit.alpha.items() if name.startswith("unit ")])


def _kept_units(fit: EvidenceFit, count: int) -> list[Array]:
    """A mask for each hidden layer that leaves out up to `count` units in all."""
    network, alpha = fit.problem.model.network, _unit_alphas(fit)
    ends: Any = np.cumsum(network.layers)[:-1] if isinstance(network, MLP) else []
    for own in np.split(alpha, ends):
        own[own.argmin()] = 0  # a layer's strongest unit stays
    kept = alpha == 0
    kept[np.argsort(alpha)[:-count]] = True
    return np.split(kept, ends)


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
