"""`Density.components`, against SciPy on dense grids."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from bayesmdn.distributions import NormalMixture, VonMisesMixture, reduction, transformed
from bayesmdn.kernels.student_t import StudentTMixture
from bayesmdn.targets import Transform
from tests.distributions.test_transformed import KINDS
from tests.mixtures import density_of


def committee(rows=6):
    """Three kernels, one of them faint, each drawn 100 times; and a far tail."""
    rng, shape = np.random.default_rng(0), (rows, 3, 100)
    sds = np.exp(rng.uniform(-2, -0.5, (rows, 3, 1)) + 0.3 * rng.normal(size=shape))
    means = rng.uniform(-1.5, 2.5, (rows, 3, 1)) + 0.4 * sds * rng.normal(size=shape)
    logits = np.array([[0], [-1], [-7]]) + 0.3 * rng.normal(size=shape)
    logits, means, sds = (array.reshape(rows, -1) for array in (logits, means, sds))
    logits[:, 0], sds[:, 0] = -6, 5
    return NormalMixture(special.log_softmax(logits, axis=1), means, sds)


def errors(density):
    """Each row's total variation from its components, and its tails' worst log ratio."""
    weights, locations, scales, transform = density.components()
    assert_allclose(weights.sum(axis=1), 1)
    assert (np.diff(weights) <= 0).all() and (scales > 0).all()
    tails = np.geomspace(1e-7, 0.01, 30)
    q = np.concatenate([tails, np.linspace(0.012, 0.988, 600), 1 - tails[::-1]])
    latent = transform.map.forward(density.ppf(q))
    low, high = ((end - locations) / scales for end in transform.window)
    cdf = stats.truncnorm(low, high, locations, scales).cdf(latent.T[..., None])
    cdf = (cdf * weights).sum(axis=2).T
    tv = np.abs(np.diff(cdf - q, prepend=0, append=0)).sum(axis=1) / 2
    ratios = np.where(q < 0.5, cdf / q, (1 - cdf) / (1 - q))
    return tv, np.abs(np.log(ratios + 1e-300)).max(axis=1)


@pytest.mark.parametrize("kind", [None, "positive", "root", "box", "heavy"])
def test_a_few_normals_are_close_and_keep_the_tails(kind):
    density = density_of(transformed(committee(), [KINDS.get(kind, Transform())]))
    tv, tails = errors(density)
    assert tv.max() < 0.005 and tails.max() < np.log(2)
    alone, together = density[4].components(), density.components()
    assert np.median(np.count_nonzero(together.weights, axis=1)) <= 15
    assert_allclose(alone.weights[0], together.weights[4, : alone.weights.shape[1]], atol=1e-5)


def test_a_committee_that_disagrees_is_still_reduced():
    """Narrow kernels on the shoulders of wide ones, where one kind of move alone gets stuck."""
    rng, shape = np.random.default_rng(1), (20, 12, 16)
    sds = np.exp(rng.normal(0, 0.7, (20, 12, 1)) + 0.2 * rng.normal(size=shape))
    means = rng.normal(0, 6, (20, 12, 1)) + 0.3 * sds * rng.normal(size=shape)
    logits = rng.normal(0, 4, (20, 12, 1)) + np.zeros(shape)
    logits, means, sds = (array.reshape(20, -1) for array in (logits, means, sds))
    density = density_of(NormalMixture(special.log_softmax(logits, axis=1), means, sds))
    assert density.components().weights.shape[1] <= 36
    assert errors(density)[0].max() < 0.005


def test_the_checks_catch_a_looser_reduction(monkeypatch):
    monkeypatch.setattr(reduction, "TOLERANCE", 0.2)
    monkeypatch.setattr(reduction, "TAIL_FACTOR", 1e9)
    tv, tails = errors(density_of(committee()))
    assert tv.max() > 0.005 and tails.max() > np.log(2)


def test_heavy_tails_become_normals_or_are_refused(monkeypatch):
    density = density_of(StudentTMixture(np.log([[0.7, 0.3]]), [[0, 4]], [[1, 0.2]], [[3, 8]]))
    tv, tails = errors(density)
    assert tv < 0.005 and tails < np.log(2)
    monkeypatch.setattr(reduction, "MOST_COMPONENTS", 2)
    with pytest.raises(ValueError, match="near enough to the density in row 0"):
        density.components()


@pytest.mark.parametrize("count", [3, 12])
def test_a_mixture_that_cannot_shrink_is_given_as_it_is(count):
    means = 100.0 * np.arange(count)
    found = density_of(NormalMixture(np.full((2, count), -np.log(count)), [means], [1 + 0 * means]))
    assert_array_equal(found.components().locations, [means, means])


def test_other_targets_are_refused():
    with pytest.raises(ValueError, match="needs one real target"):
        density_of(VonMisesMixture([[0.0]], [[0.0]], [[1.0]], 360)).components()
