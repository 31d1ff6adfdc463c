"""Time `import bayesmdn` and `bayesmdn --help` against `import scipy.stats, pandas`.

Run `python -m comparisons.import_time`. It writes its table to docs/cli.md, and exits with 1 if
either takes more than 1.5 times as long.
"""

import argparse
import resource
import subprocess
import sys

import pandas as pd

from comparisons import tools

TARGET = 1.5
COMMANDS = {
    "`import scipy.stats, pandas`": ["-c", "import scipy.stats, pandas"],
    "`import bayesmdn`": ["-c", "import bayesmdn"],
    "`bayesmdn --help`": ["-m", "bayesmdn", "--help"],
}


def cpu_seconds(arguments: list[str]) -> float:
    """Of one new Python process. Unlike the clock, this hardly depends on other work."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="the fastest run counts")
    runs = [
        {name: cpu_seconds(arguments) for name, arguments in COMMANDS.items()}
        for _ in range(parser.parse_args().repeats)
    ]
    seconds = pd.DataFrame(runs).min()
    table = pd.DataFrame({"CPU seconds": seconds, "Ratio": seconds / seconds.iloc[0]})
    text = tools.markdown(table.reset_index(names="Command"), digits=2)
    tools.write_section("cli.md", "import-time", text)
    sys.exit(int(table["Ratio"].max() > TARGET))


if __name__ == "__main__":
    main()
