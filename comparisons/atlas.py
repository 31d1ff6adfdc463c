"""When Laplace can be trusted: the verdict on `MDN()` for real data, then on other models."""

from functools import partial
from pathlib import Path

import pandas as pd

import bayesmdn as bm
from bayesmdn.comparison.pooling import pool_chains
from bayesmdn.model.summary import brief
from bayesmdn.parallel import run_each, use_workers
from comparisons.atlas_cases import OTHERS, SMALL, Case, interval, validated
from comparisons.tools import DOCS, cached, markdown, parser, with_workers, write_section

GROUPS = "`MDN()` on real data", "Other adaptive models", "Fixed kernels"


def measure(case: Case, folder: Path, cache: Path | None) -> dict:
    found, _ = validated(case, folder, cache)
    problem, row = found.reference.problem, found.predictive.loc["moderated"]
    textbook = bm.fit_evidence(problem, refine=0, point="mode", schedule="fixed-point", n_members=1)
    plain = pool_chains(
        found.reference, {"": textbook.predict(found.X_test, "laplace")}, found.X_test, 0
    )
    return {
        "group": GROUPS[0 if case.kernels is None else 1 if case.kernels.adaptive else 2],
        "data": case.data,
        "rows": problem.settled.n_rows,
        "model": f"`{brief(problem.model.network)}`, `{brief(problem.model.kernels)}`",
        "prior": " + ".join(problem.model.prior.schemes),
        "rows per weight": problem.settled.n_rows / problem.n_weights,
        "textbook": plain.estimates[""].tv,
        "map": found.predictive.loc["map", "tv"],
        "moderated": row["tv"],
        "moderated (90% interval)": interval(row),
        "NLL − MCMC's": f"{row['nll_difference']:+z.2f} ± {row['nll_difference_se']:.2f}".replace(
            "-", "−"
        ),
        "verdict": found.verdict,
    }


def draw(table: pd.DataFrame) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for ax, group in zip(figure.subplots(1, 3, sharex=True, sharey=True), GROUPS, strict=True):
        own = table[table["group"] == group]
        x = own["rows per weight"]
        ax.vlines(x, own["moderated"], own["textbook"], color="0.8", zorder=1)
        ax.scatter(x, own["textbook"], color="tab:orange", marker="x", label="textbook Laplace")
        ax.scatter(x, own["moderated"], color="tab:blue", label="moderated")
        for level in (0.05, 0.15):
            ax.axhline(level, color="0.4", linestyle=":")
        ax.set(xscale="log", yscale="log", xlabel="rows per weight", title=group.replace("`", ""))
        ax.minorticks_off()
        for axis, ticks in (ax.xaxis, [0.3, 1, 3, 10]), (ax.yaxis, [0.02, 0.05, 0.15, 0.5]):
            axis.set_ticks(ticks, [str(tick) for tick in ticks])
    figure.axes[0].set_ylabel("total variation from MCMC")
    figure.axes[0].legend(loc="lower left")
    figure.savefig(DOCS / "images" / "atlas.png", dpi=100)


def row_of(case: Case, folder: Path, cache: Path | None) -> dict:
    return cached(cache, f"atlas-{case.key}", partial(measure, case, folder, cache))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of benchmark data")
    options = with_workers(arguments).parse_args()
    tasks = [partial(row_of, case, options.data, options.cache) for case in SMALL + OTHERS]
    with use_workers(options.scheduler, options.jobs):
        table = pd.DataFrame(run_each(tasks, None)).sort_values(["group", "rows per weight"])
    draw(table)
    table["rows per weight"] = table["rows per weight"].map("{:.1f}".format)
    for section, group in zip(("recommended", "adaptive", "fixed"), GROUPS, strict=True):
        hidden = ["group", "moderated", "prior" if section == "recommended" else "rows"]
        own = table[table["group"] == group].drop(columns=hidden)
        write_section("atlas.md", section, markdown(own))


if __name__ == "__main__":
    main()
