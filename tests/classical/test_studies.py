"""The yardsticks that the reproductions measure with."""

import numpy as np
import pytest
from scipy import integrate, stats

import bayesmdn as bm
from comparisons.papers import robot_arm, s_curve, wind_posterior


def test_the_exact_wind_posterior_matches_finer_quadrature():
    X, wind = bm.datasets.scatterometer(2, seed=3)
    found = wind_posterior.bayes(X, wind)
    speeds, directions = np.linspace(4, 24, 501), np.linspace(0, 360, 541)

    def marginal(row, angles):
        noiseless = bm.datasets.scatterometer_db(speeds[:, None], angles)
        joint = stats.norm.pdf(X.to_numpy()[row], noiseless, 0.2).prod(axis=-1)
        return integrate.simpson(joint, x=speeds, axis=0)

    for row in range(2):
        curve = marginal(row, directions)
        expected = marginal(row, wind["direction"][row])[0] / integrate.simpson(curve, x=directions)
        assert found["logpdf"][row] == pytest.approx(np.log(expected), abs=0.01)
        assert found["modes"][row, 0] == pytest.approx(directions[curve.argmax()], abs=1)


def test_the_forward_maps_are_those_of_the_data():
    position, angles = bm.datasets.robot_arm(20)
    np.testing.assert_allclose(robot_arm.tip(angles), position)
    X, t = bm.datasets.s_curve(300)
    assert np.abs(s_curve.forward(t) - X[:, 0]).max() == pytest.approx(0.1, abs=0.005)


def test_only_large_repeated_reversals_count_as_oscillation():
    updates = np.arange(20)
    swinging, ripple, rising = 2.0 ** (updates % 2), 1.01 ** (updates % 2), 2.0**updates
    assert s_curve.oscillating(np.column_stack([swinging, ripple, rising])) == 1
