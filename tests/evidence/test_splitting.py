"""A kernel that has faded comes back where the rows need it, and only there."""

import numpy as np
import pytest

import bayesmdn as bm
from bayesmdn.evidence.rounds import Iterate
from bayesmdn.evidence.splitting import revived

RNG = np.random.default_rng(0)
X, NOISE, SIDE = RNG.uniform(-1, 1, 600), RNG.normal(0, 0.1, 600), RNG.choice([-1.0, 1.0], 600)


def with_one_kernel(y, kernels):
    """The problem, and weights whose first kernel is the line y = x, while the others are off."""
    model = bm.MDN(bm.MLP(3, skip=True), kernels, target=bm.Real(), standardise=False)
    problem = model.bind(X, y)
    labels, w = problem.network.labels(), RNG.normal(0, 0.01, problem.n_weights)
    mean, scale = problem.kernels.layout[:2, 0]
    for output, role, value in (0, "bias", 30), (mean, "skip", 1), (scale, "bias", np.log(0.3)):
        w[(labels["output"] == output) & (labels["role"] == role)] = value
    return problem, w


def revive(problem, w):
    return revived(problem.likelihood, Iterate(w, np.ones(1)), np.random.default_rng(0))


@pytest.mark.parametrize("kernels", [bm.Gaussian(3), bm.StudentT(2)])
def test_a_kernel_that_straddles_two_branches_is_split_between_them(kernels):
    problem, w = with_one_kernel(X + 0.3 * SIDE + NOISE, kernels)
    density = problem.predict(revive(problem, w).u, [0.5])
    np.testing.assert_allclose(np.sort(density.modes(2)[0]), [0.2, 0.8], atol=0.03)


def test_a_kernel_that_fits_is_left_whole():
    assert revive(*with_one_kernel(X + 3 * NOISE, bm.Gaussian(3))) is None


@pytest.mark.parametrize(
    "kernels",
    [bm.Gaussian(2, fade=False), bm.Gaussian(2, scale="shared"), bm.Gaussian(4, gate=(2, 2))],
)
def test_kernels_that_share_outputs_or_never_fade_are_not_split(kernels):
    assert revive(*with_one_kernel(X + 0.3 * SIDE + NOISE, kernels)) is None


def test_a_fit_that_starts_with_its_kernels_off_ends_with_both_branches():
    problem, w = with_one_kernel(X + 0.3 * SIDE + NOISE, bm.Gaussian(2))
    density = bm.fit_evidence(problem, start=w).predict(X)
    truth = -np.log(0.1 * np.sqrt(2 * np.pi * np.e)) - np.log(2)  # one kernel is 0.45 lower
    assert density.logpdf(X + 0.3 * SIDE + NOISE).mean() == pytest.approx(truth, abs=0.1)
