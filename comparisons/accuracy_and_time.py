"""The picture of test NLL against fitting time, each relative to the ensemble of five MDNs."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from scipy.stats import gmean

from comparisons.accuracy import over_splits
from comparisons.all_peers import LABELS
from comparisons.fit_times import PEER, timing_parser, timings
from comparisons.peers import RESULTS
from comparisons.tools import DOCS, with_workers

SPLITS, TIMED_SPLITS = 5, 3
# Those that were fitted to every set, with the timed splits on the same machine as the ensemble's.
SHOWN = PEER, "mdn", "scikit-mdn", "ngboost", "flexcode-floored"


def points(options) -> pd.DataFrame:
    """Each method's ratio of times and difference of NLLs, over the sets."""
    results = pd.read_csv(RESULTS).query(f"split < {SPLITS}")
    timed = results.query(f"split < {TIMED_SPLITS}")
    nll = results.pivot_table("nll", "dataset", "peer").loc[options.sets]
    seconds = timed.pivot_table("fit_cpu_s", "dataset", "peer").loc[options.sets]
    found = {
        LABELS[peer]: (gmean(seconds[peer] / seconds[PEER]), (nll[peer] - nll[PEER]).mean())
        for peer in SHOWN
    }
    ours = [over_splits(options, name, splits=SPLITS)["nll"].mean() for name in options.sets]
    found["bayesmdn"] = gmean(timings(options)["ratio"]), (ours - nll[PEER]).mean()
    return pd.DataFrame(found, index=["time", "nll"]).T


def draw(table: pd.DataFrame, n_sets: int) -> Figure:
    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.axhline(0, color="0.85", linewidth=1, zorder=0)
    for label, point in table.iterrows():
        colour, weight = ("#0072b2", "bold") if label == "bayesmdn" else ("0.35", "normal")
        axes.scatter(*point, color=colour, s=50)
        axes.annotate(
            label, point, (7, 3), textcoords="offset points", color=colour, fontweight=weight
        )
    axes.set(
        xscale="log",
        xlim=(table["time"].min() / 1.5, table["time"].max() * 1.8),
        xlabel="CPU time of a fit, as a share of the five MDNs'",
        ylabel="test NLL minus the five MDNs', nats",
        title=f"{n_sets} public data sets: lower and further left is better",
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.minorticks_off()
    axes.margins(y=0.12)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def main() -> None:
    options = with_workers(timing_parser(__doc__)).parse_args()
    table = points(options)
    print(table.round(3))
    draw(table, len(options.sets)).savefig(DOCS / "images" / "accuracy-and-time.png", dpi=130)


if __name__ == "__main__":
    main()
