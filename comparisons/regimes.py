"""The table of the evidence engine's regimes, and the jump at each threshold on the rows."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

import bayesmdn as bm
from bayesmdn.datasets import s_curve
from bayesmdn.evidence import regimes
from comparisons.tools import cached, markdown, parser, write_section

MODELS = {
    regimes.FIXED_KERNELS: "Linear or RBF, with fixed kernels",
    regimes.REGRESSION: "Linear or RBF, with one adaptive kernel",
    regimes.EXPERTS: "Linear or RBF, with more",
    regimes.SMALL_NETWORK: f"Any other network, up to {regimes.FEW_WEIGHTS} weights",
    regimes.NETWORK: f"The same, up to {regimes.SKETCHED_WEIGHTS} weights",
    regimes.SKETCH: "Any model with more weights",
}
OPTIONS = ("schedule", "update", "curvature", "tolerance", "max_rounds", "start_alpha")

SEEDS = 4
SMALL, LARGE = (bm.MDN(bm.MLP(units), bm.Gaussian(3), target=bm.Real()) for units in (8, 20))
EXPERTS, FIXED = (
    bm.MDN(bm.RBF(6), bm.Gaussian(3), target=bm.Real()),
    bm.MDN(bm.RBF(4), bm.FixedGaussian(8), target=bm.Real()),
)
# What one more row does, to which model, after how many rows, of how many inputs; and the members.
THRESHOLDS = {
    "ends screening, with 5 inputs": (SMALL, 250, 5, 1),
    "halves a committee of 229 weights": (LARGE, 262, 1, None),
    "ends refinement of adaptive kernels": (EXPERTS, 396, 1, 1),
    "allows single precision at 97 weights": (SMALL, 1030, 1, 1),
    "takes the curvature from a sample": (SMALL, 2600, 1, 1),
    "halves a committee of 97 weights": (SMALL, 5000, 1, None),
    "refines fixed kernels on a sample": (FIXED, 13_000, 1, 1),
    "ends rebalancing": (SMALL, 20_000, 1, 1),
    "starts on a sample": (SMALL, 31_999, 1, 1),
}


def regime_table() -> str:
    rows = [
        {"regime": regime.regime, "model": model}
        | {f"`{name}`": str(getattr(regime, name)) for name in OPTIONS}
        for regime, model in MODELS.items()
    ]
    return markdown(pd.DataFrame(rows))


def jump(model: bm.MDN, n_rows: int, n_inputs: int, n_members: int | None) -> dict:
    """Of the test NLL on the S-curve. Inputs after the first are noise."""
    X, y = s_curve(n_rows + 3001)
    X = np.column_stack([X, np.random.default_rng(1).normal(size=(len(X), n_inputs - 1))])
    more = model.bind(X[: n_rows + 1], y[: n_rows + 1])

    def nll(problem: bm.Problem, seed: int) -> float:
        fit = bm.fit_evidence(problem, n_members=n_members, seed=seed)
        return -fit.predict(X[-3000:]).logpdf(y[-3000:]).mean()

    problems = more.on_rows(np.arange(n_rows)), more
    found = np.array([[nll(problem, seed) for seed in range(SEEDS)] for problem in problems])
    return {
        "after row": f"{n_rows:,}",
        "change in NLL": found[1].mean() - found[0].mean(),
        "sd over seeds": np.sqrt(found.var(axis=1, ddof=1).mean()),
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--jumps", action="store_true", help="measure the jumps as well")
    options = arguments.parse_args()
    write_section("method.md", "regimes", regime_table())
    if options.jumps:
        warnings.simplefilter("ignore", bm.ConvergenceWarning)
        rows = [
            {"one more row": name} | cached(options.cache, f"jump-{case[1]}", partial(jump, *case))
            for name, case in THRESHOLDS.items()
        ]
        write_section("scale.md", "jumps", markdown(pd.DataFrame(rows), 4))


if __name__ == "__main__":
    main()
