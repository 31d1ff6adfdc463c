"""What the studies share: their arguments, a cache of results, and tables in the docs."""

import argparse
import pickle
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from bayesmdn._core.files import atomic_write

DOCS = Path(__file__).resolve().parent.parent / "docs"


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--cache", type=Path, help="a folder that keeps finished results")
    return arguments


def with_workers(arguments: argparse.ArgumentParser) -> argparse.ArgumentParser:
    """For `use_workers`. On a cluster, the workers must see the data and the cache."""
    arguments.add_argument("--jobs", type=int, help="processes on this machine")
    arguments.add_argument("--scheduler", help="the address of a Dask scheduler")
    return arguments


def cached(folder: Path | None, key: str, compute: Callable[[], Any]) -> Any:
    """`compute()`, or what it gave before under this key. Empty the folder after changing code."""
    if folder is None:
        return compute()
    path = Path(folder) / f"{key}.pickle"
    if path.exists():
        return pickle.loads(path.read_bytes())
    result = compute()
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as temporary:
        temporary.write_bytes(pickle.dumps(result))
    return result


def markdown(table: pd.DataFrame, digits: int = 3) -> str:
    """The table's columns, without its index."""

    def cell(value: Any) -> str:
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:.{digits}f}".replace("-", "−")
        return str(value)

    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in rows)


def write_section(page: str, name: str, text: str) -> None:
    """Replace what stands between `<!-- name -->` and `<!-- /name -->` in a page of docs/."""
    print(text, end="\n\n")
    path, opening, closing = DOCS / page, f"<!-- {name} -->", f"<!-- /{name} -->"
    pattern = re.compile(f"{re.escape(opening)}.*?{re.escape(closing)}", re.DOTALL)
    updated, count = pattern.subn(
        lambda _: f"{opening}\n{text}\n{closing}", path.read_text("utf-8")
    )
    if not count:
        raise ValueError(f"docs/{page} has no section {opening} ... {closing}.")
    path.write_text(updated, "utf-8")
