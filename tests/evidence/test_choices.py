"""The network, the number of kernels, the members that predict, and why a fit stops."""

import warnings
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import bayesmdn as bm
from bayesmdn.evidence.committee import sound_members
from bayesmdn.evidence.regimes import NETWORK
from bayesmdn.evidence.rounds import Round
from bayesmdn.evidence.schedules import _has_peaked
from bayesmdn.model.pilot import Pilot


def branches(count, n_rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, n_rows)
    return x, np.sin(x) + 2 * rng.integers(count, size=n_rows) + rng.normal(0, 0.1, n_rows)


@pytest.mark.parametrize(("count", "least", "most"), [(1, 1, 2), (3, 3, 5), (7, 7, 12)])
def test_the_number_of_kernels_follows_the_branches(count, least, most):
    problem = bm.MDN().bind(*branches(count, 500))
    assert least <= problem.model.kernels.n <= most


@pytest.mark.parametrize("seed", range(4))
def test_the_s_curve_gets_a_kernel_for_each_branch(seed):
    """Two kernels fit it to within 0.02 nats, and miss the middle mode."""
    assert bm.MDN().bind(*bm.datasets.s_curve(300, seed=seed)).kernels.n_kernels >= 3


def test_the_choice_is_repeatable_stated_and_can_be_pinned():
    x, y = branches(2, 120)
    problem = bm.MDN().bind(x, y)
    fit = bm.fit_evidence(bm.MDN(), x, y, n_members=1)
    assert fit.problem.fingerprint == problem.fingerprint == problem.model.bind(x, y).fingerprint
    assert f"{problem.model.kernels.n} kernel(s) chosen by trial fits" in fit.summary()


def test_a_member_that_never_found_the_signal_is_left_out():
    x, y = branches(1, 150)
    problem = bm.MDN(bm.MLP(4), bm.Gaussian(1)).bind(x, y)
    fit = bm.fit_evidence(problem, n_members=2)
    with warnings.catch_warnings(action="ignore", category=bm.ConvergenceWarning):
        flat = bm.fit_evidence(problem, n_members=1, start_alpha=1e6, max_rounds=2)
    runs = (*fit.committee, *flat.committee)
    joined = replace(fit, committee=runs, sound=sound_members(runs, 150))
    assert joined.sound == (True, True, False)
    np.testing.assert_allclose(joined.predict(x).std(), fit.predict(x).std())
    assert "left out of predictions" in joined.summary()


@pytest.mark.parametrize("seed", range(4))
def test_an_ordinary_fit_converges_without_a_warning(seed):
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 200)
    with warnings.catch_warnings(action="error"):
        fit = bm.fit_evidence(bm.MDN(), x, np.sin(2 * x) + rng.normal(0, 0.1, 200), seed=seed)
    assert fit.converged and f"({fit.stop_reason})" in fit.summary()


@pytest.mark.parametrize(
    ("fitter", "limit"), [(bm.fit_evidence, "max_rounds"), (bm.fit_ml, "max_steps")]
)
def test_a_fit_that_is_cut_short_says_why(fitter, limit):
    with pytest.warns(bm.ConvergenceWarning, match=limit):
        fit = fitter(bm.MDN(bm.MLP(3), bm.Gaussian(2)), *branches(2, 60), **{limit: 3})
    assert not fit.converged and fit.stop_reason == limit


def test_a_member_fails_only_if_it_is_far_behind_by_evidence_and_by_expected_loss():
    """The first pair of gaps is of a sound member beside one that overfits replicated rows."""
    members = [
        SimpleNamespace(log_evidence=-1000 * evidence, expected_loss=lambda gap=loss: 1000 * gap)
        for evidence, loss in [(0, 0), (0.07, 0.5), (0.5, 0.07), (0.3, 0.3)]
    ]
    assert sound_members(members, 1000) == (True, True, True, False)


def ripple(n_rows, noise, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n_rows, 2))
    return X, np.sin(9 * np.hypot(*X.T)) + rng.normal(0, noise, n_rows)


