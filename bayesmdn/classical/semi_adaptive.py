"""Hjorth's (1999, section 5.3) two stages: a gate over fixed kernels, then each kernel alone."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import check_count, check_seed
from bayesmdn._core.namespace import softmax
from bayesmdn._core.types import Array
from bayesmdn.classical.fit import MLFit
from bayesmdn.classical.holdout import mean_nll
from bayesmdn.evidence import EvidenceFit, fit_evidence
from bayesmdn.kernels import FixedGaussian, Gaussian
from bayesmdn.kernels.adaptive import AdaptiveKernels
from bayesmdn.model import MDN, Problem, as_problem
from bayesmdn.model.latent_targets import latent_targets
from bayesmdn.priors import Prior

LEAST_WEIGHT = 1e-12  # a row's weight must be positive
OPTIONS: dict[str, Any] = {"update": "mackay", "tolerance": 0.1, "refine": 0}


def fit_semi_adaptive(
    model: MDN | Problem,
    X: Any = None,
    y: Any = None,
    *,
    passes: int = 5,
    sample_weight: Any = None,
    seed: int = 0,
) -> MLFit:
    """Fit a gate over fixed kernels, and then each kernel alone (Hjorth 1999, section 5.3).

    The gate is that of `FixedGaussian(n)`. Each kernel is then Bishop and Qazaz's regression on the
    rows, weighted by its fixed kernel's responsibility for them. The evidence sets the alphas of
    each stage.

    Args:
        model: An `MDN` or a `Problem` with `Gaussian(n)` kernels, n of 2 or more, on a network that
            is linear in its weights.
        X: Inputs, (rows, inputs).
        y: One target, (rows,).
        passes: Fixed kernels overlap, so one pass, as in Hjorth's report, leaves each kernel too
            wide. Later passes use the fitted kernels' own responsibilities; the gate never changes.
        sample_weight: How many times each row counts, (rows,).
        seed: Fixes all that is random.

    Returns:
        A point fit, whose `history` has a row for each pass.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> model = bm.MDN(bm.Linear(), bm.Gaussian(2))
        >>> len(bm.classical.fit_semi_adaptive(model, X, y, passes=2).history)
        2
    """
    began, seed = time.process_time(), check_seed(seed)
    check_count("passes", passes)
    problem = as_problem(model, X, y, sample_weight, seed)
    count, kernels = _check(problem), problem.kernels
    assert isinstance(kernels, AdaptiveKernels)
    gate = fit_evidence(_fixed(problem, count), seed=seed, **OPTIONS)
    fixed, w = gate.problem.likelihood, np.zeros(problem.n_weights)
    _copy(gate, np.arange(count), problem, w)
    z = fixed.network.outputs(gate.weights, fixed.features)
    # The gradient in the logits is the mixing coefficients less the responsibilities.
    responsibilities = softmax(z)[0] - fixed.kernels.nll_and_grad(z, fixed.targets)[1]
    steps = []
    for _ in range(passes):
        weights = fixed.weighted(np.maximum(responsibilities, LEAST_WEIGHT), slice(None))
        stages = [fit_evidence(_alone(problem, own), seed=seed, **OPTIONS) for own in weights]
        for stage, outputs in zip(stages, kernels.layout.T, strict=True):
            _copy(stage, outputs, problem, w)
        z = problem.network.outputs(w, problem.likelihood.features)
        responsibilities = kernels.responsibilities(z, problem.likelihood.targets)
        steps.append({"cost": problem.error(w), "training": mean_nll(problem, w)})
    history, seconds = pd.DataFrame(steps).rename_axis("step"), time.process_time() - began
    reason = "plateau" if all(stage.converged for stage in (gate, *stages)) else "max_steps"
    return MLFit(problem, w, "semi-adaptive", history, reason, seconds)


def _check(problem: Problem) -> int:
    family = problem.family
    count = problem.kernels.n_kernels
    if not isinstance(family, Gaussian) or count < 2 or family.gate or family.scale == "shared":
        raise ValueError(
            "model must have Gaussian(n) kernels, with n of 2 or more, no tree and no shared "
            f"scale; got {family!r}."
        )
    if problem.rows.y.shape[1] != 1:
        raise ValueError(f"y must have one column; got {problem.rows.y.shape[1]}.")
    if not problem.network.linear:
        raise ValueError(
            "model must have a network that is linear in its weights, such as RBF(10), so that "
            f"the kernels share none; got {problem.model.network!r}."
        )
    return count


def _fixed(problem: Problem, count: int) -> Problem:
    """With a kernel at the middle of each of `count` equal parts of the targets' range."""
    rows, settled = problem.rows, problem.settled
    targets = latent_targets(rows, settled.transforms, settled.resolution, True)
    low, high = targets.values.min(), targets.values.max()
    margin = (high - low) / (2 * count)
    family = FixedGaussian(count, bounds=(low + margin, high - margin))
    state = family.settle(targets)
    model = replace(problem.model, kernels=family, prior=Prior("single"))
    return Problem(model, replace(settled, kernels=state), rows)


def _alone(problem: Problem, weights: Array) -> Problem:
    assert isinstance(problem.family, Gaussian)
    model = replace(problem.model, kernels=replace(problem.family, n=1), prior=Prior("per-output"))
    return Problem(model, problem.settled, replace(problem.rows, weights=weights))


def _copy(stage: EvidenceFit, outputs: Array, problem: Problem, w: Array) -> None:
    """Write the weights of each of the stage's outputs to those of `outputs` in `w`."""
    source, target = stage.problem.network.labels()["output"], problem.network.labels()["output"]
    for own, output in enumerate(outputs):
        w[target == output] = stage.weights[source == own]
