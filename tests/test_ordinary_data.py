"""Slips, codes and odd scales in ordinary tables must not change the answer for other rows."""

import copy
import math
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import bayesmdn as bm
from bayesmdn.descriptions import from_toml, to_toml

pytestmark = pytest.mark.filterwarnings("ignore::bayesmdn.ConvergenceWarning")

MODELS = {"default": bm.MDN(), "fixed": bm.MDN(kernels=bm.FixedGaussian(30))}
OPTIONS = {"default": {"n_members": 2}, "fixed": {"refine": 0}}
LINEAR = bm.MDN(bm.Linear(), bm.Gaussian(1, scale="constant"))
OLD = Path(__file__).parent / "storage" / "version_1"
both = pytest.mark.parametrize("kind", MODELS)


def sine(n, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, n)
    return x, np.sin(2 * x) + rng.normal(0, 0.1, n)


X, Y = sine(200, 0)
X_TEST, Y_TEST = sine(600, 1)
NOISE = np.random.default_rng(2).normal(size=200)


def put(values, rows, value):
    changed = np.array(values)
    changed[rows] = value
    return changed


def fitted(model, X, y):
    return bm.fit_evidence(MODELS.get(model, model), X, y, **OPTIONS.get(model, {}))


def nll(fit, inputs=X_TEST):
    return -fit.predict(inputs).logpdf(Y_TEST).mean()


@pytest.fixture(scope="module")
def clean():
    return {kind: fitted(kind, X, Y) for kind in MODELS}


@both
@pytest.mark.parametrize(
    ("rows", "value"), [(7, -9999), (7, 100), (slice(7, 17), 99), (slice(7, 67), -9999)]
)
def test_wild_inputs_are_named_and_cost_the_other_rows_little(kind, rows, value, clean):
    with pytest.warns(bm.DataWarning, match=rf"rows? 7 \({value}"):
        fit = fitted(kind, put(X, rows, value), Y)
    assert nll(fit) < nll(clean[kind]) + 0.05
    assert f"7 ({value}" in fit.summary()
    assert fit.outside([-5.0, 5.0, 1e300, -1e300]).all()
    assert fit.outside(X_TEST).mean() < 0.03


@both
@pytest.mark.parametrize("stretch", [np.exp, np.sinh, lambda x: 5 - np.exp(x)])
def test_an_input_over_six_decades(kind, stretch, clean):
    fit = fitted(kind, stretch(3 * X), Y)
    assert nll(fit, stretch(3 * X_TEST)) < nll(clean[kind]) + 0.05
    assert fit.outside([-1e5, 1e5]).all()


@pytest.mark.parametrize("standardise", [True, False])
@pytest.mark.parametrize("inputs", [np.exp(3 * X), put(X, 7, 100)])
def test_a_true_line_stays_a_line(inputs, standardise):
    model = bm.MDN(LINEAR.network, LINEAR.kernels, standardise=standardise)
    fit = fitted(model, inputs, 2 * inputs + 0.1 * NOISE)
    assert_allclose(fit.predict([1.0, 50.0, 300.0]).mean(), [2, 100, 600], rtol=0.02)
    assert fit.problem.settled.n_rows == 200


def test_the_default_network_bends_only_the_input_that_is_not_linear():
    table = pd.DataFrame({"a": np.exp(3 * X), "b": np.exp(3 * X[::-1]), "c": NOISE[::-1]})
    problem = bm.MDN(kernels=bm.Gaussian(1)).bind(table, table.a / 50 + Y[::-1] + table.c)
    assert list(problem.settled.encoder.warps) == ["b"]


def test_a_wild_input_does_not_tilt_a_line():
    with pytest.warns(bm.DataWarning, match="row 7"):
        fit = fitted(LINEAR, put(X, 7, -9999), 2 * X + 0.1 * NOISE)
    density = fit.predict([-1.0, 1.0])
    assert_allclose(density.mean(), [-2, 2], atol=0.03)
    assert_allclose(density.std(), 0.1, rtol=0.15)


def test_fits_that_bend_differently_are_of_the_same_rows():
    bent, straight = (model.bind(np.exp(3 * X), Y) for model in (MODELS["fixed"], LINEAR))
    assert bent.settled.encoder.warps and not straight.settled.encoder.warps
    assert bent.settled.rows_digest == straight.settled.rows_digest


