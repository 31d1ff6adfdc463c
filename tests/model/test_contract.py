"""What must hold for every network with every kernel family."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bayesmdn._core import packed
from bayesmdn.kernels.intervals import IntervalKernels
from bayesmdn.model import likelihood
from bayesmdn.networks.chain import OutputCovariance
from bayesmdn.networks.propagation import LowRankCovariance
from tests.cases import KERNELS, NETWORKS, differences, problem, random_weights

every_network = pytest.mark.parametrize("network", NETWORKS)
every_family = pytest.mark.parametrize("kernels", KERNELS)
every_adaptive_family = pytest.mark.parametrize(
    "kernels", [name for name in KERNELS if KERNELS[name][0].adaptive]
)


@every_network
@every_family
def test_gradient_and_hessian_match_finite_differences(network, kernels):
    bound, _, _ = problem(network, kernels, weighted=True)
    w = random_weights(bound)
    gradient, hessian = bound.gradient(w), bound.hessian(w)
    assert_allclose(gradient, differences(bound.error, w), atol=1e-6 * np.abs(gradient).max())
    expected = differences(bound.gradient, w, step=1e-7)
    assert_allclose(hessian, expected, atol=1e-6 * np.abs(hessian).max())


@every_network
@every_family
def test_fisher_and_output_covariance_match_an_explicit_jacobian(network, kernels):
    bound, _, _ = problem(network, kernels)
    w, features = random_weights(bound), bound.likelihood.features
    jacobian = differences(lambda v: bound.network.outputs(v, features), w)
    trace = bound.network.trace(w, features)
    information = packed.unpack(
        bound.kernels.fisher(trace.z, bound.likelihood.targets), len(trace.z)
    )
    expected = np.einsum("ain,ijn,bjn->ab", jacobian, information, jacobian, optimize=True)
    assert_allclose(bound.fisher(w), expected, atol=1e-7 * np.abs(expected).max())

    root = np.random.default_rng(2).normal(size=(len(w), len(w)))
    expected = np.einsum("ain,ab,bjn->ijn", jacobian, root @ root.T, jacobian, optimize=True)
    found = OutputCovariance(root @ root.T)(trace.blocks(), len(trace.z))
    assert_allclose(found, expected, atol=1e-7 * np.abs(expected).max())


@every_network
@every_adaptive_family
@pytest.mark.parametrize("low_rank", [False, True])
def test_the_means_covariance_matches_an_explicit_jacobian(network, kernels, low_rank):
    bound, _, _ = problem(network, kernels)
    w, features, means = random_weights(bound), bound.likelihood.features, bound.kernels.means
    jacobian = differences(lambda v: bound.network.outputs(v, features)[means], w)
    draws = np.random.default_rng(2).normal(size=(7, len(w)))
    moves = np.tensordot(draws, jacobian, 1)
    expected = np.einsum("dikn,djkn->ijkn", moves, moves) / len(draws)
    covariance = LowRankCovariance(draws) if low_rank else draws.T @ draws / len(draws)
    found = bound.likelihood.mean_covariance(w, covariance)
    assert_allclose(found, expected, atol=1e-7 * np.abs(expected).max())


@every_network
@every_family
def test_error_is_the_predicted_density_in_the_targets_units(network, kernels):
    bound, X, y = problem(network, kernels)
    w, rows = random_weights(bound), bound.likelihood
    predicted = bound.predict(w, X).logpdf(y)
    assert bound.error(w) == pytest.approx(-predicted.sum())
    assert_allclose(rows.pointwise(w), predicted, atol=1e-9)


@every_family
def test_chunks_change_nothing(kernels, monkeypatch):
    bound, _, _ = problem("heads", kernels, weighted=True)
    w = random_weights(bound)
    whole = bound.error(w), bound.gradient(w), bound.hessian(w)
    monkeypatch.setattr(likelihood, "CHUNK_FLOATS", 1)
    monkeypatch.setattr(likelihood, "FEWEST_ROWS", 7)
    for before, after in zip(
        whole, (bound.error(w), bound.gradient(w), bound.hessian(w)), strict=True
    ):
        assert_allclose(after, before, atol=1e-9 * np.abs(before).max())


@every_family
@pytest.mark.parametrize("exact", [True, False])
def test_trace_gradient_is_the_gradient_of_the_curvatures_trace(kernels, exact):
    bound, _, _ = problem("rbf", kernels, weighted=True)
    w = random_weights(bound)
    root = np.random.default_rng(3).normal(size=(len(w), len(w)))
    covariance = root @ root.T / len(w)
    expected = differences(lambda v: (covariance * bound.likelihood.curvature(v, exact)).sum(), w)
    found = bound.likelihood.trace_gradient(w, covariance, exact)
    assert_allclose(found, expected, atol=1e-5 * np.abs(expected).max())


@every_adaptive_family
def test_averaging_over_the_means_gives_the_expected_log_density(kernels):
    """By Gauss-Hermite quadrature over each kernel's mean."""
    bound, _, _ = problem("linear", kernels)
    family, t = bound.kernels, bound.likelihood.targets
    rng, count = np.random.default_rng(4), family.n_targets
    theta = 0.5 * rng.normal(size=(*family.layout.shape, t.shape[1]))
    has_intervals = isinstance(family, IntervalKernels)
    root = (0.03 if has_intervals else 0.3) * rng.normal(size=(count, count, *theta.shape[1:]))
    nodes, weights = np.polynomial.hermite_e.hermegauss(40 if count == 1 else 2)
    expected = 0.0
    for chosen in map(list, np.ndindex(*[len(nodes)] * count)):
        moved = theta.copy()
        moved[:count] += np.einsum("ij...,j->i...", root, nodes[chosen])
        expected += (weights[chosen] / weights.sum()).prod() * family.log_density(moved, t)
    found = family.score(theta, t, np.einsum("ij...,kj...->ik...", root, root))[0]
    if kernels == "student-t":  # a lower bound, exact if the mean is known
        assert (found < expected).all() and (expected - found).mean() < 0.05
        found, expected = family.score(theta, t, 0 * root)[0], family.log_density(theta, t)
    if has_intervals:  # to second order
        known, rows = family.log_density(theta, t), (t[1] < t[2]) | ("student" not in kernels)
        assert np.abs(found - expected)[:, rows].sum() < 0.02 * np.abs(known - expected).sum()
        found, expected = family.score(theta, t, 0 * root)[0], known
    assert_allclose(found, expected, atol=1e-9)


