"""The density's handling of sources, arguments and memory."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from bayesmdn.distributions import (
    ClassMixture,
    Density,
    Mixture,
    NormalMixture,
    VectorNormalMixture,
    VonMisesMixture,
)
from bayesmdn.targets import Censored
from tests.mixtures import density_of

LINE = NormalMixture(np.zeros((3, 1)), [[0.0], [1.0], [2.0]], [[1.0]])
PLANE = VectorNormalMixture(np.zeros((2, 1)), [[[0.0, 5.0]]], [[np.eye(2)]])
PETS = ClassMixture(np.log([[0.2, 0.7, 0.1], [0.5, 0.2, 0.3]]), ["cat", "dog", "eel"])
CIRCLE = VonMisesMixture(np.zeros((3, 1)), [[0.0]], [[1.0]], 360)
line, pets = density_of(LINE), density_of(PETS)
plane = density_of(PLANE, target_names=["u", "v"], resolution=[0, 1])


class Draws:
    """A source with one component for each posterior draw, that counts the rows it builds."""

    has_exact_grids = False
    cost, target_names, resolution = 0, ("y",), np.zeros(1)

    def __init__(self, n_rows, offsets, family=NormalMixture, *options):
        self.n_rows, self.offsets, self.built = n_rows, np.asarray(offsets, dtype=float), 0
        self.family, self.options = family, options

    def draw_means(self, rows):
        return self.offsets[:, None] + rows

    def mixture(self, rows):
        self.built += len(rows)
        means = self.draw_means(rows).T
        log_weights = np.full(means.shape, -np.log(len(self.offsets)))
        return self.family(log_weights, means, np.full(means.shape, 2.0), *self.options)


def test_it_is_lazy_and_builds_a_small_mixture_once():
    source = Draws(50, [-1, 1])
    density = Density(source)
    assert source.built == 0
    density.mean(), density.std(), density[:20].interval(0.5)
    assert source.built <= 51


def test_many_rows_take_bounded_memory():
    density = Density(Draws(5000, np.linspace(-1, 1, 1000)))
    tracemalloc.start()
    values = density.logpdf(np.arange(5000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_allclose(values, values[0])
    assert peak < 50e6  # the mixture alone would take 120 MB


def test_variance_split():
    assert_allclose(Density(Draws(2, [-3, 3])).variance_split(), [[4, 4], [9, 9]])
    circle = Density(Draws(2, [350, 10], VonMisesMixture, 360))
    noise, weights = circle.variance_split()
    assert_allclose(weights, 100)
    assert_allclose(noise + weights, circle.std() ** 2)


@pytest.mark.parametrize(
    "y",
    [
        1,
        [1, 1, 1],
        np.ones((3, 1), dtype=np.float32),
        pd.Series([1, 1, 1], index=[7, 2, 5]),
        pd.DataFrame({"x": list("abc"), "y": 1.0}),
    ],
)
def test_targets_come_in_many_forms(y):
    assert_allclose(line.logpdf(y), stats.norm.logpdf([1, 0, -1]))


def test_vector_columns_go_by_name():
    table = pd.DataFrame({"v": [5.0, 5.0], "other": 9, "u": 0.0})
    assert_allclose(plane.pdf(table), 1 / (2 * np.pi))
    assert_allclose(plane.pdf([0, 5]), 1 / (2 * np.pi))
    marginal = plane.marginal(-1)
    assert (marginal.target_names, marginal.resolution, marginal.n_targets) == (("v",), [1], 1)
    assert_allclose(marginal.cdf(table), 0.5)


@pytest.mark.parametrize(
    ("rows", "means"),
    [(-1, [2]), (slice(1, None), [1, 2]), ([True, False, True], [0, 2]), ([2, 2, 0], [2, 2, 0])],
)
def test_rows_are_selected_by_position(rows, means):
    assert_array_equal(line[rows].mean(), means)
    assert_array_equal(Density(line.source)[rows].dominant(), means)


def test_properties_tell_the_kind():
    assert (line.period, line.classes, line.n_targets) == (None, None, 1)
    assert density_of(CIRCLE).period == 360
    assert pets.classes.tolist() == ["cat", "dog", "eel"]
    assert_allclose(line.span(), [-3.09, 5.09], atol=0.001)


def test_classes():
    assert_allclose(pets.pdf(pd.Series(["eel", "cat"], dtype="category")), [0.1, 0.5])
    assert pets.dominant().tolist() == ["dog", "cat"]
    assert pets.modes(2).tolist() == [["dog", "cat"], ["cat", "eel"]]
    assert pd.isna(pets.modes(4)[:, 3]).all()
    assert_allclose((pets.sample(4000, seed=0) == "dog").mean(axis=0), [0.7, 0.2], atol=0.03)


def test_the_seed_decides_the_draws():
    assert_array_equal(line.sample(3, seed=1), line.sample(3, seed=1))
    assert (line.sample(3, seed=1) != line.sample(3, seed=2)).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: line.logpdf([1, 2]), r"y has shape \(2,\).*3 row"),
        (lambda: line.logpdf([1, np.nan, 2]), r"y is NaN in row 1 "),
        (lambda: line.logpdf("tall"), "Expected numbers in y.*tall"),
        (lambda: line.logpdf(np.datetime64("2024-01-01")), "Expected numbers in y"),
        (lambda: line.logpdf(np.ones(3) * 1j), "Complex data not supported"),
        (lambda: line.logpdf([1, np.inf, 2]), "infinity in y, in row 1 "),
        (lambda: line.logpdf(np.ma.masked_equal([1, 2, 3], 2)), r"y is NaN in row 1 "),
        (lambda: plane.logpdf([[1, 2], [3]]), "rows of y must all have the same length"),
        (lambda: plane.marginal(["u", 0]), "none twice"),
        (lambda: plane.condition([1.0]), "must be a dict"),
        (lambda: plane.condition({"u": 0, "v": 0}), "leaves none"),
        (lambda: plane.condition({"u": [1, 2, 3]}), r"u has shape \(3,\)"),
        (plane.condition({"u": 0}).variance_split, "before condition"),
        (lambda: plane.logpdf(Censored(0, 1)), "Only one real target"),
        (lambda: line.prob(2, 1), "low exceeds high"),
        (lambda: line.ppf(90), "q is 90"),
        (lambda: line.interval(90), "p must be"),
        (lambda: line.modes(0), "k must be"),
        (lambda: line[[]], "no rows"),
        (lambda: line.sample(10**9), "size asks for"),
        (lambda: Density(Draws(10**6, [0])).pdf_grid(np.arange(101)), "grid asks for"),
        (lambda: plane.pdf_grid([1, 2, 3]), r"pass \(points, 2\)"),
        (lambda: plane.logpdf(pd.DataFrame({"u": [0, 0], "w": 0})), r"lacks.*\['v'\]"),
        (lambda: plane.marginal("w"), "no target"),
        (lambda: pets.logpdf(["cat", "cow"]), "does not know.*cow"),
        (pets.mean, "no meaning for classes"),
        (pets.variance_split, "no meaning for classes"),
        (lambda: pets.interval(0.5), "no meaning for classes"),
        (lambda: Mixture.pool([LINE, CIRCLE]), "differ in kind"),
        (lambda: NormalMixture([[0.0]], [[0.0]], [[0.0]]), "sds has zero"),
        (lambda: NormalMixture([[0.0]], [0.0], [[1.0]]), "means has shape"),
    ],
)
def test_bad_input_is_refused_with_the_reason(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_targets_are_read_as_in_training():
    hours = pd.Series(pd.to_timedelta([24, 24, 24], unit="h"))
    assert_allclose(line.logpdf(hours), stats.norm.logpdf([1, 0, -1]))
    assert_allclose(line.logpdf([" 1", "−1", "true"]), stats.norm.logpdf([1, -2, -1]))
    assert_allclose(pets.pdf([" eel", "cat "]), [0.1, 0.5])
