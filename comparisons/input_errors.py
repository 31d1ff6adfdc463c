"""Photometric redshifts from `MDN()`, with known noise added to the test galaxies' inputs."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bayesmdn as bm
from comparisons.data import load
from comparisons.tools import cached, markdown, parser, write_section

NOISE = 0.05  # in magnitudes, on each input


def measure(folder: Path, split: int) -> list[dict[str, object]]:
    X, y, X_test, y_test = load(folder, "photoz-sdss", split)
    fit = bm.fit_evidence(bm.MDN(), X, y)
    noisy = X_test + NOISE * np.random.default_rng(split).normal(size=X_test.shape)
    densities = {
        "as measured": fit.predict(X_test),
        "with noise, ignored": fit.predict(noisy),
        f"with noise, and `X_error={NOISE}`": fit.predict(noisy, X_error=NOISE),
    }
    return [
        {"inputs": name, "below": density.cdf(0.0).max()}
        | bm.score(density, y_test).iloc[0].to_dict()
        for name, density in densities.items()
    ]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder that holds photoz-sdss")
    arguments.add_argument("--splits", type=int, default=3)
    options = arguments.parse_args()
    found = pd.DataFrame(
        row
        for split in range(options.splits)
        for row in cached(options.cache, f"errors-{split}", partial(measure, options.data, split))
    )
    rows = [
        {
            "inputs": name,
            "NLL": own["nll"].mean(),
            "in the 90% interval": ", ".join(f"{share:.1%}" for share in own["coverage_90"]),
            "most mass below 0": f"{own['below'].max():g}",
        }
        for name, own in found.groupby("inputs", sort=False)
    ]
    write_section("predictions.md", "input-errors", markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
