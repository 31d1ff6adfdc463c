"""The compiled gradient against NumPy's."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import bayesmdn as bm
from tests import cases

SINGLE = np.float32
UNCOMPILED = {"moving-rbf", "moving-thin-plate", "blend", "tree", "student-t-censored"}


def assert_agrees(rows, w, mean_covariance=None, double=1e-11, single=2e-5):
    error, gradient = rows.numpy_nll_and_grad(w, mean_covariance)
    for dtype, tolerance in (float, double), (SINGLE, single):
        found = rows.nll_and_grad(w, mean_covariance, dtype)
        assert found[0] == pytest.approx(error, rel=tolerance, abs=tolerance * rows.n_rows)
        assert np.abs(found[1] - gradient).max() <= tolerance * np.abs(gradient).max()


def random_mean_covariance(rows):
    targets, kernels = rows.kernels.means.shape
    root = 0.3 * np.random.default_rng(2).normal(size=(targets, targets, kernels, rows.n_rows))
    return np.einsum("ij...,kj...->ik...", root, root)


@pytest.mark.parametrize("kernels", cases.KERNELS)
@pytest.mark.parametrize("network", cases.NETWORKS)
def test_agrees_with_numpy(network, kernels):
    problem, _, _ = cases.problem(network, kernels, weighted=True)
    rows, w = problem.likelihood, cases.random_weights(problem)
    assert (rows.packed(float) is None) == bool({network, kernels} & UNCOMPILED)
    assert_agrees(rows, w)
    if problem.family.adaptive:
        assert_agrees(rows, w, random_mean_covariance(rows))


@pytest.mark.parametrize("kernels", ["fixed", "classes"])
@pytest.mark.parametrize(("dtype", "shift"), [(SINGLE, 1e10), (float, 1e18)])
def test_a_shift_of_every_logit_changes_no_error_however_large(kernels, dtype, shift):
    """The data leave that direction free, so a chain would stay wherever rounding gained."""
    problem, _, _ = cases.problem("linear", kernels)
    rows, biases = problem.likelihood, problem.network.labels()["role"] == "bias"
    expected = rows.numpy_nll_and_grad(0.0 * biases)[0]
    assert rows.nll_and_grad(shift * biases, None, dtype)[0] == pytest.approx(expected, rel=1e-5)
    assert rows.numpy_nll_and_grad(shift * biases)[0] == pytest.approx(expected)


@pytest.mark.parametrize("n_rows", [15, 16, 17, 32, 33, 1000])
def test_any_number_of_rows(n_rows):
    model = bm.MDN(bm.MLP((5, 4, 3), skip=True), bm.Gaussian(3, covariance="full"))
    problem = model.bind(*cases.data("pair", n_rows))
    rows, w = problem.likelihood, cases.random_weights(problem)
    assert_agrees(rows, w, random_mean_covariance(rows))
    assert_agrees(rows.subset(np.array([3]), 2.0), w)


@pytest.mark.parametrize(
    "kernels", ["gaussian", "diagonal", "student-t", "von-mises", "fixed", "classes", "counts"]
)
def test_saturated_scales_and_vanishing_kernels(kernels):
    problem, _, _ = cases.problem("mlp", kernels)
    for seed in range(10):
        w = cases.random_weights(problem, seed, sd=8.0)
        assert_agrees(problem.likelihood, w, double=1e-10, single=1e-3)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("dtype", [float, SINGLE])
@pytest.mark.parametrize("kernels", ["gaussian", "von-mises", "fixed"])
def test_no_clamp_hides_a_weight_that_is_not_finite(kernels, dtype, bad):
    problem, _, _ = cases.problem("linear", kernels)
    for position in range(problem.n_weights):
        w = cases.random_weights(problem)
        w[position] = bad
        with np.errstate(all="ignore"):
            expected = problem.likelihood.numpy_nll_and_grad(w)[0]
        found = problem.likelihood.nll_and_grad(w, dtype=dtype)[0]
        assert np.isfinite(found) == np.isfinite(expected)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_the_logarithm_does_not_hide_a_t_kernels_mean_that_is_not_finite(bad):
    problem, w = precise_problem(bm.StudentT(1), 0.1)
    w[1] = bad
    assert not np.isfinite(problem.likelihood.nll_and_grad(w)[0])


def precise_problem(family, noise, n_rows=1000):
    """A line with this much noise, and its true weights."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-1.7, 1.7, n_rows)
    model = bm.MDN(bm.Linear(), family, standardise=False, resolution=0)
    problem = model.bind(x, x + noise * rng.normal(size=n_rows))
    return problem, np.array([1, 0, 0, np.log(noise)])


