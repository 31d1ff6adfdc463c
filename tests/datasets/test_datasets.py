from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from bayesmdn import datasets


@pytest.mark.parametrize("name", ["s_curve", "crossing_lines", "robot_arm", "scatterometer"])
def test_simulations_follow_their_seed(name):
    simulate = getattr(datasets, name)
    X, y = simulate(7, seed=1)
    assert len(X) == len(y) == 7
    assert_array_equal(simulate(7, seed=1)[0], X)
    assert not np.array_equal(simulate(7, seed=2)[0], X)
    with pytest.raises(ValueError, match="n must be"):
        simulate(0)


def test_s_curve_is_its_recipe():
    rng = np.random.default_rng(3)
    t = rng.uniform(0, 1, 300)
    x = t + 0.3 * np.sin(2 * np.pi * t) + rng.uniform(-0.1, 0.1, 300)
    X, y = datasets.s_curve(seed=3)
    assert_array_equal(np.c_[X, y], np.c_[x, t])
    assert datasets.s_curve_density(5.0, 0.5) == 0


@pytest.mark.parametrize(("name", "ends"), [("s_curve", (0, 1)), ("crossing_lines", (-2, 2))])
def test_true_densities_integrate_to_one_and_match_the_draws(name, ends):
    X, y = getattr(datasets, name)(600, seed=0)
    density = getattr(datasets, f"{name}_density")
    grid, step = np.linspace(*ends, 8000, retstep=True)
    mass = density(X, grid[None, :]) * step
    assert np.median(np.abs(mass.sum(axis=1) - 1)) < 1e-3
    assert stats.kstest((mass * (grid < y[:, None])).sum(axis=1), "uniform").pvalue > 0.01
    assert_array_equal(density(X, y), density(X[:, 0], y))


def test_robot_arm_obeys_the_law_of_cosines():
    position, angles = datasets.robot_arm(100)
    assert_allclose((position**2).sum(axis=1), 0.64 + 0.04 - 0.32 * np.cos(angles[:, 1]))
    shoulder = 0.8 * np.c_[np.cos(angles[:, 0]), np.sin(angles[:, 0])]
    assert_allclose(np.linalg.norm(position - shoulder, axis=1), 0.2)


def test_cmod5n_equals_the_reference():
    # Computed with Ifremer's xsarsea 2.1.2 (MIT licence).
    reference = np.loadtxt(Path(__file__).with_name("cmod5n.csv"), delimiter=",", skiprows=1)
    with np.errstate(all="raise"):
        assert_allclose(datasets.cmod5n(*reference[:, :3].T), reference[:, 3], rtol=1e-11)


def test_scatterometer_geometry_and_noise():
    X, wind = datasets.scatterometer(3000, noise_db=0.3, speeds=(5, 9))
    assert wind.speed.between(5, 9).all()
    for beam, azimuth, incidence in [("fore", 45, 45.5), ("mid", 90, 35), ("aft", 135, 45.5)]:
        clean = 10 * np.log10(datasets.cmod5n(wind.speed, wind.direction - azimuth, incidence))
        assert np.sqrt(np.mean((X[beam] - clean) ** 2)) == pytest.approx(0.3, rel=0.05)
    with pytest.raises(ValueError, match="speeds must be"):
        datasets.scatterometer(speeds=(9, 5))


def test_the_two_wind_sets_describe_the_same_wind():
    X, direction = datasets.wind_jfk()
    same_X, wind = datasets.wind_jfk_2d()
    assert X.shape == (2196, 9)
    assert X.equals(same_X)
    origin = np.degrees(np.arctan2(-wind.u_next, -wind.v_next))
    assert_allclose((origin - direction + 180) % 360, 180, atol=0.01)
