"""Compiled predictions against NumPy's, which tests/distributions checks against SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import bayesmdn as bm
from bayesmdn.comparison.scores import crps
from bayesmdn.compiled.normal_mixture import CompiledNormalMixture
from bayesmdn.distributions import NormalMixture, transformed
from bayesmdn.model import predictive
from bayesmdn.model.compiled_pool import compiled_pool
from bayesmdn.model.outputs import normal_points
from bayesmdn.posterior.outputs import Linearised
from bayesmdn.targets import Transform
from tests.distributions.test_transformed import KINDS
from tests.mixtures import density_of


def mixture(spread=1.0, narrowest=0.2, lightest=1.0, offset=0.0, unit=1.0, count=45):
    rng, shape = np.random.default_rng(0), (12, count)
    log_weights = special.log_softmax(lightest * rng.normal(size=shape), axis=1)
    sds = np.exp(rng.uniform(np.log(narrowest), 0, shape))
    return NormalMixture(log_weights, offset + unit * spread * rng.normal(size=shape), unit * sds)


MIXTURES = {
    "smooth": mixture(),
    "one": mixture(count=1),
    "spikes": mixture(narrowest=1e-5),
    "islands": mixture(spread=300),
    "faded": mixture(spread=5, narrowest=0.01, lightest=15),
    "offset": mixture(offset=1e6, unit=0.1),
    "tiny": mixture(unit=1e-40),
    "vast": mixture(unit=1e40),
}
CASES = {name: (latent, Transform()) for name, latent in MIXTURES.items()}
CASES |= {name: (mixture(0.8, 0.1, 3), transform) for name, transform in KINDS.items()}
CASES["far outside a box"] = mixture(30, 0.05), KINDS["box"]


def assert_same(fast, slow):
    unit, y = slow.std(), slow.sample(seed=0)[0]

    def assert_near(ours, theirs, digits):
        assert_allclose((ours.T - y) / unit, (theirs.T - y) / unit, 10.0**-digits, 10.0**-digits)

    assert_allclose(fast.logpdf(y), slow.logpdf(y), atol=1e-7)
    assert_allclose(fast.cdf(y), slow.cdf(y), atol=1e-9)
    for ends in (y - unit / 9, y), (y + 4 * unit, np.inf):
        assert_allclose(fast.prob(*ends), slow.prob(*ends), rtol=1e-7, atol=1e-250)
    assert_near(fast.mean(), slow.mean(), 4)
    assert_allclose(fast.std(), unit, rtol=1e-4)
    assert_near(fast.modes(4), slow.modes(4), 5)
    for q in 1e-6, 0.3, 0.95:
        assert_near(fast.ppf(q), slow.ppf(q), 7)
    assert_near(fast.hdr(0.8), slow.hdr(0.8), 4)
    assert_allclose(crps(fast, y), crps(slow, y), rtol=1e-6)
    # Out of order, with repeats, and both finer and wider than the densities.
    low, high = slow.span()
    grid = np.concatenate([np.linspace(high, low, 700), y, y, low + (high - low) * np.r_[-9:9]])
    peaks = np.maximum(slow.pdf(slow.dominant()), slow.pdf(y))[:, None]
    assert_allclose(fast.pdf_grid(grid) / peaks, slow.pdf_grid(grid) / peaks, 1e-3, 1e-9)


@pytest.mark.parametrize("name", CASES)
def test_every_result_is_numpys(name):
    latent, transform = CASES[name]
    both = CompiledNormalMixture.of(latent), latent
    assert_same(*(density_of(transformed(one, [transform])) for one in both))


@pytest.mark.parametrize("name", MIXTURES)
@pytest.mark.parametrize("reach", [None, 16])
def test_the_mesh_is_numpys(name, reach):
    latent = MIXTURES[name]
    assert_array_equal(
        CompiledNormalMixture.of(latent).edges(None, reach), latent.edges(None, reach)
    )


X, Y = bm.datasets.s_curve(80)
MODELS = {
    "one kernel": (bm.Gaussian(1), bm.Real()),
    "faded": (bm.Gaussian(3), bm.Real()),
    "textbook": (bm.Gaussian(2, scale="shared", fade=False), bm.Real()),
    "truncated": (bm.Gaussian(2), bm.Bounded(-0.2, 1.2, map="identity")),
    "rounded": (bm.Gaussian(2), bm.Real(step=0.1)),
    "tree": (bm.Gaussian(4, gate=(2, 2)), bm.Real()),
}


@pytest.mark.filterwarnings("ignore::bayesmdn.ConvergenceWarning")
@pytest.mark.parametrize("name", MODELS)
def test_a_large_prediction_is_compiled_and_equals_a_small_one(name, monkeypatch):
    kernels, target = MODELS[name]
    model = bm.MDN(bm.MLP(3), kernels, target=target)
    y = Y.clip(-0.1, 1.1) if name == "truncated" else Y
    fit = bm.fit_evidence(
        model, X, y.round(1) if name == "rounded" else y, n_members=2, max_rounds=3
    )
    rows = np.append(np.linspace(0, 1, 18), 40)
    for options in {}, {"method": "laplace"}, {"X_error": 0.05}:
        rows = rows[:2] if "X_error" in options else rows
        slow = fit.predict(rows, **options).chunks.mixture(np.arange(len(rows))).latent
        with monkeypatch.context() as patch:
            patch.setattr(predictive, "MANY_COMPONENTS", 0)
            fast = fit.predict(rows, **options).chunks.mixture(np.arange(len(rows))).latent
        assert (type(fast), type(slow)) == (CompiledNormalMixture, NormalMixture)
        for part in "log_weights", "means", "sds":
            assert_allclose(getattr(fast, part), getattr(slow, part), rtol=1e-6, atol=1e-7)


def test_a_covariance_without_a_factor_is_left_to_numpy():
    problem = bm.MDN(bm.Linear(), bm.Gaussian(1), target=bm.Real()).bind(X, Y)
    network, kernels = problem.network, problem.kernels
    found = []
    for sign in 1, -1:
        member = Linearised(network, kernels, np.zeros(4), sign * np.eye(4), normal_points(2, 16))
        found.append(compiled_pool([kernels], [member], network.features(X), 1.0, []))
    assert len(found[0]) == len(X) and found[1] is None
