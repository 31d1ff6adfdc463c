import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesmdn as bm
from tests.cases import differences, problem, random_weights


@pytest.mark.parametrize(
    ("network", "kernels", "classes", "names"),
    [
        ("mlp", "gaussian", "single", ("weights",)),
        ("linear", "fixed", "per-kernel", ("kernel 0", "kernel 1", "kernel 2", "kernel 3")),
        ("thin-plate", "fixed", "smooth", ("weights", "smoothness", "bias smoothness")),
        ("mlp", "one-gaussian", "per-output", ("mean", "scale", "inputs", "hidden biases")),
        ("mlp", "fixed", "per-unit", ("unit 0", "unit 1", "unit 2", "inputs", "hidden biases")),
        ("mlp", "classes", "ard", ("input x0", "input x1", "hidden biases", "weights")),
        ("moving-rbf", "classes", "per-output", ("mixing", "mixing skip", "centres")),
    ],
)
def test_classes_have_names_and_make_a_proper_prior(network, kernels, classes, names):
    prior = problem(network, kernels, prior=classes)[0].prior
    assert prior.names == names
    assert prior.precision(np.ones(len(names))).min() > 0


def test_single_leaves_the_biases_out():
    bound = problem("mlp", "gaussian", prior="single")[0]
    is_bias = np.char.endswith(bound.network.labels()["role"], "bias")
    assert_allclose(bound.prior.precision(np.array([7.0])), np.where(is_bias, 0.01, 7.0))


@pytest.mark.parametrize("kernels", ["fixed", "fixed-circle", "fixed-grid"])
@pytest.mark.parametrize("network", ["rbf", "mlp"])
def test_smoothness_is_the_squared_second_difference_across_kernels(network, kernels):
    bound = problem(network, kernels, prior="smooth")[0]
    w, prior = random_weights(bound), bound.prior
    table = w[bound.network.labels()["role"] == "output"].reshape(bound.kernels.n_kernels, -1)
    if kernels == "fixed-grid":
        expected = sum((np.diff(table.reshape(3, 3, -1), 2, axis) ** 2).sum() for axis in (0, 1))
    else:
        wrapped = np.vstack([table, table[:2]]) if kernels == "fixed-circle" else table
        expected = (np.diff(wrapped, 2, axis=0) ** 2).sum()
    found = prior.spectra[prior.names.index("smoothness")] @ prior.basis.coordinates(w) ** 2
    assert found == pytest.approx(expected)


def test_draws_have_the_priors_covariance():
    bound = problem("linear", "fixed", prior=bm.Prior("smooth", alpha=2.0, bias_precision=1))[0]
    prior, draws = bound.prior, bound.sample_prior(20_000)
    expected = prior.basis.matrix_weights(np.diag(1 / prior.precision(prior.fixed)))
    assert_allclose(np.cov(draws.weights.T), expected, atol=0.03)


@pytest.mark.parametrize(
    ("hyperprior", "reference"),
    [
        (bm.LogNormal(1, 2), stats.lognorm(2, scale=np.e)),
        (bm.Gamma(0.25, 0.1), stats.gamma(0.25, scale=10)),
    ],
)
def test_hyperpriors_against_scipy(hyperprior, reference):
    log_alpha = np.array([-3.0, 0.5, 4.0])
    assert_allclose(
        hyperprior.log_density(log_alpha), reference.logpdf(np.exp(log_alpha)) + log_alpha
    )
    up, down = hyperprior.gradient_parts(log_alpha)
    assert_allclose(up - down, differences(hyperprior.log_density, log_alpha).diagonal(), atol=1e-7)
    draws = hyperprior.sample((2000,), np.random.default_rng(0))
    assert stats.kstest(np.exp(draws), reference.cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bm.Prior(("smooth", "per-kernel")), "cannot combine"),
        (lambda: bm.Prior(alpha=0), "alpha must be"),
        (lambda: bm.Prior(hyperprior="gamma"), "hyperprior must be"),
        (lambda: problem("mlp", "gaussian", prior="smooth"), "lie in order"),
        (lambda: problem("thin-plate", "fixed", prior="ard"), "skip=True"),
        (lambda: problem("linear", "fixed", prior="per-unit"), "hidden units"),
        (lambda: problem("rbf", "fixed", prior=bm.Prior("single", alpha={"w": 1})), "'weights'"),
        (
            lambda: problem("rbf", "fixed", prior=bm.Prior(hyperprior=None))[0].sample_prior(1),
            "flat",
        ),
    ],
)
def test_a_prior_that_cannot_apply_says_why(call, message):
    with pytest.raises(ValueError, match=message):
        call()
