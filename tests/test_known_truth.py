"""What users read off the default model, against the truth: means, spreads and tails."""

import warnings

import numpy as np
import pytest
from scipy import stats

import bayesmdn as bm
from comparisons import known_truth
from comparisons.known_truth import Case

GRID = np.linspace(-1.8, 1.8, 40)


def sine(n_rows, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, n_rows)
    return x, np.sin(2 * x) + rng.normal(0, noise, n_rows)


def line():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 200)
    return x, 2 * x + 0.01 * rng.normal(size=200)


def faults(found):
    """Coverage varies by 0.013 from the 500 test rows, and by 0.021 from 200 training rows."""
    checks = {
        "spread": known_truth.spread_is_right(found),
        "mean": not found["mean / median"] > 1.5,
        "tails": all(0.67 < found[side] < 1.5 for side in ("lower tail", "upper tail")),
        "coverage": abs(found["coverage"] - 0.9) < 3 * np.hypot(0.013, 0.021),
    }
    return [name for name, passed in checks.items() if not passed]


@pytest.mark.parametrize(
    "case",
    [
        Case("curve", 1.0, 200),
        Case("line", 0.001, 200),
        Case("partial", 0.01, 200),
        Case("three", 0.1, 300, 3),
        Case("line", 0.001, 200, 1, "circular"),
        Case("partial", 0.1, 200, 1, "circular"),
        Case("curve", 0.1, 200, 1, "vector"),
        Case("partial", 0.1, 200, 1, "vector"),
    ],
    ids=repr,
)
def test_the_default_model_is_right(case):
    found = known_truth.measure(case)
    assert found["converged"] and not faults(found)


def test_the_checks_catch_the_textbook_mixture():
    case, rng = Case("line", 0.01, 200), np.random.default_rng(0)
    fit = bm.fit_evidence(bm.MDN(kernels=bm.Gaussian(3, fade=False)), *case.simulate(200, rng))
    X, y = case.simulate(500, rng)
    found = known_truth.judge(case, fit.predict(X), X, y)
    assert {"spread", "mean", "tails"} <= set(faults(found))


@pytest.mark.parametrize(
    "model",
    [bm.MDN(), bm.MDN(kernels=bm.Gaussian(3)), bm.MDN(bm.Linear(), bm.Gaussian(3))],
    ids=["default", "spare kernels", "spare experts"],
)
def test_a_precise_line(model):
    density = bm.fit_evidence(model, *line()).predict([1.0])
    assert density.mean()[0] == pytest.approx(2, abs=0.003)
    assert density.std()[0] == pytest.approx(0.01, rel=0.25)
    assert density.ppf(0.0001)[0] == pytest.approx(1.963, abs=0.01)
    assert np.isnan(density.modes(3)[0, 1:]).all()


def test_sampled_spare_kernels_hold_no_mass():
    def median_std(kernels):
        model = bm.MDN(bm.MLP(3), kernels)
        with warnings.catch_warnings(action="ignore", category=bm.ConvergenceWarning):
            fit = bm.fit_mcmc(model, *line(), chains=2, draws=100, tune=100, cores=1)
        return np.median(fit.predict(GRID).std())

    assert median_std(bm.Gaussian(3)) == pytest.approx(0.01, rel=0.25)
    assert median_std(bm.Gaussian(3, fade=False)) > 0.03


@pytest.mark.parametrize("n_rows", [618, 619])
def test_one_more_row_leaves_the_spread(n_rows):
    fit = bm.fit_evidence(bm.MDN(), *sine(n_rows))
    assert np.median(fit.predict(GRID).std()) == pytest.approx(0.1, rel=0.1)


def test_rounded_targets_leave_no_mass_far_away():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, 200)
    y = np.round(np.sin(2 * np.pi * x) + 0.1 * rng.normal(size=200))
    with pytest.warns(bm.DataWarning, match="ties"):
        fit = bm.fit_evidence(bm.MDN(target=bm.Real()), x, y)
    assert fit.predict(np.linspace(0, 1, 50)).prob(-4, 4).min() > 1 - 1e-4


def test_spare_circular_kernels():
    x, _ = sine(200)
    y = np.random.default_rng(0).vonmises(1.0, 1e6, 200)
    density = bm.fit_evidence(bm.MDN(kernels=bm.VonMises(3)), x, y).predict(GRID)
    assert np.median(density.std()) == pytest.approx(0.001, rel=0.2)
    assert np.median(density.prob(0.99, 1.01)) > 1 - 1e-4


def test_a_rare_mode_keeps_its_own_share():
    x, y = sine(200, 0.05)
    y[:6] = 3 + y[:6] - np.sin(2 * x[:6])
    fit = bm.fit_evidence(bm.MDN(kernels=bm.Gaussian(2)), x, y)
    assert fit.predict(x).prob(2, 4).mean() == pytest.approx(0.03, abs=0.006)
    assert fit.predict(x, "map").prob(2, 4).mean() > 0.04


def test_a_surprising_row_is_not_impossible():
    x, y = sine(200)
    fit = bm.fit_evidence(bm.MDN(), x, y / 10 + 3 * x)
    density = fit.predict([0.0])
    surprise = density.mean() + 20 * density.std()
    assert stats.norm.logpdf(20) < -200 and density.logpdf(surprise)[0] > -15


def test_one_signal_among_a_hundred_columns():
    (x, y), (x_test, y_test) = sine(200), sine(1000, seed=1)
    noise = np.random.default_rng(2).normal(size=(1200, 99))
    fit = bm.fit_evidence(bm.MDN(), np.column_stack([x, noise[:200]]), y)
    assert -fit.predict(np.column_stack([x_test, noise[200:]])).logpdf(y_test).mean() < -0.4
    assert fit.relevance.index[0] == "x0"
