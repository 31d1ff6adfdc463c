"""`MDN()` beside sampled deep networks, on a smooth set that shaped no default."""

import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd

from comparisons.accuracy import difference, over_splits
from comparisons.data import load
from comparisons.peers import RESULTS
from comparisons.tools import cached, markdown, parser, with_workers, write_section

NAME = "airfoil"
RELEASE_FIT = """
import pickle, sys
import bayesmdn as bm
X, y, X_test, y_test = pickle.load(sys.stdin.buffer)
print(-bm.fit_evidence(bm.MDN(), X, y).predict(X_test).logpdf(y_test).mean())
"""


def release_nll(options, split: int) -> float:
    """A program given by -c imports from its working folder first."""
    rows, program = (
        pickle.dumps(load(options.data, NAME, split)),
        [sys.executable, "-c", RELEASE_FIT],
    )
    return float(subprocess.check_output(program, input=rows, cwd=options.release))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the wheel of sklearn-contrib-bde 1.0.2")
    arguments.add_argument("--release", type=Path, required=True, help="a checkout to compare with")
    arguments.add_argument("--splits", type=int, default=3)
    options = with_workers(arguments).parse_args()
    ours = over_splits(options, NAME)
    peers = pd.read_csv(RESULTS).query("dataset == @NAME").set_index(["peer", "split"])
    bde, ensemble = (peers.loc[peer].loc[ours.index] for peer in ("bde", "mdn-ens5"))
    before = pd.Series(
        cached(options.cache, f"release-{NAME}-{split}", partial(release_nll, options, split))
        for split in ours.index
    )
    row = {
        "five MDNs": ensemble["nll"].mean(),
        "release `62f0d8f`": before.mean(),
        "`MDN()`": ours["nll"].mean(),
        "bde": bde["nll"].mean(),
        "difference from bde": difference(ours["nll"], bde["nll"]),
    }
    write_section("benchmarks.md", "sampled", markdown(pd.DataFrame([row])))


if __name__ == "__main__":
    main()
