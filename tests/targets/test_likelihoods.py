"""With one linear kernel, each kind is a textbook model, which SciPy fits independently."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import bayesmdn as bm

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, 200)
LATENT = 1 + X + 0.7 * RNG.normal(size=200)
LIMIT = RNG.uniform(0.5, 3, 200)
COUNTS = np.round(np.maximum(LATENT, 0) ** 2)
ROOTS = np.sqrt([COUNTS, COUNTS + 1])

# The stated kind, the targets, and the intervals in which those put the latent value.
CASES = {
    "tobit": (
        bm.Bounded(0, map="identity"),
        np.maximum(LATENT, 0),
        (np.where(LATENT > 0, LATENT, -np.inf), np.maximum(LATENT, 0)),
    ),
    "grouped": (bm.Real(step=1), np.round(LATENT), np.add.outer([-0.5, 0.5], np.round(LATENT))),
    "counts": (bm.Count(map="sqrt"), COUNTS, (np.where(COUNTS, ROOTS[0], -np.inf), ROOTS[1])),
    "right-censored": (
        bm.Real(),
        bm.Censored(
            *(ends := (np.minimum(LATENT, LIMIT), np.where(LATENT < LIMIT, LATENT, np.inf)))
        ),
        ends,
    ),
}


def textbook(low, high):
    """The log likelihood of each row at its maximum."""

    def log_likelihood(parameters):
        normal = stats.norm(parameters[0] + parameters[1] * X, np.exp(parameters[2]))
        mass = np.where(low == high, normal.pdf(low), normal.cdf(high) - normal.cdf(low))
        return np.log(mass)

    best = optimize.minimize(lambda p: -log_likelihood(p).sum(), [1, 1, 0], tol=1e-9)
    return log_likelihood(best.x)


@pytest.mark.parametrize("name", CASES)
def test_maximum_likelihood_agrees_with_the_textbook(name):
    kind, y, (low, high) = CASES[name]
    model = bm.MDN(bm.Linear(), bm.Gaussian(1, scale="constant"), target=kind, resolution=0)
    fit = bm.fit_ml(model, X, y)
    assert_allclose(fit.predict(X).logpdf(y), textbook(low, high), atol=0.01)
    assert_allclose(-fit.problem.error(fit.weights), textbook(low, high).sum(), atol=0.01)


def test_exact_intervals_are_plain_values():
    model = bm.MDN(bm.Linear(), bm.Gaussian(2), target=bm.Real())
    plain, censored = model.bind(X, LATENT), model.bind(X, bm.Censored(LATENT, LATENT))
    w = RNG.normal(size=plain.n_weights)
    assert_allclose(censored.error(w), plain.error(w))


@pytest.mark.parametrize("name", CASES)
def test_a_saved_fit_keeps_its_kind_and_takes_its_rows_back(name, tmp_path):
    kind, y, _ = CASES[name]
    fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.Gaussian(2), target=kind), X, y, n_members=1)
    bm.save(fit, tmp_path / "fit")
    loaded = bm.load(tmp_path / "fit")
    assert loaded.summary() == fit.summary()
    np.testing.assert_array_equal(loaded.predict(X).logpdf(y), fit.predict(X).logpdf(y))
    assert loaded.problem.with_rows(X, y).error(fit.weights) == fit.problem.error(fit.weights)


def test_an_end_cell_that_no_row_is_in_gathers_no_tail():
    days = np.ceil(300 * np.random.default_rng(0).exponential(size=200))
    model = bm.MDN(bm.Linear(), bm.Gaussian(1), target=bm.Count(map="identity"))
    masses = bm.fit_evidence(model, X, days).predict([0.0]).pdf_grid(np.arange(5000))[0]
    assert masses[0] < masses[1]
    assert masses.sum() == pytest.approx(1, abs=1e-4)


def test_a_count_is_ranked_beside_a_density_since_its_cells_have_unit_length():
    counts = np.rint(np.maximum(LATENT - 1, 0) * 3)
    models = [bm.MDN(bm.Linear(), bm.Gaussian(1), target=kind) for kind in (bm.Real(), bm.Count())]
    with pytest.warns(bm.DataWarning):
        assert bm.select(models, X, counts).index.tolist() == [1, 0]


def test_evidences_in_different_units_are_not_ranked():
    models = [bm.MDN(bm.Linear(), bm.Gaussian(1), target=kind) for kind in (None, bm.Real())]
    with pytest.warns(bm.DataWarning), pytest.raises(ValueError, match="different units"):
        bm.select(models, X, np.maximum(LATENT - 1, 0))
