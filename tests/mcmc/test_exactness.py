"""The chains' posterior against independent ones, within the Monte Carlo error of both."""

import arviz as az
import numpy as np
import pymc as pm
import pytest
from scipy import special

import bayesmdn as bm
from bayesmdn.mcmc import trajectory, transition
from bayesmdn.mcmc.alpha_moves import Gibbs
from bayesmdn.mcmc.leapfrog import Landscape
from bayesmdn.mcmc.posterior import Posterior

pytestmark = pytest.mark.filterwarnings("ignore::bayesmdn.ConvergenceWarning")

LIMIT = 4  # standard errors, over some tens of quantities


def quantities(problem, weights, log_alpha):
    """Of draws (draws, ...): functions that no relabelling changes, (draws, quantities)."""
    prior, rows = problem.prior, problem.likelihood
    z = np.hstack([problem.network.outputs(w, rows.features) for w in weights])
    log_densities = problem.kernels.log_likelihood(z, np.tile(rows.targets, len(weights)))
    sizes = (prior.spectra @ prior.basis.coordinates(weights.T) ** 2).T
    densities = np.exp(log_densities.reshape(len(weights), -1) / 2)  # the root has light tails
    return np.hstack([densities, np.log(sizes), log_alpha, log_alpha**2])


def estimate(fit):
    """Means and their standard errors."""
    values = np.array(
        [quantities(fit.problem, *chain) for chain in zip(fit.weights, fit.draws.log_alpha)]
    )
    sizes = [float(az.ess(each, method="mean")) for each in np.moveaxis(values, 2, 0)]
    return values.mean(axis=(0, 1)), values.std(axis=(0, 1)) / np.sqrt(sizes)


def by_importance(problem, draws=12_000):
    """The same from weighted draws of the prior, which serve where the rows are few."""
    weights, alpha = problem.prior.sample(draws, np.random.default_rng(0))
    shares = special.softmax([-problem.likelihood.nll_and_grad(w)[0] for w in weights])
    assert 1 / (shares @ shares) > 300
    values = quantities(problem, weights, np.log(alpha[:, problem.prior.free]))
    mean = shares @ values
    return mean, np.sqrt(shares**2 @ (values - mean) ** 2)


def gap(first, second):
    return np.max(np.abs(first[0] - second[0]) / np.hypot(first[1], second[1]))


def bound(network, kernels, classes, hyperprior, rows=4):
    prior = bm.Prior(classes, hyperprior=hyperprior, bias_precision=2.0)
    X, y = bm.datasets.s_curve(40)
    problem = bm.MDN(network, kernels, prior).bind(X, y)
    problem.likelihood = problem.likelihood.subset(np.arange(rows))
    return problem


NORMAL, GAMMA = bm.LogNormal(0, 1), bm.Gamma(3, 1)
CASES = {
    "overlapping classes": (bm.Linear(), bm.FixedGaussian(4), "smooth", NORMAL),
    "swapped kernels": (bm.Linear(), bm.FixedGaussian(3), "per-kernel", NORMAL),
    "ridges": (bm.MLP(2), bm.Gaussian(2), ("ard", "per-output"), GAMMA),
    "no compiled gradient": (bm.RBF(2, learn_centres=True), bm.FixedGaussian(3), "smooth", GAMMA),
}


@pytest.mark.parametrize(
    ("case", "dense"), [*((case, True) for case in CASES), ("overlapping classes", False)]
)
def test_chains_match_importance_sampling(case, dense):
    problem = bound(*CASES[case])
    assert (problem.likelihood.packed(float) is None) == (case == "no compiled gradient")
    # Several chains, since one alone understates the error of a slow alpha.
    fit = bm.fit_mcmc(problem, draws=400, tune=40, cores=1, max_depth=4, precondition=dense)
    assert gap(estimate(fit), by_importance(problem)) < LIMIT


def test_a_move_without_its_metropolis_test_is_noticed(monkeypatch):
    problem, carry = bound(*CASES["overlapping classes"]), transition.carry

    def without_jacobian(posterior, point, *others):
        trial, _, factor = carry(posterior, point, *others)
        return trial, posterior.log_density(trial) - posterior.log_density(point), factor

    monkeypatch.setattr(transition, "carry", without_jacobian)
    wrong = bm.fit_mcmc(problem, draws=300, tune=60, chains=1, max_depth=4)
    assert gap(estimate(wrong), by_importance(problem, 4000)) > LIMIT


def test_chains_match_pymcs_own_nuts_on_a_small_mlp():
    # On precise data NUTS diverges, and needs minutes to be a reference.
    x, noise = np.random.default_rng(0).normal(size=(2, 20))

    def problem(rate):
        prior = bm.Prior(("ard", "per-output"), hyperprior=bm.Gamma(3, rate), bias_precision=1.0)
        return bm.MDN(bm.MLP(2), bm.Gaussian(1), prior).bind(x, np.tanh(2 * x) + noise)

    with bm.to_pymc(problem(2)):
        options = {"progressbar": False, "compute_convergence_checks": False}
        options["compile_kwargs"] = {"mode": "NUMBA"}
        options |= {"nuts_sampler": "pymc", "target_accept": 0.9, "chains": 2, "cores": 1}
        idata = pm.sample(500, tune=200, random_seed=0, **options)
    fit = bm.from_draws(problem(2), idata)
    del idata["posterior"]["w"]
    np.testing.assert_allclose(bm.from_draws(problem(2), idata).weights, fit.weights)
    theirs = estimate(fit)
    options = {"draws": 250, "tune": 60, "cores": 1, "max_depth": 6}
    assert gap(estimate(bm.fit_mcmc(problem(2), **options)), theirs) < LIMIT
    assert gap(estimate(bm.fit_mcmc(problem(3), **options)), theirs) > LIMIT


def test_under_a_gamma_hyperprior_every_gibbs_draw_is_accepted():
    problem, rng = bound(*CASES["ridges"]), np.random.default_rng(0)
    gibbs, u = Gibbs(Posterior(problem, False)), rng.normal(size=problem.n_weights)
    start = np.full(len(problem.prior.names), 5.0)
    alpha = np.exp([gibbs(u, start, rng) for _ in range(1000)])
    spectra = problem.prior.spectra
    shape, rate = GAMMA.shape + spectra.sum(axis=1) / 2, GAMMA.rate + spectra @ u**2 / 2
    assert (np.abs(alpha.mean(axis=0) * rate - shape) < LIMIT * np.sqrt(shape / 1000)).all()


@pytest.mark.parametrize("reversible", [True, False])
def test_halving_steps_keeps_the_mass_of_a_narrow_side(reversible, monkeypatch):
    """One side of this density is six times as narrow as the other, and needs the shorter steps."""

    def nll_and_grad(w):
        slope = w * (36.0 if w[0] < 0 else 1.0)
        return float(slope @ w) / 2, slope

    if not reversible:
        monkeypatch.setattr(trajectory, "reversed", lambda _: (), raising=False)
    land = Landscape(nll_and_grad, np.zeros(1), np.ones((1, 1), np.float32), np.empty((0, 0)), 0)
    rng, count, narrow = np.random.default_rng(0), 3000, 0
    for start in np.abs(rng.normal(size=count)) * np.where(rng.random(count) < 1 / 7, -1 / 6, 1):
        path, u = trajectory.Trajectory(np.zeros(1, int), rng), np.array([start])
        for _ in range(3):
            u = path.segment(land, u, 1.0, 1)
        narrow += u[0] < 0
    assert (abs(narrow - count / 7) < LIMIT * np.sqrt(count * 6 / 49)) == reversible