@both
def test_an_absurd_input_gives_a_finite_density(kind, clean):
    far = [1e300, -1e300, 1.7e308]
    with warnings.catch_warnings(action="error"):
        density = clean[kind].predict(far)
        assert np.isfinite([density.logpdf(np.zeros(3)), density.mean(), density.std()]).all()
        assert clean[kind].outside(far).all()


@pytest.mark.parametrize("name", ["committee", "fixed", "mcmc", "ml", "sketch", "vector"])
def test_an_absurd_input_to_an_old_fit(name):
    fit, table = bm.load(OLD / f"{name}.bmdn"), pd.read_csv(OLD / "rows.csv")
    number = next(code.name for code in fit.problem.settled.encoder.codes if code.kind == "number")
    far = table.assign(**{number: 1e300})
    with warnings.catch_warnings(action="ignore", category=bm.DataWarning):
        density = fit.predict(far)
        assert np.isfinite(density.logpdf(np.zeros_like(density.mean()))).all()
        assert fit.outside(far).all()


def test_a_gap_that_training_never_had_is_outside(clean):
    with pytest.warns(bm.DataWarning, match="missing"):
        assert clean["fixed"].outside([0.0, np.nan]).tolist() == [False, True]


@pytest.mark.parametrize("model", [bm.MDN(kernels=bm.Gaussian(2)), MODELS["fixed"]])
@pytest.mark.parametrize(("rows", "value"), [(7, 9999), (7, 100), (7, 20), (slice(7, 27), -999)])
def test_wild_targets_are_named_and_left_out(model, rows, value):
    with pytest.warns(bm.DataWarning, match=rf"outlier in rows? 7 \({value}"):
        found = model.bind(X, put(Y, rows, value))
    without = model.bind(np.delete(X, rows), np.delete(Y, rows))
    assert found.fingerprint == without.fingerprint


@both
def test_intervals_are_as_if_clean_despite_a_wild_target(kind, clean):
    with pytest.warns(bm.DataWarning):
        fit = fitted(kind, X, put(Y, 7, 20))
    # One row fewer can tip the choice among equally good numbers of kernels, so hold that fixed.
    same = bm.fit_evidence(fit.problem.model, X, Y, **OPTIONS[kind])
    found, expected = (np.diff(f.predict(X_TEST).interval(0.9), axis=0) for f in (fit, same))
    assert np.median(found / expected) == pytest.approx(1, abs=0.05)
    assert nll(fit) < nll(clean[kind]) + 0.05
    assert "199 rows" in fit.summary() and "row 7 (20" in fit.summary()


def test_rows_stay_coherent_when_one_is_left_out(tmp_path):
    inputs, targets = put(X, 3, 99), np.c_[Y, put(2 * X + NOISE, 7, 1e6)]
    with pytest.warns(bm.DataWarning):
        fit = fitted(bm.MDN(bm.Linear(), bm.Gaussian(1)), inputs, targets)
    bm.save(fit, tmp_path / "fit")
    loaded = bm.load(tmp_path / "fit")
    assert_array_equal(loaded.predict(inputs).mean(), fit.predict(inputs).mean())
    problem = loaded.problem.with_rows(inputs, targets)
    assert_array_equal(problem.rows.y, np.delete(targets, 7, axis=0))
    with pytest.raises(ValueError, match="not the 199 rows"):
        loaded.problem.with_rows(inputs, targets + 1)
    for other in (-targets, -problem.rows.y):
        assert_array_equal(problem.with_targets(other).rows.y, -problem.rows.y)
    assert problem.with_targets(-targets).with_rows(inputs, -targets).has_rows


def test_without_standardising_every_row_stays():
    model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
    with pytest.warns(bm.DataWarning, match="row 7.*stays"):
        problem = model.bind(put(X, 3, 99), put(Y, 7, 9999))
    assert_array_equal(problem.rows.x[:, 0], put(X, 3, 99))


def test_a_long_tail_under_a_fixed_grid_is_drawn_in():
    y = np.exp(3 * NOISE)
    found = fitted(MODELS["fixed"], X, y).predict(X).logpdf(y)
    assert found.mean() > stats.lognorm(3).logpdf(y).mean() - 0.2


