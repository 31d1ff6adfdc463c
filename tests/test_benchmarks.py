"""What the benchmarks' figures rest on: the readers, the simulators and the two-sample test."""

import numpy as np
import pytest
from scipy import stats

from comparisons import sbi
from comparisons.data import load


def test_a_clone_of_the_uci_sets_gives_the_named_columns_and_rows(tmp_path):
    folder = tmp_path / "UCI_Datasets" / "naval-propulsion-plant" / "data"
    folder.mkdir(parents=True)
    table = np.arange(20.0).reshape(5, 4)
    files = {"data": table, "index_features": [0, 1], "index_target": [2], "index_test_3": [4, 1]}
    for name, values in files.items():
        np.savetxt(folder / f"{name}.txt", values)
    X, y, X_test, y_test = load(tmp_path, "naval", 3)
    assert X.tolist() == [[0, 1], [8, 9], [12, 13]] and y.tolist() == [2, 10, 14]
    assert X_test.tolist() == [[16, 17], [4, 5]] and y_test.tolist() == [18, 6]


def simulated(simulate, *theta):
    return simulate(np.tile(theta, (20_000, 1)), np.random.default_rng(0))


def test_two_moons_gives_half_a_ring():
    x = simulated(sbi.two_moons, -0.5, 0.1) - [0.25 - 0.4 / np.sqrt(2), 0.6 / np.sqrt(2)]
    assert stats.kstest(np.hypot(*x.T), stats.norm(0.1, 0.01).cdf).pvalue > 0.001
    assert x[:, 0].min() > 0


def test_slcp_gives_four_independent_points():
    x = simulated(sbi.slcp, 1.0, -2.0, 1.2, -0.8, 0.5)
    sd, r = np.array([1.44, 0.64]), np.tanh(0.5)
    np.testing.assert_allclose(x.mean(0), [1, -2] * 4, atol=0.04)
    expected = np.kron(np.eye(4), np.outer(sd, sd) * [[1, r], [r, 1]])
    np.testing.assert_allclose(np.cov(x.T), expected, atol=0.08)


@pytest.mark.parametrize("shift", [0.0, 2.0])
def test_c2st_is_the_accuracy_of_the_best_classifier(shift):
    reference, draws = np.random.default_rng(0).normal(size=(2, 500, 1))
    best = stats.norm.cdf(shift / 2)
    assert sbi.c2st(reference, draws + shift) == pytest.approx(best, abs=3 * 0.5 / np.sqrt(1000))
