"""Long chains on the recommended model: `python -m tests.comparison.reference` stores them."""

from pathlib import Path

import numpy as np

import bayesmdn as bm
from bayesmdn.comparison.pooling import pool_chains
from bayesmdn.model.summary import brief

PATH = Path(__file__).with_name("reference.npz")
X, Y = bm.datasets.s_curve(200)
X_TEST, GRID = np.linspace(0.05, 0.95, 30), np.linspace(-0.3, 1.3, 321)


def main():
    problem = bm.MDN().bind(X, Y)
    chains = bm.fit_mcmc(problem, chains=8, draws=400, seed=1, cores=1)
    error = pool_chains(chains, {}, X_TEST, 0).error
    pdf = chains.predict(X_TEST, draws=3200).pdf_grid(GRID).astype(np.float32)
    np.savez_compressed(PATH, model=brief(problem.model), pdf=pdf, error=error)
    print(chains.summary(), f"Monte Carlo error {error:.4f}", sep="\n")


if __name__ == "__main__":
    main()
