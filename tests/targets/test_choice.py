"""What the training rows are taken to show of the target, and what they are not."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import special

import bayesmdn as bm

ROWS = 300
RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, ROWS)
NOISE, CHANCE = RNG.normal(size=ROWS), RNG.random(ROWS)
LINE = X + 0.6 * NOISE
POISSON = RNG.poisson(np.exp(1 + X))


def bound(y, X=X, target=None, **options):
    with warnings.catch_warnings(action="error"):
        return bm.MDN(bm.Linear(), bm.Gaussian(1), target=target).bind(X, y, **options)


def read(y, **options):
    """The least and greatest values, which of them have a point mass, and the step."""
    (transform,) = bound(y, **options).settled.transforms
    return transform.low, transform.high, transform.atoms, transform.step


INF, NONE = np.inf, (False, False)
FREE = -INF, INF, NONE, 0
READINGS = {
    "plain": (LINE, FREE),
    "a temperature that stayed above zero": (15 + 4 * LINE, FREE),
    "a ratio near a half": (0.5 + 0.1 * LINE, FREE),
    "finely rounded": (np.round(LINE, 2), FREE),
    "prices": (np.exp(12 + LINE), (0, INF, NONE, 0)),
    "whole prices": (np.round(np.exp(12 + LINE)), (0, INF, NONE, 0)),
    "debts": (-np.exp(LINE), (-INF, 0, NONE, 0)),
    "proportions": (special.expit(3 * LINE), (0, 1, NONE, 0)),
    "percentages": (100 * special.expit(3 * LINE), (0, 100, NONE, 0)),
    "rain": (np.where(CHANCE < 0.6, 0, np.exp(LINE)), (0, INF, (True, False), 0)),
    "clipped by an instrument": (np.minimum(LINE, 0.8), (-INF, 0.8, (False, True), 0)),
    "cloud cover": (np.clip(0.5 + LINE / 2, 0, 1), (0, 1, (True, True), 0)),
    "full marks": (np.minimum(80 + 15 * LINE, 100), (0, 100, (False, True), 0)),
    "amounts that end near 100": (90 * np.abs(NOISE) / np.abs(NOISE).max(), (0, INF, NONE, 0)),
    "differences of counts": (np.round(2 * LINE), (-INF, INF, NONE, 1)),
    "coarsely rounded": (np.round(X + 0.1 * NOISE + 0.1, 0) / 4, (-0.25, 0.25, NONE, 0.25)),
}


@pytest.mark.parametrize("name", READINGS)
def test_the_kind_is_read_from_the_rows(name):
    y, expected = READINGS[name]
    assert read(y) == expected


def test_counts_and_ratings():
    assert isinstance(counts := bound(POISSON).model.target, bm.Count)
    assert counts.bounds == (0, INF)
    assert bound(np.clip(np.round(3 + 2 * LINE), 1, 5)).model.target.bounds == (1, 5)


@pytest.mark.parametrize(
    ("y", "name"),
    [
        (LINE, "identity"),
        (np.exp(2 * LINE), "log"),
        (special.ndtr(2 * LINE), "probit"),
        (X + np.tan(np.pi * (CHANCE - 0.5)), "asinh"),
    ],
)
def test_the_map_is_the_one_that_made_the_target(y, name):
    assert bound(y).model.target.map == name


@pytest.mark.parametrize("seed", range(3))
def test_spare_kernels_do_not_stand_in_for_a_heavy_tail(seed):
    y = 2 * X + 0.3 * np.random.default_rng(seed).standard_cauchy(ROWS)
    with warnings.catch_warnings(action="ignore", category=bm.DataWarning):
        assert bm.MDN(bm.Linear()).bind(X, y).model.target.map == "asinh"


def test_a_line_in_a_long_tailed_input_needs_no_map():
    x = np.sinh(2 * NOISE)
    assert bound(2 * x + CHANCE, X=x).model.target == bm.Real()


def test_a_second_mode_is_no_long_tail():
    y = 0.1 * LINE + 10 * (CHANCE < 0.1)
    assert bm.MDN(bm.Linear(), bm.Gaussian(2)).bind(X, y).model.target == bm.Real()


@pytest.mark.parametrize("name", ["prices", "rain", "clipped by an instrument"])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_units_change_nothing(name, unit):
    y = READINGS[name][0] + 0.0
    first, second = bound(y), bound(unit * y)
    assert first.model.target.map == second.model.target.map
    np.testing.assert_allclose(first.likelihood.targets[0], second.likelihood.targets[0], atol=1e-6)


def test_rows_count_by_their_weights():
    y = np.exp(LINE)
    y[0], weights = 0, np.ones(ROWS)
    assert read(y)[2] == NONE
    weights[0] = 50
    assert read(y, sample_weight=weights)[2] == (True, False)
    y[0], weights[0] = -5, 0
    assert read(y, sample_weight=weights)[0] == 0


def test_each_column_of_a_vector_has_its_own_kind():
    y = pd.DataFrame(
        {"mass": np.exp(2 * LINE), "share": special.expit(10 * CHANCE - 5), "z": NOISE}
    )
    assert [kind.bounds for kind in bound(y).model.target] == [(0, INF), (0, 1), (-INF, INF)]
    stated = bound(y, target={"z": bm.Bounded(-9, 9)}).model.target
    assert [kind.map for kind in stated] == ["log", "probit", "softplus"]


def test_in_a_box_a_parameter_that_is_pinned_down_keeps_its_straight_line():
    """A probit would make the first one's width depend on its place, and leave the second flat."""
    rng = np.random.default_rng(0)
    theta = rng.uniform(-1, 1, (400, 2))
    x = theta[:, 0] + rng.normal(0, 0.02, 400)
    fit = bm.fit_evidence(bm.MDN(target=bm.Bounded(-1, 1)), x, theta)
    assert [kind.map for kind in fit.problem.model.target] == ["softplus", "probit"]
    density = fit.predict([-0.9, 0.0, 0.9])
    np.testing.assert_allclose(density.std()[:, 1], 3**-0.5, rtol=0.2)
    np.testing.assert_allclose(density.std()[1, 0], 0.02, rtol=0.2)
    # Near a bound, a thousandth of the mass across the box can double the first one's `std()`.
    widths = [density.marginal(j).ppf(0.95) - density.marginal(j).ppf(0.05) for j in (0, 1)]
    np.testing.assert_allclose(widths, [[3.29 * 0.02] * 3, [1.8] * 3], rtol=0.2)
    assert (np.abs(fit.predict([-1.05, 1.05]).sample(2000)) < 1).all()
    stated = bm.MDN(kernels=bm.Gaussian(1), target=bm.Bounded(-1, 1, map="probit"))
    assert stated.bind(x, theta).model.target.map == "probit"


