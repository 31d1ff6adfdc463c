import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import bayesmdn as bm
from bayesmdn.comparison.distances import distances
from bayesmdn.model.outputs import normal_points
from bayesmdn.posterior.outputs import Linearised, Probit
from tests.cases import problem, random_weights


def gaussian(bound, sd, draws):
    root = sd * np.random.default_rng(1).normal(size=(bound.n_weights,) * 2)
    root /= np.sqrt(bound.n_weights)
    points = normal_points(bound.kernels.n_outputs, draws)
    return Linearised(
        bound.network, bound.kernels, random_weights(bound), root @ root.T, points
    ), root


@pytest.mark.parametrize("kernels", ["fixed", "gaussian", "diagonal", "von-mises", "student-t"])
def test_moderation_of_a_linear_network_equals_an_average_over_weight_draws(kernels):
    bound, X, _ = problem("linear", kernels)
    posterior, root = gaussian(bound, 0.3, 256)
    moderated = bound.density(bound.encode(X[:3]), [posterior])
    weights = posterior.mean + (root @ normal_points(bound.n_weights, 2048, seed=1)).T
    averaged, unmoderated = bound.predict(weights, X[:3]), bound.predict(posterior.mean, X[:3])
    gap = distances(moderated, averaged).tv.mean()
    assert gap < min(0.02, 0.3 * distances(unmoderated, averaged).tv.mean())
    assert_allclose(moderated.variance_split().weights, averaged.variance_split().weights, rtol=0.2)


def test_probit_is_mackays_formula_for_two_classes():
    X = np.linspace(-2, 2, 20)[:, None]
    bound = bm.MDN(bm.Linear(), bm.Categorical()).bind(X, X[:, 0] > 0)
    posterior, _ = gaussian(bound, 2.0, 2)
    z, covariance = posterior.moments(bound.likelihood.features)
    variance = covariance[0, 0] + covariance[1, 1] - 2 * covariance[0, 1]
    expected = special.expit((z[1] - z[0]) / np.sqrt(1 + np.pi * variance / 8))
    assert_allclose(bound.density(bound.encode(X), [Probit(posterior)]).mixing()[:, 1], expected)


def test_mixing_and_dominant_ignore_the_kernels_labels():
    bound, X, _ = problem("linear", "gaussian")
    w = random_weights(bound)
    relabelled = w.reshape(3, 3, -1)[:, [2, 0, 1]].ravel()  # parts, kernels, features
    one, both = bound.predict(w, X), bound.predict(np.array([w, relabelled]), X)
    assert_allclose(both.mixing(), -np.sort(-one.mixing()))
    assert_allclose(both.dominant(), one.dominant())
