"""Pruning, semi-adaptive kernels, and Bishop and Qazaz's noise."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesmdn as bm
from bayesmdn import classical
from bayesmdn.classical.pruning import without_units
from comparisons.papers.input_noise import variance_ratios
from tests.cases import data, problem, random_weights


@pytest.mark.parametrize(
    ("network", "masks"),
    [("mlp", [[1, 0, 1]]), ("deep-mlp", [[0, 1, 1], [1, 0]]), ("rbf", [[0, 1, 0]])],
)
def test_removing_units_is_zeroing_what_leaves_them(network, masks):
    bound, X, y = problem(network, "full", prior="per-unit")
    w, layers = random_weights(bound), [np.array(mask, dtype=bool) for mask in masks]
    smaller, kept = without_units(bound, w, layers)
    w[np.isin(bound.network.labels()["unit"], np.flatnonzero(~np.concatenate(layers)))] = 0
    assert smaller.n_weights < bound.n_weights
    assert_allclose(smaller.predict(kept, X).logpdf(y), bound.predict(w, X).logpdf(y))


def test_pruning_finds_the_two_units_that_made_the_data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    clean = np.tanh(X * [2, -3]) @ [[1, 0.5], [-1, 1]]
    y = clean + 0.1 * rng.normal(size=(300, 2)) @ [[1, 0.8], [0, 0.6]]
    model = bm.MDN(bm.MLP(8), bm.Gaussian(1, covariance="full", scale="constant"), "per-unit")
    pruned = classical.prune(bm.fit_evidence(model, X, y, n_members=1))
    assert pruned.problem.model.network == bm.MLP(2)
    assert np.std(pruned.predict(X).mean() - clean) < 0.025


@pytest.mark.parametrize(
    ("network", "prior", "message"),
    [("linear", "single", "must be of an MLP"), ("rbf", "single", "'per-unit'")],
)
def test_pruning_needs_units_with_alphas(network, prior, message):
    fit = bm.fit_evidence(problem(network, "one-gaussian", prior=prior)[0], max_rounds=1)
    with pytest.raises(ValueError, match=message):
        classical.prune(fit)


@pytest.mark.parametrize("network", [bm.Linear(), bm.Heads(mixing=bm.RBF(3))])
def test_semi_adaptive_kernels_find_two_branches(network):
    rng = np.random.default_rng(0)
    x, upper = rng.uniform(-1, 1, 600), rng.uniform(size=600) < 0.7
    y = np.where(upper, 10 + 0.5 * x, -0.5 * x) + rng.normal(size=600) * np.where(upper, 0.1, 0.3)
    fit = classical.fit_semi_adaptive(bm.MDN(network, bm.Gaussian(2)), x, y)
    gates, outputs = classical.experts(fit, [-0.5, 0.5])
    assert_allclose(outputs, [[0.25, 9.75], [-0.25, 10.25]], atol=0.1)
    assert_allclose(gates[:, 1], 0.7, atol=0.1)
    assert fit.history["cost"].iloc[-1] == pytest.approx(-fit.predict(x).logpdf(y).sum())


@pytest.mark.parametrize(
    ("model", "kind", "message"),
    [
        (bm.MDN(bm.RBF(3), bm.Gaussian(1)), "real", "n of 2 or more"),
        (bm.MDN(bm.RBF(3), bm.Gaussian(2)), "pair", "one column"),
        (bm.MDN(bm.MLP(3), bm.Gaussian(2)), "real", "linear in its weights"),
    ],
)
def test_semi_adaptive_kernels_refuse_other_models(model, kind, message):
    with pytest.raises(ValueError, match=message):
        classical.fit_semi_adaptive(model, *data(kind))


def test_bishop_and_qazaz_noise_is_less_biased_than_maximum_likelihoods():
    bias = np.log(variance_ratios(n_rows=30, draws=12)).mean()
    assert bias["Maximum likelihood"] < -0.3
    assert abs(bias["Bishop and Qazaz"]) < 0.5 * abs(bias["Maximum likelihood"])
