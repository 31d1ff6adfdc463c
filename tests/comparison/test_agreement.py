"""Both engines on the recommended model, against the densities of stored long chains."""

import numpy as np
import pytest

import bayesmdn as bm
from bayesmdn.comparison.pooling import pool_chains
from bayesmdn.comparison.verdicts import ADEQUATE
from bayesmdn.model.summary import brief
from tests.comparison.reference import GRID, PATH, X_TEST, X, Y

STORED = dict(np.load(PATH))


def distance(density):
    return 0.5 * np.trapezoid(np.abs(density.pdf_grid(GRID) - STORED["pdf"]), GRID).mean()


@pytest.fixture(scope="module")
def fit():
    found = bm.fit_evidence(bm.MDN(), X, Y)
    assert brief(found.problem.model) == STORED["model"], "store a reference of the new default"
    return found


def test_the_evidence_fit_is_adequate_and_the_textbook_one_is_not(fit):
    textbook = bm.fit_evidence(fit.problem, point="mode", schedule="fixed-point", n_members=1)
    limit = ADEQUATE + STORED["error"]
    assert distance(fit.predict(X_TEST)) < limit < distance(textbook.predict(X_TEST, "laplace"))


@pytest.mark.filterwarnings("ignore::bayesmdn.ConvergenceWarning")
def test_short_chains_are_within_their_own_error(fit):
    chains = bm.fit_mcmc(fit.problem, guide=fit, draws=60, tune=60, cores=1)
    limit = 1.5 * np.hypot(pool_chains(chains, {}, X_TEST, 0).error, STORED["error"])
    assert distance(chains.predict(X_TEST)) < limit < distance(chains.predict(X_TEST + 0.01))
