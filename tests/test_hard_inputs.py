"""Kinds of input that break density estimators, for fixed and for adaptive kernels."""

import tracemalloc
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import bayesmdn as bm
from bayesmdn.datasets import s_curve
from bayesmdn.posterior.outputs import averaging

X, y = s_curve(200)
X_TEST, Y_TEST = s_curve(500, seed=1)
GUESSING = {"fixed": bm.MDN(bm.RBF(5), bm.FixedGaussian(15)), "adaptive": bm.MDN()}
MODELS = {kind: replace(model, target=bm.Real()) for kind, model in GUESSING.items()}
CIRCULAR = {
    "fixed": bm.MDN(bm.RBF(4), bm.FixedVonMises(12, period=360)),
    "adaptive": bm.MDN(bm.MLP(3), bm.VonMises(2, period=360)),
}
ANGLES = 250 * y - 100
SAME = 1e-5  # in log density: the optimiser magnifies rounding

both = pytest.mark.parametrize("kind", MODELS)


def fitted(model, X, y, **options):
    return bm.fit_evidence(MODELS.get(model, model), X, y, **{"n_members": 1, **options})


def logpdf(model, X, y):
    return fitted(model, X, y).predict(X).logpdf(y)


@pytest.fixture(scope="module")
def base():
    return {kind: fitted(kind, X, y) for kind in MODELS}


@both
def test_units_change_nothing_but_the_jacobian(kind, base):
    moved = logpdf(kind, 50 * X - 7, 1000 * y + 1e6)
    assert_allclose(moved + np.log(1000), base[kind].predict(X).logpdf(y), atol=SAME)


@both
def test_units_change_nothing_where_the_bounds_move_with_them(kind):
    found = logpdf(replace(MODELS[kind], target=bm.Bounded(1e6, 1e6 + 1000)), X, 1000 * y + 1e6)
    expected = logpdf(replace(MODELS[kind], target=bm.Bounded(0, 1)), X, y)
    assert_allclose(found + np.log(1000), expected, atol=SAME)


@both
@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(st.floats(-6, 6), st.floats(-1e3, 1e3), st.floats(-6, 6), st.integers(0, 100))
def test_the_likelihood_ignores_units_and_the_order_of_rows(
    kind, base, x_power, shift, y_power, seed
):
    order = np.random.default_rng(seed).permutation(200)
    first = base[kind].problem  # whose model has its number of kernels, which spares the trials
    second = first.model.bind((X[order] + shift) * 10**x_power, (y[order] + shift) * 10**y_power)
    w = np.random.default_rng(seed).normal(size=first.n_weights)
    assert second.error(w) - 200 * y_power * np.log(10) == pytest.approx(first.error(w), rel=1e-6)


@both
@pytest.mark.parametrize("form", [lambda v: v[:, None], list, pd.Series, np.float32, np.int64])
def test_the_form_of_y_changes_nothing(kind, form):
    whole = np.round(1e5 * y)
    model = GUESSING[kind]
    assert model.bind(X, form(whole)).fingerprint == model.bind(X, whole).fingerprint


@both
def test_rows_go_by_position_and_columns_by_name(kind):
    index = np.random.default_rng(0).permutation(200)
    table = pd.DataFrame({"a": X[:, 0], "b": np.cos(index)}, index=index)
    fit = fitted(kind, table, pd.Series(y))
    expected = fitted(kind, table.to_numpy(), y).predict(table.to_numpy()).logpdf(y)
    assert_allclose(fit.predict(table[["b", "a"]]).logpdf(y), expected, atol=SAME)
    with pytest.raises(ValueError, match="'b'"):
        fit.predict(table[["a"]])


@both
def test_one_huge_target_is_named_and_the_rest_are_fitted_as_without_it(kind):
    others = np.arange(200) != 17
    with pytest.warns(bm.DataWarning, match="row 17"):
        found = logpdf(kind, X, np.where(others, y, 1e6))
    assert np.isfinite(found).all()
    assert_allclose(found[others], logpdf(kind, X[others], y[others]), atol=SAME)


