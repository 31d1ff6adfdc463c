"""Holding out rows for testing."""

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import check_choice
from bayesmdn._core.types import Array
from bayesmdn.cli.tables.files import find_column
from bayesmdn.data.cells import as_text, name_rows

_BLOCKS, _TEST_FRACTION = 5, 0.2


def split_rows(table: pd.DataFrame, how: str, *, seed: int = 0) -> tuple[Array, Array]:
    """The positions of the training rows and of the test rows, each in ascending order.

    `how` is "random"; "blocks", five runs of neighbouring rows, one from each fifth of the table;
    "last"; or "group:COL", which keeps rows with the same value of COL on the same side.
    """
    rng, by_group = np.random.default_rng(seed), how.startswith("group:")
    if not by_group:
        check_choice("how (--split)", how, ("random", "blocks", "last", "group:COL"))
    n_rows = len(table)
    if n_rows < 2:
        raise ValueError(f"A split needs at least 2 rows; the table has {n_rows}.")
    n_test = min(max(round(_TEST_FRACTION * n_rows), 1), n_rows - 1)
    if by_group:
        test = _whole_groups(table, find_column(table, how.removeprefix("group:")), n_test, rng)
    elif how == "random":
        test = np.sort(rng.permutation(n_rows)[:n_test])
    elif how == "blocks":
        test = _blocks(n_rows, n_test, rng)
    else:
        test = np.arange(n_rows - n_test, n_rows)
    return np.setdiff1d(np.arange(n_rows), test), test


def _blocks(n_rows: int, n_test: int, rng: np.random.Generator) -> Array:
    stretches = np.array_split(np.arange(n_rows), _BLOCKS)
    lengths = map(len, np.array_split(np.arange(n_test), _BLOCKS))
    runs = []
    for stretch, length in zip(stretches, lengths):
        start = rng.integers(len(stretch) - length + 1)
        runs.append(stretch[start : start + length])
    return np.concatenate(runs)


def _whole_groups(table: pd.DataFrame, column: str, n_test: int, rng: np.random.Generator) -> Array:
    groups, labels = pd.factorize(as_text(table[column]), sort=True)
    if (groups < 0).any():
        raise ValueError(
            f"The group column {column!r} is empty in {name_rows(groups < 0)}. "
            "Give every row a group."
        )
    if len(labels) < 2:
        raise ValueError(f"The group column {column!r} has one value; a split needs at least two.")
    sizes = np.bincount(groups)
    chosen: list[int] = []
    wanted = n_test
    for group in rng.permutation(len(labels)):
        brings_closer = sizes[group] < 2 * wanted
        if brings_closer and len(chosen) < len(labels) - 1:
            chosen.append(group)
            wanted -= sizes[group]
    return np.flatnonzero(np.isin(groups, chosen or [sizes.argmin()]))
