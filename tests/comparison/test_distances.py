import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from bayesmdn.comparison.distances import distances, distances_to_reference
from bayesmdn.distributions import (
    ClassMixture,
    NormalMixture,
    VectorNormalMixture,
    VonMisesMixture,
)
from tests.mixtures import density_of

SHIFTS = np.array([0.0, 0.05, 1.0, 4.0, 100.0])
ONE_COMPONENT = np.zeros((len(SHIFTS), 1))


def normal(means=0.0, sd=1.0):
    return density_of(NormalMixture(ONE_COMPONENT, np.reshape(means, (-1, 1)), [[sd]]))


def degrees(means, kappa, period=360):
    mixture = VonMisesMixture(ONE_COMPONENT, np.reshape(means, (-1, 1)), [[kappa]], period)
    return density_of(mixture)


def test_shifted_normals():
    tv, kl = distances(normal(SHIFTS), normal())
    assert_allclose(tv, 2 * stats.norm.cdf(SHIFTS / 2) - 1, atol=1e-6)
    assert_allclose(kl, SHIFTS**2 / 2, rtol=1e-4)


@pytest.mark.parametrize("sd", [1e-3, 0.5, 30])
def test_kl_runs_from_the_reference_to_the_density(sd):
    expected = np.log(sd) + 0.5 / sd**2 - 0.5
    assert_allclose(distances(normal(sd=sd), normal()).kl, expected, rtol=1e-3)


def test_a_needle_counts_with_its_whole_weight():
    needle = NormalMixture(np.log([[0.97, 0.03]] * 5), [[0, 0.777]], [[1, 1e-6]])
    assert_allclose(distances(density_of(needle), normal()).tv, 0.03, atol=1e-5)
    assert_allclose(distances(normal(), density_of(needle)).tv, 0.03, atol=1e-5)


@pytest.mark.parametrize("kappa", [0.01, 3, 1e4])
def test_turned_von_mises(kappa):
    reference = degrees(359.0, kappa)
    tv, kl = distances(degrees(359 + SHIFTS, kappa), reference)
    length = special.i1e(kappa) / special.i0e(kappa)
    assert_allclose(kl, kappa * length * (1 - np.cos(np.radians(SHIFTS))), rtol=1e-3, atol=1e-12)
    halfway = 359 + SHIFTS / 2
    assert_allclose(tv, 2 * reference.prob(halfway - 180, halfway) - 1, atol=1e-5)


def test_shifted_vector_normals():
    covariance = np.array([[2.0, 1.2], [1.2, 1.0]])
    means = 1e6 + SHIFTS[:, None, None] * (np.linalg.cholesky(covariance) @ [0.6, 0.8])
    density, reference = (
        density_of(VectorNormalMixture(ONE_COMPONENT, centres, [[covariance]]))
        for centres in (means, means[:1])
    )
    tv, kl = distances(density, reference)
    assert_allclose(tv, 2 * stats.norm.cdf(SHIFTS / 2) - 1, atol=0.01)
    assert_allclose(kl, SHIFTS**2 / 2, rtol=0.01, atol=0.002)


def test_classes_are_exact():
    reference = ClassMixture([[np.log(0.5), np.log(0.5), -np.inf]], list("abc"))
    other = ClassMixture(np.log([[0.25, 0.25, 0.5]]), list("abc"))
    found = distances(density_of(other), density_of(reference))
    assert_allclose(found, [[0.5], [np.log(2)]])


def test_several_densities_at_once_equal_one_at_a_time():
    densities = {"shifted": normal(SHIFTS), "narrow": normal(sd=0.1)}
    together = distances_to_reference(densities, normal())
    for name, density in densities.items():
        assert_allclose(together[name], distances(density, normal()), rtol=1e-4, atol=1e-6)


def test_densities_of_other_rows_or_targets_are_refused():
    with pytest.raises(ValueError, match="same inputs"):
        distances(normal()[:2], normal())
    with pytest.raises(ValueError, match="kind of target"):
        distances(degrees(0, 1), degrees(0, 1, period=24))
