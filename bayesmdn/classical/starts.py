"""The papers' starting weights. Each can be the `start` of `fit_ml` or `fit_evidence`."""

from typing import Any

import numpy as np
from scipy import linalg
from threadpoolctl import threadpool_limits

from bayesmdn._core.arguments import check_positive, check_seed
from bayesmdn._core.types import Array
from bayesmdn.kernels import Gaussian
from bayesmdn.kernels.adaptive import AdaptiveKernels
from bayesmdn.model import Problem
from bayesmdn.model.start import START_ROWS, starting_weights

LEAST_SD = 0.01  # of the targets' own: a kernel that starts narrower never lets go of its rows


def _check_problem(problem: Any) -> None:
    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be a Problem, from model.bind(X, y); got {problem!r}.")


def _gaussian_kernels(problem: Problem) -> AdaptiveKernels:
    _check_problem(problem)
    if not isinstance(problem.family, Gaussian):
        raise ValueError(f"problem must have Gaussian(n) kernels; got {problem.family!r}.")
    assert isinstance(problem.kernels, AdaptiveKernels)
    return problem.kernels


def _log_sds(problem: Problem, residuals: Array, weights: Array | None) -> Array:
    """The log root mean square of each target's residuals, (targets, rows)."""
    least = (LEAST_SD * problem.settled.kernels["spread"]) ** 2
    return 0.5 * np.log(np.maximum(np.average(residuals**2, axis=1, weights=weights), least))


def kmeans_start(problem: Problem, *, seed: int = 0) -> Array:
    """Random weights, with each kernel's biases on one cluster of the targets (Bishop 1994).

    Args:
        problem: From `MDN.bind`, with `Gaussian` kernels.
        seed: Fixes the clusters and the random weights.

    Returns:
        Weights, (n_weights,), for the `start` of `fit_ml` or `fit_evidence`.

    Example:
        >>> import bayesmdn as bm
        >>> problem = bm.MDN(bm.Linear(), bm.Gaussian(2)).bind(*bm.datasets.s_curve(40))
        >>> bm.classical.kmeans_start(problem).shape
        (12,)
    """
    from sklearn.cluster import KMeans

    kernels, likelihood = _gaussian_kernels(problem), problem.likelihood
    rng = np.random.default_rng(check_seed(seed))
    sample = likelihood.subset(rng.permutation(likelihood.n_rows)[:START_ROWS])
    targets = sample.targets[: kernels.n_targets]
    count = min(kernels.n_kernels, np.unique(targets, axis=1).shape[1])
    with threadpool_limits(1):
        clusters = KMeans(count, n_init=1, random_state=seed)
        nearest = clusters.fit_predict(targets.T, sample_weight=sample.row_weights)
    centres = clusters.cluster_centers_.T
    log_sds = _log_sds(problem, targets - centres[:, nearest], sample.row_weights)
    outputs = kernels.outputs_for(centres[:, np.arange(kernels.n_kernels) % count], log_sds)
    return problem.network.start(outputs, rng)


def irls_start(problem: Problem, *, alpha: float = 0.05, seed: int = 0) -> Array:
    """Weights from one step of iteratively reweighted least squares on logistic outputs.

    Each output is fitted, by itself, to its kernel's responsibility for the targets.

    Args:
        problem: From `MDN.bind`, with fixed kernels or classes.
        alpha: The ridge penalty of Hjorth's (1999) equation 93. Zero gives Nabney's (1998) step.
        seed: Fixes the random weights of any hidden layers.

    Returns:
        Weights, (n_weights,), for the `start` of `fit_ml` or `fit_evidence`.

    Example:
        >>> import bayesmdn as bm
        >>> problem = bm.MDN(bm.Linear(), bm.FixedGaussian(5)).bind(*bm.datasets.s_curve(40))
        >>> start = bm.classical.irls_start(problem)
        >>> bool(problem.error(start) < problem.error(0 * start))
        True
    """
    _check_problem(problem)
    alpha = check_positive("alpha", alpha, allow_zero=True)
    if problem.family.adaptive:
        raise ValueError(
            f"problem must have fixed kernels or classes; got {problem.family!r}. "
            "For Gaussian kernels use kmeans_start."
        )
    return starting_weights(problem, np.random.default_rng(check_seed(seed)), alpha)


