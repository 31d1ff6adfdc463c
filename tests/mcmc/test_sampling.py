from dataclasses import replace
from functools import partial

import arviz as az
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import bayesmdn as bm
from bayesmdn.datasets import crossing_lines, s_curve
from bayesmdn.evidence.belief import Belief
from bayesmdn.evidence.export import linearised_log_likelihood
from bayesmdn.mcmc import nuts
from bayesmdn.mcmc.checkpoints import Checkpoint
from bayesmdn.mcmc.coordinates import NonCentred
from bayesmdn.mcmc.draws import Draws
from bayesmdn.mcmc.preconditioner import Preconditioned
from bayesmdn.mcmc.rewhitening import Rewhitened
from tests.cases import differences, problem

X, y = s_curve(60)
MODEL = bm.MDN(bm.Linear(), bm.Gaussian(1), bm.Prior("single", hyperprior=bm.LogNormal(0, 2)))
SHORT = {"draws": 20, "tune": 20, "chains": 2, "cores": 1}
ROUNDING = {} if az.__version__.startswith("0.") else {"round_to": "none"}


@pytest.fixture(scope="module")
def fit():
    return bm.fit_mcmc(MODEL, X, y, chains=2, cores=1)


@pytest.mark.parametrize(("network", "kernels"), [("rbf", "fixed"), ("mlp", "gaussian")])
@pytest.mark.parametrize("kind", [partial(Preconditioned, dtype=float), Rewhitened])
def test_preconditioning_is_a_change_of_variables_with_its_jacobian(network, kernels, kind):
    bound, _, _ = problem(network, kernels)
    guide = bm.fit_evidence(bound, n_members=1, refine=0).runs[0].laplace
    coordinates, count = kind(bound, guide), bound.n_weights
    offsets = []
    for position in 0.3 * np.random.default_rng(0).normal(size=(3, coordinates.size)):
        value, gradient = coordinates.log_density(position)
        assert_allclose(
            gradient, differences(lambda p: coordinates.log_density(p)[0], position), atol=1e-4
        )
        w, log_alpha = coordinates.weights(position), position[count:]
        assert_allclose(coordinates.position(w, log_alpha), position, atol=1e-7)
        log_jacobian = np.linalg.slogdet(differences(coordinates.weights, position)[:count])[1]
        offsets.append(value - bound.log_posterior(w, log_alpha) - log_jacobian)
    assert np.ptp(offsets) < 1e-5


def test_rewhitening_gives_the_gaussian_posterior_however_far_the_alphas_move():
    bound, _, _ = problem("rbf", "fixed")
    prior, rng, count = bound.prior, np.random.default_rng(0), bound.n_weights
    measured, values = 3 * rng.normal(size=(count, 5)), rng.normal(size=5)

    def posterior(log_alpha):
        precision = measured @ measured.T + np.diag(prior.precision(np.exp(log_alpha)))
        covariance = np.linalg.inv(precision)
        mean = covariance @ measured @ values
        return prior.basis.weights(mean), prior.basis.matrix_weights(covariance)

    fitted, far = np.zeros(len(prior.names)), rng.uniform(-6, 8, len(prior.names))
    coordinates = Rewhitened(bound, Belief(*posterior(fitted), np.exp(fitted)))
    centre = np.concatenate([np.zeros(count), far])
    root = differences(coordinates.weights, centre)[:count]
    assert_allclose(coordinates.weights(centre), posterior(far)[0], atol=1e-7)
    assert_allclose(root.T @ root, posterior(far)[1], atol=1e-5)


def test_plain_coordinates_invert():
    bound, _, _ = problem("rbf", "fixed")
    coordinates = NonCentred(bound)
    position = np.random.default_rng(0).normal(size=coordinates.size)
    assert_allclose(
        coordinates.position(coordinates.weights(position), position[bound.n_weights :]), position
    )


@pytest.mark.parametrize("precondition", [True, False])
def test_both_samplers_match_quadrature(precondition):
    rng = np.random.default_rng(0)
    x = rng.normal(size=40)
    labels = rng.random(40) < special.expit(2 * x)
    prior = bm.Prior("single", hyperprior=bm.LogNormal(0, 1))
    model = bm.MDN(bm.Linear(bias=False), bm.Categorical(), prior, standardise=False)
    found = bm.fit_mcmc(
        model, x, labels, draws=2000, tune=100, chains=2, cores=1, precondition=precondition
    )

    # Only the difference of the two weights matters, and its variance is 2 / alpha.
    slope, log_alpha = np.linspace(-4, 10, 400)[:, None], np.linspace(-6, 6, 200)
    log_joint = special.log_expit(slope * np.where(labels, x, -x)).sum(axis=1, keepdims=True)
    log_joint = log_joint + 0.5 * log_alpha - np.exp(log_alpha) * slope**2 / 4 - log_alpha**2 / 2
    mass = special.softmax(log_joint)
    for draws, grid in (
        (np.diff(found.weights), slope),
        (np.log(found.alpha["weights"]), log_alpha),
    ):
        mean = (mass * grid).sum()
        sd = np.sqrt((mass * (grid - mean) ** 2).sum())
        assert draws.mean() == pytest.approx(mean, abs=0.2 * sd)
        assert draws.std() == pytest.approx(sd, rel=0.15)


def test_the_defaults_converge_and_give_arviz_data(fit):
    assert fit.converged
    assert fit.alpha["weights"].shape == fit.idata["sample_stats"]["diverging"].shape
    pointwise = fit.idata["log_likelihood"]["y"].values
    assert_allclose(pointwise[1, 5], fit.problem.predict(fit.weights[1, 5], X).logpdf(y))
    assert "converged" in fit.summary()


