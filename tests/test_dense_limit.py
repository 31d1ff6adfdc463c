"""What needs a matrix over all the weights refuses a model with too many."""

import pytest

import bayesmdn as bm
from bayesmdn._core import limits
from bayesmdn.mcmc import mass

X, y = bm.datasets.s_curve(60)


@pytest.fixture
def fit(monkeypatch):
    fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.Gaussian(1), "single"), X, y, refine=0)
    monkeypatch.setattr(limits, "MAX_DENSE_WEIGHTS", fit.problem.n_weights - 1)
    monkeypatch.setattr(mass, "DENSE_LINEAR_WEIGHTS", fit.problem.n_weights - 1)
    return fit


CALLS = {
    "hessian": lambda fit: fit.problem.hessian(fit.weights),
    "fisher": lambda fit: fit.problem.fisher(fit.weights),
    "diagnose": lambda fit: bm.diagnose(fit, None, X),
    "marginal_likelihood": bm.marginal_likelihood,
    "preconditioned": lambda fit: bm.fit_mcmc(fit.problem, precondition=True),
    "unlike 'gradient'": lambda fit: bm.fit_ml(fit.problem),
}


@pytest.mark.parametrize("name", CALLS)
def test_the_refusal_names_what_needs_the_matrix(name, fit):
    with pytest.raises(ValueError, match=f"{name}.* needs a matrix over all"):
        CALLS[name](fit)


def test_the_diagonal_sampler_and_gradient_descent_still_run(fit):
    assert not bm.fit_mcmc(fit.problem, draws=5, tune=5, chains=1, guide=fit).sampling.precondition
    assert len(bm.fit_ml(fit.problem, method="gradient", max_steps=2).history) == 3
