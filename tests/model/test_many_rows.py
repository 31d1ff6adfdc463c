"""Binding and predicting hold little beyond their results, and take memory maps."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bayesmdn as bm
from bayesmdn.distributions import chunks

WITHOUT_TRIALS = bm.MDN(bm.MLP(24), bm.Gaussian(3), target=bm.Real())


def traced(function, *arguments, **options):
    """The result, and the most bytes held at once."""
    tracemalloc.start()
    try:
        return function(*arguments, **options), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def mapped(array, path):
    np.save(path, array)
    return np.load(path, mmap_mode="r")


def data(n_rows, n_inputs):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_inputs))
    return X, X[:, 0] + rng.normal(size=n_rows)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_memory_map_gives_the_same_fit(tmp_path, dtype, order):
    X, y = (array.astype(dtype) for array in data(60, 3))
    on_disk = mapped(np.asarray(X, order=order), tmp_path / "X.npy"), mapped(y, tmp_path / "y.npy")
    model = bm.MDN(bm.Linear(), bm.Gaussian(1))
    fit, expected = (bm.fit_evidence(model, *rows, n_members=1) for rows in (on_disk, (X, y)))
    assert fit.problem.fingerprint == expected.problem.fingerprint
    assert_array_equal(fit.weights, expected.weights)
    assert_array_equal(fit.predict(on_disk[0]).logpdf(on_disk[1]), expected.predict(X).logpdf(y))


@pytest.mark.parametrize(("dtype", "order"), [(np.float32, "C"), (np.float64, "F")])
def test_binding_and_encoding_hold_one_copy_of_the_inputs(tmp_path, dtype, order):
    X, y = data(60_000, 40)
    one_copy, weights = X.nbytes, np.arange(len(X)) % 10
    X = mapped(np.asarray(X, dtype, order), tmp_path / "X.npy")
    problem, peak = traced(WITHOUT_TRIALS.bind, X, y, sample_weight=weights)
    assert peak < 1.4 * one_copy
    assert_array_equal(problem.rows.x, problem.encode(X)[weights > 0])
    assert traced(problem.encode, X)[1] < 1.1 * one_copy
    assert traced(problem.outside, X)[1] < 1.4 * one_copy


def test_categories_are_encoded_in_place():
    _, y = data(40_000, 1)
    X = pd.DataFrame({"site": pd.Categorical(np.arange(len(y)) % 50)})
    problem, peak = traced(WITHOUT_TRIALS.bind, X, y)
    assert peak < 1.4 * problem.rows.x.nbytes


@pytest.fixture(scope="module", params=[bm.Gaussian(2), bm.FixedGaussian(6)], ids=repr)
def fit(request):
    model = bm.MDN(bm.Linear(), request.param)
    return bm.fit_evidence(model, *data(80, 1), n_members=2, refine=0)


CALLS = {
    "logpdf": lambda density: density.logpdf(0.5),
    "cdf": lambda density: density.cdf(0.5),
    "interval": lambda density: np.transpose(density.interval(0.9)),
    "hdr": lambda density: density.hdr(0.9)[:, 0],
    "modes": lambda density: density.modes(2),
    "std": lambda density: density.std(),
    "variance_split": lambda density: density.variance_split().weights,
    "mixing": lambda density: density.mixing(),
    "sample": lambda density: density.sample(3).T,
}


@pytest.mark.parametrize("name", CALLS)
def test_the_memory_of_a_prediction_does_not_grow_with_its_rows(fit, name, monkeypatch):
    call, X = CALLS[name], np.tile(data(50, 1)[0], (8, 1))
    expected = call(fit.predict(X[:50]))
    monkeypatch.setattr(chunks, "KEPT_FLOATS", 0)
    monkeypatch.setattr(chunks, "WORKING_FLOATS", 50 * fit.predict(X).chunks.floats_per_row)
    (_, few), (result, many) = (traced(call, fit.predict(rows)) for rows in (X[:100], X))
    assert many < 1.1 * few + 2 * result.nbytes
    if name != "sample":
        assert_allclose(result[-50:], expected, rtol=1e-6)


@pytest.mark.parametrize(("n_inputs", "units"), [(1, 150), (200, 4)])
def test_wide_layers_stay_within_the_budget_of_a_chunk(n_inputs, units, monkeypatch):
    X, y = data(400, n_inputs)
    model = bm.MDN(bm.MLP(units), bm.Gaussian(1), bm.Prior("single", alpha=10))
    fit = bm.fit_evidence(model, X[:40], y[:40], n_members=1, max_rounds=1, refine=0)
    monkeypatch.setattr(chunks, "WORKING_FLOATS", 2**21)
    density = fit.predict(X)
    density[0].mean()  # builds what all chunks share
    assert traced(density.mean)[1] < 8 * 2**21
