"""The contract for every kind of real target, against SciPy's distributions and dense grids."""

import warnings
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from bayesmdn._core.arguments import DataWarning
from bayesmdn.comparison.distances import distances
from bayesmdn.distributions import Density, NormalMixture, chunks, transformed
from bayesmdn.kernels.student_t import StudentTMixture
from bayesmdn.targets import Censored, Transform
from bayesmdn.targets.maps import Log, Power, Probit, SinhArcsinh, Softplus
from tests.mixtures import density_of

ROWS = 3
LOG, SQRT = Log(0, 1, 0, 1e30), Power(0, 1, 0, 0.5)
COUNT = {"low": 0, "step": 1, "is_count": True, "atoms": (True, False)}
KINDS = {
    "positive": Transform(Log(0, 1, 0, 30), low=0),
    "below": Transform(Log(5, -1, 0, 30), high=5),
    "root": Transform(SQRT, low=0),
    "proportion": Transform(Probit(0, 1, 0, 0), 0, 1),
    "straight": Transform(Softplus(-1, 2, 0, 0, 0.2), -1, 2),
    "box": Transform(low=-1, high=2),
    "heavy": Transform(SinhArcsinh(3, 2, 0.3)),
    "zeros": Transform(Power(0, 1, 0, 1 / 3), low=0, atoms=(True, False)),
    "clipped": Transform(low=-1, high=2, atoms=(True, True)),
    "atom-and-wall": Transform(low=-1, high=2, atoms=(False, True)),
    "count": Transform(Log(0, 1, 0.5, 30), **COUNT),
    "binary": Transform(high=1, **COUNT),
    "rounded": Transform(step=0.1, origin=0.05),
    "cut-rating": Transform(low=-1, high=2, step=0.5, cut=(True, False)),
}
CASES = [(kind, "normal") for kind in KINDS]
CASES += [(kind, family) for kind in ("box", "clipped", "rounded") for family in ("t", "shared")]


def single(transform, means, sds, weights=None):
    weights = np.ones(len(means)) / len(means) if weights is None else weights
    return density_of(transformed(NormalMixture(np.log([weights]), [means], [sds]), [transform]))


@cache
def build(kind, family, shift=0.0):
    """A density, and for each row a fine table of values with their masses according to SciPy."""
    rng, transform = np.random.default_rng(0), KINDS[kind]
    log_weights = special.log_softmax(rng.normal(size=(ROWS, 3)), axis=1)
    means = shift + rng.uniform(-1.5, 2.5, (1 if family == "shared" else ROWS, 3))
    sds = rng.uniform(0.15, 0.8, means.shape)
    latent, parts = NormalMixture(log_weights, means, sds), stats.norm(means, sds)
    edges = np.arange(-16_000, 16_001) / 2000
    if family == "t":
        latent, parts = (
            StudentTMixture(log_weights, means, sds, 9 + 0 * sds),
            stats.t(9, means, sds),
        )
        edges = np.unique(np.append(edges, np.arange(-960, 961) / 16))
    y = transform.to_target((edges[1:] + edges[:-1]) / 2)
    if transform.step:
        y = np.unique(y)
        edges = np.append(-np.inf, transform.map.forward(y[:-1] + transform.step / 2))
        edges = np.append(edges, np.inf)
    edges = np.clip(edges, *transform.window)[:, None, None]
    each = np.maximum(np.diff(parts.cdf(edges), axis=0), 0)
    each = np.where(edges[:-1] > means, -np.diff(parts.sf(edges), axis=0), each)
    masses = (each / each.sum(axis=0) * np.exp(log_weights)).sum(axis=2).T
    y, group = np.unique(y, return_inverse=True)
    masses = np.array([np.bincount(group, row) for row in masses])
    mixture = transformed(latent, [transform])
    return SimpleNamespace(
        density=density_of(mixture), mixture=mixture, transform=transform, y=y, masses=masses
    )


@pytest.fixture(params=CASES, ids="-".join)
def case(request):
    return SimpleNamespace(**vars(build(*request.param)), key=request.param)


def is_mass(transform, y):
    atoms = np.compress(transform.atoms, [transform.low, transform.high])
    return np.isin(y, atoms) | bool(transform.step)


