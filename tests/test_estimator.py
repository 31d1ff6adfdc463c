import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import bayesmdn as bm
from bayesmdn import MDNRegressor

LINEAR = bm.MDN(bm.Linear(), bm.Gaussian(1, scale="constant"))
MIXTURE = bm.MDN(bm.RBF(6), bm.FixedGaussian(10))
X, Y = bm.datasets.s_curve(150, seed=0)
SCORER = MDNRegressor.log_density_scorer


@pytest.mark.filterwarnings("ignore::bayesmdn.DataWarning")
def test_scikit_learns_checks():
    # Refinement draws noise for each row, so a weight of 2 would only nearly equal two rows.
    estimator = MDNRegressor(LINEAR, options={"max_rounds": 10, "refine": 0})
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    check_dataframe_column_names_consistency("MDNRegressor", estimator)


def test_it_gives_the_engines_own_fit():
    estimator = MDNRegressor("linear", random_state=3).fit(X, Y)
    direct = bm.fit_evidence(LINEAR, X, Y, seed=3).predict(X)
    np.testing.assert_array_equal(estimator.predict_dist(X).logpdf(Y), direct.logpdf(Y))
    np.testing.assert_array_equal(estimator.predict(X), direct.mean())
    assert isinstance(MDNRegressor(LINEAR, "ml", 0).fit(X, Y).fit_, bm.classical.MLFit)


def test_a_search_by_log_density_prefers_the_mixture():
    estimator = MDNRegressor(random_state=0, options={"refine": 0})
    search = GridSearchCV(
        make_pipeline(StandardScaler(), estimator),
        {"mdnregressor__model": [LINEAR, MIXTURE]},
        scoring=SCORER,
        cv=2,
        error_score="raise",
    ).fit(X, Y)
    assert search.best_params_ == {"mdnregressor__model": MIXTURE}
    scaler, best = search.best_estimator_
    assert SCORER(search, X, Y) == best.predict_dist(scaler.transform(X)).logpdf(Y).mean()


@pytest.mark.filterwarnings("ignore::bayesmdn.DataWarning")
def test_tables_with_categories_and_gaps():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=60), "site": pd.Categorical(["a", "b"] * 30)})
    y = pd.Series(5.0 * (table["site"] == "b") + 0.1 * rng.normal(size=60), name="depth")
    table.loc[::7, "x"] = np.nan
    estimator = MDNRegressor(LINEAR, random_state=0)
    assert cross_val_score(estimator, table, y, cv=KFold(2), error_score="raise").min() > 0.99
    assert estimator.fit(table, y).predict_dist(table).target_names == ("depth",)


def test_weights_count_in_the_fit_and_in_the_scorer():
    kept = np.arange(len(Y)) < 50
    weighted = MDNRegressor(LINEAR, random_state=0).fit(X, Y, sample_weight=1.0 * kept)
    subset = MDNRegressor(LINEAR, random_state=0).fit(X[kept], Y[kept])
    assert SCORER(weighted, X, Y, 1.0 * kept) == pytest.approx(SCORER(subset, X[kept], Y[kept]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"engine": "nuts"}, "engine must be one of"),
        ({"model": bm.RBF(3)}, "model must be"),
        ({"model": "classifier"}, "kernels for numbers"),
        ({"options": {"draws": 5}}, "each key of options must be one of 'update'"),
        ({"options": 5}, "options must be a dict"),
        ({"random_state": -1}, "random_state must be"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        MDNRegressor(**arguments).fit(X, Y)
