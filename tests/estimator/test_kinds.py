"""Kinds of target, censoring and input errors, through scikit-learn's own tools."""

import numpy as np
import pytest
import sklearn
from scipy import stats
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    cross_val_predict,
    cross_val_score,
    train_test_split,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bayesmdn as bm

SCORER = bm.MDNRegressor.log_density_scorer
X, NOISE = np.random.default_rng(0).normal(size=(2, 300, 1))
LATENT = (X + 0.5 * NOISE)[:, 0]
FOLD = [(np.arange(200), np.arange(200, 300))]


def line(target=None):
    return bm.MDNRegressor("linear", random_state=0, target=target, options={"refine": 0})


def test_the_target_takes_the_place_of_the_models():
    counts = np.random.default_rng(1).poisson(np.exp(0.5 * X[:, 0]))
    plain = bm.MDN(bm.Linear(), bm.Gaussian(1), target=bm.Real())
    estimator = line(bm.Count()).set_params(model=plain, target__high=50)
    assert (estimator.model, estimator.target) == (plain, bm.Count(50))
    fitted = clone(estimator).fit(X, counts)
    assert fitted.predict_dist(X[:5]).pdf_grid(np.arange(51)).sum(axis=1) == pytest.approx(1)
    truth = stats.poisson(np.exp(0.5 * X[:, 0])).logpmf(counts).mean()
    assert SCORER(fitted, X, counts) == pytest.approx(truth, abs=0.05)
    counts[3] = -1
    with pytest.raises(ValueError, match=r"row 3 \(-1"):
        SCORER(fitted, X, counts)


def test_censored_targets_pass_through_splits_and_searches():
    hidden = LATENT > 0.5
    y = bm.Censored(np.minimum(LATENT, 0.5), np.where(hidden, np.inf, LATENT))
    true = stats.norm(X[:, 0], 0.5)
    truth = np.where(hidden, true.logsf(0.5), true.logpdf(LATENT)).mean()
    estimator = make_pipeline(StandardScaler(), line(bm.Real()))
    scores = cross_val_score(estimator, X, y, cv=3, scoring=SCORER, error_score="raise")
    assert scores.mean() == pytest.approx(truth, abs=0.03)  # three weights cost 0.01
    with pytest.warns(bm.DataWarning):
        as_if_exact = cross_val_score(estimator, X, y.low, cv=3, scoring=SCORER)
    assert as_if_exact.mean() != pytest.approx(truth, abs=0.03)
    assert np.std(cross_val_predict(estimator, X, y, cv=2) - X[:, 0]) < 0.1

    grid = {"mdnregressor__model__prior": [None, bm.Prior("single", alpha=1e4)]}
    search = GridSearchCV(estimator, grid, cv=KFold(3), error_score="raise").fit(X, y)
    assert search.best_index_ == 0 and search.best_score_ == pytest.approx(scores.mean())
    assert [len(part) for part in train_test_split(y, random_state=0)] == [225, 75]


def test_one_row_beyond_a_guessed_bound_does_not_void_a_search():
    y = np.maximum(LATENT, 0)
    y[250] = -0.1
    grid = {"model__prior": [bm.Prior("single", alpha=1e4), None]}
    with pytest.warns(bm.DataWarning, match=r"row 50 \(-0.1"):
        search = GridSearchCV(line(), grid, scoring=SCORER, cv=FOLD, refit=False).fit(X, y)
    assert search.best_index_ == 1

    density, others = line().fit(X[:200], y[:200]).predict_dist(X[200:]), np.arange(100) != 50
    cauchy = stats.cauchy(density.mean()[50], np.sqrt(np.mean(density.std() ** 2)))
    total = density[others].logpdf(y[200:][others]).sum() + np.log(cauchy.pdf(-0.1) / 202)
    assert search.best_score_ == pytest.approx(total / 100)


def test_a_change_of_units_leaves_the_probability_of_an_atom_alone():
    y, estimator = np.maximum(LATENT, 0), line(bm.Bounded(0, map="identity"))
    scaled = TransformedTargetRegressor(
        estimator, func=lambda y: 1000 * y, inverse_func=lambda z: z / 1000
    )
    assert SCORER(scaled.fit(X, y), X, y) == pytest.approx(SCORER(estimator.fit(X, y), X, y))


def test_input_errors_reach_predictions_and_scores():
    errors = np.linspace(0, 1, 300)[:, None]
    fitted = line(bm.Real()).fit(X[:200], LATENT[:200])
    density = fitted.predict_dist(X[200:], X_error=errors[200:])
    assert density.std() == pytest.approx(np.hypot(0.5, errors[200:, 0]), rel=0.1)
    assert fitted.predict(X[200:], X_error=errors[200:]) == pytest.approx(density.mean())
    with sklearn.config_context(enable_metadata_routing=True):
        options = {"scoring": SCORER, "cv": FOLD, "params": {"X_error": errors}}
        (score,) = cross_val_score(make_pipeline(line(bm.Real())), X, LATENT, **options)
    assert score == pytest.approx(density.logpdf(LATENT[200:]).mean())

    scaled = make_pipeline(StandardScaler(), line(bm.Real())).fit(X, LATENT)
    with pytest.raises(ValueError, match="step 'standardscaler' changes"):
        SCORER(scaled, X, LATENT, X_error=errors)
