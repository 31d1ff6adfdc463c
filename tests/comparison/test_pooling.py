"""Intervals and verdicts on made-up chains, whose exact pool is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

import bayesmdn as bm
from bayesmdn.comparison.distances import distances
from bayesmdn.comparison.masses import masses
from bayesmdn.comparison.pooling import Estimate, pool_chains, pool_masses
from bayesmdn.comparison.validation import stopping_rule
from bayesmdn.comparison.verdicts import verdict
from bayesmdn.posterior.draws import Draws
from tests import cases

EDGES = np.linspace(-7, 7, 57)
ROWS, SPREAD, REPEATS = 6, 0.15, 500


def cells(means, sd=1.0):
    """The masses of normal densities, (..., rows) of them, as (..., points)."""
    found = np.diff(special.ndtr((EDGES - np.asarray(means)[..., None]) / sd)) / ROWS
    return found.reshape(*found.shape[:-2], -1)


def repeated(shift, chains, drift=0.0):
    """Each half chain is a unit normal about a random mean, so the exact pool is a wider normal."""
    rng, sd = np.random.default_rng(0), np.hypot(1, SPREAD)
    fit = cells(np.full(ROWS, shift), sd)
    exact = cells(np.zeros(ROWS), sd)
    for _ in range(REPEATS):
        means = SPREAD * rng.normal(size=(2, chains, ROWS))
        early, late = cells(means[0] + drift), cells(means[1])
        pool = (early + late).mean(axis=0) / 2
        plain, error = (np.abs(pool - other).sum() / 2 for other in (fit, exact))
        yield pool_masses(early, late, {"fit": fit}, 0), plain, error


@pytest.mark.parametrize("chains", [4, 8])
@pytest.mark.parametrize("shift", [0.0, 0.04, 0.13, 0.4])
def test_the_interval_covers_the_exact_distance(shift, chains):
    truth = 2 * stats.norm.cdf(shift / np.hypot(1, SPREAD) / 2) - 1
    pools, plain, errors = zip(*repeated(shift, chains))
    tv, low, high = np.array([pool.estimates["fit"] for pool in pools]).T
    covered = ((low <= truth) & (truth <= high)).mean()
    assert covered > 0.9 - 2.5 * np.sqrt(0.9 * 0.1 / REPEATS)
    assert np.mean([pool.error for pool in pools]) == pytest.approx(np.mean(errors), rel=0.1)
    assert np.mean([pool.drift > 0 for pool in pools]) < 0.12
    if shift < 0.1:
        assert abs(tv.mean() - truth) < 0.7 * (np.mean(plain) - truth)
    else:  # where the bias is small, an interval that always covered would be too wide
        assert np.mean(high - low) < 1.5 * 2 * stats.t.ppf(0.95, chains - 1) * tv.std()


def test_chains_that_are_still_leaving_the_fit_are_seen_to_drift():
    assert np.mean([pool.drift > 0 for pool, *_ in repeated(0.2, 8, drift=0.2)]) > 0.9


def made_up(problem, chains, draws, *, apart=0.0, drift=0.0, spread=0.1, seed=0):
    """Independent draws about fixed weights. `apart` and `drift` are in their deviations."""
    rng, size = np.random.default_rng(seed), problem.n_weights
    steps = rng.normal(size=(chains, draws, size)) + apart * rng.normal(size=(chains, 1, size))
    steps += drift * np.linspace(-1, 1, draws)[:, None]
    weights = cases.random_weights(problem) + spread * steps
    log_alpha = rng.normal(size=(chains, draws, len(problem.prior.free_names)))
    return bm.MCMCFit.of(problem, Draws(weights, log_alpha, {}), None)


@pytest.mark.parametrize("kernels", ["gaussian", "von-mises", "full", "classes", "fixed"])
def test_masses_give_the_distance_that_quadrature_does(kernels):
    problem, X, _ = cases.problem("linear", kernels)
    weights = made_up(problem, 4, 5).weights
    other = problem.predict(cases.random_weights(problem, sd=0.3), X)
    parts, (q,) = masses([problem.predict(chain, X) for chain in weights], [other], 0)
    exact = distances(other, problem.predict(np.concatenate(weights), X)).tv.mean()
    assert np.maximum(parts.mean(axis=0) - q, 0).sum() == pytest.approx(exact, rel=0.02)
    assert parts.sum(axis=1) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("chains", [1, 2, 3, 8])
def test_any_number_of_chains_gives_an_interval_about_a_long_runs_distance(chains):
    problem, X, _ = cases.problem("linear", "one-gaussian")
    point = {"fit": problem.predict(1.2 * cases.random_weights(problem), X[:4])}
    long = made_up(problem, 1, 8000, seed=99).predict(X[:4], draws=8000)
    truth = distances(point["fit"], long).tv.mean()
    pools = [pool_chains(made_up(problem, chains, 48, seed=s), point, X[:4], s) for s in range(12)]
    _, low, high = np.array([pool.estimates["fit"] for pool in pools]).T
    assert ((low <= truth) & (truth <= high)).sum() >= 8  # fewer has a chance of 0.4%
    assert np.mean(high - low) < truth


@pytest.mark.parametrize(
    ("estimate", "error", "expected"),
    [
        ((0.02, 0.0, 0.05), 0.03, "adequate"),
        ((0.02, 0.0, 0.051), 0.03, "inconclusive"),
        ((0.049, 0.04, 0.06), 0.0125, "adequate"),
        ((0.051, 0.04, 0.06), 0.0125, "marginal"),
        ((0.051, 0.04, 0.06), 0.013, "inconclusive"),
        ((0.6, 0.16, 0.9), 0.1, "inadequate"),
    ],
)
def test_a_noisy_reference_decides_only_clear_cases(estimate, error, expected):
    assert verdict(Estimate(*estimate), error) == expected


@pytest.fixture(scope="module")
def line():
    """A problem, some rows, and a fit that is the exact pool of `made_up` chains."""
    problem, X, _ = cases.problem("linear", "one-gaussian")
    return problem, X[:6], made_up(problem, 1, 1000, seed=99)


@pytest.mark.parametrize(
    ("chains", "draws", "options", "fault"),
    [
        (8, 100, {}, None),
        (1, 800, {}, None),
        (8, 15, {}, "only 14 moves"),
        (8, 100, {"apart": 3.0}, "stuck apart"),
        (8, 100, {"drift": 0.6}, "still drifting"),
        (2, 400, {"apart": 0.6}, "Fewer than 4 chains"),
    ],
)
def test_stuck_or_drifting_chains_give_no_verdict(line, chains, draws, options, fault):
    problem, X, fit = line
    reference = made_up(problem, chains, draws, **options)
    found = bm.compare(fit, reference, X)
    assert found.verdict == ("inconclusive" if fault else "adequate")
    assert fault in found.fault if fault else found.fault is None
    assert stopping_rule({"fit": fit.predict(X)}, X, 0)(reference) == (fault is None)
    assert found.recommended is fit


def test_chains_that_never_left_the_fit_do_not_agree_with_it(line):
    problem, X, _ = line
    frozen = made_up(problem, 8, 100)
    draws = replace(frozen.draws, weights=np.broadcast_to(frozen.weights[0, 0], (8, 100, 6)))
    frozen = bm.MCMCFit.of(problem, draws, None)
    assert bm.compare(frozen, frozen, X).verdict == "inconclusive"


def test_a_firm_verdict_needs_no_convergence_but_sampling_goes_on_until_it_is_precise(line):
    problem, X, fit = line
    far = replace(fit, draws=replace(fit.draws, weights=-fit.weights))
    rough = made_up(problem, 8, 100, apart=0.7, spread=0.2)
    found = bm.compare(far, rough, X)
    assert not rough.converged and found.reference_error > 0.02
    assert found.verdict == "inadequate" and found.recommended is rough
    assert not stopping_rule({"far": far.predict(X)}, X, 0)(rough)


@pytest.mark.parametrize(("divergences", "given_up"), [(40, False), (120, True)])
def test_sampling_gives_up_on_chains_that_go_on_diverging(line, divergences, given_up):
    problem, X, fit = line
    diverging = np.arange(800).reshape(8, 100) < divergences
    draws = replace(made_up(problem, 8, 100).draws, statistics={"diverging": diverging})
    reference = bm.MCMCFit.of(problem, draws, None)
    assert "diverged" in bm.compare(fit, reference, X).fault
    assert stopping_rule({"fit": fit.predict(X)}, X, 0)(reference) == given_up