def test_the_density_and_the_masses_equal_scipys(case):
    y, transform = case.y, case.transform
    lengths = np.gradient(y) if not transform.step else np.full(len(y), transform.step)
    lengths[is_mass(replace(transform, step=0), y)] = 1
    near_bound = np.minimum(y - transform.low, transform.high - y) < 0.02
    chosen = np.flatnonzero(is_mass(transform, y) | (~near_bound & (np.arange(len(y)) % 97 == 5)))
    expected = case.masses[:, chosen] / lengths[chosen]
    assert_allclose(case.density.pdf_grid(y[chosen]), expected, rtol=1e-3, atol=1e-9)
    for column in 0, len(chosen) // 2, -1:
        assert_allclose(case.density.pdf(y[chosen[column]]), expected[:, column], 1e-3, 1e-9)


def test_cdf_prob_and_ppf_agree_with_the_masses(case):
    density, running = case.density, case.masses.cumsum(axis=1)
    running -= np.where(is_mass(case.transform, case.y), 0, case.masses / 2)
    places = [running[0].searchsorted(level) for level in (0.01, 0.3, 0.6, 0.95)]
    for place in places:
        assert_allclose(density.cdf(case.y[place]), running[:, place], atol=1e-3)
    low, high = places[1], places[3]
    expected = running[:, high] - running[:, low]
    assert_allclose(density.prob(case.y[low], case.y[high]), expected, atol=1e-3)
    for level in 1e-4, 0.2, 0.5, 0.99:
        y = density.ppf(level)
        below, above = case.mixture.pit_range(y, y).T
        assert (below < level + 1e-7).all() and (above > level - 1e-7).all()


def test_moments_and_crps(case):
    mean = case.masses @ case.y
    std = np.sqrt(np.vecdot(case.masses, (case.y - mean[:, None]) ** 2))
    assert_allclose(case.density.mean(), mean, atol=1e-4 * std.min())
    assert_allclose(case.density.std(), std, rtol=2e-4)
    running = case.masses.cumsum(axis=1)[:, :-1]
    between = (running * (1 - running)) @ np.diff(case.y)
    for y in [*case.density.sample(3), np.full(ROWS, -20.05 if case.key[0] == "rounded" else -20)]:
        expected = np.vecdot(case.masses, np.abs(case.y - y[:, None])) - between
        assert_allclose(case.mixture.crps(y), expected, rtol=3e-3)


def test_draws_are_calibrated_and_a_shifted_density_is_not(case):
    rows, rng = np.arange(3000) % ROWS, np.random.default_rng(1)
    mixture, wrong = case.mixture.take(rows), build(*case.key, -0.6).mixture.take(rows)
    y, uniform = mixture.sample(1, rng)[0], rng.random((3000, 1))
    right_p, wrong_p = (
        stats.kstest(m.pit(y, np.zeros(1), uniform), "uniform").pvalue for m in (mixture, wrong)
    )
    assert right_p > 1e-3 > wrong_p
    assert mixture.covers(y, 0.8).mean() == pytest.approx(0.8, abs=4 * np.sqrt(0.16 / 3000))


def test_nothing_is_impossible(case):
    density = case.density
    found = [density.sample(50), density.ppf([0, 1e-9, 1]), density.modes(3), density.hdr(0.9)]
    values = np.concatenate([*map(np.ravel, found), density.dominant(), density.span()])
    values = values[np.isfinite(values)]
    assert not case.transform.impossible(values).any()
    assert_array_equal(case.transform.nearest(values), values)
    if np.isfinite(case.transform.low):
        assert (density.logpdf(case.transform.low - 1) == -np.inf).all()
        assert (density.pdf_grid([case.transform.low - 1]) == 0).all()


def heights(case):
    """Infinite at an atom."""
    if case.transform.step:
        return case.y, case.masses
    y = case.y[1:-1]
    y = y[np.minimum(y - case.transform.low, case.transform.high - y) > 1e-9]
    return y, case.density.pdf_grid(y)