def test_precise_data_get_two_layers_and_come_near_the_truth():
    """The one layer that the sizes alone would give is over a nat behind."""
    fit = bm.fit_evidence(bm.MDN(kernels=bm.Gaussian(1)), *ripple(800, 0.05))
    X, y = ripple(500, 0.05, seed=1)
    assert len(fit.problem.model.network.layers) == 2
    assert -fit.predict(X).logpdf(y).mean() < stats.norm(0, 0.05).entropy() + 0.3


def test_noisy_data_keep_one_layer_and_a_stated_network_is_kept():
    assert len(bm.MDN().bind(*ripple(200, 1.0)).model.network.layers) == 1
    stated = bm.MDN(bm.MLP(8), bm.Gaussian(1))
    assert stated.bind(*ripple(800, 0.05)).model.network == stated.network


def test_a_vector_with_little_to_learn_gets_a_narrow_network_and_a_precise_one_does_not():
    rng = np.random.default_rng(0)
    X, model = rng.uniform(-1, 1, (500, 4)), bm.MDN(kernels=bm.Gaussian(1, covariance="full"))
    lines = X[:, :2] + rng.normal(0, 0.5, (500, 2))
    assert model.bind(X, lines).model.network == bm.MLP(6, skip=True)
    waves = np.sin(3 * X @ rng.normal(size=(4, 4))) @ rng.normal(size=(4, 2))
    assert model.bind(X, waves + rng.normal(0, 0.02, (500, 2))).model.network.layers[0] > 6


@pytest.mark.parametrize(("gamma", "is_narrow"), [(100, True), (140, False)])
def test_many_rows_outgrow_a_narrow_network_that_a_sample_fills(gamma, is_narrow, monkeypatch):
    """Every trial here favours the narrow network."""

    def trial(problem, attempt):
        size = problem.n_weights / 1000
        return Pilot(loss=size, log_evidence=-size, gamma=gamma, latent=None)

    monkeypatch.setattr("bayesmdn.evidence.trials.trial", trial)
    rows = np.random.default_rng(gamma).normal(size=(4000, 6))
    model = bm.MDN(kernels=bm.Gaussian(1, covariance="full"), target=bm.Real())
    layers = model.bind(rows[:, :4], rows[:, 4:]).model.network.layers
    assert len(layers) == (1 if is_narrow else 2) and (layers[0] < 12) == is_narrow


@pytest.mark.parametrize("n_targets", [1, 2])
def test_a_network_is_chosen_for_a_tree_of_kernels(n_targets):
    X, y = ripple(100, 1.0)
    tree = bm.Gaussian(4, gate=(2, 2))
    assert bm.MDN(kernels=tree).bind(X, np.c_[y, X[:, 0] + y][:, :n_targets]).model.kernels == tree


def stop_round(evidence, gamma, error=0.0, loss_weight=0.0):
    """The first of these rounds at which a schedule would stop; None if it would go on."""
    rounds = [
        Round(np.ones(1), np.array([g]), loss, value, 1.0, 1.0, 0)
        for value, g, loss in np.broadcast(evidence, gamma, error)
    ]
    regime = replace(NETWORK, loss_weight=loss_weight)
    peaked = (n for n in range(len(rounds)) if _has_peaked(rounds[:n], regime, 4, 100))
    return next(peaked, None)


def test_a_pause_in_the_evidence_is_no_peak_while_gamma_grows():
    assert stop_round(np.zeros(20), 30.0) == 8
    assert stop_round(np.zeros(20), 30 * 1.1 ** np.arange(20)) is None


def test_a_member_of_a_committee_goes_on_while_its_expected_loss_falls_fast():
    evidence, error = -np.arange(20.0), -10 * np.arange(20.0)
    assert stop_round(evidence, 30.0, error) == 8
    assert stop_round(evidence, 30.0, error, loss_weight=0.25) is None
