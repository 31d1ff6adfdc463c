"""Every member of a prediction, from both engines, on targets that are not free real numbers."""

import warnings
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesmdn as bm
from comparisons.known_kinds import CASES, FOLLOW_UP, ROWS, censor, simulate

LEVELS = (np.arange(400) + 0.5) / 400
FAR_ROWS = [[3, 3], [30, -30]]


@cache
def fits(name):
    """The chains are short, since nothing here needs them to agree."""
    case, rng = CASES[name], np.random.default_rng(0)
    X, y = simulate(case, ROWS, rng)
    with warnings.catch_warnings(action="ignore", category=bm.ConvergenceWarning):
        fit = bm.fit_evidence(bm.MDN(), X, censor(y, rng) if case.is_censored else y)
        chains = bm.fit_mcmc(fit.problem, draws=30, tune=30, chains=2, cores=1)
    return {"evidence": fit, "mcmc": chains}


@pytest.fixture(params=[(n, e) for n in CASES for e in ("evidence", "mcmc")], ids="-".join)
def fitted(request):
    name, engine = request.param
    X, fit = np.random.default_rng(1).uniform(-1, 1, (12, 2)), fits(name)[engine]
    case = CASES[name]
    return SimpleNamespace(case=case, fit=fit, X=X, truth=case.truth(*X.T), density=fit.predict(X))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_nothing_is_impossible_even_far_from_the_data(fitted):
    low, high = fitted.case.truth(0, 0).support()
    X = np.vstack([fitted.X[:2], FAR_ROWS])
    for density in fitted.fit.predict(X), fitted.fit.predict(X[1:3], X_error=0.1):
        small, padded = density.components(), (density.modes(3), density.hdr(0.9))
        found = [density.sample(200), density.dominant(), *density.interval(0.9998)]
        found += [array[~np.isnan(array)] for array in padded]
        found += [density.span(), small.transform.to_target(small.locations)]
        values = np.concatenate([np.ravel(array) for array in found])
        assert (np.isfinite(values) & (low <= values) & (values <= high)).all()
        assert not (fitted.case.is_count and (values % 1).any())
        assert ((low < density.mean()) & (density.mean() < high)).all()
        assert np.isfinite([density.std(), *density.variance_split()]).all()
        assert_allclose(density.mixing().sum(axis=1), 1)


def test_no_tail_ruins_the_mean_or_the_spread(fitted):
    """Single rows err by up to 40% at 600 rows. A tail that ruins them errs by far more."""
    density, true = fitted.density, np.array([fitted.truth.ppf(q) for q in LEVELS])
    low, high = density.interval(0.9)
    assert np.abs(np.log((high - low) / (true[380] - true[20]))).max() < np.log(2)
    if np.isinf(fitted.truth.support()[0]).all():  # Cauchy's moments do not exist
        assert ((low < density.mean()) & (density.mean() < high)).all()
        assert (density.std() < 10 * (high - low)).all()
        return
    if fitted.case.is_censored and isinstance(fitted.fit, bm.MCMCFit):
        # The posterior lets the rare survivors live any length, so only these moments are known.
        ours, true = np.minimum(density.sample(2000), FOLLOW_UP), np.minimum(true, FOLLOW_UP)
        for moment in np.mean, np.std:
            assert np.abs(np.log(moment(ours, axis=0) / moment(true, axis=0))).max() < np.log(2)
        return
    assert np.abs(np.log(density.mean() / true.mean(axis=0))).max() < np.log(2)
    assert np.abs(np.log(density.std() / true.std(axis=0))).max() < np.log(2)
    noise, weights = density.variance_split()
    assert ((weights > 0) & (weights < 0.2 * noise)).all()


def test_the_members_agree_with_the_draws(fitted):
    density = fitted.density[:4]
    draws = density.sample(2000)
    assert (np.abs(draws.mean(axis=0) - density.mean()) < 4.5 * density.std() / 2000**0.5).all()
    median = density.ppf(0.5)
    assert_allclose((draws <= median).mean(axis=0), density.cdf(median), atol=0.05)
    region = density.hdr(0.8)
    inside = (region[..., 0] <= draws[..., None]) & (draws[..., None] <= region[..., 1])
    assert inside.any(axis=2).mean(axis=0).min() > 0.8 - 0.04
    assert density[np.arange(200) % 4].hdr_level(draws[:50].ravel()).mean() == pytest.approx(
        0.5, abs=0.08
    )