def test_modes_are_the_maxima(case):
    y, pdf = heights(case)
    bounds = np.array([case.transform.low, case.transform.high])
    for row, modes in zip(pdf, case.density.modes(6)):
        padded = np.pad(row, 1)
        peaks = np.flatnonzero((row > padded[:-2]) & (row > padded[2:]) & (row > 1e-12))
        expected, found = y[peaks[np.argsort(-row[peaks])]], modes[~np.isnan(modes)]
        if case.key[0] not in ("box", "heavy") and not case.transform.step:
            expected, found = (
                a[np.abs(a[:, None] - bounds).min(1) > 1e-3] for a in (expected, found)
            )
        assert_allclose(found, expected, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("p", [0.05, 0.6, 0.99])
def test_hdr_holds_its_mass_where_the_density_is_highest(case, p):
    y, pdf = heights(case)
    for row, region in enumerate(case.density.hdr(p)):
        low, high = region[~np.isnan(region[:, 0])].T
        held = np.exp(case.mixture.take(np.full(len(low), row)).log_prob(low, high)).sum()
        within = ((y[:, None] >= low) & (y[:, None] <= high)).any(axis=1)
        assert held > p - 1e-6
        if case.transform.step:
            assert held - pdf[row, within].min() < p
        elif within.any():
            assert held < p + 1e-4
        if within.any() and not within.all():
            away = np.minimum(y - case.transform.low, case.transform.high - y) > 1e-3
            outside = pdf[row, ~within & (away | bool(case.transform.step))]
            assert pdf[row, within].min() > outside.max(initial=0) * (1 - 1e-4)


def test_distances_equal_sums_over_the_masses(case):
    other = build(*case.key, -0.6)
    p, q = case.masses + 1e-300, other.masses + 1e-300
    found = distances(other.density, case.density)
    assert_allclose(found.tv, np.abs(p - q).sum(axis=1) / 2, atol=5e-4)
    assert_allclose(found.kl, np.vecdot(p, np.log(p / q)), rtol=3e-3)
    assert_allclose(distances(case.density, case.density), 0, atol=1e-12)


def test_rows_do_not_depend_on_each_other_or_on_chunks(case, monkeypatch):
    def results(density):
        return density.std(), density.modes(3), np.nansum(density.hdr(0.8), 1), density.ppf(0.3)

    together = results(case.density)
    monkeypatch.setattr(chunks, "WORKING_FLOATS", 1)
    for whole, chunked in zip(together, results(Density(case.density.source))):
        assert_allclose(chunked, whole, rtol=1e-6, atol=1e-7)


def test_a_lognormal_has_its_closed_forms():
    density, truth = single(Transform(LOG, low=0), [1.0], [1.2]), stats.lognorm(1.2, scale=np.e)
    assert density.logpdf(1e-9) == pytest.approx(truth.logpdf(1e-9))
    assert_allclose([density.mean(), density.std()], [[truth.mean()], [truth.std()]], rtol=2e-4)
    assert density.modes() == pytest.approx(np.exp(1 - 1.2**2), rel=1e-5)


@pytest.mark.parametrize("widths", [3, 50, 1e4])
def test_a_kernel_far_outside_keeps_its_weight(widths):
    density = single(Transform(low=0), [-widths, 50.0], [1.0, 1.0], [0.25, 0.75])
    tail = stats.truncnorm(widths, np.inf, loc=-widths)
    assert density.cdf(20) == pytest.approx(0.25)
    assert density.logpdf(1 / widths) == pytest.approx(np.log(0.25) + tail.logpdf(1 / widths))
    assert density.ppf(0.125) == pytest.approx(tail.median(), rel=1e-4)
    assert density.mean() == pytest.approx(37.5 + 0.25 / widths, abs=0.02)
    assert_allclose(density.modes(3), [[0, 50, np.nan]], atol=1e-5)
    draws = density.sample(2000)
    assert stats.kstest(draws[draws < 20], tail.cdf).pvalue > 1e-3


def test_huge_counts_are_not_enumerated():
    density = single(Transform(Log(0, 1, 0.5, 1e30), **COUNT), [np.log(1e9)], [0.3])
    truth = stats.lognorm(0.3, scale=1e9)
    assert density.logpdf(10**9) == pytest.approx(truth.logpdf(1e9), abs=1e-4)
    assert_allclose([density.mean(), density.std()], [[truth.mean()], [truth.std()]], rtol=1e-4)
    assert density.modes() == pytest.approx(1e9 * np.exp(-0.09), rel=2e-3)
    ((low, high),) = density.hdr(0.9)[0]
    assert density.prob(low, high) == pytest.approx(0.9, abs=1e-5)
    assert truth.pdf(low) == pytest.approx(truth.pdf(high), rel=1e-3)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("mean", "sd"), [(-300, 0.01), (300, 0.01), (0.2, 1e-6), (0, 1e3)])
