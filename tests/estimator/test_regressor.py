import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import stats
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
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
LINE = MDNRegressor(LINEAR, random_state=0, options={"refine": 0})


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


def test_one_number_weighs_every_row():
    one, each = (clone(LINE).fit(X, Y, sample_weight=w) for w in (2, np.full(len(Y), 2)))
    assert SCORER(one, X, Y, 2) == SCORER(each, X, Y) != SCORER(clone(LINE).fit(X, Y), X, Y)
    assert one.score(X, Y, 2) == pytest.approx(each.score(X, Y))


WEIGHTS = np.where(np.median(Y) < Y, 4.0, 1.0)
FOLD = [(np.arange(100), np.arange(100, 150))]


def held_out_score(weights):
    fitted = clone(LINE).fit(X[:100], Y[:100], sample_weight=WEIGHTS[:100])
    return np.average(fitted.predict_dist(X[100:]).logpdf(Y[100:]), weights=weights)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("others", [None, {"r2": "r2"}])
def test_a_weighted_search_weighs_its_scores(routing, others):
    if not routing and sklearn.__version__.startswith("1.6"):
        pytest.skip("Without routing, this version gives no scorer the weights.")
    with sklearn.config_context(enable_metadata_routing=routing):
        estimator = clone(LINE).set_fit_request(sample_weight=True) if routing else LINE
        if routing and others:
            others = {"r2": sklearn.metrics.get_scorer("r2").set_score_request(sample_weight=True)}
        scoring = {"score": SCORER, **others} if others else SCORER
        search = GridSearchCV(estimator, {}, scoring=scoring, cv=FOLD, refit=False)
        (found,) = search.fit(X, Y, sample_weight=WEIGHTS).cv_results_["mean_test_score"]
    assert found == pytest.approx(held_out_score(WEIGHTS[100:]))
    assert found != pytest.approx(held_out_score(None), abs=0.01)


def test_the_scorer_can_decline_the_weights_or_take_others():
    def score(request, **params):
        estimator = clone(LINE).set_fit_request(sample_weight=True)
        scorer = pickle.loads(pickle.dumps(SCORER.set_score_request(sample_weight=request)))
        params["sample_weight"] = WEIGHTS
        return cross_val_score(estimator, X, Y, scoring=scorer, cv=FOLD, params=params)[0]

    with sklearn.config_context(enable_metadata_routing=True):
        assert score(False) == pytest.approx(held_out_score(None))
        assert score("other", other=5 - WEIGHTS) == pytest.approx(held_out_score(5 - WEIGHTS[100:]))
    assert SCORER.sample_weight is True


def test_a_transformed_target_is_scored_in_its_own_units():
    y = 1e-4 * np.exp(3 * Y)
    logged = TransformedTargetRegressor(LINE, func=np.log, inverse_func=np.exp)
    expected = SCORER(clone(LINE).fit(X, np.log(y)), X, np.log(y)) - np.log(y).mean()
    assert SCORER(make_pipeline("passthrough", logged).fit(X, y), X, y) == pytest.approx(expected)
    twice = TransformedTargetRegressor(logged, func=np.sqrt, inverse_func=np.square).fit(X, y)
    assert SCORER(twice, X, y) == pytest.approx(expected, abs=1e-4)


def test_a_transformer_may_mix_the_targets():
    truth = stats.multivariate_normal(cov=[[100, 9], [9, 1]], seed=0)
    y = truth.rvs(len(X))
    rotated = TransformedTargetRegressor(LINE, transformer=PCA(whiten=True)).fit(X, y)
    # Its 7 or so parameters gain about 0.02 nats a row; the Jacobian is worth 1.5.
    assert SCORER(rotated, X, y) == pytest.approx(truth.logpdf(y).mean(), abs=0.1)


def test_nested_parameters_copy_the_description():
    model, options = bm.MDN(bm.MLP(4), bm.Gaussian(2)), {"refine": 0}
    estimator = MDNRegressor(model, options=options).set_params(
        model__network__hidden=7, model__prior="single", options__n_members=1
    )
    assert estimator.model == bm.MDN(bm.MLP(7), bm.Gaussian(2), "single")
    assert estimator.options == {"refine": 0, "n_members": 1}
    assert (model.network, options) == (bm.MLP(4), {"refine": 0})
    both = MDNRegressor().set_params(model__kernels__n=3, model__kernels=bm.StudentT(1))
    assert both.model == bm.MDN(kernels=bm.StudentT(3))
    assert MDNRegressor().set_params(model__prior=None, model="linear").model == LINEAR


def test_a_search_over_nested_parameters():
    pipeline = make_pipeline(MDNRegressor(MIXTURE, random_state=0, options={"refine": 0}))
    grid = {"mdnregressor__model__kernels__n": np.array([2, 10])}
    search = GridSearchCV(pipeline, grid, scoring=SCORER, cv=FOLD, error_score="raise").fit(X, Y)
    assert search.best_estimator_[0].fit_.problem.kernels.n_kernels == 10
    assert np.diff(search.cv_results_["mean_test_score"]) > 0.1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("model__kernel", "after model__ must be one of 'network', 'kernels'"),
        ("model__network__hidden", "since model__network is None. Give model__network itself"),
        ("engine__draws", "before __ must be one of 'model', 'target', 'options'"),
    ],
)
def test_a_wrong_nested_parameter_is_named(name, message):
    with pytest.raises(ValueError, match=message):
        MDNRegressor().set_params(**{name: 3})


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
