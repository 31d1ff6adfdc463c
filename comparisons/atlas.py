"""When Laplace can be trusted: every case under NUTS and under the quick verdict."""

import time
import warnings
from functools import partial
from pathlib import Path

import pandas as pd

import bayesmdn as bm
from bayesmdn.model.summary import brief
from bayesmdn.parallel import run_each, use_workers
from comparisons import swapping
from comparisons.atlas_cases import CASES, Case
from comparisons.tools import DOCS, cached, markdown, parser, with_workers, write_section

BUDGET = 120  # seconds of sampling, past which chains are not doubled again
ROWS = 60  # test rows at which densities are compared
TUNING_CASES = range(0, len(CASES), 3)  # the only ones that the quick rule was developed on


def grown(fit: bm.MCMCFit) -> bm.MCMCFit:
    """Budgeted in CPU time, where `fit_mcmc`'s own budget would depend on the machine's load."""
    while not fit.converged and not fit.diagnostics.too_divergent and fit.seconds < BUDGET:
        fit = fit.extend(len(fit.draws), cores=1)
    return fit


def sample(problem: bm.Problem) -> bm.MCMCFit:
    options = {"draws": 400, "tune": 150, "chains": 2, "max_depth": 8, "cores": 1}
    fit = bm.fit_mcmc(problem, **options)
    if swapping.applies(problem) and not fit.converged:
        return swapping.resample(fit, 600, 3600)
    fit = grown(fit)
    if fit.diagnostics.too_divergent:
        fit = grown(bm.fit_mcmc(problem, target_accept=0.98, **options))
    return fit


def measure(case: Case, data: tuple, reference: bm.MCMCFit) -> list[dict]:
    """A row for the default fit, and one for the same fit without its corrections."""
    X, y, X_test, y_test = data
    problem, rows = reference.problem, []
    for variant, options in (
        ("default", {}),
        ("uncorrected", {"refine": 0, "point": "mode", "n_members": 1}),
    ):
        fit = bm.fit_evidence(problem, **options)
        full = bm.compare(fit, reference, X_test, y_test, max_rows=ROWS)
        began = time.process_time()
        quick = bm.validate(fit, X, y, X_test=X_test[:: len(X_test) // ROWS + 1], method="quick")
        found = full.predictive
        rows.append(
            {
                "variant": variant,
                "data": case.data,
                "model": f"`{brief(case.network)}`, `{brief(case.kernels)}`",
                "adaptive": case.kernels.adaptive,
                "prior": " + ".join(problem.model.prior.schemes),
                "rows per weight": len(X) / problem.n_weights,
                "map": found.loc["map", "tv"],
                "moderated": found.loc["moderated", "tv"],
                "NLL − NUTS's": found.loc["moderated", "nll_difference"],
                "NUTS error": full.reference_error,
                "NUTS says": full.verdict,
                "quick says": quick.verdict,
                "quick tv": quick.predictive.loc["moderated", "tv"],
                "quick error": quick.reference_error,
                "quick seconds": time.process_time() - began,
            }
        )
    return rows


def run(number: int, folder: Path, cache: Path | None) -> list[dict]:
    warnings.simplefilter("ignore", bm.DataWarning)
    case = CASES[number]
    data = case.load(folder)
    reference = cached(cache, f"atlas-nuts-{number}", lambda: sample(case.model().bind(*data[:2])))
    print(
        number,
        repr(reference),
        f"{reference.seconds:.0f} s",
        reference.diagnostics.problems,
        flush=True,
    )
    rows = cached(cache, f"atlas-rows-{number}", lambda: measure(case, data, reference))
    return [{"case": number, **row} for row in rows]


def draw(table: pd.DataFrame) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.6), layout="constrained")
    for ax, adaptive in zip(
        figure.subplots(1, 2, sharex=True, sharey=True), (False, True), strict=True
    ):
        own = table[table["adaptive"] == adaptive]
        x = own["rows per weight"]
        ax.vlines(x, own["moderated"], own["uncorrected"], color="0.8", zorder=1)
        ax.scatter(x, own["uncorrected"], color="tab:orange", marker="x", label="textbook Laplace")
        ax.scatter(x, own["moderated"], color="tab:blue", label="moderated")
        for level in (0.05, 0.15):
            ax.axhline(level, color="0.4", linestyle=":")
        title = "Adaptive kernels" if adaptive else "Fixed kernels"
        ax.set(xscale="log", yscale="log", xlabel="rows per weight", title=title)
    figure.axes[0].set_ylabel("total variation from NUTS")
    figure.axes[0].legend(loc="lower left")
    figure.savefig(DOCS / "images" / "atlas.png", dpi=100)


def quick_record(rows: pd.DataFrame) -> str:
    held_out = rows[~rows["case"].isin(TUNING_CASES) & (rows["NUTS says"] != "inconclusive")]
    counts = pd.crosstab(held_out["NUTS says"], held_out["quick says"]).add_prefix("quick: ")
    same = held_out["NUTS says"] == held_out["quick says"]
    adequate = held_out[held_out["NUTS says"] == "adequate"]
    return (
        f"{markdown(counts.reset_index())}\n\n"
        f"The verdict is the same in {same.mean():.0%} "
        f"of these {len(held_out)} fits, and `adequate` in "
        f"{(adequate['quick says'] == 'adequate').mean():.0%} of those that NUTS finds adequate. "
        f"It took a median of {rows['quick seconds'].median():.0f} s of CPU time, and at most "
        f"{rows['quick seconds'].max():.0f} s."
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of benchmark data")
    options = with_workers(arguments).parse_args()
    tasks = [partial(run, i, options.data, options.cache) for i in range(len(CASES))]
    with use_workers(options.scheduler, options.jobs):
        rows = pd.DataFrame([row for found in run_each(tasks, None) for row in found])
    table = rows[rows["variant"] == "default"].set_index("case")
    table["uncorrected"] = rows[rows["variant"] == "uncorrected"].set_index("case")["moderated"]
    draw(table[table["NUTS says"] != "inconclusive"])
    table = table.sort_values(["adaptive", "rows per weight"]).rename(
        columns={"uncorrected": "textbook"}
    )
    table["rows per weight"] = table["rows per weight"].map("{:.1f}".format)
    shown = ["data", "model", "prior", "rows per weight", "map", "textbook", "moderated"]
    write_section(
        "atlas.md", "cases", markdown(table[[*shown, "NLL − NUTS's", "NUTS says", "quick says"]])
    )
    write_section("atlas.md", "quick", quick_record(rows))


if __name__ == "__main__":
    main()
