"""NumPy and PyMC describe the same posterior, and the model behaves as PyMC's users expect."""

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesmdn as bm
from bayesmdn.mcmc import pymc_data
from bayesmdn.posterior.export import draws_to_arviz
from tests.cases import KERNELS, NETWORKS, data, differences, problem, random_weights

INTERPRETED = pytensor.compile.mode.Mode(linker="py", optimizer=None)
pytestmark = pytest.mark.filterwarnings("ignore:The effect of Potentials")
PRIORS = {"fixed": "smooth", "fixed-circle": "smooth", "gaussian": bm.Prior("single", alpha=2.0)}
PAIRS = [(list(NETWORKS)[i % len(NETWORKS)], kernels) for i, kernels in enumerate(KERNELS)]


@pytest.fixture(autouse=True)
def no_compiler():
    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        yield


def evaluate(model, outputs, point):
    function = pytensor.function(
        model.value_vars, outputs, mode=INTERPRETED, on_unused_input="ignore"
    )
    return function(*(point[value.name] for value in model.value_vars))


def pointwise(model, point, name="y"):
    return evaluate(model, model.logp(model[name], sum=False), point)[0]


def random_point(bound, prefix=""):
    log_alpha = 0.5 * np.random.default_rng(0).normal(size=len(bound.prior.free_names))
    return {f"{prefix}w": random_weights(bound), f"{prefix}log_alpha": log_alpha}


def repeated(bound, point, draws):
    """ArviZ data whose every draw is this point."""
    return draws_to_arviz(
        bound, *(np.tile(point[key], (1, draws, 1)) for key in ("w", "log_alpha")), {}
    )


@pytest.mark.parametrize(("network", "kernels"), PAIRS)
def test_log_posteriors_are_equal_at_random_points(network, kernels):
    bound, _, _ = problem(network, kernels, prior=PRIORS.get(kernels), weighted=True)
    point = random_point(bound)
    expected = bound.log_posterior(point["w"], point["log_alpha"])
    centred = bm.to_pymc(bound, centred=True)
    value, of_rows = evaluate(
        centred, [centred.logp(), *centred.logp(centred["y"], sum=False)], point
    )
    assert value == pytest.approx(expected)
    # PyMC's normal cdf holds √2 in single precision.
    assert_allclose(of_rows, bound.likelihood.pointwise(point["w"]), atol=1e-7)

    model = bm.to_pymc(bound)
    point["w_raw"] = repeated(bound, point, 1).posterior["w_raw"].values[0, 0]
    precision = bound.prior.precision(bound.prior.alpha_from(point["log_alpha"]))
    assert evaluate(model, model.logp(), point) == pytest.approx(
        expected - np.log(precision).sum() / 2
    )


@pytest.mark.parametrize("kernels", ["gaussian", "von-mises"])
def test_the_fading_penalty_is_outside_the_log_likelihood(kernels):
    bound, X, y = problem("mlp", kernels)
    point = random_point(bound) | {"w": random_weights(bound, sd=1.5)}
    assert bound.fading_penalty(point["w"]) > 0.1
    model = bm.to_pymc(bound, centred=True)
    assert_allclose(pointwise(model, point), bound.predict(point["w"], X).logpdf(y), atol=1e-5)
    slope = evaluate(model, pytensor.grad(model.logp(), model.rvs_to_values[model["w"]]), point)
    expected = differences(lambda w: bound.log_posterior(w, point["log_alpha"]), point["w"])
    assert_allclose(slope, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("kappa", [1e3, 1e6])
def test_von_mises_equals_scipy_at_high_concentration(kappa):
    angles = 0.3 + np.random.default_rng(0).normal(size=10) / np.sqrt(kappa)
    model = bm.MDN(bm.Linear(), bm.VonMises(1), bm.Prior(alpha=1), standardise=False)
    graph = bm.to_pymc(model.bind(np.arange(10.0), angles), centred=True)
    point = {"w": np.array([0, 0.3, 0, -0.5 * np.log(kappa)])}
    assert_allclose(pointwise(graph, point), stats.vonmises.logpdf(angles, kappa, 0.3), rtol=1e-8)


@pytest.mark.parametrize("kernels", ["gaussian", "full", "von-mises", "fixed-grid"])
def test_set_data_takes_the_users_units(kernels):
    bound, X, y = problem("rbf", kernels)
    model, point = bm.to_pymc(bound, centred=True), random_point(bound)
    assert_allclose(model["X"].get_value(), X)
    assert_allclose(model["y_data"].get_value(), y)
    X, y = data(KERNELS[kernels][1], 9, seed=1)
    pm.set_data({"X": X, "y": y}, model)
    assert_allclose(pointwise(model, point), bound.predict(point["w"], X).logpdf(y), atol=1e-5)


@pytest.mark.filterwarnings("ignore::bayesmdn.DataWarning")
def test_tables_with_categories_gaps_skew_and_wild_values():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "wild": np.r_[-9999, np.nan, rng.normal(size=58)],
            "skewed": np.exp(3 * rng.normal(size=60)),
            "kind": rng.choice(["p", "q"], 60),
        }
    )
    y = np.where(np.log(X["skewed"]) + rng.normal(size=60) > 0, "high", "low")
    bound = bm.MDN(bm.MLP(2), bm.Categorical()).bind(X, y, sample_weight=np.full(60, 2.0))
    assert "wild wild" in bound.settled.encoder.names
    model, point = bm.to_pymc(bound, centred=True), random_point(bound)
    assert model.coords["input"] == ("wild", "wild missing", "skewed", "kind=p", "kind=q")
    expected = bound.predict(point["w"], X).logpdf(y)
    assert_allclose(pointwise(model, point), 2 * expected, atol=1e-6)
    pm.set_data(pymc_data(bound, X[:5], y[:5]), model)
    assert_allclose(pointwise(model, point), expected[:5], atol=1e-6)


