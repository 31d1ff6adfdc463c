import numpy as np
import pytest

from bayesmdn.data.rounding import resolution_of

sizes = pytest.mark.parametrize("n", [30, 200, 5000])


def values(n):
    return np.random.default_rng(n).uniform(0, 200, n)


@sizes
@pytest.mark.parametrize(
    ("rounding", "step"),
    [
        (lambda y: y.round(2), 0.01),
        (lambda y: np.float32(y.round(2)), 0.01),
        (lambda y: 1e4 / 3 - 3.7 * y.round(2), 0.037),
        (lambda y: 1e-200 * y.round(1), 1e-201),
        (lambda y: 5 * (y / 5).round() + 0.3, 5),
        (lambda y: np.r_[y.round(1), np.float32(y.round(1))], 0.1),
        (lambda y: np.r_[y.round(1), y[:1], 1e6], 0.1),
        (lambda y: np.r_[y.round(), np.zeros(20 * len(y))], 1),
        (lambda y: np.r_[(y / 40).round(), y.mean() / 40], 1),
        (lambda y: 7.0 * (y > 100), 7),
    ],
)
def test_the_step_of_a_grid(n, rounding, step):
    assert resolution_of(rounding(values(n))) == pytest.approx(step, rel=1e-4, abs=0)


@sizes
@pytest.mark.parametrize(
    "change",
    [
        lambda y: y,
        lambda y: np.r_[y, y[:1]],
        lambda y: np.r_[y, y],
        lambda y: np.where(y < 80, 0, y),
        lambda y: 2 * np.arange(len(y)) + 1e-4 * y,
        lambda y: np.log1p((y / 20).round()),
        lambda y: y + 1e9,
        lambda y: np.where(y > 150, 1e10, y),
    ],
)
def test_ties_and_gaps_are_no_rounding(n, change):
    assert resolution_of(change(values(n))) < 1e-6


@pytest.mark.parametrize(("step", "digits"), [(1 / 3, 3), (0.514444, 2)])
def test_a_coarse_grid_printed_to_a_few_digits(step, digits):
    column = (step * (values(200) / 10).round()).round(digits)
    assert resolution_of(column) == pytest.approx(step, rel=0.01)


def test_weights_count_as_rows():
    column = np.r_[np.arange(8.0), 2.5]
    assert resolution_of(column, np.r_[np.full(8, 10), 1]) == 1
    assert resolution_of(column, np.full(9, 10)) == 0.5
