"""The log evidence against sequential Monte Carlo, on the S-curve."""

from functools import partial
from typing import Any

import pandas as pd

import bayesmdn as bm
from bayesmdn.comparison.checks import MarginalLikelihood
from comparisons.checks.figures import PAGE
from comparisons.tools import cached, markdown, parser, write_section

SMOOTH = bm.MDN(bm.RBF(10), bm.FixedGaussian(30), target=bm.Real())
SINGLE = bm.MDN(bm.RBF(10), bm.FixedGaussian(30), "single", target=bm.Real())
EXPERTS = bm.MDN(bm.Linear(), bm.Gaussian(3), target=bm.Real())

# Each case is a name, a model, the number of rows, and options.
CASES = [
    ("RBF(10), FixedGaussian(30), smooth", SMOOTH, 300, {}),
    ("RBF(10), FixedGaussian(30), single", SINGLE, 300, {}),
    ("Linear(), Gaussian(3)", EXPERTS, 100, {"start": "fit"}),
    ("Linear(), Gaussian(3)", EXPERTS, 100, {"start": "prior"}),
]


def run(model: bm.MDN, rows: int, options: dict[str, Any]) -> MarginalLikelihood:
    return bm.marginal_likelihood(bm.fit_evidence(model, *bm.datasets.s_curve(rows)), **options)


def main() -> None:
    folder, table = parser(__doc__).parse_args().cache, []
    for name, model, rows, options in CASES:
        key = " ".join(["evidence", name, *map(str, options.values())])
        found = cached(folder, key, partial(run, model, rows, options))
        print(name, found, flush=True)
        table.append(
            {
                "Model": f"`{name}`",
                "Rows": rows,
                "Start": found.start,
                "Log evidence": found.log_evidence,
                "Symmetries": found.log_symmetries,
                "Reference": found.estimate,
                "Error": found.error,
                "Reliable": "yes" if found.reliable else "no",
                "Difference": found.difference,
            }
        )
    write_section(PAGE, "evidence", markdown(pd.DataFrame(table), digits=2))


if __name__ == "__main__":
    main()