def test_one_huge_target_does_not_change_the_kind():
    others = np.arange(200) != 17
    with pytest.warns(bm.DataWarning, match="row 17"):
        found = GUESSING["fixed"].bind(X, np.where(others, y, 1e6))
    assert found.model.target == GUESSING["fixed"].bind(X[others], y[others]).model.target


@both
def test_far_from_the_data(kind, base):
    fit, far = base[kind], X.mean() + np.array([[100.0], [-100.0]]) * X.std()
    assert np.isfinite(fit.predict(X[:2]).logpdf([1e6, -1e6])).all()
    assert np.isfinite(fit.predict(far).logpdf([0.5, 0.5])).all()
    assert fit.outside(far).all()
    assert fit.outside(X_TEST).mean() < 0.05

    gaussian, problem = fit.posterior[0], fit.problem
    outputs = averaging(problem.network, problem.kernels, gaussian, fit.points, moderated=True)

    def variance(inputs):
        features = fit.problem.network.features(fit.problem.encode(inputs))
        return np.einsum("iin->n", outputs.moments(features)[1])

    assert variance(far).min() >= np.median(variance(X))


@both
def test_six_whole_values_get_their_probabilities(kind):
    masses = fitted(GUESSING[kind], X, np.round(5 * y)).predict(X_TEST).pdf_grid(np.arange(6))
    assert_allclose(masses.sum(axis=1), 1)
    assert_allclose(masses.mean(axis=0), [0.1, 0.2, 0.2, 0.2, 0.2, 0.1], atol=0.06)


@both
def test_no_kernel_is_narrower_than_half_the_rounding(kind):
    with pytest.warns(bm.DataWarning, match="distinct|tie"):
        fit = fitted(kind, X, np.round(5 * y).astype(int))
    for method in ("map", "moderated"):
        assert fit.predict(X_TEST, method).chunks.mixture(np.arange(500)).sds.min() >= 0.5 - 1e-12


@both
def test_a_point_mass_gets_its_share_and_the_rest_is_still_fitted(kind):
    zero = np.arange(200) % 5 < 2
    density = fitted(GUESSING[kind], X, np.where(zero, 0.0, 1 + y), n_members=2).predict(X_TEST)
    assert density.pdf(np.zeros(500)).mean() == pytest.approx(0.4, abs=0.06)
    assert density.logpdf(1 + Y_TEST).mean() > np.log(0.6) + 0.3  # a uniform density gives 0


@both
@pytest.mark.parametrize("seed", range(3))
def test_two_modes_unrelated_to_x(kind, seed):
    rng = np.random.default_rng(seed)
    targets = rng.permutation(np.tile([-2, 2], 100)) + 0.1 * rng.normal(size=200)
    density = fitted(kind, X, targets, seed=seed, n_members=None).predict(X[:40])
    for low, high in ((-2.7, -1.3), (1.3, 2.7)):
        assert density.prob(low, high).mean() == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    "model",
    [
        bm.MDN(kernels=bm.FixedGaussian(20)),
        bm.MDN(bm.MLP(50), bm.FixedGaussian(8)),
        bm.MDN(bm.MLP(3), bm.Gaussian(20)),
        bm.MDN(bm.MLP(50)),
    ],
)
def test_a_model_far_too_large_for_its_rows(model):
    found = fitted(model, X[:30], y[:30], n_members=2).predict(X_TEST).logpdf(Y_TEST).mean()
    assert found > stats.norm.logpdf(Y_TEST, y[:30].mean(), y[:30].std()).mean() - 0.3