@every_adaptive_family
def test_the_gradient_averaged_over_the_means_matches_finite_differences(kernels):
    bound, _, _ = problem("mlp", kernels)
    w = random_weights(bound)
    root = np.random.default_rng(4).normal(size=(len(w), len(w)))
    mean_covariance = bound.likelihood.mean_covariance(w, 0.1 * root @ root.T / len(w))
    error, gradient = bound.likelihood.nll_and_grad(w, mean_covariance)
    assert abs(error - bound.likelihood.nll_and_grad(w)[0]) > 0.01
    expected = differences(lambda v: bound.likelihood.nll_and_grad(v, mean_covariance)[0], w)
    assert_allclose(gradient, expected, atol=1e-6 * np.abs(expected).max())


@every_family
@pytest.mark.parametrize("exact", [True, False])
def test_averages_over_draws_match_a_loop(kernels, exact):
    bound, _, _ = problem("linear", kernels)
    family, t = bound.kernels, bound.likelihood.targets
    z = np.random.default_rng(5).normal(size=(family.n_outputs, 3, t.shape[1]))
    each = [
        (*family.nll_and_grad(one, t), (family.curvature if exact else family.fisher)(one, t))
        for one in z.swapaxes(0, 1)
    ]
    for found, singles in zip(family.averaged(z, t, exact), zip(*each, strict=True), strict=True):
        assert_allclose(found, np.mean(singles, axis=0), rtol=1e-9, atol=1e-10)


@pytest.mark.parametrize("kernels", ["gaussian", "tree", "full", "von-mises", "student-t"])
def test_the_penalised_error_has_exact_derivatives(kernels):
    bound, _, _ = problem("mlp", kernels, weighted=True)
    w, rows = random_weights(bound, sd=1.0), bound.likelihood
    (error, gradient), hessian = rows.nll_and_grad(w), rows.curvature(w)
    assert bound.fading_penalty(w) > 0.1 and error == pytest.approx(
        bound.error(w) + bound.fading_penalty(w)
    )
    expected = differences(lambda v: rows.nll_and_grad(v)[0], w)
    assert_allclose(gradient, expected, atol=1e-6 * np.abs(gradient).max())
    expected = differences(lambda v: rows.nll_and_grad(v)[1], w)
    assert_allclose(hessian, expected, atol=1e-6 * np.abs(hessian).max())
