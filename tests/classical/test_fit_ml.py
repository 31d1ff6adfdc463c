"""Early stopping, cross-validation, the result, and the arguments."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bayesmdn as bm
from bayesmdn import classical
from tests.cases import KERNELS, data, problem

LINE = bm.MDN(bm.Linear(), bm.Gaussian(1, scale="constant"))
FLEXIBLE = bm.MDN(bm.MLP(10), bm.Gaussian(2), target=bm.Real())


def nll(fit, X, y):
    return -fit.predict(X).logpdf(y).mean()


@pytest.mark.parametrize("kernels", KERNELS)
@pytest.mark.parametrize("network", ["rbf", "blend"])
def test_every_family_trains_and_reports_its_own_error(network, kernels):
    bound, X, y = problem(network, kernels)
    fit = bm.fit_ml(bound, decay=0.5, max_steps=4)
    assert fit.problem is bound
    assert fit.history["cost"].iloc[-1] < fit.history["cost"].iloc[0]
    assert fit.history["training"].iloc[-1] == pytest.approx(nll(fit, X, y))


def test_early_stopping_keeps_the_best_step_and_beats_training_on():
    (X, y), held, test = (bm.datasets.s_curve(n, seed=n) for n in (60, 100, 500))
    fit = bm.fit_ml(FLEXIBLE, X, y, validation=held, patience=30)
    watched = fit.history["validation"]
    assert fit.converged and len(watched) == watched.argmin() + 31
    assert nll(fit, *held) == pytest.approx(watched.min())
    assert f"kept step {watched.argmin()}" in fit.summary()
    unstopped = bm.fit_ml(FLEXIBLE, X, y, method="quasi-newton", max_steps=300)
    assert "validation" not in unstopped.history and "NOT converged" in unstopped.summary()
    assert nll(fit, *test) < nll(unstopped, *test) - 0.5


def test_a_held_out_share_is_not_trained_on():
    X, y = bm.datasets.s_curve(100)
    fit = bm.fit_ml(FLEXIBLE, X, y, max_steps=10)
    kept = fit.history.loc[fit.history["validation"].idxmin()]
    assert 0.8 * kept["training"] + 0.2 * kept["validation"] == pytest.approx(nll(fit, X, y))
    assert kept["cost"] == pytest.approx(80 * kept["training"])


def test_leave_one_out_matches_refitting_by_hand():
    X, y = data("real", 10)
    table = classical.cross_validate(LINE, X, y, decays=[0], folds=10)
    errors = [
        nll(bm.fit_ml(LINE, np.delete(X, i, 0), np.delete(y, i)), X[[i]], y[[i]]) for i in range(10)
    ]
    assert_allclose(table.loc[0.0], [np.mean(errors), np.std(errors, ddof=1) / 10**0.5], rtol=1e-4)


def test_cross_validation_decays_noise_and_spares_signal():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(40, 12)), rng.normal(size=40)
    of_noise = bm.fit_ml(LINE, X, noise, decay="cv")
    assert of_noise.decay == 10 == classical.cross_validate(LINE, X, noise)["nll"].idxmin()
    classes = X, X[:, 0] > 0
    assert (
        bm.fit_ml(bm.MDN(bm.Linear(), bm.Categorical()), *classes, decay="cv").decay
        < of_noise.decay
    )


def test_whole_weights_are_repeated_rows():
    X, y = bm.datasets.crossing_lines(80)
    counts, model = np.arange(80) % 3, bm.MDN(bm.Linear(), bm.Gaussian(2), resolution=0)
    weighted = bm.fit_ml(model, X, y, sample_weight=counts, tolerance=1e-10)
    repeated = bm.fit_ml(model, X.repeat(counts, 0), y.repeat(counts), tolerance=1e-10)
    assert_allclose(weighted.predict(X).logpdf(y), repeated.predict(X).logpdf(y), atol=1e-3)


def test_the_seed_settles_the_fit_and_more_starts_do_no_worse():
    X, y = bm.datasets.s_curve(60)
    options = {"method": "gradient", "batch_size": 20, "max_steps": 5}
    first, again, other = (bm.fit_ml(FLEXIBLE, X, y, seed=s, **options) for s in (0, 0, 1))
    assert_array_equal(first.weights, again.weights)
    assert not np.allclose(first.weights, other.weights)
    best = bm.fit_ml(FLEXIBLE, X, y, n_starts=4, **options)
    assert best.history["cost"].iloc[-1] <= first.history["cost"].iloc[-1]


def test_progress_ends_at_its_total_and_far_rows_are_flagged():
    calls = []
    fit = bm.fit_ml(LINE, *data("real"), progress=lambda *call: calls.append(call))
    assert calls[0] == ("Training", 0, 1000) and calls[-1] == ("Training", 1000, 1000)
    assert fit.outside([[0, 0], [50, 50]]).tolist() == [False, True]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "adam"}, "method must be one of"),
        ({"decay": -1}, "decay must be"),
        ({"decay": "auto"}, "decay must be a number or 'cv'"),
        ({"validation": 1.5}, "validation must be"),
        ({"validation": (1, 2, 3)}, "validation must be a share or a pair"),
        ({"validation": data("pair")}, "validation: y must have 1 column"),
        ({"patience": 0}, "patience"),
        ({"max_steps": 0}, "max_steps"),
        ({"tolerance": -1}, "tolerance"),
        ({"batch_size": 5}, "belong to method='gradient'"),
        ({"method": "gradient", "batch_size": 0}, "batch_size"),
        ({"method": "gradient", "learning_rate": 0}, "learning_rate"),
        ({"start": np.zeros(9)}, "start must be a vector of 4"),
        ({"start": np.full(4, np.nan)}, "start gives an error that is not finite"),
        ({"start": np.zeros(4), "n_starts": 2}, "n_starts must be 1"),
    ],
)
def test_wrong_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        bm.fit_ml(LINE, *data("real"), **options)


def test_em_refuses_fixed_kernels_and_cross_validation_its_wrong_arguments():
    X, y = data("real")
    with pytest.raises(ValueError, match="needs kernels that move"):
        bm.fit_ml(bm.MDN(kernels=bm.FixedGaussian(4)), X, y, method="em")
    for options in {"decays": []}, {"decays": [-1]}, {"folds": 25}:
        with pytest.raises(ValueError, match=next(iter(options))):
            classical.cross_validate(LINE, X, y, **options)
