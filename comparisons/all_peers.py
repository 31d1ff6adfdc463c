"""`MDN()` beside every peer, by test NLL on the splits that all of them were fitted to."""

from pathlib import Path

import pandas as pd

from comparisons.accuracy import SETS, difference, over_splits
from comparisons.peers import RESULTS
from comparisons.tools import markdown, parser, with_workers, write_section

LABELS = {
    "mdn-ens5": "five MDNs",
    "mdn": "one MDN",
    "scikit-mdn": "scikit-mdn",
    "bde": "bde",
    "gp": "Gaussian process",
    "lightgbmlss": "LightGBMLSS",
    "ngboost": "NGBoost",
    "flexcode-floored": "FlexCode",
}


def row(options, name: str, peers: pd.DataFrame) -> dict:
    """`peers` is NLLs, (splits, peers)."""
    ours = over_splits(options, name)["nll"]
    theirs = peers.reindex(ours.index)
    means = theirs.mean(skipna=False)
    return {
        "data": name,
        "`MDN()`": ours.mean(),
        **{label: means[peer] for peer, label in LABELS.items()},
        "difference from the best": difference(ours, theirs[means.idxmin()]),
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of benchmark data")
    arguments.add_argument("--splits", type=int, default=5)
    options = with_workers(arguments).parse_args()
    peers = pd.read_csv(RESULTS).pivot(index=["dataset", "split"], columns="peer", values="nll")
    table = pd.DataFrame([row(options, name, peers.loc[name]) for name in SETS])
    write_section("benchmarks.md", "peers", markdown(table))


if __name__ == "__main__":
    main()
