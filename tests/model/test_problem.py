import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesmdn as bm
from bayesmdn.datasets import s_curve
from tests.cases import data, problem, random_weights

X, y = s_curve(60)
FIXED = bm.MDN(bm.RBF(4), bm.FixedGaussian(6))


def test_the_same_arguments_give_the_same_problem():
    first = FIXED.bind(X, y)
    assert first.fingerprint == FIXED.bind(X, y).fingerprint
    assert first.fingerprint == pickle.loads(pickle.dumps(first)).fingerprint
    assert (
        first.fingerprint == bm.MDN(FIXED.network, FIXED.kernels, "single").bind(X, y).fingerprint
    )


@pytest.mark.parametrize(
    "other",
    [
        lambda: FIXED.bind(X, y + 1e-9),
        lambda: FIXED.bind(X, y, sample_weight=np.linspace(1, 2, 60)),
        lambda: bm.MDN(bm.RBF(5), FIXED.kernels).bind(X, y),
        lambda: bm.MDN(FIXED.network, FIXED.kernels, resolution=0.5).bind(X, y),
        lambda: FIXED.bind(X, y).with_targets(y[::-1]),
    ],
)
def test_the_fingerprint_tells_problems_apart(other):
    assert other().fingerprint != FIXED.bind(X, y).fingerprint


def test_with_targets_keeps_the_kernels():
    first = FIXED.bind(X, y)
    second, w = first.with_targets(y / 2), random_weights(first)
    assert second.error(w) == pytest.approx(-first.predict(w, X).logpdf(y / 2).sum())


def test_with_rows_refuses_other_rows():
    first = FIXED.bind(X, y)
    bare = bm.Problem(first.model, first.settled)
    with pytest.raises(ValueError, match="training rows"):
        bare.error(np.zeros(first.n_weights))
    w = random_weights(first)
    assert bare.with_rows(X, y).error(w) == first.error(w)
    with pytest.raises(ValueError, match="not the 60 rows"):
        bare.with_rows(X[::-1], y[::-1])


@pytest.mark.parametrize("kernels", [bm.FixedGaussian(6), bm.Gaussian(2)])
def test_whole_sample_weights_equal_repeated_rows(kernels):
    counts = np.arange(60) % 3
    model = bm.MDN(bm.RBF(3), kernels, resolution=0)
    weighted = model.bind(X, y, sample_weight=counts)
    repeated = model.bind(np.repeat(X, counts, axis=0), np.repeat(y, counts))
    w = random_weights(weighted)
    assert weighted.error(w) == pytest.approx(repeated.error(w))
    assert_allclose(weighted.hessian(w), repeated.hessian(w), atol=1e-6)


def test_log_posterior_against_scipy():
    bound, _, _ = problem("linear", "gaussian", prior=bm.Prior("single", bias_precision=0.5))
    w, is_bias = random_weights(bound), bound.network.labels()["role"] == "bias"
    sds = np.where(is_bias, 0.5, np.exp(1.2)) ** -0.5
    expected = stats.norm.logpdf(w, 0, sds).sum() + stats.norm.logpdf(1.2, 0, 4)
    assert bound.fading_penalty(w) > 0.1
    expected -= bound.error(w) + bound.fading_penalty(w)
    assert bound.log_posterior(w, [1.2]) == pytest.approx(expected)
    assert bound.log_posterior(w, {"weights": 1.2}) == pytest.approx(expected)


def test_prior_draws_predict_as_their_own_average():
    draws = FIXED.bind(X, y).sample_prior(3, seed=1)
    each = [draws[i].predict(X).pdf(y) for i in range(3)]
    assert_allclose(draws.predict(X).pdf(y), np.mean(each, axis=0))


def test_what_is_left_out_is_sized_from_the_data():
    assert bm.MDN().bind(X, y).model.network == bm.MLP(8)
    assert bm.MDN().bind(*data("pair", 40)).model.kernels.covariance == "full"
    fixed = bm.MDN(kernels=bm.FixedGaussian(5)).bind(X, y).model
    assert (fixed.network, fixed.prior) == (bm.RBF(6), bm.Prior("smooth"))
    wide = np.random.default_rng(0).normal(size=(200, 250))
    # The number of kernels is given, since trial fits would not change the network, and are slow.
    assert bm.MDN(kernels=bm.Gaussian(1)).bind(wide, wide[:, 0]).model.network == bm.MLP(4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bm.MDN(network="rbf"), "network must be"),
        (lambda: bm.MDN(kernels=3), "kernels must be"),
        (lambda: bm.MDN(prior="smoth"), "prior: classes must be one of"),
        (lambda: bm.MDN(resolution=-1), "resolution must be"),
        (lambda: bm.MDN(resolution=(1, 2)).bind(X, y), "resolution has 2 values"),
        (lambda: bm.RBF(0), "centres must be"),
        (lambda: bm.RBF(3, basis="cubic"), "basis must be one of"),
        (lambda: bm.MLP(()), "hidden must be"),
        (lambda: bm.MLP((3, 2.5)), "hidden must be"),
        (lambda: bm.Heads(mean=3), "mean must be a network"),
        (lambda: bm.Gaussian(4, gate=(2, 3)), "gate must give"),
        (lambda: bm.FixedGaussian(1), "n must be"),
        (lambda: bm.FixedGaussian(5, bounds=(1, 0)), "bounds must be"),
        (lambda: bm.VonMises(2, period=0), "period must be"),
        (lambda: bm.MDN(kernels=bm.VonMises(2)).bind(*data("pair")), "one angle"),
        (lambda: bm.MDN(kernels=bm.FixedGaussian(40)).bind(*data("pair")), "1,600 kernels"),
        (lambda: bm.fit_evidence(FIXED, X, y, start=np.full(36, np.nan)), "not finite"),
        (
            lambda: bm.MDN(kernels=bm.Gaussian(400, covariance="full")).bind(*data("triple")),
            "4,000 parameters; the limit",
        ),
        (
            lambda: bm.MDN(bm.MLP(40)).bind(np.random.default_rng(0).random((5, 1300)), y[:5]),
            "classes, the limit for",
        ),
        (lambda: bm.MDN(bm.MLP((9000, 9000))).bind(X, y), "weights; the limit"),
        (
            lambda: bm.MDN(bm.RBF(5000), bm.FixedGaussian(30)).bind(*s_curve(20_000)),
            "least 150,000 weights",
        ),
        (lambda: FIXED.bind(X, y).error(np.zeros(3)), "w must be a vector of 36"),
        (lambda: FIXED.bind(X, y).log_posterior(np.zeros(36), [0]), "log_alpha must hold"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
