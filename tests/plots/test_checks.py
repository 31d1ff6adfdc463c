import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import bayesmdn as bm
from bayesmdn import plots
from bayesmdn.comparison.checks import Calibration


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="module")
def diagnosis():
    X, y = bm.datasets.s_curve(30)
    fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(3), "single"), X, y, refine=0)
    short = {"chains": 1, "cores": 1, "draws": 20, "tune": 10, "max_depth": 3}
    reference = bm.fit_mcmc(fit.problem, guide=fit, **short)
    return bm.diagnose(fit, reference, X[:3], directions=[0, 1], **short)


def test_profiles_are_drawn_with_the_quadratic(diagnosis, ax):
    _, second, quadratic = plots.plot_profiles(diagnosis, ax=ax).lines
    np.testing.assert_array_equal(second.get_ydata(), diagnosis.profiles.loc[1, "true"])
    np.testing.assert_allclose(quadratic.get_ydata(), -0.5 * quadratic.get_xdata() ** 2)


def test_whitened_draws_show_each_direction(diagnosis, ax):
    plots.plot_whitened(diagnosis, method="moderated", ax=ax)
    ends = np.array(ax.collections[0].get_segments())[:, :, 1]
    np.testing.assert_array_equal(ends, diagnosis.whitened.loc["moderated", ["low", "high"]])
    with pytest.raises(ValueError, match="method"):
        plots.plot_whitened(diagnosis, method="map", ax=ax)


def test_the_evidence_curve_lies_over_the_histogram(diagnosis, ax):
    plots.plot_evidence_curve(diagnosis, ax=ax)
    curve = diagnosis.alpha_curves["weights"]
    np.testing.assert_array_equal(ax.patches[0].get_data().values, curve["sampled"])
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), curve["laplace"].reset_index())
    with pytest.raises(ValueError, match="name must be one of 'weights'"):
        plots.plot_evidence_curve(diagnosis, "skip", ax=ax)


def test_only_skewed_ranks_leave_the_band(ax):
    ranks = pd.DataFrame({"_even $a^$": np.arange(100) % 10, "low": np.arange(100) % 5})
    even, low = plots.plot_ranks(Calibration(ranks, 9, 0.05), ax=ax).lines
    band = ax.collections[0].get_paths()[0]
    assert band.contains_points(even.get_xydata()[1:-1]).all()
    assert not band.contains_points(low.get_xydata()[1:-1]).any()
    ax.figure.draw_without_rendering()


def test_a_vague_prior_does_not_hide_the_data(ax):
    X, y = bm.datasets.s_curve(30)
    model = bm.MDN(bm.Linear(), bm.Gaussian(1), bm.Prior("single", alpha=1e-4), target=bm.Real())
    check = bm.check_prior(model, X, y, draws=10)
    *simulated, data = plots.plot_prior_check(check, ax=ax).lines
    assert len(simulated) == 10
    np.testing.assert_array_equal(np.unique(data.get_xdata()), np.sort(y))
    assert np.ptp(ax.get_xlim()) == pytest.approx(7 * np.ptp(y))
    with pytest.raises(ValueError, match="target"):
        plots.plot_prior_check(check, target="x", ax=ax)


@pytest.mark.parametrize("name", ["profiles", "whitened", "evidence_curve", "ranks", "prior_check"])
def test_other_objects_are_refused(name, ax):
    with pytest.raises(ValueError, match="must come from"):
        getattr(plots, f"plot_{name}")("text", ax=ax)
