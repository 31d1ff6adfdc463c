"""`MDN()` beside an ensemble of five PyTorch MDNs, in one run: CPU time and peak memory.

Each fit is a program of its own, on one thread, and the two take turns so that they meet the same
load. Imports are not timed.
"""

import argparse
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from comparisons.accuracy import SETS
from comparisons.peers import CPU_LIMIT
from comparisons.programs import TORCH_TIMINGS, run
from comparisons.tools import cached, markdown, parser, write_section

PEER = "mdn-ens5"
PREDICTED_ROWS = 10_000


def measure(options, name: str) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.csv"
        chosen = "--peers", PEER, "--splits", options.splits, "--results", results
        _, their_memory = run(
            options.python, "-m", "comparisons.peers", options.data, name, *chosen
        )
        theirs = pd.read_csv(results)
    arguments = "default", options.data, name, options.splits, PREDICTED_ROWS
    printed, our_memory = run(sys.executable, "-m", "comparisons.workloads", *arguments)
    ours = pd.DataFrame(json.loads(printed))
    inputs = ours["inputs"].iloc[0]
    printed, _ = run(options.python, TORCH_TIMINGS, "predict", inputs, PREDICTED_ROWS)
    return {
        "data": name,
        "rows": ours["rows"].iloc[0],
        "fit, s": ours["fit"].mean(),
        "ensemble, s": theirs["fit_cpu_s"].mean(),
        "ratio": ours["fit"].mean() / theirs["fit_cpu_s"].mean(),
        "NLL − ensemble's": f"{ours['nll'].mean() - theirs['nll'].mean():+.3f}".replace("-", "−"),
        "`logpdf`, µs a row": f"{1e6 * ours['logpdf'].mean() / PREDICTED_ROWS:.0f}",
        "ensemble, µs": f"{1e6 * float(printed) / PREDICTED_ROWS:.1f}",
        "peak MB": our_memory,
        "ensemble, MB": their_memory,
    }


def timings(options) -> pd.DataFrame:
    """A fit of the ensemble that was given up counts as having taken the limit."""
    table = pd.DataFrame(
        [
            cached(options.cache, f"peers-{name}", partial(measure, options, name))
            for name in options.sets
        ]
    )
    return table.assign(ratio=table["fit, s"] / table["ensemble, s"].fillna(CPU_LIMIT))


def timing_parser(description: str | None) -> argparse.ArgumentParser:
    arguments = parser(description)
    arguments.add_argument("data", type=Path, help="the folder of benchmark data")
    arguments.add_argument("--python", default=sys.executable, help="one that can run the peers")
    arguments.add_argument("--splits", type=int, default=1)
    arguments.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    return arguments


def main() -> None:
    table = timings(timing_parser(__doc__).parse_args())
    stopped = table["ensemble, s"].isna()
    table["ensemble, s"] = (
        table["ensemble, s"].map("{:.1f}".format).mask(stopped, f"over {CPU_LIMIT}")
    )
    table.loc[stopped, "NLL − ensemble's"] = ""
    mean, most = np.exp(np.log(table["ratio"]).mean()), table["ratio"].max()
    summary = f"The ratio of fitting times is {mean:.2f} in geometric mean, and at most {most:.2f}."
    write_section("speed.md", "peers", f"{markdown(table, 2)}\n\n{summary}")


if __name__ == "__main__":
    main()
