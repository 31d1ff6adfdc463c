import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit, softmax
from sklearn.linear_model import Ridge

import bayesmdn as bm
from bayesmdn import classical
from tests.cases import data, problem


def centres(bound, w, X):
    return classical.experts(classical.MLFit(bound, w, "start", None, False, 0.0), X).outputs


def test_kmeans_start_puts_a_kernel_on_each_cluster():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(90, 1)), np.repeat([-4, 1, 9], [60, 20, 10]) + rng.normal(0, 0.2, 90)
    bound = bm.MDN(bm.Linear(), bm.Gaussian(3)).bind(X, y)
    found = centres(bound, classical.kmeans_start(bound), [[X.mean()]])
    assert_allclose(np.sort(found[0]), [y[:60].mean(), y[60:80].mean(), y[80:].mean()])


@pytest.mark.filterwarnings("ignore::bayesmdn.DataWarning")
def test_kmeans_start_copes_with_fewer_values_than_kernels():
    bound = bm.MDN(bm.Linear(), bm.Gaussian(3)).bind(np.arange(8.0), np.arange(8) % 2)
    assert np.isfinite(bound.error(classical.kmeans_start(bound)))


@pytest.mark.parametrize("network", [bm.Linear(), bm.Heads(mixing=bm.MLP(2))])
def test_partition_start_fits_each_group_by_weighted_least_squares(network):
    X, y = data("pair", 40)
    weight, groups = np.linspace(0.5, 2, 40), np.where(y[:, 0] > 0, "up", "down")
    bound = bm.MDN(network, bm.Gaussian(2, covariance="full")).bind(X, y, sample_weight=weight)
    found = centres(bound, classical.partition_start(bound, groups), X)
    for kernel, own in enumerate([groups == "down", groups == "up"]):
        assert_allclose(found[:, kernel], Ridge(0).fit(X[own], y[own], weight[own]).predict(X))


@pytest.mark.parametrize("alpha", [0, 2])
def test_irls_start_is_one_weighted_ridge_regression_for_each_class(alpha):
    X, y = data("labels", 40)
    bound = bm.MDN(bm.Linear(), bm.Categorical(), standardise=False).bind(X, y)
    design, targets = np.column_stack([X, np.ones(40)]), y == np.unique(y)[:, None]
    guess = (targets + 1 / 3) / 2
    variance = guess * (1 - guess)
    working = logit(guess) + (targets - guess) / variance
    ridge = Ridge(alpha, fit_intercept=False)
    logits = [
        ridge.fit(design, z, d).predict(design) for z, d in zip(working - working.mean(0), variance)
    ]
    found = bound.predict(classical.irls_start(bound, alpha=alpha), X).mixing()
    assert_allclose(found, softmax(logits, axis=0).T)


def test_starts_refuse_what_they_cannot_start():
    fixed, adaptive = problem("rbf", "fixed")[0], problem("rbf", "gaussian")[0]
    for call, message in [
        (lambda: classical.kmeans_start(bm.MDN()), "problem must be a Problem"),
        (lambda: classical.kmeans_start(fixed), "must have Gaussian"),
        (lambda: classical.irls_start(adaptive), "must have fixed kernels"),
        (lambda: classical.irls_start(fixed, alpha=-1), "alpha"),
        (lambda: classical.partition_start(adaptive, [0, 1, 2]), "each of the 24"),
        (lambda: classical.partition_start(adaptive, np.arange(24) % 2), "3 distinct labels"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
