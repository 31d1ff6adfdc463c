import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, stats

import bayesmdn as bm
from bayesmdn.datasets import s_curve
from bayesmdn.evidence.committee import sound_members
from bayesmdn.model.start import starting_weights
from tests.cases import KERNELS, NETWORKS, problem

X, y = s_curve(300)
X_TEST, Y_TEST = s_curve(3000, seed=100)
SMALL = bm.MDN(bm.MLP(3), bm.Gaussian(2))


def nll(fit, method="moderated"):
    return -fit.predict(X_TEST, method).logpdf(Y_TEST).mean()


@pytest.fixture(scope="module")
def fixed():
    return bm.fit_evidence(bm.MDN(bm.RBF(10), bm.FixedGaussian(30)), X, y)


def test_the_s_curve_is_learned(fixed):
    assert fixed.converged
    assert nll(fixed, "map") < -0.99
    assert nll(fixed) < min(-0.96, nll(fixed, "laplace"))
    assert np.isfinite(fixed.predict([[0.5]]).modes(3)).all()


def test_the_irls_start_is_most_of_the_way_there(fixed):
    bound = fixed.problem
    start = bound.error(starting_weights(bound, np.random.default_rng(0)))
    flat, best = bound.error(np.zeros(bound.n_weights)), bound.error(fixed.weights)
    assert start < (flat + best) / 2


def test_history_ends_at_the_fit(fixed):
    last = fixed.history.iloc[-1]
    assert last["log_evidence"] == fixed.log_evidence
    assert last["alpha: smoothness"] == fixed.alpha["smoothness"]
    assert f"{fixed.log_evidence:.2f}" in fixed.summary()


def test_a_rows_prediction_ignores_the_other_rows(fixed):
    whole = fixed.predict(X_TEST[:50]).logpdf(Y_TEST[:50])
    assert_allclose(fixed.predict(X_TEST[[7]]).logpdf(Y_TEST[[7]]), whole[7], rtol=1e-9)


def test_a_fit_that_runs_out_of_rounds_says_so(fixed):
    fit = bm.fit_evidence(fixed.problem, max_rounds=2, refine=0)
    assert not fit.converged
    assert "NOT converged" in fit.summary()


@pytest.mark.parametrize(
    ("network", "kernels"),
    [
        (list(NETWORKS)[i % len(NETWORKS)], kernels)
        for i, kernels in enumerate([*KERNELS, *KERNELS])
    ],
)
def test_networks_and_families_fit_and_predict(network, kernels):
    bound, X, y = problem(network, kernels)
    fit, prior = bm.fit_evidence(bound, n_members=1, max_rounds=8, refine=2), bound.prior
    w, error = fit.weights, bound.error(fit.weights)
    start = bound.network.start(np.zeros(bound.kernels.n_outputs), np.random.default_rng(0))
    assert error < bound.error(start)

    # The evidence, from its definition in the weights' own basis.
    precision = prior.basis.matrix_weights(np.diag(prior.precision(fit.committee[0].laplace.alpha)))
    curvature = bound.hessian(w) if fit.settings.exact else bound.fisher(w)
    values = np.maximum(linalg.eigvalsh(curvature, precision), 0)
    cost = error + bound.fading_penalty(w) + w @ precision @ w / 2
    assert fit.log_evidence == pytest.approx(-cost - np.log1p(values).sum() / 2, abs=1e-6)

    assert fit.predict(X, "map").logpdf(y).sum() == pytest.approx(-error)
    for method in ("probit", "laplace", "moderated"):
        # Averaging costs the training rows about half a nat for each weight that they determine.
        assert fit.predict(X, method).logpdf(y).sum() == pytest.approx(-error, abs=len(w))


def test_marginalising_cures_the_collapse_of_the_variances():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(460, 5))
    y = np.sin(X[:, 0]) + 0.3 * rng.normal(size=460)
    model = bm.MDN(bm.MLP(10), bm.Gaussian(2, fade=False))
    mode, marginal = (
        -bm.fit_evidence(model, X[:60], y[:60], point=point, n_members=1, schedule="fixed-point")
        .predict(X[60:], "map")
        .logpdf(y[60:])
        .mean()
        for point in ("mode", "marginal")
    )
    assert marginal < mode - 1


def test_a_committee_mixes_its_members_equally_whatever_the_workers():
    serial = bm.fit_evidence(SMALL, X, y, n_members=3)
    evidence = [member.log_evidence for member in serial.members]
    assert serial.log_evidence == max(evidence) > min(evidence)
    each = [member.predict(X, "laplace").pdf(y) for member in serial.members]
    assert_allclose(serial.predict(X, "laplace").pdf(y), np.mean(each, axis=0))
    parallel = bm.fit_evidence(SMALL, X, y, n_members=3, n_jobs=2)
    assert_array_equal(parallel.predict(X).pdf(y), serial.predict(X).pdf(y))


