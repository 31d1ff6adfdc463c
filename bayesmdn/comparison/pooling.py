"""The distance from the exact posterior's density, with error bars, by resampling whole chains.

The total variation from q to p is the excess of p over q, on the set where p is the greater. With
noisy chains for p, the pool chooses that set to suit its own noise, so the plain distance is too
large on average. A chain's excess on the set that the other chains choose is too small on average.
The estimate lies halfway, and the interval runs from the one to the other, widened by Student's t
times a jackknife's standard error.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from bayesmdn._core.types import Array
from bayesmdn.comparison.compared_rows import spaced
from bayesmdn.comparison.masses import masses
from bayesmdn.distributions import Density
from bayesmdn.mcmc import MCMCFit

LEVEL = 0.9
FEWEST_CHAINS, BATCHES = 4, 8  # fewer chains are cut into at least this many batches in all
MOST_DRAWS, FEWEST_DRAWS, COMPONENTS = 2048, 1024, 6144
SPLITS, MOST_FOLDS = 64, 16

DRIFT_RATIO = 2.0  # of the halves' difference to what noise explains
DRIFT_LEVEL = 0.99
LEAST_DRIFT = 0.01  # in total variation; less would move no verdict


class Estimate(NamedTuple):
    """A mean total variation over rows, and its interval."""

    tv: float
    low: float
    high: float


@dataclass(frozen=True)
class Pool:
    """What a set of chains says about some named densities."""

    estimates: dict[str, Estimate]
    error: float  # the expected total variation between the pool and the exact density
    drift: float  # between the early and late halves; 0 unless it is beyond noise


def pool_chains(
    reference: MCMCFit,
    densities: Mapping[str, Density],
    X: Any,
    seed: int,
    *,
    draws: int | None = None,
    judged: Collection[str] | None = None,
) -> Pool:
    """Set densities at the rows X against about `draws` draws, by default more than predict.

    Drift away from a density is looked for in those named in `judged`, by default all.
    """
    problem, (chains, length, _) = reference.problem, reference.weights.shape
    if draws is None:
        components = problem.kernels.n_kernels if problem.family.adaptive else 1
        draws = int(np.clip(COMPONENTS // components, FEWEST_DRAWS, MOST_DRAWS))
    pieces = 2 if chains >= FEWEST_CHAINS else 2 * -(-BATCHES // chains)
    each = max(min(length, draws // chains) // pieces, 1)
    kept = spaced(length, each * pieces)
    too_short = length < pieces
    parts = reference.weights[:, kept].reshape(-1, 1 if too_short else each, problem.n_weights)
    sampled, others = masses([problem.predict(w, X) for w in parts], [*densities.values()], seed)
    named = dict(zip(densities, others, strict=True))
    if too_short:
        plain = {name: np.maximum(sampled.mean(axis=0) - q, 0).sum() for name, q in named.items()}
        return Pool({name: Estimate(float(tv), 0.0, 1.0) for name, tv in plain.items()}, 1.0, 0.0)
    return pool_masses(sampled[0::2], sampled[1::2], named, seed, judged)


def pool_masses(
    early: Array,
    late: Array,
    others: Mapping[str, Array],
    seed: int,
    judged: Collection[str] | None = None,
) -> Pool:
    """From the masses of each independent chain's two halves, (chains, points), and (points,)."""
    chains, change, rng = (early + late) / 2, late - early, np.random.default_rng(seed)
    estimates, drift = {}, float(np.abs(change.mean(axis=0)).sum() / 2)
    drifting = drift > max(DRIFT_RATIO * _error_of_mean(change, rng), LEAST_DRIFT)
    for name, q in others.items():
        excess = chains - q
        estimates[name] = _estimate(excess)
        if judged is None or name in judged:
            # Chains that are still leaving a fit move in one direction, which the whole can hide.
            growth = np.vecdot(change, _chosen_by_rest(excess))
            drifting |= growth.mean() > max(_margin(growth, DRIFT_LEVEL), LEAST_DRIFT)
    return Pool(estimates, _error_of_mean(chains, rng), drift if drifting else 0.0)


def _chosen_by_rest(excess: Array) -> Array:
    """For each chain, where the pool of the others exceeds the density: (chains, points)."""
    return excess.sum(axis=0) > excess


def _crossed(excess: Array) -> float:
    return float(np.vecdot(excess, _chosen_by_rest(excess)).mean())


def _estimate(excess: Array) -> Estimate:
    plain, crossed = np.maximum(excess.mean(axis=0), 0).sum(), _crossed(excess)
    folds = np.arange(len(excess)) % MOST_FOLDS
    without = np.array([_crossed(excess[folds != fold]) for fold in np.unique(folds)])
    margin = _margin((len(without) - 1) * without, (1 + LEVEL) / 2)
    found = (plain + max(crossed, 0)) / 2, crossed - margin, plain + margin
    return Estimate(*np.clip(found, 0, 1).tolist())


def _margin(values: Array, level: float) -> float:
    """How far the mean of independent values may lie to one side of its expectation."""
    return float(stdtrit(len(values) - 1, level) * values.std(ddof=1) / np.sqrt(len(values)))


def _error_of_mean(chains: Array, rng: np.random.Generator) -> float:
    """In total variation, from random splits of the chains into two groups."""
    count = len(chains)
    split = np.arange(count) % 2 - count // 2 / count
    split /= np.sqrt(count * split @ split)  # the variance of a mean of all the chains
    contrasts = rng.permuted(np.tile(split, (SPLITS, 1)), axis=1)
    return float(np.abs(contrasts @ chains).sum(axis=1).mean() / 2)
