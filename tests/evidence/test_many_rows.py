"""Samples, chunks and single precision change a fit's cost, and not its answer."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesmdn as bm
from bayesmdn.datasets import s_curve
from bayesmdn.evidence import member
from bayesmdn.evidence import variational as refine
from bayesmdn.model import likelihood
from tests.cases import NETWORKS, problem, random_weights

X_TEST, Y_TEST = s_curve(2000, seed=100)
FIXED = bm.MDN(bm.RBF(4), bm.FixedGaussian(10))


@pytest.mark.parametrize("kernels", ["fixed-circle", "classes", "full"])
def test_features_remade_for_each_chunk_give_the_same_derivatives(kernels, monkeypatch):
    held = problem("rbf", kernels, weighted=True)[0]
    w = random_weights(held)
    expected = held.gradient(w), held.hessian(w)
    monkeypatch.setattr(likelihood, "BUDGET_FLOATS", 200)
    monkeypatch.setattr(likelihood, "CHUNK_FLOATS", 200)
    remade = problem("rbf", kernels, weighted=True)[0]
    assert_allclose(remade.gradient(w), expected[0], atol=1e-9)
    assert_allclose(remade.hessian(w), expected[1], atol=1e-9)
    assert "features" not in vars(remade.likelihood)


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("kernels", ["gaussian", "tree", "full"])
def test_single_precision_is_double_precision_rounded(network, kernels):
    bound = problem(network, kernels, weighted=True)[0]
    w, rows = random_weights(bound), bound.likelihood
    mean_covariance = rows.mean_covariance(w, 0.01 * np.eye(len(w)))
    error, gradient = rows.nll_and_grad(w, mean_covariance)
    single = rows.nll_and_grad(w, mean_covariance, np.float32)
    assert_allclose(single[0], error, rtol=1e-4)
    assert_allclose(single[1], gradient, atol=1e-4 * np.abs(gradient).max())


def test_precise_targets_far_from_zero_are_not_rounded_away():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(4000, 1))
    targets = 1e5 + inputs[:, 0] + 0.003 * rng.normal(size=4000)  # float32 steps by 0.008 here
    prior = bm.Prior("single", bias_precision=1e-12)
    model = bm.MDN(bm.MLP(4, skip=True), bm.Gaussian(1), prior, standardise=False)
    fit = bm.fit_evidence(model, inputs, targets, n_members=1)
    assert_allclose(np.median(fit.predict(inputs[:200]).std()), 0.003, rtol=0.08)


def test_a_fit_that_climbs_through_samples_ends_at_the_same_optimum(monkeypatch):
    bound = FIXED.bind(*s_curve(8000))
    direct = bm.fit_evidence(bound, refine=0)
    monkeypatch.setattr(member, "FEWEST_ROWS", 500)
    climbed = bm.fit_evidence(bound, refine=0)
    assert climbed.history["log_evidence"].iloc[0] > direct.history["log_evidence"].iloc[0] + 100
    assert abs(climbed.log_evidence - direct.log_evidence) < 1


def test_an_mlp_on_many_rows_climbs_through_samples_to_the_truth():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 42_000)
    mean, sd = np.sin(2 * x), 0.2 * np.exp(0.4 * x)
    targets, model = rng.normal(mean, sd), bm.MDN(bm.MLP(8), bm.Gaussian(1))
    fit = bm.fit_evidence(model, x[:40_000], targets[:40_000], n_members=1)
    assert fit.converged
    evidence = fit.history["log_evidence"]
    assert evidence.iloc[-1] - evidence.iloc[0] < 0.01 * 40_000  # the samples did most of the work
    density = fit.predict(x[40_000:])
    # The mean and the log sd have standard errors of about sqrt(weights / rows), in sds.
    error = np.sqrt(fit.problem.n_weights / 40_000)
    assert np.sqrt(np.mean(((density.mean() - mean[40_000:]) / sd[40_000:]) ** 2)) < 2 * error
    assert np.sqrt(np.mean(np.log(density.std() / sd[40_000:]) ** 2)) < 2 * error


def test_refining_on_a_sample_agrees_with_refining_on_all_rows(monkeypatch):
    bound = bm.MDN(FIXED.network, FIXED.kernels, "single").bind(*s_curve(2000))
    on_all = bm.fit_evidence(bound)
    monkeypatch.setattr(refine, "AVERAGED_ROWS", 500)
    on_sample = bm.fit_evidence(bound)

    def distance(method):
        mixings = on_sample.predict(X_TEST, method).mixing(), on_all.predict(X_TEST).mixing()
        return np.abs(np.subtract(*mixings)).sum(axis=1).mean() / 2

    assert distance("moderated") < min(0.02, distance("laplace") / 2)


def test_memory_does_not_grow_with_rows_times_features(monkeypatch):
    monkeypatch.setattr(likelihood, "BUDGET_FLOATS", 2**18)
    bound = bm.MDN(bm.RBF(3), bm.FixedGaussian(100), target=bm.Real()).bind(*s_curve(100_000))
    tracemalloc.start()
    bound.gradient(np.zeros(bound.n_weights))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000 * 100 * 8 / 4


def test_a_sample_keeps_the_rare_rows_and_stands_for_all():
    inputs, targets = s_curve(5000)
    flag = np.arange(5000) % 1000 == 7
    rows = bm.MDN(bm.Linear(), bm.Gaussian(1)).bind(np.c_[inputs, flag], targets).likelihood
    sample, w = rows.sample(300, np.random.default_rng(0)), np.zeros(6)
    assert_allclose(sample.row_weights[sample.x[:, 1] > 1], np.ones(5))
    assert_allclose(sample.curvature(w, False).diagonal(), rows.curvature(w, False).diagonal(), 0.2)


def test_targets_beyond_the_range_of_single_precision_are_fitted_in_double():
    inputs, targets = s_curve(2000)
    model = bm.MDN(bm.MLP(6), bm.Gaussian(2), standardise=False)
    fit = bm.fit_evidence(model, inputs, 1e20 * targets, n_members=1, max_rounds=8)
    assert fit.log_evidence > -2000 * np.log(1e20) - 1e5


def test_where_refinement_fails_laplace_is_narrowed(monkeypatch):
    monkeypatch.setattr(
        refine, "_move", lambda factorisation, gradient: np.full(len(gradient), np.nan)
    )
    model = bm.MDN(bm.RBF(6), bm.FixedGaussian(15), bm.Prior("single", alpha=1e-4))
    with np.errstate(invalid="ignore"):
        fit = bm.fit_evidence(model, *s_curve(1000), refine=2)
    nll = {
        m: -fit.predict(X_TEST, m).logpdf(Y_TEST).mean() for m in ("map", "laplace", "moderated")
    }
    assert nll["moderated"] < nll["map"] + 0.02 < nll["laplace"] - 0.1
    assert "refinement failed" in str(fit.summary())
