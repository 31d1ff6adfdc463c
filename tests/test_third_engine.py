"""A new engine is one file, such as the top of this one, and its registration."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import bayesmdn as bm
from bayesmdn.cli import main
from bayesmdn.engines import ENGINES, Engine
from bayesmdn.model import as_problem
from bayesmdn.model.summary import Summary
from bayesmdn.model.uncertain_inputs import with_input_errors
from bayesmdn.posterior import Draws


@dataclass(frozen=True, eq=False)
class BootstrapFit(bm.Fit):
    problem: bm.Problem
    weights: np.ndarray
    seed: int
    stop_reason, seconds, converged = "resamples", 0.0, True

    @property
    def posterior(self):
        return Draws(self.weights[None], np.empty((1, len(self.weights), 0)), {})

    def predict(self, X, *, X_error=None):
        return with_input_errors(self.problem.predict(self.weights, X), self.problem, X, X_error)

    def summary(self):
        return Summary(f"Bootstrap of {len(self.weights)} fits")


def fit_bootstrap(model, X=None, y=None, *, sample_weight=None, seed=0, progress=None):
    problem = as_problem(model, X, y, sample_weight, seed)
    resamples = np.random.default_rng(seed).integers(ROWS, size=(8, ROWS))
    weights = [bm.fit_ml(problem.on_rows(rows)).weights for rows in resamples]
    return BootstrapFit(problem, np.array(weights), seed)


BOOTSTRAP = Engine(
    fit_bootstrap,
    BootstrapFit,
    lambda fit: {"weights": fit.weights, "seed": fit.seed},
    lambda stored, problem: BootstrapFit(problem, stored["weights"], stored["seed"]),
)
ROWS = 200
X, Y = bm.datasets.s_curve(ROWS)
MODEL = bm.MDN(bm.Linear(), bm.Gaussian(1))


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(ENGINES, "bootstrap", BOOTSTRAP)


def test_it_is_saved_compared_and_reported(tmp_path):
    fit = fit_bootstrap(MODEL, X, Y)
    bm.save(fit, tmp_path / "fit.bmdn")
    loaded = bm.load(tmp_path / "fit.bmdn")
    np.testing.assert_array_equal(loaded.predict(X).logpdf(Y), fit.predict(X).logpdf(Y))
    comparison = bm.compare(loaded, bm.fit_mcmc(fit.problem, cores=1), X[:40], Y[:40])
    assert comparison.verdict == "adequate"
    assert comparison.to_dict()["fits"]["fit"]["stop_reason"] == "resamples"
    bm.write_report(comparison, tmp_path / "report.html")
    assert "Bootstrap of 8 fits" in (tmp_path / "report.html").read_text("utf-8")


def test_the_estimator_and_the_command_line_know_it(tmp_path):
    expected = fit_bootstrap(MODEL, X, Y).predict(X).mean()
    estimator = bm.MDNRegressor(MODEL, "bootstrap", 0).fit(X.reshape(-1, 1), Y)
    np.testing.assert_allclose(estimator.predict(X.reshape(-1, 1)), expected)
    table, saved = tmp_path / "rows.csv", tmp_path / "fit.bmdn"
    pd.DataFrame({"x": X.ravel(), "y": Y}).to_csv(table, index=False)
    options = ["--target", "y", "--model", "linear", "--engine", "bootstrap", "-o", str(saved)]
    with pytest.raises(SystemExit, match="0"):
        main(["fit", str(table), *options])
    assert isinstance(bm.load(saved), BootstrapFit)
