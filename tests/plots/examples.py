"""Small fits and comparisons, made once, for the tests of the plots and the report."""

import warnings
from functools import cache

import numpy as np
import pandas as pd

import bayesmdn as bm
from bayesmdn.posterior.draws import Draws

AWKWARD = "_cost $a^$ <script>"


def stand_in(fit, draws=120):
    """Two chains of independent draws about an evidence fit, with one divergence."""
    rng, problem = np.random.default_rng(0), fit.problem
    weights = rng.multivariate_normal(fit.weights, fit.covariance, (2, draws))
    centre = np.log([fit.alpha[name] for name in problem.prior.free_names])
    log_alpha = centre + 0.3 * rng.normal(size=(2, draws, len(centre)))
    diverging = np.zeros((2, draws), bool)
    diverging[1, 6] = True
    return bm.MCMCFit.of(problem, Draws(weights, log_alpha, {"diverging": diverging}, 2.5), None)


def compared(model, X, y, **options):
    fit = bm.fit_evidence(model, X, y, refine=0, n_jobs=1, **{"n_members": 1, **options})
    return bm.compare(fit, stand_in(fit), X, y, max_rows=20)


@cache
def curve():
    return compared(bm.MDN(bm.RBF(3), bm.FixedGaussian(6), "single"), *bm.datasets.s_curve(80))


@cache
def angles():
    """A table with categories, gaps and awkward names, under ARD."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {AWKWARD: rng.normal(size=90), "site": rng.choice(["<i>a", "北"], 90)}, np.arange(90)[::-1]
    )
    X["gaps"] = np.where(np.arange(90) % 5, rng.normal(size=90), np.nan)
    y = pd.Series((50 * X[AWKWARD].to_numpy() + rng.normal(0, 20, 90)) % 360, name="$dir^$ <b>")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", bm.DataWarning)
        return compared(bm.MDN(bm.Linear(), bm.FixedVonMises(6, period=360), "ard"), X, y)


@cache
def vectors(n_targets=2):
    """A committee of adaptive kernels, whose alphas have no fixed labels."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 2))
    y = X[:, :1] + rng.normal(size=(40, n_targets)) + 10 * np.arange(n_targets)
    model = bm.MDN(bm.MLP(2), bm.Gaussian(1), "per-unit")
    with warnings.catch_warnings(action="ignore", category=bm.ConvergenceWarning):
        fit = bm.fit_evidence(model, X, y, n_members=2, n_jobs=1, max_rounds=2, refine=0)
    return bm.compare(fit, stand_in(fit, 20), X[:1], y[:1])


@cache
def classes():
    x, t = bm.datasets.s_curve(60)
    y = np.where(t < 0.5, "_low", "$high^$")
    return compared(bm.MDN(bm.Linear(), bm.Categorical(), bm.Prior("single", alpha=0.1)), x, y)


@cache
def named():
    """Sixty alpha classes beside one fixed alpha, without test targets."""
    x, t = bm.datasets.s_curve(80)
    problem = bm.MDN(bm.Linear(), bm.FixedGaussian(60), "per-kernel").bind(x, t)
    with warnings.catch_warnings(action="ignore", category=bm.ConvergenceWarning):
        unfinished = bm.fit_evidence(problem, refine=0, max_rounds=2)
    fits = {
        AWKWARD: unfinished,
        "fixed": bm.fit_evidence(problem.with_prior(bm.Prior("single", alpha=1.0)), refine=0),
    }
    return bm.compare(fits, stand_in(fits[AWKWARD], 20), x[:1])


def amounts(kind, n=150, seed=0):
    """An input and a target that grows with it: "counts", "zeros" or "censored"."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, n)
    latent, limit = x + rng.normal(size=n), rng.uniform(0, 10, n)
    if kind == "censored":
        time = np.exp(latent)
        return x, bm.Censored(np.minimum(time, limit), np.where(time < limit, time, np.inf))
    return x, rng.poisson(np.exp(x)) if kind == "counts" else np.maximum(latent, 0)


@cache
def of_kind(kind):
    return compared(bm.MDN(bm.Linear(), bm.Gaussian(1)), *amounts(kind))