def test_a_stuck_member_is_kept_but_does_not_predict():
    model = bm.MDN(bm.Linear(), bm.Gaussian(3))
    good = bm.fit_evidence(model, X, y, n_members=1)
    stuck = bm.fit_evidence(model, X, y, n_members=1, start_alpha=1e6, max_rounds=2)
    both = replace(
        good,
        committee=good.committee + stuck.committee,
        sound=sound_members(good.committee + stuck.committee, len(X)),
    )
    assert len(both.members) == 2
    assert_array_equal(both.predict(X).pdf(y), good.predict(X).pdf(y))
    assert "stuck far behind: 1" in both.summary()


def test_ard_ranks_the_real_input_first():
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(300, 5)), columns=list("abcde"))
    fit = bm.fit_evidence(bm.MDN(bm.MLP(8)), table.assign(real=X[:, 0]), y, n_members=2)
    assert fit.relevance.index[0] == "real"
    assert fit.relevance.iloc[1] < 0.3
    assert "relevance" in fit.summary()


def test_a_network_of_over_200_weights_nears_the_truth_on_ample_data():
    rng = np.random.default_rng(0)
    inputs, noise = rng.uniform(-2, 2, (5000, 8)), rng.normal(size=5000)
    mean = np.sin(2 * inputs[:, 0]) + inputs[:, 1] * inputs[:, 2] / 2
    sd = 0.2 * np.exp(0.3 * inputs[:, 3])
    targets, model = mean + sd * noise, bm.MDN(bm.MLP(24), bm.Gaussian(1))
    fit = bm.fit_evidence(model, inputs[:3000], targets[:3000], n_members=1)
    assert fit.settings.regime == "network"
    truth = stats.norm.logpdf(targets, mean, sd)[3000:]
    losses = truth - fit.predict(inputs[3000:]).logpdf(targets[3000:])
    # Estimating gamma parameters costs gamma / (2 rows) nats a row, and the network's bias as much.
    allowed = sum(fit.gamma.values()) / 3000 + 3 * stats.sem(losses)
    assert losses.mean() < allowed
    assert (truth - stats.norm.logpdf(targets, mean, sd.mean())[3000:]).mean() > allowed


def test_full_covariance_recovers_a_correlation():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 600)
    noise = rng.multivariate_normal([0, 0], [[0.04, 0.048], [0.048, 0.09]], 600)
    model = bm.MDN(bm.MLP(3), bm.Gaussian(1, covariance="full"))
    fit = bm.fit_evidence(model, x, np.column_stack([x, x**2]) + noise, n_members=1)
    draws = fit.predict([0.0]).sample(4000)[:, 0]
    assert np.corrcoef(draws.T)[0, 1] == pytest.approx(0.8, abs=0.05)


def test_select_prefers_the_model_that_made_the_data():
    models = {k: bm.MDN(bm.Linear(), bm.Gaussian(n)) for k, n in (("one", 1), ("three", 3))}
    assert list(bm.select(models, X, y, n_members=2).index) == ["three", "one"]
    line = X[:, 0] + 0.1 * np.random.default_rng(0).normal(size=300)
    ranking = bm.select(models, X, line, n_members=2)
    assert list(ranking.index) == ["one", "three"]
    assert ranking["fit"].iloc[0].log_evidence == ranking["log_evidence"].iloc[0]


def test_progress_reaches_the_end():
    calls = []
    bm.fit_evidence(SMALL, X, y, n_members=2, progress=lambda *call: calls.append(call))
    done = [call[1] for call in calls]
    assert done == sorted(done)
    assert done[-1] == calls[-1][2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"update": "em"}, "update must be one of"),
        ({"n_members": 0}, "n_members must be"),
        ({"seed": -1}, "seed must be"),
        ({"progress": "yes"}, "progress must be"),
        ({"start": [1.0]}, "start must be a vector"),
        ({"tolerance": 0}, "tolerance must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        bm.fit_evidence(SMALL, X, y, **options)


def test_an_evidence_fit_never_imports_pymc():
    script = (
        "import sys, bayesmdn as bm; X, y = bm.datasets.s_curve(40);"
        "bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4)), X, y).predict(X).mean();"
        "sys.exit(any(name in sys.modules for name in ('pymc', 'pytensor', 'nutpie', 'arviz')))"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(bm.__file__).parents[1])