def test_a_chance_tie_sets_no_resolution():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 100, 200)
    y = (2 * x + 0.02 * rng.normal(size=200)).round(2)
    assert len(np.unique(y)) == 199
    fit = fitted(LINEAR, x, y)
    assert fit.problem.settled.resolution == pytest.approx(0.01)
    assert np.diff(fit.predict(x).interval(0.9), axis=0).mean() == pytest.approx(0.07, abs=0.01)


def test_a_repeated_row_leaves_the_intervals_alone():
    x, y = X[:30], 2 * X[:30] + 0.001 * NOISE[:30]
    once, twice = (fitted(LINEAR, x[rows], y[rows]) for rows in (np.r_[:30], np.r_[:30, 4]))
    assert_allclose(twice.predict(x).std(), once.predict(x).std(), rtol=0.1)


@pytest.mark.parametrize(
    "weights", [np.full(200, 1 / 200), np.exp(NOISE) / 50, np.r_[0.9, [5e-4] * 199]]
)
def test_weights_that_are_shares_are_refused(weights):
    with pytest.raises(ValueError, match=r"Weights are counts.*sample_weight.mean\(\)"):
        LINEAR.bind(X, Y, sample_weight=weights)


@pytest.mark.parametrize("weights", [np.full(200, 0.25), (X + 2) / 4, np.exp(-50 * X**2)])
def test_fractional_weights_of_ordinary_size_are_kept(weights):
    assert_array_equal(LINEAR.bind(X, Y, sample_weight=weights).rows.weights, weights)


def angles(values, **options):
    return bm.MDN(bm.Linear(), bm.VonMises(1, **options)).bind(X, values)


@pytest.mark.parametrize(
    "values", [59 + 5 * NOISE, 3 * (X + 2), 6 * (X + 2), np.round(1.5 * (X + 2))]
)
def test_angles_that_do_not_fit_the_default_period_are_refused(values):
    with pytest.raises(ValueError, match="period=360 for degrees"):
        angles(values)


@pytest.mark.parametrize(
    "values", [X * np.pi / 2, (X + 2) * np.pi / 2, (X + 2) * np.pi / 2 + 0.3 * NOISE]
)
def test_radians_need_no_period(values):
    assert angles(values).family.period == math.tau


def test_the_resolution_of_signed_radians():
    assert angles((1.5 * X).round(1)).settled.resolution == pytest.approx(0.1)


def test_a_period_that_was_given_is_believed():
    unwound = 3 * (X + 2)
    assert_allclose(angles(unwound, period=math.tau).rows.y[:, 0], unwound % math.tau)
    model = bm.MDN(bm.Linear(), bm.VonMises(1))
    for same in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        with pytest.raises(ValueError, match="default period"):
            same.bind(X, unwound)
    assert from_toml(to_toml(model))[0].bind(X, unwound).family.period == math.tau


def test_a_turn_of_radians_is_no_direction_in_degrees():
    with pytest.raises(ValueError, match="one turn in radians"):
        angles(X * np.pi / 2, period=360)
    with pytest.warns(bm.DataWarning, match="radians"):
        angles(NOISE, period=360)


@pytest.mark.parametrize(
    ("values", "code", "period"),
    [(90 + 10 * NOISE, code, 360) for code in (999, -999, 9999, 990, -99, 999.9)]
    + [(90 * (X + 2), 999, 360), (6 * (X + 2), 99, 24)],
)
def test_a_code_among_angles_is_refused_by_name(values, code, period):
    with pytest.raises(ValueError, match=rf"is {code} in rows 0, 1"):
        angles(put(values, slice(14), code), period=period)


@pytest.mark.parametrize("other", [-10, 370, 720, 1080, 710])
def test_angles_on_other_turns_are_legal(other):
    problem = angles(put(90 + 10 * NOISE, slice(14), other), period=360)
    assert problem.rows.y[0, 0] == other % 360


def test_the_score_of_an_angle_goes_round_the_circle():
    direction = (10 * X + NOISE) % 360
    estimator = bm.MDNRegressor(bm.MDN(bm.Linear(), bm.VonMises(1, period=360)), random_state=0)
    score = estimator.fit(X[:, None], direction).score(X[:, None], direction)
    assert score == pytest.approx(1 - NOISE.var() / (10 * X + NOISE).var(), abs=0.002)
