import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

import bayesmdn as bm
from bayesmdn.comparison.checks import MarginalLikelihood
from bayesmdn.comparison.checks.annealing import anneal
from bayesmdn.model.symmetries import log_symmetries
from tests import cases


def assert_near(found, truth, largest_error):
    assert found.reliable
    assert found.error < largest_error
    assert abs(found.estimate - truth) < 4 * found.error + 1e-4


@pytest.fixture(scope="module")
def regression():
    """A huge bias precision pins the noise at 1, which leaves a Gaussian integral."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 5)) @ (np.eye(5) + 0.4)
    y = X @ rng.normal(size=5) + rng.normal(size=30)
    prior = bm.Prior("single", alpha=0.5, bias_precision=1e10)
    model = bm.MDN(bm.Linear(bias=False), bm.Gaussian(1, scale="shared"), prior, standardise=False)
    truth = stats.multivariate_normal(cov=np.eye(30) + X @ X.T / 0.5).logpdf(y)
    return bm.fit_evidence(model, X, y), truth, X, y


@pytest.mark.parametrize(("start", "steps", "error"), [("prior", 110, 0.3), ("fit", 3, 0.01)])
def test_the_closed_form_of_linear_regression(regression, start, steps, error):
    fit, truth, *_ = regression
    found = bm.marginal_likelihood(fit, start=start, steps=steps, particles=6)
    assert_near(found, truth, error)
    assert found.difference == pytest.approx(truth - found.estimate, abs=1e-4)


def test_quadrature_of_a_skewed_posterior_under_the_smooth_prior():
    x, y = np.linspace(0.2, 2, 12), np.linspace(-0.1, 0.1, 12)
    prior = bm.Prior("smooth", alpha={"weights": 0.04, "smoothness": 0.01})
    kernels = bm.FixedGaussian(3, bounds=(0, 1))
    model = bm.MDN(bm.Linear(bias=False), kernels, prior, standardise=False)
    fit = bm.fit_evidence(model, x[:, None], y)

    axis = np.linspace(-24, 24, 49)
    w = np.stack(np.meshgrid(axis, axis, axis), axis=-1).reshape(-1, 3)
    densities = stats.norm([0, 0.5, 1], fit.problem.kernels.sd).pdf(y[:, None])
    likelihood = (special.softmax(w[:, None] * x[:, None], axis=2) * densities).sum(2).prod(1)
    precision = 0.04 * np.eye(3) + 0.01 * np.outer([1, -2, 1], [1, -2, 1])
    truth = np.log(likelihood @ stats.multivariate_normal(cov=np.linalg.inv(precision)).pdf(w))

    found = bm.marginal_likelihood(fit, steps=15, particles=100)
    assert found.start == "fit"
    assert_near(found, truth, 0.03)
    assert abs(fit.log_evidence - truth) > 4 * found.error


def test_the_copies_of_a_mode_are_counted_once():
    """Two clusters far apart give two separate modes, and an integral for each cluster."""
    rng = np.random.default_rng(0)
    y = np.repeat([-6.0, 6.0], 8) + rng.normal(size=16)
    x = rng.uniform(0.8, 1.2, 16)
    prior = bm.Prior("single", alpha=0.05, bias_precision=1e10)
    model = bm.MDN(bm.Linear(bias=False), bm.Gaussian(2, scale="shared"), prior, standardise=False)
    fit = bm.fit_evidence(model, x[:, None], y, n_members=2)

    truth = math.log(2)
    for own in (slice(8), slice(8, 16)):
        covariance = np.eye(8) + np.outer(x[own], x[own]) / 0.05
        truth += stats.multivariate_normal(cov=covariance).logpdf(y[own])
    contrast = np.linspace(-5, 5, 1001)
    gate = special.expit(contrast[:, None] * x * np.sign(y)).prod(axis=1)
    truth += np.log(0.01 * gate @ stats.norm(0, np.sqrt(2 / 0.05)).pdf(contrast))

    whole = bm.marginal_likelihood(fit, particles=6)
    assert (whole.start, whole.log_symmetries) == ("prior", pytest.approx(math.log(2)))
    assert_near(whole, truth, 0.25)
    assert_near(bm.marginal_likelihood(fit, start="fit", steps=5), truth, 0.05)
    assert abs(whole.log_evidence + whole.log_symmetries - truth) < 0.1


def test_the_error_bar_covers_the_truth():
    def log_ratio(x):  # N(1, 0.3²) in three dimensions, over N(0, 1)
        value = (-0.5 * ((x - 1) / 0.3) ** 2 - np.log(0.3) + 0.5 * x**2).sum(axis=1)
        return value, x - (x - 1) / 0.09

    runs = anneal(log_ratio, 3, np.linspace(0, 1, 31) ** 2, 800, 12, np.random.default_rng(0))
    results = [MarginalLikelihood(group, 0.0, 0.0, "prior") for group in runs.reshape(100, 8)]
    assert abs(np.exp(runs).mean() - 1) < 3 * stats.sem(np.exp(runs))
    assert 0.8 < np.std([found.estimate / found.error for found in results]) < 1.6


def test_too_few_steps_are_reported(regression):
    found = bm.marginal_likelihood(regression[0], start="prior", steps=2)
    assert not found.reliable
    assert "NOT reliable" in repr(found)


@pytest.mark.parametrize(
    ("network", "kernels", "count"),
    [
        ("rbf", "fixed", 1),
        ("moving-rbf", "one-gaussian", 1),
        ("mlp", "classes", 6 * 8),
        ("deep-mlp", "fixed", 6 * 2),
        ("linear", "tree", 2**3),
        ("heads", "gaussian", 2 * 4 * 6),
    ],
)
def test_symmetries(network, kernels, count):
    assert log_symmetries(cases.problem(network, kernels)[0]) == pytest.approx(math.log(count))


def test_a_fit_without_rows_asks_for_them(regression):
    fit, _, X, y = regression
    loaded = replace(fit, problem=bm.Problem(fit.problem.model, fit.problem.settled))
    with pytest.raises(ValueError, match="training rows"):
        bm.marginal_likelihood(loaded)
    again = bm.marginal_likelihood(loaded, X, y, steps=2)
    np.testing.assert_array_equal(again.runs, bm.marginal_likelihood(fit, steps=2).runs)


@pytest.mark.parametrize("bad", [{"start": "mode"}, {"steps": 0}, {"runs": 2}, {"particles": 1}])
def test_bad_arguments_are_named(regression, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        bm.marginal_likelihood(regression[0], **bad)


def test_alphas_of_single_units_are_refused():
    fit = bm.fit_evidence(cases.problem("mlp", "fixed", prior="per-unit")[0], n_members=1)
    with pytest.raises(ValueError, match="per-unit"):
        bm.marginal_likelihood(fit)