def noisy_box(noise, n_rows=400):
    rng = np.random.default_rng(0)
    theta = rng.uniform(0, 1, (n_rows, 2))
    return theta + rng.normal(0, noise, theta.shape), theta


@pytest.mark.parametrize(
    ("noise", "kernels"), [(0.03, None), (0.07, None), (0.03, bm.FixedGaussian(8))]
)
def test_draws_do_not_pile_up_on_the_walls_of_a_box(noise, kernels):
    """The truth is 0.02%. A bend that is much narrower than the kernels gives 1% to 6%."""
    x, theta = noisy_box(noise)
    fit = bm.fit_evidence(bm.MDN(kernels=kernels, target=bm.Bounded(0, 1)), x, theta, n_members=1)
    draws = fit.predict(x).sample(100)
    assert np.mean(np.minimum(draws, 1 - draws) < 1e-4) < 0.003


@pytest.mark.parametrize("width", [1e-3, 1e6])
def test_the_modes_in_a_box_do_not_depend_on_its_units(width):
    x, theta = noisy_box(0.03, 150)

    def modes(width):
        box, kernels = bm.Bounded(0, width, map="softplus"), bm.Gaussian(1, covariance="full")
        fit = bm.fit_evidence(bm.MDN(bm.Linear(), kernels, target=box), x, width * theta)
        return fit.predict([[0.5, 0.01], [0.5, 0.06], [0.3, 0.5]]).modes(1) / width

    np.testing.assert_allclose(modes(width), modes(1.0), atol=1e-4)


@pytest.mark.parametrize("name", ["prices", "rain", "coarsely rounded"])
def test_the_settled_kind_can_be_stated_again(name):
    first = bound(y := READINGS[name][0])
    assert bound(y, target=first.model.target).fingerprint == first.fingerprint


def test_nothing_is_guessed_where_the_user_has_spoken():
    rain = READINGS["rain"][0]
    with pytest.warns(bm.DataWarning, match="exactly 0 in"):
        for options in {"target": bm.Real()}, {"standardise": False}:
            problem = bm.MDN(bm.Linear(), bm.Gaussian(1), **options).bind(X, rain)
            assert problem.settled.transforms[0].is_plain


def test_the_summary_says_what_was_read():
    fit = bm.fit_evidence(bound(pd.Series(READINGS["rain"][0], name="rain")))
    assert "rain was read as a number of at least 0, with a point mass at 0" in fit.summary()
    fit = bm.fit_evidence(bound(POISSON, target=bm.Count(map="sqrt")))
    assert "y is a whole number of at least 0, fitted on the sqrt scale" in fit.summary()


@pytest.mark.parametrize("noise", [0.5, 0.001])
def test_beside_a_point_mass_kernels_have_a_floor_well_below_the_noise(noise):
    y = np.where(CHANCE < 0.5, 0, 5 + X + noise * NOISE)
    model = bm.MDN(bm.Linear(), bm.Gaussian(2), target=bm.Bounded(0, map="identity"))
    kernels = model.bind(X, y).kernels
    narrowest = kernels.mixture(np.full((kernels.n_outputs, 1, 1), -50.0)).widths.min()
    assert 0.05 * noise < narrowest < 0.4 * noise
