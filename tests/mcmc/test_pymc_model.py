"""NumPy and PyMC describe the same posterior."""

import numpy as np
import pymc as pm
import pytensor
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesmdn as bm
from bayesmdn.mcmc.compiled import Compiled
from bayesmdn.mcmc.coordinates import NonCentred
from bayesmdn.mcmc.pymc_model import pytensor_namespace
from tests.cases import KERNELS, NETWORKS, problem, random_weights

INTERPRETED = pytensor.compile.mode.Mode(linker="py", optimizer=None)
PRIORS = {"fixed": "smooth", "fixed-circle": "smooth", "gaussian": bm.Prior("single", alpha=2.0)}
PAIRS = [
    (list(NETWORKS)[i % len(NETWORKS)], kernels) for i, kernels in enumerate([*KERNELS, *KERNELS])
]


def evaluate(model, outputs, point):
    function = pytensor.function(
        model.value_vars, outputs, mode=INTERPRETED, on_unused_input="ignore"
    )
    return function(*(point[value.name] for value in model.value_vars))


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("kernels", KERNELS)
def test_the_likelihood_is_the_same_in_both_namespaces(network, kernels):
    bound, _, _ = problem(network, kernels)
    w, rows, xp = random_weights(bound), bound.likelihood, pytensor_namespace()
    tensor = pytensor.tensor.as_tensor
    z = bound.network.outputs(tensor(w), tensor(rows.features), xp)
    graph = bound.kernels.log_likelihood(z, rows.targets, xp)
    assert_allclose(pytensor.function([], graph, mode=INTERPRETED)(), rows.pointwise(w), atol=1e-9)


@pytest.mark.parametrize(("network", "kernels"), PAIRS)
def test_log_posteriors_and_gradients_are_equal_at_random_points(network, kernels):
    bound, _, _ = problem(network, kernels, prior=PRIORS.get(kernels), weighted=True)
    coordinates, count = NonCentred(bound), bound.n_weights
    position = 0.5 * np.random.default_rng(0).normal(size=coordinates.size)
    point = {
        "w_raw": position[:count],
        "log_alpha": position[count:],
        "w": coordinates.weights(position),
    }

    centred = bm.to_pymc(bound, centred=True)
    expected = bound.log_posterior(point["w"], point["log_alpha"])
    assert evaluate(centred, centred.logp(), point) == pytest.approx(expected)

    model = bm.to_pymc(bound)
    logp = model.logp()
    value, *slopes = evaluate(model, [logp, *pytensor.grad(logp, model.value_vars[::-1])], point)
    expected, gradient = coordinates.log_density(position)
    assert value == pytest.approx(expected - count / 2 * np.log(2 * np.pi))
    assert_allclose(np.concatenate(slopes), gradient, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("kappa", [1e3, 1e6])
def test_von_mises_equals_scipy_at_high_concentration(kappa):
    angles = 0.3 + np.random.default_rng(0).normal(size=10) / np.sqrt(kappa)
    model = bm.MDN(bm.Linear(), bm.VonMises(1), bm.Prior(alpha=1), standardise=False)
    graph = bm.to_pymc(model.bind(np.arange(10.0), angles), centred=True)
    point = {"w": np.array([0, 0.3, 0, -0.5 * np.log(kappa)])}
    (pointwise,) = evaluate(graph, graph.logp(graph["y"], sum=False), point)
    assert_allclose(pointwise, stats.vonmises.logpdf(angles, kappa, 0.3), rtol=1e-8)


def test_the_compiled_gradient_is_numpys():
    bound, _, _ = problem("linear", "one-gaussian")
    position = 0.5 * np.random.default_rng(0).normal(size=NonCentred(bound).size)
    assert_allclose(
        Compiled(bound).log_density(position)[1], NonCentred(bound).log_density(position)[1]
    )


def test_pymcs_own_sampler_agrees_with_fit_mcmc():
    bound, X, y = problem("linear", "one-gaussian")
    with bm.to_pymc(bound) as model:
        options = {
            "progressbar": False,
            "compute_convergence_checks": False,
            "nuts_sampler": "pymc",
        }
        options["compile_kwargs"] = {"mode": "NUMBA"}
        idata = pm.sample(400, tune=300, chains=1, random_seed=0, target_accept=0.9, **options)
    theirs, ours = bm.from_draws(bound, idata), bm.fit_mcmc(bound, draws=400, chains=2, cores=1)
    assert model.named_vars_to_dims["w"] == ("weight",)
    assert bm.compare(theirs, ours, X, y).predictive.loc["fit", "tv"] < 0.03
    del idata["posterior"]["w"]
    assert_allclose(bm.from_draws(bound, idata).weights, theirs.weights)
