"""Time and peak memory as the rows and the weights grow."""

import json
import sys
from functools import partial

import pandas as pd

from comparisons.programs import run
from comparisons.tools import cached, markdown, parser, write_section
from comparisons.workloads import MODELS

TABLES = {
    "rows": [("many_rows", label, rows) for label in MODELS for rows in (10_000, 100_000)],
    "weights": [("many_weights", *case) for case in ((32, "auto"), (32, "sketch"), (80, "auto"))],
}


def workload(*arguments: object) -> dict:
    printed, memory = run(sys.executable, "-m", "comparisons.workloads", *arguments)
    print(printed.strip(), memory, flush=True)
    return json.loads(printed) | {"peak MB": memory}


def main() -> None:
    cache = parser(__doc__).parse_args().cache
    for name, cases in TABLES.items():
        found = [
            cached(cache, f"scale-{name}-{number}", partial(workload, *case))
            for number, case in enumerate(cases)
        ]
        write_section("scale.md", name, markdown(pd.DataFrame(found)))


if __name__ == "__main__":
    main()
