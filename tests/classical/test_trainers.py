"""Each trainer against an independent solution."""

from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge

import bayesmdn as bm
from bayesmdn.classical import em, trainers
from bayesmdn.model.objective import NegativeLogPosterior
from bayesmdn.optimise import evaluate
from bayesmdn.priors.weight_prior import PriorBasis
from tests.cases import KERNELS, data, differences, problem, random_weights

REGRESSION = bm.MDN(bm.Linear(), bm.Gaussian(1, scale="constant"), standardise=False)
ADAPTIVE = [name for name in KERNELS if KERNELS[name][0].adaptive]


def objective_of(bound, precision=0.0):
    return NegativeLogPosterior(bound.likelihood, PriorBasis(), np.full(bound.n_weights, precision))


def classes(count, n=120):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 3)) + 0.5
    return X, (X @ rng.normal(size=(3, count)) + rng.gumbel(size=(n, count))).argmax(axis=1)


@pytest.mark.parametrize("method", ["quasi-newton", "irls", "em", "gradient"])
def test_one_gaussian_is_weighted_least_squares(method):
    X, y = data("real", 60)
    weight = np.random.default_rng(1).uniform(0.5, 2, 60)
    fit = bm.fit_ml(REGRESSION, X, y, method=method, sample_weight=weight, tolerance=1e-10)
    line = Ridge(0).fit(X, y, weight).predict(X)
    assert fit.converged and fit.method == method
    assert_allclose(fit.predict(X).mean(), line, atol=1e-3)
    assert_allclose(fit.predict(X).std() ** 2, np.average((y - line) ** 2, weights=weight), 1e-3)


def test_decay_is_ridge_regression_at_the_fitted_noise():
    X, y = data("real", 60)
    density = bm.fit_ml(REGRESSION, X, y, decay=2.0, tolerance=1e-12).predict(X)
    ridge = Ridge(2 * 2.0 * density.std()[0] ** 2).fit(X, y)
    assert_allclose(density.mean(), ridge.predict(X), atol=1e-5)


@pytest.mark.parametrize(("batch_size", "passes"), [(10, 80), (1, 25)])
def test_mini_batch_and_online_descent_approach_the_optimum(batch_size, passes):
    X, y = data("real", 60)
    model = bm.MDN(REGRESSION.network, REGRESSION.kernels)
    fit = bm.fit_ml(model, X, y, method="gradient", batch_size=batch_size, max_steps=passes)
    residuals = y - Ridge(0).fit(X, y).predict(X)
    best = -stats.norm.logpdf(residuals, scale=residuals.std()).mean()
    assert fit.history["training"].iloc[-1] == pytest.approx(best, abs=0.01)
    assert fit.history["training"].iloc[0] > best + 0.5


def test_small_moves_on_batches_add_up_to_the_whole_gradient():
    bound, _, _ = problem("mlp", "gaussian", weighted=True)
    objective = objective_of(bound, 0.3)
    point, rng = evaluate(objective, random_weights(bound)), np.random.default_rng(0)
    whole = trainers.one_pass(objective, point, 1e-7, None, rng) - point.position
    batches = trainers.one_pass(objective, point, 1e-7, 6, rng) - point.position
    assert_allclose(batches, 4 * whole, atol=1e-4 * np.abs(whole).max())


def test_a_learning_rate_that_overflows_is_lowered():
    X, y = data("real", 60)
    fit = bm.fit_ml(
        REGRESSION, X, y, method="gradient", learning_rate=1e6, batch_size=30, max_steps=20
    )
    assert np.isfinite(fit.weights).all()
    assert fit.history["cost"].is_monotonic_decreasing and fit.history["cost"].is_unique


@pytest.mark.parametrize(("count", "factor"), [(2, 2.0), (4, 1.0)])
def test_map_probabilities_are_logistic_regression(count, factor):
    X, y, alpha = *classes(count), 3.0
    prior = bm.Prior("single", alpha=alpha, bias_precision=1e-9)
    model = bm.MDN(bm.Linear(), bm.Categorical(), prior, standardise=False)
    expected = LogisticRegression(C=factor / alpha, tol=1e-12, solver="newton-cg").fit(X, y)
    by_evidence = bm.fit_evidence(model, X, y, refine=0).predict(X, "map")
    by_irls = bm.fit_ml(model, X, y, decay=alpha / 2)
    assert by_irls.method == "irls"
    for density in by_evidence, by_irls.predict(X):
        assert_allclose(density.mixing(), expected.predict_proba(X), atol=1e-6)


