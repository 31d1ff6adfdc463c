"""Mixtures of experts, and the three ways to combine them."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, softmax

import bayesmdn as bm
from bayesmdn import classical
from bayesmdn.descriptions import named_model
from tests.cases import data, problem, random_weights


def at(bound, w):
    return classical.MLFit(bound, w, "given", None, False, 0.0)


@pytest.mark.parametrize(
    ("fitter", "name"),
    [
        (partial(bm.fit_evidence, refine=0), "roweis-experts"),
        (partial(bm.fit_evidence, refine=0, n_members=2), "roweis-hierarchy"),
        (bm.fit_ml, "roweis-experts"),
    ],
)
def test_crossing_lines_come_within_three_hundredths_of_the_true_nll(fitter, name):
    X, y = bm.datasets.crossing_lines(1000, seed=1)
    fit = fitter(named_model(name), *bm.datasets.crossing_lines(1000))
    truth = np.log(bm.datasets.crossing_lines_density(X, y))
    assert np.mean(truth - fit.predict(X).logpdf(y)) < 0.03


def test_a_committee_with_a_shared_width_finds_parallel_lines_too():
    rng = np.random.default_rng(0)
    x, upper = rng.uniform(-1, 1, 300), rng.uniform(size=300) < 0.7
    y = np.where(upper, 10 + 0.5 * x, -0.5 * x) + 0.2 * rng.normal(size=300)
    fit = bm.fit_evidence(named_model("roweis-experts"), x, y, refine=0, seed=4)
    truth = stats.norm.logpdf(y, np.where(upper, 10 + 0.5 * x, -0.5 * x), 0.2)
    truth += np.log(np.where(upper, 0.7, 0.3))
    assert np.mean(truth - fit.predict(x, "map").logpdf(y)) < 0.03


def test_experts_are_the_two_lines_and_their_gate():
    fit = bm.fit_ml(named_model("roweis-experts"), *bm.datasets.crossing_lines(1000))
    x = np.linspace(-1, 1, 9)
    gates, outputs = classical.experts(fit, x)
    rising = outputs[-1].argmax()
    assert_allclose(outputs[:, [rising, 1 - rising]], np.column_stack([x, -x]), atol=0.03)
    assert_allclose(gates[:, rising], expit(2 * x), atol=0.06)


def test_a_blend_is_the_gates_average_of_linear_experts():
    X, y = data("real")
    model = bm.MDN(classical.Blend(3), bm.Gaussian(1, scale="constant"), standardise=False)
    bound = model.bind(X, y)
    w, design = random_weights(bound), np.column_stack([X, np.ones(len(X))])
    gates, lines = softmax(design @ w[:9].reshape(3, 3).T, axis=1), design @ w[9:18].reshape(3, 3).T
    expected = stats.norm.logpdf(y, (gates * lines).sum(axis=1), np.exp(w[18]))
    assert_allclose(bound.predict(w, X).logpdf(y), expected)
    assert_allclose(classical.experts(at(bound, w), X), [gates, lines])


def test_the_evidence_fits_a_blend_to_a_kink():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 200)
    fit = bm.fit_evidence(named_model("roweis-blend"), x, abs(x) + rng.normal(0, 0.05, 200))
    assert np.std(fit.predict(x).mean() - abs(x)) < 0.02


@pytest.mark.parametrize("kernels", ["gaussian", "tree", "full", "von-mises", "one-gaussian"])
def test_hard_selection_is_the_heaviest_kernel_alone(kernels):
    bound, X, y = problem("mlp", kernels)
    fit = at(bound, random_weights(bound, sd=1.0))
    gates, outputs = classical.experts(fit, X)
    density, chosen = classical.hard_selection(fit, X), gates.argmax(axis=1)
    assert_allclose(density.mixing(), np.eye(gates.shape[1])[chosen])
    assert_allclose(density.mean(), outputs[np.arange(len(X)), chosen])
    assert np.isfinite(density.logpdf(y)).all()


def test_fits_without_experts_are_refused():
    bound, X, _ = problem("rbf", "fixed")
    with pytest.raises(ValueError, match="Gaussian or VonMises"):
        classical.experts(at(bound, random_weights(bound)), X)
    with pytest.raises(ValueError, match="fit must come from"):
        classical.hard_selection(bound, X)
    with pytest.raises(ValueError, match="experts must be"):
        classical.Blend(1)


@pytest.mark.parametrize("name", ["roweis-squashed-experts", "roweis-network-experts"])
def test_curved_experts_follow_two_saturating_branches(name):
    rng = np.random.default_rng(0)
    x, grid = rng.uniform(-1, 1, 300), np.linspace(-0.9, 0.9, 7)
    y = np.tanh(np.where(rng.uniform(size=300) < 0.5, 2 * x + 1, 2 * x - 1))
    fit = bm.fit_ml(named_model(name), x, y + rng.normal(0, 0.03, 300), decay=0.01, max_steps=200)
    found = np.sort(classical.experts(fit, grid).outputs)
    assert_allclose(found, np.tanh(2 * grid[:, None] + [-1, 1]), atol=0.05)