def test_far_from_the_data_everything_is_finite_and_possible(kind, mean, sd):
    transform = KINDS[kind]
    density = single(transform, [mean], [sd])
    values = np.concatenate([density.modes()[0], density.hdr(0.9)[0, 0], density.ppf(0.5)])
    assert np.isfinite([*values, *density.mean(), *density.std()]).all()
    assert not transform.impossible(values).any()
    assert np.isfinite(density.chunks.example.crps(values[:1]))
    assert_allclose(distances(density, density), 0, atol=1e-9)


def test_a_faint_tail_at_a_steep_bound_is_no_mode_but_a_j_shape_is():
    root = Transform(SQRT, low=0, insets=(1e-4, 0))
    faint = single(root, [4.0], [1.0])
    assert_allclose(faint.modes(2), [[(2 + 3**0.5) ** 2, np.nan]], rtol=1e-5)
    assert np.isnan(single(root, [2.7], [1.0]).modes(2)[0, 1])  # with 0.9% before the trough
    assert faint.hdr(0.9).shape == (1, 1, 2)
    assert_allclose(single(root, [0.5], [1.0]).modes(2), [[0, np.nan]], atol=1e-100)
    wide = single(Transform(LOG, low=0, insets=(0.01, 0)), [0, 0], [0.1, 8], [1 - 1e-4, 1e-4])
    assert wide.modes() == pytest.approx(np.exp(-0.01), rel=1e-4)


@pytest.mark.parametrize(("dry", "modes"), [(0.6, [0, 5]), (0.3, [5, 0]), (1e-5, [5, np.nan])])
def test_an_atom_precedes_the_peaks_that_it_outweighs(dry, modes):
    density = single(Transform(low=0, atoms=(True, False)), [-9, 5], [1, 0.5], [dry, 1 - dry])
    assert_allclose(density.modes(2), [modes], atol=1e-5)
    assert (density.hdr(0.5)[0, 0] == 0).all() == (dry > 1e-3)


def test_targets_with_different_transforms_are_compared_in_their_own_units():
    plain, positive = single(Transform(), [1.0], [0.5]), single(Transform(LOG, low=0), [0], [0.4])
    y = np.linspace(1e-6, 12, 100_001)
    p, q = stats.lognorm(0.4).pdf(y), stats.norm(1, 0.5).pdf(y)
    tv, kl = (np.trapezoid(a, y) for a in (np.maximum(p - q, 0), special.rel_entr(p, q)))
    assert_allclose(distances(plain, positive), [[tv], [kl]], rtol=3e-3)
    assert_allclose(distances(positive, plain), [[tv], [np.inf]], rtol=3e-3)
    clipped = single(Transform(low=0, atoms=(True, False)), [1.0], [0.5])
    assert_allclose(distances(plain, clipped), [[stats.norm.cdf(-2)], [np.inf]], rtol=1e-6)
    with pytest.raises(ValueError, match="differ in their kind"):
        distances(plain, single(KINDS["count"], [1.0], [0.5]))


def test_censored_values_have_the_log_probabilities_of_their_intervals():
    y = Censored([60, -np.inf, 1, 2], [np.inf, -60, 2, 2])
    normal = stats.norm()
    expected = [*[normal.logsf(60)] * 2, np.log(normal.cdf(2) - normal.cdf(1)), normal.logpdf(2)]
    assert_allclose(single(Transform(), [0], [1])[[0] * 4].logpdf(y), expected)
    counts = single(Transform(**COUNT), [0], [1])[[0] * 4]
    expected = [normal.logsf(59.5), -np.inf, *np.log(normal.cdf(2.5) - normal.cdf([0.5, 1.5]))]
    assert_allclose(counts.logpdf(y), expected)
    nearly_normal = density_of(StudentTMixture([[0.0]], [[0.0]], [[1.0]], [[1e12]]))
    assert nearly_normal.logpdf(y[0]) == pytest.approx(normal.logsf(60), abs=1e-3)


def test_only_a_guessed_bound_warns():
    guessed = single(Transform(guessed=True, **COUNT), [0], [1])[[0] * 3]
    with pytest.warns(DataWarning, match=r"rows 1 \(-1.0\), 2 \(0.5\).*at least 0.*Real\(\)"):
        assert_array_equal(np.isinf(guessed.logpdf([0, -1, 0.5])), [False, True, True])
    with warnings.catch_warnings(action="error"):
        guessed.pdf_grid([-1, 0.5])
        single(Transform(**COUNT), [0], [1]).logpdf(-1)