def test_loo_is_near_the_evidence_fits_and_arviz_compares_them(fit):
    evidence = bm.fit_evidence(fit.problem).to_arviz()
    table = az.compare({"mcmc": fit.idata, "evidence": evidence}, **ROUNDING)
    column = "elpd_loo" if "elpd_loo" in table else "elpd"
    assert table.loc["mcmc", column] == pytest.approx(fit.loo().elpd)
    assert table.loc["evidence", column] == pytest.approx(fit.loo().elpd, abs=1.5)
    assert fit.loo().elpd < fit.predict(X).logpdf(y).sum() - 1


def test_linearised_log_likelihoods_are_exact_for_small_moves():
    bound, _, _ = problem("heads", "gaussian", weighted=True)
    centre, move = np.random.default_rng(0).normal(size=(2, bound.n_weights)) * [[0.5], [1e-5]]
    found = linearised_log_likelihood(bound, centre, (centre + move)[None])[0]
    before, after = (bound.likelihood.pointwise(w) for w in (centre, centre + move))
    assert np.abs(found - after).max() < 1e-3 * np.abs(after - before).max()


def test_draws_do_not_depend_on_the_cores_and_chains_differ():
    serial, parallel = (bm.fit_mcmc(MODEL, X, y, **{**SHORT, "cores": cores}) for cores in (1, 2))
    assert_array_equal(serial.weights, parallel.weights)
    assert not np.allclose(*serial.weights)
    assert not serial.converged


def test_label_switching_is_not_a_failure_to_converge():
    bound = bm.MDN(bm.Linear(), bm.Gaussian(2), "per-kernel").bind(*crossing_lines(150))
    found = bm.fit_mcmc(bound, draws=300, tune=150, chains=1, cores=1)
    draws = found.draws
    swapped = draws.weights.reshape(1, 300, 3, 2, 2)[:, ::-1, :, ::-1].reshape(1, 300, -1)
    log_alpha = np.roll(draws.log_alpha, 3, axis=2)[:, ::-1]
    both = bm.MCMCFit.of(bound, Draws.join([draws, Draws(swapped, log_alpha, {})], 0), None)
    assert np.abs(np.diff(both.weights.mean(axis=1), axis=0)).max() > 1
    assert both.diagnostics.rhat < 1.05


def test_chains_that_disagree_or_diverge_have_not_converged(fit):
    shifted = fit.weights.copy()
    shifted[0] *= 0.5
    apart = bm.MCMCFit.of(fit.problem, replace(fit.draws, weights=shifted), None)
    assert "disagree" in apart.diagnostics.problems[0]
    diverging = {"diverging": np.random.default_rng(0).random(fit.weights.shape[:2]) < 0.1}
    assert "diverged" in replace(fit, draws=replace(fit.draws, statistics=diverging)).summary()


def test_extend_keeps_the_draws_and_adds_more():
    first = bm.fit_mcmc(MODEL, X, y, **SHORT)
    longer = first.extend(15, cores=1)
    assert longer.weights.shape[:2] == (2, 35)
    assert_array_equal(longer.weights[:, :20], first.weights)


def test_an_interrupted_run_keeps_its_draws(tmp_path, monkeypatch):
    saved, save = [], Checkpoint.save

    def save_then_interrupt(checkpoint, draws):
        save(checkpoint, draws)
        saved.append(draws.weights)
        raise KeyboardInterrupt

    options = {**SHORT, "chains": 1, "checkpoint": tmp_path}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(nuts, "SAVE_EVERY", 0.05)
        patch.setattr(Checkpoint, "save", save_then_interrupt)
        bm.fit_mcmc(MODEL, X, y, **{**options, "draws": 50_000})
    kept = saved[0].shape[1]
    resumed = bm.fit_mcmc(MODEL, X, y, **{**options, "draws": kept + 10})
    assert_array_equal(resumed.weights[:, :kept], saved[0])
    assert np.isfinite(resumed.weights).all()
    with pytest.raises(ValueError, match="does not hold draws of this problem"):
        bm.fit_mcmc(MODEL, X, 2 * y, **options)


def test_reweighting_matches_sampling_under_the_other_hyperprior(fit):
    other = bm.LogNormal(1, 0.6)
    direct = bm.fit_mcmc(
        replace(MODEL, prior=bm.Prior("single", hyperprior=other)), X, y, chains=2, cores=1
    )
    before, after, expected = (
        np.log(f.alpha["weights"]) for f in (fit, fit.reweight(other), direct)
    )
    assert after.mean() == pytest.approx(expected.mean(), abs=0.1)
    assert after.std() == pytest.approx(expected.std(), rel=0.15)
    assert before.std() > 1.2 * after.std()
    with pytest.raises(ValueError, match="degenerate"):
        fit.reweight(bm.LogNormal(8, 0.1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bm.fit_mcmc(MODEL, X, y, draws=0), "draws must be"),
        (lambda: bm.fit_mcmc(MODEL, X, y, draws=10**9), "fewer draws"),
        (lambda: bm.fit_mcmc(MODEL, X, y, target_accept=1), "target_accept must be"),
        (lambda: bm.fit_mcmc(MODEL, X, y, guide="fit"), "guide must be"),
        (lambda: bm.fit_mcmc(replace(MODEL, prior=bm.Prior(hyperprior=None)), X, y), "flat"),
        (lambda: bm.fit_mcmc(MODEL), "X and y"),
        (lambda: bm.to_pymc(MODEL), "problem must be"),
        (lambda: bm.from_draws(MODEL.bind(X, y), {}), "idata must be"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