@pytest.mark.parametrize("kernels", [bm.FixedGaussian(8), bm.Gaussian(2)])
@pytest.mark.parametrize("network", [bm.RBF(20), bm.RBF(4, learn_centres=True), bm.MLP(3)])
def test_few_distinct_rows_and_useless_columns(network, kernels):
    coarse = np.round(3 * X)
    inputs = np.hstack([coarse, coarse, np.ones_like(X)])
    found = logpdf(bm.MDN(network, kernels), inputs, y).mean()
    assert found > stats.norm.logpdf(y, y.mean(), y.std()).mean()


@pytest.mark.parametrize("kernels", [bm.FixedGaussian(3), bm.Gaussian(3, covariance="full")])
def test_as_many_rows_as_kernels_and_targets(kernels):
    inputs, targets = np.random.default_rng(0).normal(size=(2, 3, 3))
    density = fitted(bm.MDN(kernels=kernels), inputs, targets).predict(inputs)
    assert density.mean().shape == (3, 3)
    assert density.sample(3).shape == (3, 3, 3)
    assert np.isfinite(density.logpdf(targets)).tolist() == [True] * 3


@both
@pytest.mark.parametrize(
    ("inputs", "targets", "message"),
    [
        (X, np.ones(200), "constant|same value"),
        (X[:0], y[:0], "no rows"),
        (X, y[:-1], "199"),
        (np.where(np.arange(200)[:, None] == 5, np.inf, X), y, "infinit.*5"),
        (X, np.where(np.arange(200) == 6, np.inf, y), "infinit.*6"),
        (X, np.where(np.arange(200) == 7, np.nan, y), "7"),
    ],
)
def test_unusable_data_is_refused_with_its_cause(kind, inputs, targets, message):
    with pytest.raises(ValueError, match=message):
        fitted(kind, inputs, targets)


@pytest.mark.parametrize("kappa", [1e3, 1e6])
def test_a_high_concentration_is_recovered(kappa):
    angles = 1 + np.random.default_rng(0).normal(size=200) / np.sqrt(kappa)
    found = logpdf(bm.MDN(bm.Linear(), bm.VonMises(1)), X, angles).mean()
    assert found == pytest.approx(stats.vonmises.logpdf(angles, kappa, 1).mean(), abs=0.03)


@both
def test_angles_may_be_written_in_any_turn(kind):
    angles = np.where(np.arange(200) < 2, 0.0, ANGLES)
    rewritten = np.where(np.arange(200) < 2, 360 * (1 + np.arange(200)), angles % 360)
    assert_allclose(
        logpdf(CIRCULAR[kind], X, rewritten), logpdf(CIRCULAR[kind], X, angles), atol=SAME
    )


@pytest.mark.parametrize(("kind", "turn"), [("fixed", 150.0), ("adaptive", 133.7)])
def test_turned_angles_give_the_fit_turned(kind, turn):
    first, second = (
        fitted(CIRCULAR[kind], X, angles).predict(X).logpdf(angles)
        for angles in (ANGLES, ANGLES + turn)
    )
    assert_allclose(first, second, atol=SAME)


@pytest.mark.parametrize("kernels", [bm.FixedVonMises(8), bm.VonMises(2)])
def test_degrees_with_the_default_period(kernels):
    with pytest.raises(ValueError, match="period=360"):
        bm.MDN(kernels=kernels).bind(X, ANGLES % 360)


def test_ordinary_data_gives_no_warning():
    with warnings.catch_warnings(action="error"):
        assert all(np.isfinite(logpdf(kind, X, y)).all() for kind in MODELS)


def test_many_kernels_and_rows_take_bounded_memory():
    fit = fitted(bm.MDN(bm.Linear(), bm.FixedGaussian(200)), X, y, refine=0, max_rounds=2)
    inputs, targets = s_curve(100_000)
    tracemalloc.start()
    found = fit.predict(inputs, "map").logpdf(targets)
    fit.predict(inputs[:1000]).logpdf(targets[:1000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.isfinite(found).all()
    assert peak < 300e6
