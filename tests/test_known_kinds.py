"""The default model on targets that are not free real numbers, against their true distributions."""

import numpy as np
import pytest

import bayesmdn as bm
from comparisons import known_kinds

# A gap varies by about 0.015 from one training set to the next, and is to average under 0.05.
MOST_GAP = 0.05 + 2 * 0.015


@pytest.mark.parametrize("name", known_kinds.CASES)
def test_the_default_model_is_near_the_truth_and_predicts_nothing_impossible(name):
    found = known_kinds.measure(name, seed=0)
    assert -3 * found["its error"] < found["gap"] < MOST_GAP
    assert found["impossible"] == 0 and found["worst row"] < 20
    # At 600 rows, the mean of a chance errs by 0.02, and that of a median by 4%.
    assert found.get("P(0) error", 0) < 0.06
    assert abs(found.get("median bias", 0)) < 0.12


def test_the_checks_catch_a_target_taken_for_a_free_number():
    counts = known_kinds.measure("Poisson", 0, bm.Real())
    assert counts["impossible"] > 0.9 and counts["P(0) error"] > 0.06
    times = known_kinds.measure("censored Weibull", 0, bm.Real())
    assert times["gap"] > MOST_GAP and times["median bias"] < -0.12


def test_no_draw_leaves_a_box():
    rng = np.random.default_rng(0)
    theta = rng.uniform(-3, 3, (300, 2))
    x = theta**2 + rng.normal(size=theta.shape)
    outside = {}
    for kind in bm.Bounded(-3, 3), bm.Real():
        model = bm.MDN(bm.Linear(), bm.Gaussian(2, covariance="full"), target=kind)
        draws = bm.fit_evidence(model, x, theta, n_members=1).predict(x).sample(100)
        outside[type(kind)] = np.mean(np.abs(draws) >= 3)
    assert outside[bm.Bounded] == 0 and outside[bm.Real] > 0.02
