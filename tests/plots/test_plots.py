from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from bayesmdn import plots
from bayesmdn.comparison.scores import covered, pit
from bayesmdn.distributions import NormalMixture
from bayesmdn.plots import style
from bayesmdn.plots.maps import contours
from tests.mixtures import density_of
from tests.plots import examples


@pytest.fixture
def ax():
    return Figure().add_subplot()


def labels(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def evidence(comparison):
    return comparison.fits["moderated"]


def test_the_alpha_histogram_holds_every_draw_and_marks_the_evidence_value(ax):
    comparison = examples.curve()
    assert plots.plot_alpha_posterior(comparison, "weights", ax=ax) is ax
    row = comparison.alphas.loc["weights"]
    interval, mark = ax.lines
    assert ax.patches[0].get_data().values.sum() == 240
    assert list(interval.get_xdata()) == [row["reference_low"], row["reference_high"]]
    assert mark.get_xdata()[0] == evidence(comparison).alpha["weights"]


def test_exchangeable_alphas_are_listed_by_rank(ax):
    comparison = examples.vectors()
    plots.plot_alphas(comparison, ax=ax)
    names = [label.get_text() for label in ax.get_yticklabels()]
    values, rows = ax.lines[-1].get_data()
    assert "rank 2" in names
    assert {names[r]: v for r, v in zip(rows, values)} == comparison.alphas["evidence"].to_dict()


@pytest.mark.parametrize("field", ["alpha", "gamma"])
def test_histories_end_at_the_fits_values(ax, field):
    fit = evidence(examples.angles())
    getattr(plots, f"plot_{field}_history")(fit, ax=ax)
    ends = [line.get_ydata()[-1] for line in ax.lines]
    assert ends == pytest.approx(list(getattr(fit, field).values()))


def test_the_spectrum_marks_as_many_eigenvalues_as_were_clipped(ax):
    fit = examples.named().fits["fixed"]
    clipped = fit.history["clipped"].iloc[-1]
    kept, negative, _ = plots.plot_spectrum(fit, ax=ax).lines
    assert len(negative.get_xdata()) == clipped > 0
    assert len(kept.get_xdata()) == fit.problem.n_weights - clipped
    assert ax.get_ylim()[0] < fit.eigenvalues[0]


def test_relevance_puts_the_real_input_on_top(ax):
    fit = evidence(examples.angles())
    plots.plot_relevance(fit, ax=ax)
    assert [bar.get_width() for bar in ax.patches] == list(fit.relevance)
    assert ax.get_yticklabels()[0].get_text() == style.literal(examples.AWKWARD)
    assert ax.yaxis_inverted()


def test_a_slice_is_that_rows_density_and_target(ax):
    comparison = examples.curve()
    reference, *_, observed = plots.plot_density(comparison, 3, ax=ax).lines
    grid, values = reference.get_data()
    expected = comparison.densities["reference"][3].pdf_grid(grid)[0]
    assert values[1:-1] == pytest.approx(expected[1:-1])  # a curve stops short of the bounds
    assert 0.96 < np.trapezoid(values, grid) < 1.001
    assert observed.get_xdata()[0] == comparison.y_test[comparison.rows[3]]


def test_angles_get_new_polar_axes_that_read_as_a_compass():
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    density = examples.angles().densities["map"]
    ax = plots.plot_density(density, y=-90)
    pyplot.close(ax.figure)
    theta, values = ax.lines[0].get_data()
    assert (ax.name, ax.get_theta_direction()) == ("polar", -1)
    assert values == pytest.approx(density[0].pdf_grid(np.degrees(theta))[0])
    assert ax.lines[1].get_xdata()[0] == pytest.approx(1.5 * np.pi)


def test_classes_get_bars(ax):
    density = examples.classes().densities["map"]
    plots.plot_density(density, 2, ax=ax)
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(density.mixing()[2])


@pytest.mark.parametrize("targets", [(0, 1), ("y1", 0)])
def test_joint_contours_surround_the_mean(ax, targets):
    density = examples.vectors().densities["map"]
    plots.plot_joint_density(density, targets=targets, ax=ax)
    mean = density.mean()[0][:: 1 if targets == (0, 1) else -1]
    assert contours(ax).get_paths()[0].contains_point(mean)


def test_a_map_spans_the_training_inputs_and_lends_its_scale(ax):
    comparison = examples.curve()
    x, y = comparison.X_test, comparison.y_test
    plots.plot_density_map(comparison.reference, ax=ax)
    assert ax.get_xlim() == pytest.approx((x.min(), x.max()), abs=0.08)
    other = Figure().add_subplot()
    plots.plot_density_map(evidence(comparison), x, y, method="map", like=ax, ax=other)
    assert other.get_ylim() == ax.get_ylim()
    assert list(contours(other).levels) == list(contours(ax).levels)
    assert other.lines[0].get_xydata() == pytest.approx(np.column_stack([x, y]))


def test_calibration_plots_show_the_comparison_layers_numbers(ax):
    comparison = examples.curve()
    density, y = comparison.densities["map"], comparison.y_test[comparison.rows]
    heights = plots.plot_pit(density, y, ax=ax).patches[-1].get_data().values
    assert heights[:2].sum() / 5 == pytest.approx((pit(density, y) < 0.4).mean())
    curve = dict(plots.plot_coverage(density, y, ax=Figure().add_subplot()).lines[0].get_xydata())
    assert curve[90] == pytest.approx(100 * covered(density, y, 0.9).mean() - 90)


def test_distances_start_with_the_method_that_gave_the_verdict(ax):
    comparison = examples.curve()
    plots.plot_distances(comparison, ax=ax)
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names == ["moderated = laplace", "map", "probit"]
    table = comparison.predictive.loc[["moderated", "map", "probit"]]
    assert list(ax.collections[-1].get_offsets()[:, 0]) == list(table["tv"])
    ends = np.array(ax.collections[-2].get_segments())[..., 0]
    assert ends == pytest.approx(table[["tv_low", "tv_high"]].to_numpy())


def test_rows_are_set_against_the_input_that_their_distance_follows(ax):
    comparison = examples.angles()
    gaps = comparison.X_test["gaps"].to_numpy()[comparison.rows]
    row_tv = comparison.row_tv.assign(moderated=np.nan_to_num(gaps > 0) / 4)
    (dots,) = plots.plot_row_distances(replace(comparison, row_tv=row_tv), ax=ax).lines
    assert ax.get_xlabel() == "gaps"
    np.testing.assert_allclose(dots.get_xydata(), np.column_stack([gaps, row_tv["moderated"]]))


def test_axes_follow_the_bulk_whatever_the_tails_spikes_and_strays(ax):
    def normal(weights, sds):
        return density_of(NormalMixture(np.log([weights]), [[0.0, 0.0]], [sds]))

    densities = {
        "reference": normal([0.99, 0.01], [1, 1000]),
        "moderated": normal([0.5, 0.5], [1, 1.2]),
        "map": normal([0.5, 0.5], [0.02, 0.02]),
    }
    plots.plot_density(densities, y=[500.0], ax=ax)
    assert 2 < ax.get_xlim()[1] < 4 and ax.get_ylim()[1] < 1
    assert ax.texts[0].get_text() == "500 →"
    comparison, other = examples.curve(), Figure().add_subplot()
    x, y = np.append(comparison.X_test, [0.5, -999]), np.append(comparison.y_test, [999, 0.5])
    plots.plot_density_map(evidence(comparison), x, y, ax=other)
    assert np.abs([*other.get_xlim(), *other.get_ylim()]).max() < 2


def test_the_bands_hold_a_calibrated_density_nineteen_times_in_twenty():
    density = density_of(NormalMixture(np.zeros((200, 1)), [[0.0]], [[1.0]]))
    y = np.random.default_rng(0).normal(size=(2000, 200))
    band = plots.plot_pit(density, y[0], ax=Figure().add_subplot()).patches[0].get_bbox()
    bars = 10 * (y < stats.norm.ppf(0.1)).mean(axis=1)
    assert 0.94 < ((band.y0 - 1e-9 <= bars) & (bars <= band.y1 + 1e-9)).mean() < 0.98
    (band,) = plots.plot_coverage(density, y[0], ax=Figure().add_subplot()).collections
    low, high = sorted(up for across, up in band.get_paths()[0].vertices if across == 50)
    excess = 100 * (np.abs(y) < stats.norm.ppf(0.75)).mean(axis=1) - 50
    assert 0.94 < ((low - 1e-9 <= excess) & (excess <= high + 1e-9)).mean() < 0.98


def test_sampler_plots_show_chains_divergences_and_each_quantity(ax):
    chains = examples.curve().reference
    _, second, marks = plots.plot_trace(chains, "weights", ax=ax).lines
    assert second.get_ydata() == pytest.approx(chains.alpha["weights"][1])
    assert list(marks.get_xdata()) == [7]
    probes, alphas, *_ = plots.plot_convergence(chains, ax=Figure().add_subplot()).lines
    assert [*alphas.get_ydata(), *probes.get_ydata()] == list(chains.diagnostics.table["rhat"])


def test_a_users_name_stays_in_the_legend_and_is_not_read_as_mathematics(ax):
    plots.plot_density({examples.AWKWARD: examples.curve().densities["map"]}, ax=ax)
    ax.figure.draw_without_rendering()  # "$a^$" is an error as mathematics
    assert labels(ax) == [r"_cost \$a^\$ <script>"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c, ax: plots.plot_spectrum(c.reference, ax=ax), "fit must be of type EvidenceFit"),
        (lambda c, ax: plots.plot_spectrum(evidence(c), ax=[ax]), "ax must be"),
        (lambda c, ax: plots.plot_relevance(evidence(c), ax=ax), "prior='ard'"),
        (lambda c, ax: plots.plot_alphas(evidence(c), ax=ax), "source must be"),
        (lambda c, ax: plots.plot_alpha_posterior(c, "w", ax=ax), "name must be one of 'weights'"),
        (lambda c, ax: plots.plot_density(c, 20, ax=ax), "row must be an integer from 0 to 19"),
        (lambda c, ax: plots.plot_density(c, target="z", ax=ax), "target must be"),
        (lambda c, ax: plots.plot_density(evidence(c), ax=ax), "densities must be"),
        (lambda c, ax: plots.plot_joint_density(c, ax=ax), "one target"),
        (lambda c, ax: plots.plot_pit(c.densities, ax=ax), "y is needed"),
        (lambda c, ax: plots.plot_trace(c.reference, 0, ax=ax), "quantity must be"),
        (lambda c, ax: plots.plot_density_map(c.reference, method="map", ax=ax), "has one"),
        (lambda c, ax: plots.plot_density_map(examples.angles().reference, ax=ax), "one numeric"),
    ],
)
def test_a_wrong_argument_is_named(ax, call, message):
    with pytest.raises(ValueError, match=message):
        call(examples.curve(), ax)