def test_irls_without_a_penalty_takes_few_steps():
    X, y = classes(3)
    fit = bm.fit_ml(bm.MDN(bm.Linear(), bm.Categorical()), X, y)
    expected = LogisticRegression(C=1e12, tol=1e-12, solver="newton-cg").fit(X, y)
    assert_allclose(fit.predict(X).mixing(), expected.predict_proba(X), atol=1e-6)
    assert fit.history["cost"].iloc[6] == pytest.approx(fit.history["cost"].iloc[-1], abs=1e-6)


@pytest.mark.parametrize("kernels", ADAPTIVE)
def test_ems_bound_touches_the_objective_and_lies_above_it(kernels):
    bound, _, _ = problem("heads", kernels, weighted=True)
    objective, w = objective_of(bound, 0.3), random_weights(bound)
    upper, other = em.expectation(objective, w), random_weights(bound, seed=1)
    assert_allclose(upper(w)[1], objective(w)[1], atol=1e-8 * np.abs(objective(w)[1]).max())
    assert upper(other)[0] - upper(w)[0] >= objective(other)[0] - objective(w)[0] - 1e-8
    expected = differences(lambda v: upper(v)[0], other)
    assert_allclose(upper(other)[1], expected, atol=1e-6 * np.abs(expected).max())


@pytest.mark.parametrize("network", ["linear", "linear-squashed", "mlp"])
@pytest.mark.parametrize("kernels", ["gaussian", "tree", "shared-full", "von-mises"])
def test_em_never_lowers_the_likelihood(network, kernels):
    bound, _, _ = problem(network, kernels, weighted=True)
    objective, w = objective_of(bound), random_weights(bound)
    points = islice(em.em(objective, evaluate(objective, w)), 8)
    errors = [bound.error(w), *(bound.error(point.position) for point in points)]
    assert np.diff(errors).max() < 1e-9 and errors[-1] < errors[0] - 1


@pytest.mark.parametrize("scale", ["shared", "constant", "input"])
def test_em_ends_where_the_gradient_is_zero(scale):
    X, y = bm.datasets.crossing_lines(300)
    fit = bm.fit_ml(bm.MDN(bm.Linear(), bm.Gaussian(2, scale=scale)), X, y, tolerance=1e-11)
    assert fit.method == "em" and fit.converged
    assert fit.history["cost"].diff().max() < 1e-9
    assert np.abs(differences(fit.problem.error, fit.weights)).max() < 1e-3


def test_the_m_step_is_weighted_least_squares_and_weighted_logistic_regression():
    X, y = bm.datasets.crossing_lines(200)
    model = bm.MDN(bm.Linear(), bm.Gaussian(2, scale="constant"), standardise=False)
    bound = model.bind(X, y)
    start = random_weights(bound)
    logits, means, log_sds = np.split(bound.network.outputs(start, bound.likelihood.features), 3)
    responsibilities = softmax(logits + stats.norm.logpdf(y, means, np.exp(log_sds)), axis=0)
    upper, w = em.expectation(objective_of(bound), start), start
    for _ in range(4):
        w, _ = em.maximisation(upper, w, 1e-6)
    logits, means, _ = np.split(bound.network.outputs(w, bound.likelihood.features), 3)
    for mean, own in zip(means, responsibilities):
        assert_allclose(mean, Ridge(0).fit(X, y, own).predict(X), atol=1e-6)
    gate = LogisticRegression(C=1e12, tol=1e-12, solver="newton-cg")
    gate.fit(np.vstack([X, X]), np.repeat([0, 1], len(X)), responsibilities.ravel())
    assert_allclose(softmax(logits, axis=0).T, gate.predict_proba(X), atol=1e-6)
