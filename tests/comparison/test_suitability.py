import numpy as np
import pytest
from scipy import stats

import bayesmdn as bm
from bayesmdn.comparison.answers import suits
from bayesmdn.comparison.suitability import assess
from bayesmdn.distributions import NormalMixture
from tests import cases
from tests.mixtures import density_of

N = 400


def assessed(slope=1.0, sd=1.0, true_slope=1.0, rows=N):
    """A normal density about `slope * x`, for y = true_slope * x + N(0, 1)."""
    x, noise = np.random.default_rng(0).normal(size=(2, N + rows))
    y = true_slope * x + noise
    problem = bm.MDN(bm.Linear(), bm.Gaussian(1)).bind(x[:N], y[:N])
    mixture = NormalMixture(np.zeros((rows, 1)), slope * x[N:, None], [[sd]])
    density = density_of(mixture)
    return assess(problem, density, y[N:], bm.score(density, y[N:]).iloc[0], rows, 0)


def test_the_true_density_suits_and_gains_the_mutual_information():
    found = assessed()
    assert (found.answer, found.faults) == ("yes", ())
    assert found.gain == pytest.approx(np.log(2) / 2, abs=3 * found.gain_se)
    assert found.gain_se < 0.05


@pytest.mark.parametrize(("sd", "word"), [(0.7, "too narrow"), (1.4, "too wide")])
def test_a_wrong_width_is_named(sd, word):
    found = assessed(sd=sd)
    assert found.answer == "no" and f"90% intervals are {word}" in suits(found).detail
    assert found.coverage_90 == pytest.approx(2 * stats.norm.cdf(1.645 * sd) - 1, abs=0.06)


def test_inputs_that_say_nothing_and_rows_that_are_too_few():
    assert assessed(slope=0.0, true_slope=0.0).answer == "no gain"
    assert assessed(sd=0.1, rows=5).answer == "unknown"


@pytest.mark.parametrize("kernels", ["von-mises", "full", "classes"])
def test_every_kind_of_target_has_a_baseline(kernels):
    family, kind = cases.KERNELS[kernels]
    X, y = cases.data(kind, n=240)
    if kind == "labels":
        y = np.sort(y)[(X[:, 0] + np.random.default_rng(1).normal(size=240)).argsort().argsort()]
    fit = bm.fit_evidence(bm.MDN(bm.Linear(), family), X[:120], y[:120], n_members=1, refine=0)
    density, y = fit.predict(X[120:]), y[120:]
    found = assess(fit.problem, density, y, bm.score(density, y).iloc[0], 120, 0)
    assert found.gain > 2 * found.gain_se
    if kind == "labels":  # three classes of equal size
        assert found.gain == pytest.approx(np.log(3) + density.logpdf(y).mean(), abs=0.03)