@pytest.mark.parametrize("kernels", ["gaussian", "full", "von-mises", "classes"])
def test_pymc_works_on_our_draws(kernels):
    bound, X, _ = problem("mlp", kernels)
    point = random_point(bound)
    idata = repeated(bound, point, 150)
    assert_allclose(idata.constant_data["X"], X)
    with bm.to_pymc(bound) as model:
        assert_allclose(idata.observed_data["y"], model["y_data"].get_value())
        found = pm.compute_log_likelihood(
            repeated(bound, point, 2), extend_inferencedata=False, progressbar=False
        )
        assert_allclose(found["y"][0, 0], idata.log_likelihood["y"][0, 0], atol=1e-9)
        pm.set_data({"X": X[:7]})
        new = pm.sample_posterior_predictive(
            idata, predictions=True, random_seed=0, progressbar=False
        )

    def agreement(draws, inputs):
        """The p-value that these are draws from the density at these inputs."""
        values = draws.values.reshape(-1, *draws.shape[3:])
        values = bound.kernels.classes[values] if kernels == "classes" else values
        density = bound.predict(point["w"], np.tile(inputs, (150, 1)))
        return stats.ks_2samp(density.logpdf(values), density.logpdf(density.sample(1)[0])).pvalue

    assert agreement(new.predictions["y"], X[:7]) > 1e-3
    assert agreement(idata.posterior_predictive["y"], X) > 1e-3
    assert agreement(idata.posterior_predictive["y"], -X) < 1e-3


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("kernels", ["gaussian", "fixed"])
def test_prior_draws_are_the_problems(kernels, centred):
    bound, X, _ = problem("linear", kernels)
    with bm.to_pymc(bound, centred=centred):
        idata = pm.sample_prior_predictive(300, random_seed=0)
    weights, alpha = (idata.prior[name].values[0] for name in ("w", "alpha"))
    scaled = bound.prior.basis.coordinates(weights.T).T * np.sqrt(bound.prior.precision(alpha))
    assert stats.kstest(scaled.ravel(), "norm").pvalue > 1e-3
    assert stats.kstest(1.2 * scaled.ravel(), "norm").pvalue < 1e-3
    ours = bound.sample_prior(1000)
    assert stats.ks_2samp(alpha[:, 0], ours.alpha[bound.prior.names[0]]).pvalue > 1e-3
    expected = ours.predict(X[:1]).sample(1000).ravel()
    assert stats.ks_2samp(idata.prior_predictive["y"].values[0, :, 0], expected).pvalue > 1e-3


@pytest.mark.parametrize("hyperprior", [bm.LogNormal(8, 0.3), bm.Gamma(10, 10 * np.exp(-8))])
def test_the_alphas_start_at_the_hyperpriors_mode(hyperprior):
    bound, _, _ = problem("linear", "one-gaussian", prior=bm.Prior(hyperprior=hyperprior))
    assert_allclose(bm.to_pymc(bound).initial_point()["log_alpha"], 8)


def test_two_models_nest_and_one_reads_a_latent_input():
    first, _, _ = problem("mlp", "von-mises")
    X, y = data("real", 30)
    second = bm.MDN(bm.RBF(3), bm.Gaussian(2)).bind(X[:, 0], y)
    with pm.Model() as model:
        bm.to_pymc(first, name="a", centred=True)
        bm.to_pymc(second, name="b", centred=True, X=pm.Normal("x", X[:, 0], 0.1))
    point = random_point(first, "a::") | random_point(second, "b::") | {"x": X[:, 0] + 0.1}
    assert_allclose(pointwise(model, point, "a::y"), first.likelihood.pointwise(point["a::w"]))
    expected = second.predict(point["b::w"], point["x"]).logpdf(y)
    assert_allclose(pointwise(model, point, "b::y"), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": np.zeros((24, 2))}, "must be a tensor"),
        ({"X": pytensor.tensor.vector()}, "shape"),
        ({"X": pytensor.tensor.zeros((5, 2))}, "shape"),
        ({"name": 3}, "name must be"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        bm.to_pymc(problem("linear", "one-gaussian")[0], **options)


def test_an_evidence_fits_replicas_follow_its_predictions():
    X, y = bm.datasets.s_curve(100, seed=0)
    fit = bm.fit_evidence(bm.MDN(bm.MLP(4), bm.Gaussian(3)), X, y, n_members=1)
    idata = fit.to_arviz(draws=400)
    assert_allclose(idata.observed_data["y"], y)
    low, high = (fit.predict(X).ppf(level) for level in (0.05, 0.95))
    replicas = idata.posterior_predictive["y"].values[0]
    inside = ((low < replicas) & (replicas < high)).mean(axis=1)
    assert abs(inside.mean() - 0.9) < 4 * inside.std() / np.sqrt(len(inside))
