"""Time and peak memory as the rows and the weights grow, and a committee on two cores."""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import bayesmdn as bm
from bayesmdn.datasets import s_curve
from comparisons import workloads
from comparisons.data import load
from comparisons.programs import run
from comparisons.tools import cached, markdown, parser, write_section

FITTED_ROWS, PREDICTED_ROWS = (10**4, 10**5, 10**6), (10**4, 10**5)
COMPARED = 2  # the first of the wide models, which are small enough to fit whole as well


def workload(*arguments: object) -> dict:
    printed, memory = run(sys.executable, "-m", "comparisons.workloads", *arguments)
    print(arguments, printed, memory, flush=True)
    return json.loads(printed) | {"peak MB": memory}


def over_rows(label: str) -> tuple[list[dict], list[dict]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for letter, array in zip("Xy", s_curve(max(FITTED_ROWS), seed=0)):
            np.save(folder / f"{letter}.npy", array)
        fits = [{"rows": n, **workload("many_rows", label, folder, n)} for n in FITTED_ROWS]
        smallest = folder / f"{FITTED_ROWS[0]}.bmdn"
        uses = [{"rows": n, **workload("predictions", smallest, folder, n)} for n in PREDICTED_ROWS]
    return fits, uses


def with_steps(label: str, found: list[dict], times: dict[str, str]) -> pd.DataFrame:
    """Each time beside its ratio to the one before."""
    table = pd.DataFrame(found)
    for column in times:
        steps = (table[column] / table[column].shift()).map(" ({:.1f} ×)".format, "ignore")
        table[column] = table[column].map("{:.1f}".format) + steps.fillna("")
    table.insert(0, "model", [label] + [""] * (len(table) - 1))
    return table.assign(rows=table["rows"].map("{:,}".format)).rename(columns=times)


def rows(options) -> None:
    fits, uses = [], []
    for number, label in enumerate(workloads.MODELS):
        fit, use = cached(options.cache, f"rows-{number}", lambda label=label: over_rows(label))
        fits.append(with_steps(label, fit, {"seconds": "CPU s"}).rename(columns={"nll": "NLL"}))
        uses.append(with_steps(label, use, {"logpdf": "`logpdf`, s", "interval": "`interval`, s"}))
    write_section("scale.md", "rows", markdown(pd.concat(fits)))
    write_section("scale.md", "predictions", markdown(pd.concat(uses)))


def weights(options) -> None:
    found = []
    for number, label in enumerate(workloads.WIDE):
        for curvature in ("auto", "sketch") if number < COMPARED else ("auto",):
            arguments = "many_weights", label, options.data, curvature
            key = f"weights-{number}-{curvature}"
            found.append(
                {"model": label, **cached(options.cache, key, lambda a=arguments: workload(*a))}
            )
    write_section("scale.md", "weights", markdown(pd.DataFrame(found)))


def cores(options) -> None:
    def wall_time(problem: bm.Problem, jobs: int) -> float:
        began = time.perf_counter()
        bm.fit_evidence(problem, n_jobs=jobs)
        return time.perf_counter() - began

    problem = bm.MDN().bind(*load(options.data, "kin8nm", 0)[:2])
    bm.fit_evidence(problem, n_members=1, max_rounds=2)  # its imports
    one, two = np.array([[wall_time(problem, jobs) for jobs in (1, 2)] for _ in range(4)]).T
    times = {
        "`n_jobs=1`": np.median(one),
        "`n_jobs=2`, with the workers to start": two[0],
        "`n_jobs=2`, later calls": np.median(two[1:]),
    }
    table = pd.DataFrame({"": times.keys(), "wall time, s": times.values()})
    table["speed"] = (np.median(one) / table["wall time, s"]).map("{:.2f} ×".format)
    write_section("scale.md", "cores", markdown(table, 1))


def main() -> None:
    parts = {part.__name__: part for part in (rows, weights, cores)}
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of benchmark data")
    arguments.add_argument("--only", choices=parts)
    options = arguments.parse_args()
    for name in [options.only] if options.only else parts:
        parts[name](options)


if __name__ == "__main__":
    main()
