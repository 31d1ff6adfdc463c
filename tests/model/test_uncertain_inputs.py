"""Predictions with `X_error`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesmdn as bm
from bayesmdn.model.uncertain_inputs import with_input_errors

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"a": RNG.normal(size=400), "b": 10 * RNG.normal(size=400)})
TABLE["site"] = RNG.choice(["east", "west"], 400)
Y = 2 * TABLE["a"] - 0.3 * TABLE["b"] + 0.01 * RNG.normal(size=400)
LINEAR = bm.MDN(bm.Linear(), bm.Gaussian(1, scale="constant"))


@pytest.fixture(scope="module")
def fit():
    return bm.fit_evidence(LINEAR, TABLE, Y)


def test_a_precise_linear_model_gains_the_errors_variance_and_stays_smooth(fit):
    X = TABLE[:3]
    exact, blurred = fit.predict(X), fit.predict(X, X_error={"a": 0.2, "b": 1.0})
    assert_allclose(blurred.mean(), exact.mean(), atol=0.02)
    assert_allclose(blurred.std(), 0.5, rtol=0.01)
    assert_allclose(blurred.variance_split().weights, exact.variance_split().weights, rtol=0.05)
    for z in -2, -0.7, 0, 1.3:
        y = blurred.mean() + 0.5 * z
        assert_allclose(blurred.logpdf(y), stats.norm.logpdf(0.5 * z, scale=0.5), atol=0.25)
    assert_allclose(fit.predict(X, X_error=0).logpdf(Y[:3]), exact.logpdf(Y[:3]))


@pytest.mark.parametrize(
    "X_error",
    [
        [0.2, 0.2, 0],
        np.tile([0.2, 0.2, 0], (3, 1)),
        {"b": 0.2, "a": [0.2] * 3},
        pd.Series({"b": 0.2, "a": 0.2}),
        pd.DataFrame({"b": [0.2] * 3, "a": 0.2}),
    ],
)
def test_errors_come_in_many_forms(fit, X_error):
    expected = fit.predict(TABLE[:3], X_error=0.2).std()
    assert_allclose(fit.predict(TABLE[:3], X_error=X_error).std(), expected)


def test_rows_are_independent_and_arrays_follow_the_columns_as_passed(fit):
    errors = np.array([[0, 0.5, 0], [0, 2, 0.1], [0, 0, 0.3]])
    together = fit.predict(TABLE[["site", "b", "a"]][:3], X_error=errors).ppf(0.9)
    assert_allclose(fit.predict(TABLE[1:2], X_error=[0.1, 2, 0]).ppf(0.9), together[1])


@pytest.mark.parametrize(
    ("X_error", "message"),
    [
        (-0.1, "negative or missing in rows 0"),
        ({"a": [0.1, np.nan, 0.1]}, "'a' is negative or missing in row 1"),
        ({"a": np.inf}, "infinity"),
        ([0.1, 0.1, 0.1], "'site' must be 0, since that input is a category"),
        ({"a_err": 0.1}, "names 'a_err'"),
        ([0.1, 0.1], r"shape \(2,\), but there are 3"),
        (np.zeros((5, 3)), r"X has 3 row"),
        ("wide", "Expected numbers"),
    ],
)
def test_bad_errors_are_refused(fit, X_error, message):
    with pytest.raises(ValueError, match=message):
        fit.predict(TABLE[:3], X_error=X_error)


@pytest.mark.parametrize(
    ("kernels", "columns"),
    [
        (bm.Gaussian(2), 1),
        (bm.Gaussian(2, covariance="full"), 2),
        (bm.StudentT(2), 1),
        (bm.VonMises(2, period=1), 1),
        (bm.FixedGaussian(6), 1),
    ],
)
def test_every_family_matches_an_average_over_many_inputs(kernels, columns):
    X, y = bm.datasets.s_curve(60)
    problem = bm.MDN(bm.MLP(3), kernels).bind(X, np.column_stack([y, X])[:, :columns])
    weights = 0.7 * np.random.default_rng(1).normal(size=(3, problem.n_weights))
    exact = problem.predict(weights, [0.5])
    blurred = with_input_errors(exact, problem, [0.5], 0.2)
    many = problem.predict(weights, stats.norm.ppf((np.arange(500) + 0.5) / 500, 0.5, 0.2))
    expected = np.mean([many.cdf(y) for y in exact.ppf([0.1, 0.5, 0.9])[0]], axis=1)
    gaps = [
        np.abs(
            np.array([density.cdf(y)[0] for y in exact.ppf([0.1, 0.5, 0.9])[0]]) - expected
        ).max()
        for density in (blurred, exact)
    ]
    assert gaps[0] < min(0.012, gaps[1] / 2)
    assert_allclose(blurred.mixing()[0], many.mixing().mean(axis=0), atol=0.01)
    assert blurred.dominant().shape == exact.dominant().shape


def test_errors_across_the_inputs_correlation_are_not_added_twice():
    """Two readings of one value are known better than either, and so is the target."""
    rng = np.random.default_rng(2)
    X = rng.normal(size=(2400, 1)) + 0.05 * rng.normal(size=(2400, 2))
    y = 5 * (X[:, 0] - X[:, 1]) + 0.1 * rng.normal(size=2400)
    noisy = X[400:] + 0.3 * rng.normal(size=(2000, 2))
    density = bm.fit_ml(LINEAR, X[:400], y[:400]).predict(noisy, X_error=0.3)
    low, high = density.interval(0.9)
    assert np.mean((low < y[400:]) & (y[400:] < high)) == pytest.approx(0.9, abs=0.03)
    assert density.std().max() < 0.4  # a plain average gives 2.1