def partition_start(problem: Problem, groups: Any, *, seed: int = 0) -> Array:
    """Weights with each kernel's mean fitted to its own rows (Hjorth 1999, section 5.3).

    The fit is by least squares in the last layer. Hidden layers keep their random weights.

    Args:
        problem: From `MDN.bind`, with `Gaussian` kernels.
        groups: A label for each training row, (rows,). There must be as many distinct labels as
            kernels, which take them in sorted order.
        seed: Fixes the random weights.

    Returns:
        Weights, (n_weights,), for the `start` of `fit_ml` or `fit_evidence`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.crossing_lines(100)
        >>> problem = bm.MDN(bm.Linear(), bm.Gaussian(2)).bind(X, y)
        >>> start = bm.classical.partition_start(problem, X[:, 0] * y > 0)
        >>> bm.fit_ml(problem, start=start).converged
        True
    """
    kernels, likelihood = _gaussian_kernels(problem), problem.likelihood
    if np.shape(groups) != (likelihood.n_rows,):
        raise ValueError(
            f"groups must have a label for each of the {likelihood.n_rows} training rows of "
            f"positive weight; got shape {np.shape(groups)}."
        )
    names, owner = np.unique(groups, return_inverse=True)
    if len(names) != kernels.n_kernels:
        raise ValueError(
            f"groups must have {kernels.n_kernels} distinct labels, one for each kernel; "
            f"got {len(names)}."
        )
    seed, targets = check_seed(seed), likelihood.targets[: kernels.n_targets]
    output = problem.network.labels()["output"]
    root = np.sqrt(likelihood.weighted(np.ones(likelihood.n_rows), slice(None)))

    def fitted(log_sds: Array) -> tuple[Array, Array]:
        outputs = kernels.outputs_for(np.zeros(kernels.means.shape), log_sds)
        w = problem.network.start(outputs, np.random.default_rng(seed))
        blocks = problem.network.trace(w, likelihood.features).blocks()
        design = [block for block in blocks if kernels.means[0, 0] in block.outputs][-1].inputs
        residuals = targets.copy()
        for kernel in range(kernels.n_kernels):
            own = owner == kernel
            scaled = design[:, own] * root[own]
            # Dropping tiny singular values keeps bases far from the group from taking huge weights.
            solved = linalg.lstsq(scaled.T, (targets[:, own] * root[own]).T, cond=1e-3)[0].T
            residuals[:, own] -= solved @ design[:, own]
            for mean, weights in zip(kernels.means[:, kernel], solved, strict=True):
                w[output == mean] = weights
        return w, residuals

    # The residuals give the scales; the same seed gives the same hidden layers again.
    return fitted(_log_sds(problem, fitted(np.zeros(len(targets)))[1], likelihood.row_weights))[0]


def usual_starts(problem: Problem, count: int | None, seed: int) -> list[Array]:
    """Gaussian kernels begin in turn apart, on clusters, and together, on random groups of rows.

    Linear experts that begin apart cannot cross, so by default they get one start of each kind.
    """
    n_kernels, n_rows = problem.kernels.n_kernels, problem.likelihood.n_rows
    gaussian = isinstance(problem.family, Gaussian)
    can_group = gaussian and 1 < n_kernels <= n_rows
    if count is None:
        count = 2 if can_group and problem.network.linear else 1
    rng, starts = np.random.default_rng(seed), []
    for turn, own in enumerate(rng.integers(2**31, size=count).tolist()):
        if can_group and turn % 2:
            starts.append(partition_start(problem, rng.permutation(n_rows) % n_kernels, seed=own))
        elif gaussian:
            starts.append(kmeans_start(problem, seed=own))
        else:
            starts.append(starting_weights(problem, np.random.default_rng(own)))
    return starts
