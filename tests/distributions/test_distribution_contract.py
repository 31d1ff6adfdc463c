"""What every distribution must do, checked against SciPy and dense grids."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from bayesmdn.comparison.distances import distances
from bayesmdn.comparison.scores import covered, crps, pit, score
from bayesmdn.distributions import Density, Mixture, chunks
from tests.mixtures import density_of


def on_grid(case):
    return np.array([case.pdf(row, case.grid) for row in range(len(case.density))])


def inside(y, low, high):
    return np.where(low <= high, (low <= y) & (y <= high), (low <= y) | (y <= high))


def with_other_weights(mixture):
    return replace(mixture, log_weights=mixture.log_weights[:, ::-1])


def test_the_density_equals_scipys(any_case):
    density = any_case.density
    draws = density.sample(6, seed=0)
    expected = [any_case.pdf(row, y) for row, y in enumerate(draws[0])]
    assert_allclose(density.pdf(draws[0]), expected, rtol=1e-7)
    expected = [any_case.pdf(row, draws[:, 0]) for row in range(len(density))]
    assert_allclose(density.pdf_grid(draws[:, 0]), expected, rtol=1e-7, atol=1e-90)
    assert_allclose(np.exp(density.logpdf_grid(draws[:, 0])), expected, rtol=1e-7, atol=1e-90)


def test_a_rows_results_do_not_depend_on_other_rows_or_chunks(any_case, monkeypatch):
    y = any_case.density.sample(seed=0)[0]

    def results(density, y):
        found = [density.logpdf(y), crps(density, y), density.mixing()]
        if density.classes is None:
            found += [density.modes(3), density.ppf([0.1, 0.7]), density.std(), density.dominant()]
            found += [*density.interval(0.8), np.nansum(density.hdr(0.8), axis=1)]
        return found

    together = results(any_case.density, y)
    for whole, part in zip(together, results(any_case.density[2], y[2:3])):
        assert_allclose(part, whole[2:3], rtol=1e-6)
    monkeypatch.setattr(chunks, "WORKING_FLOATS", 1)
    for cache in (0, 10**6):
        monkeypatch.setattr(chunks, "KEPT_FLOATS", cache)
        for whole, chunked in zip(together, results(Density(any_case.density.source), y)):
            assert_allclose(chunked, whole, rtol=1e-6)


def test_pooling_averages_densities(any_case):
    mixture = any_case.mixture
    y = any_case.density.sample(seed=0)[0]
    for other in (with_other_weights(mixture), mixture.take(np.array([1, 2, 3, 0]))):
        pooled = Mixture.pool([mixture, other])
        expected = (np.exp(mixture.logpdf(y)) + np.exp(other.logpdf(y))) / 2
        assert_allclose(np.exp(pooled.logpdf(y)), expected, rtol=1e-7)
        same = np.array_equal(other.centres, mixture.centres)
        assert pooled.log_weights.shape[1] == (5 if same else 10)


def test_its_own_draws_are_calibrated(any_case):
    density = any_case.density[np.arange(1000) % 4]
    y = density.sample(seed=1)[0]
    assert stats.kstest(pit(density, y).reshape(1000, -1)[:, -1], "uniform").pvalue > 0.001
    coverage = covered(density, y, 0.8).mean()
    assert coverage > 0.76
    assert coverage < 0.84 or density.classes is not None


def test_the_truth_scores_best_and_is_no_distance_from_itself(any_case):
    rows = np.arange(300) % 4
    truth = any_case.density[rows]
    wrong = density_of(with_other_weights(any_case.mixture))[rows]
    y = truth.sample(seed=2)[0]
    columns = ["nll", "crps"]
    assert (score(truth, y)[columns] < score(wrong, y)[columns]).all(axis=None)
    assert_allclose(distances(truth[:4], truth[:4]), 0, atol=1e-12)


def test_it_integrates_to_one_and_to_its_cdf(scalar_case):
    density, grid = scalar_case.density, scalar_case.grid
    running = integrate.cumulative_simpson(density.pdf_grid(grid), x=grid, initial=0)
    assert_allclose(running[:, -1], 1, atol=1e-7)
    for column in range(0, 40_000, 2500):
        assert_allclose(density.cdf(grid[column]), running[:, column], atol=1e-7)
    expected = running[:, 26_000] - running[:, 16_000]
    assert_allclose(density.prob(grid[16_000], grid[26_000]), expected, atol=1e-7)


def test_ppf_inverts_cdf(scalar_case):
    levels = [1e-6, 0.01, 0.3, 0.5, 0.9, 1 - 1e-6]
    for level, quantile in zip(levels, scalar_case.density.ppf(levels).T):
        assert_allclose(scalar_case.density.cdf(quantile), level, atol=1e-8)


def test_intervals_hold_their_mass_and_decide_coverage(scalar_case):
    density = scalar_case.density
    low, high = density.interval(0.7)
    assert_allclose(density.prob(low, high), 0.7, atol=1e-8)
    for y in density.sample(10, seed=0):
        assert (covered(density, y, 0.7) == inside(y, low, high)).all()


def test_draws_follow_cdf(scalar_case):
    draws = scalar_case.density.sample(3000, seed=0)
    levels = scalar_case.density[np.tile(np.arange(4), 3000)].cdf(draws.ravel()).reshape(3000, 4)
    assert stats.kstest(levels, "uniform").pvalue.min() > 0.001


def test_moments(scalar_case):
    density, grid, pdf = scalar_case.density, scalar_case.grid, on_grid(scalar_case)
    if density.period is None:
        mean = grid[20_000] + integrate.simpson(pdf * (grid - grid[20_000]), x=grid)
        std = np.sqrt(integrate.simpson(pdf * (grid - mean[:, None]) ** 2, x=grid))
    else:
        rate = 2 * np.pi / density.period
        arrow = integrate.trapezoid(pdf * np.exp(1j * rate * grid), grid)
        mean = np.angle(arrow) / rate % density.period
        std = np.sqrt(-2 * np.log(np.abs(arrow))) / rate
    assert_allclose(density.mean(), mean, atol=1e-6, rtol=0)
    assert_allclose(density.std(), std, rtol=1e-6)


def test_modes_are_all_the_maxima_best_first(scalar_case):
    grid = scalar_case.grid[:-1]
    for pdf, modes in zip(on_grid(scalar_case)[:, :-1], scalar_case.density.modes(6)):
        peaks = np.flatnonzero((pdf > np.roll(pdf, 1)) & (pdf > np.roll(pdf, -1)) & (pdf > 1e-12))
        expected = np.full(6, np.nan)
        expected[: len(peaks)] = grid[peaks[np.argsort(-pdf[peaks])]]
        assert_allclose(modes, expected, atol=np.diff(grid).min(), rtol=0)


@pytest.mark.parametrize("p", [0.02, 0.6, 0.99])
def test_hdr_holds_its_mass_where_the_density_is_highest(scalar_case, p):
    density = scalar_case.density
    for row, (pdf, region) in enumerate(zip(on_grid(scalar_case), density.hdr(p))):
        low, high = region[~np.isnan(region[:, 0])].T
        assert density[[row] * len(low)].prob(low, high).sum() == pytest.approx(p, abs=1e-6)
        within = inside(scalar_case.grid[:, None], low, high).any(axis=1)
        level = scalar_case.pdf(row, low[0])
        assert (pdf[within] >= level * (1 - 1e-6)).all()
        assert (pdf[~within] <= level * (1 + 1e-6)).all()


def test_crps_equals_its_definition(scalar_case):
    density, period = scalar_case.density, scalar_case.density.period
    x = density.ppf((np.arange(500) + 0.5) / 500)

    def gap(a, b):
        return np.abs(a - b if period is None else (a - b + period / 2) % period - period / 2)

    between = gap(x[:, :, None], x[:, None]).mean(axis=(1, 2))
    for y in [*density.sample(3, seed=0), np.full(4, scalar_case.grid[0])]:
        expected = gap(x, y[:, None]).mean(axis=1) - between / 2
        assert_allclose(crps(density, y), expected, atol=4e-3 * between.max())


def test_distances_equal_a_dense_quadrature(scalar_case):
    mixture, grid = scalar_case.mixture, scalar_case.grid
    other = replace(with_other_weights(mixture), means=mixture.means + 0.7 * mixture.widths)
    p, q = on_grid(scalar_case) + 1e-300, other.pdf_grid(grid) + 1e-300
    found = distances(density_of(other), scalar_case.density)
    assert_allclose(found.tv, integrate.trapezoid(np.abs(p - q), grid) / 2, atol=1e-4)
    assert_allclose(found.kl, integrate.trapezoid(p * np.log(p / q), grid), rtol=2e-3)


def test_vector_draws_have_the_mixtures_moments(vector_case):
    mixture, density = vector_case.mixture, vector_case.density
    draws = density.sample(20_000, seed=0)
    assert_allclose(draws.mean(axis=0), density.mean(), atol=0.06)
    assert_allclose(draws.std(axis=0), density.std(), rtol=0.03)
    products = mixture.covariances[..., 0, 1] + mixture.means[..., 0] * mixture.means[..., 1]
    expected = (mixture.weights * products).sum(axis=1)
    assert_allclose((draws[..., 0] * draws[..., 1]).mean(axis=0), expected, atol=0.12)


def test_vector_summaries_are_the_marginals(vector_case):
    density, marginal = vector_case.density, vector_case.density.marginal("y1")
    assert_allclose(density.cdf(density.ppf(0.3)), 0.3)
    assert_allclose(density.prob(*density.interval(0.8)), 0.8)
    assert_allclose(density.ppf([0.2, 0.6])[..., 1], marginal.ppf([0.2, 0.6]))
    assert_allclose(np.nansum(density.hdr(0.5)[..., 1], 1), np.nansum(marginal.hdr(0.5), 1))
    assert_allclose(density.dominant()[:, 1], marginal.dominant())
    assert_allclose(np.array(density.span())[:, 1], marginal.span())
    assert_allclose(density.variance_split().noise[:, 1], marginal.variance_split().noise)


def test_vector_modes_are_the_summits_that_scipy_climbs_to(vector_case):
    from scipy.optimize import minimize

    means = vector_case.mixture.means[0]
    climbs = [minimize(lambda y: -np.log(vector_case.pdf(0, y)), start) for start in means]
    summits = {round(climb.fun, 5): climb.x for climb in climbs}
    expected = np.full((6, means.shape[1]), np.nan)
    expected[: len(summits)] = [summits[depth] for depth in sorted(summits)]
    assert_allclose(vector_case.density.modes(6)[0], expected, atol=1e-3)