@pytest.mark.parametrize("family", [bm.Gaussian(1), bm.VonMises(1), bm.StudentT(1, df=1e9)])
def test_precise_data(family):
    """Noise of 0.001, or a concentration of a million."""
    problem, w = precise_problem(family, 1e-3)
    rows = problem.likelihood
    assert_agrees(rows, w, double=1e-9, single=5e-3)
    assert_agrees(rows, w, np.full((1, 1, 1, rows.n_rows), 1e-7), double=1e-9, single=5e-3)
    assert 0 < rows.rounding(w) < 0.01


def test_a_family_with_no_compiled_form_uses_numpy(monkeypatch):
    from bayesmdn.compiled.gradient import ADAPTIVE

    problem, _, _ = cases.problem("mlp", "student-t")
    w = cases.random_weights(problem)
    expected = problem.likelihood.nll_and_grad(w)[1]
    monkeypatch.delitem(ADAPTIVE, type(problem.kernels))
    rows = cases.problem("mlp", "student-t")[0].likelihood
    assert rows.packed(float) is None
    np.testing.assert_allclose(rows.nll_and_grad(w)[1], expected)


def test_rounding_tells_when_single_precision_is_too_coarse():
    problem, w = precise_problem(bm.Gaussian(1), 1e-3)
    rows = problem.likelihood
    far = problem.with_targets(problem.rows.y + 1e4).likelihood
    moved = w + np.array([0, 1e4, 0, 0])
    assert far.nll_and_grad(moved)[0] == pytest.approx(rows.nll_and_grad(w)[0], abs=1e-4)
    assert far.rounding(moved) > 1
    assert rows.rounding(1e30 * w) == np.inf


def test_threads_share_one_pack():
    problem = bm.MDN(bm.MLP(8), bm.Gaussian(3)).bind(*cases.data("real", 2000))
    weights = [cases.random_weights(problem, seed) for seed in range(40)]
    expected = [problem.gradient(w) for w in weights]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(problem.gradient, weights)), expected)


def test_wrong_sizes_are_refused():
    problem, _, _ = cases.problem("mlp", "gaussian")
    rows, w = problem.likelihood, cases.random_weights(problem)
    with pytest.raises(ValueError, match="each weight"):
        rows.nll_and_grad(w[1:])
    with pytest.raises(ValueError, match="mean_covariance"):
        rows.nll_and_grad(w, random_mean_covariance(rows)[..., 1:])


PROGRAM = """
import sys, bayesmdn as bm, bayesmdn.cli
problem = bm.MDN(bm.Linear(), bm.Categorical()).bind([0, 1, 2, 3], list("abab"))
problem.predict([[0.0] * 4], [1.5]).logpdf(["a"])
assert "numba" not in sys.modules
print(problem.error([0.0] * 4))
"""


def test_a_read_only_install_compiles_once_and_says_so(tmp_path):
    """A file in a folder's place stops writing even where the tests run as root."""
    package = tmp_path / "bayesmdn"
    shutil.copytree(Path(bm.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "compiled" / "__pycache__").touch()
    (tmp_path / "file").touch()

    def notices(home):
        env = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
        env |= {"HOME": str(tmp_path / home), "XDG_CACHE_HOME": str(tmp_path / home)}
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert float(done.stdout) == pytest.approx(4 * np.log(2))
        return done.stderr.count("Compiling")

    assert [notices("home"), notices("home")] == [1, 0]
    with (package / "compiled" / "mixing.py").open("a") as callee:
        callee.write("# changed\n")
    assert notices("home") == 1
    assert notices("file") == 1


SEEDED = """
import warnings, bayesmdn as bm
warnings.simplefilter("ignore")
problem = bm.MDN(bm.MLP(24), bm.Gaussian(2)).bind(*bm.datasets.s_curve(60))
print(bm.fit_mcmc(problem, draws=4, tune=6, chains=1, cores=1).weights.tolist())
"""


def test_the_run_that_compiles_gives_the_same_draws_as_later_ones(tmp_path):
    command, env = [sys.executable, "-c", SEEDED], os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run(command, env=env, capture_output=True, text=True, check=True)
        for _ in range(2)
    )
    assert "Compiling" in first.stderr and "Compiling" not in second.stderr
    assert first.stdout == second.stdout


@pytest.mark.parametrize("kernels", ["zeros", "censored", "student-t-censored"])
@pytest.mark.parametrize("dtype", [SINGLE, float])
def test_an_uncertain_mean_never_raises_the_mass_of_a_far_interval(kernels, dtype):
    problem, _, _ = cases.problem("linear", kernels)
    rows, covariance = problem.likelihood, 1e4 * random_mean_covariance(problem.likelihood)
    for seed in range(20):
        w = cases.random_weights(problem, seed, sd=6)
        plain, averaged = (rows.nll_and_grad(w, each, dtype)[0] for each in (None, covariance))
        assert averaged > 0 or averaged >= plain
