"""The rows of data among those below a header: no comments, repeated headers, totals or notes.

A block is a table of cells, whose index is the line of each row and whose columns count from 0.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.types import Array
from bayesmdn.cli.tables.layout import Layout, Record, is_rule, is_value
from bayesmdn.cli.tables.totals import is_summary_word, is_total, subtotals
from bayesmdn.data.cells import name_rows
from bayesmdn.data.spelling import SHEET_ERRORS, is_gap

LENGTH = -1  # the column of a block that holds each row's number of cells

_FOOT_ROWS = 200
_STRANGE_ROWS = 20  # that may follow a total or a note, and be left out with it


def as_block(records: list[Record], width: int, dtype: Any) -> pd.DataFrame:
    lengths = [
        width if len(row) > width and not any(row[width:]) else len(row) for _, row in records
    ]
    cells = [row if len(row) == width else (row + [""] * width)[:width] for _, row in records]
    block = pd.DataFrame(cells, [row.line for row in records], range(width), dtype=object)
    block = block.astype(dtype)
    block[LENGTH] = np.array(lengths, dtype=int)
    return block


def data_rows(
    blocks: Iterable[pd.DataFrame], layout: Layout, notes: list[str], *, whole: bool
) -> Iterator[pd.DataFrame]:
    """Blocks of data, without `LENGTH`; one block if `whole`. An empty row between others stays."""
    held: list[pd.DataFrame] = []
    skipped, is_all = list[int](), True
    for block in blocks:
        if held and not whole:  # the last rows that are filled may be the foot
            joined = pd.concat(held)
            ready = max(_filled_length(joined) - _FOOT_ROWS, 0)
            held = [joined.iloc[ready:]]
            if ready:
                is_all = False
                yield _checked(joined.iloc[:ready], layout)
        strays = _strays(block, layout)
        skipped = [*skipped, *block.index[strays]][:_FOOT_ROWS]
        held.append(block[~strays] if strays.any() else block)
    if skipped:
        notes.append(f"no data on {name_lines(skipped)}")
    last = _without_foot(pd.concat(held), layout, is_all, notes) if held else ()
    if len(last):
        yield _checked(last, layout)
    elif is_all:
        raise ValueError("it needs a header and at least one row of data.")


def name_lines(lines: Sequence[int]) -> str:
    return name_rows(np.ones(len(lines), dtype=bool), lines=np.array(lines))


def rows_like(block: pd.DataFrame, cells: list[Any]) -> Array:
    """Which rows begin with these cells: Booleans (n,)."""
    rows = np.arange(len(block))
    for j, cell in enumerate(cells[: block.shape[1]]):
        if len(rows):
            column = block.iloc[:, j] if j == 0 else block.iloc[rows, j]
            rows = rows[(column == cell).to_numpy(dtype=bool)]
    found = np.zeros(len(block), dtype=bool)
    found[rows] = True
    return found


def _strays(block: pd.DataFrame, layout: Layout) -> Array:
    """Comments, and the header again where files were joined end to end."""
    width, first = len(layout.names), block[0]
    first = first if isinstance(first.dtype, pd.StringDtype) else first.astype("string")
    marked = first.str.startswith(("#", "%", "//") if 0 in layout.typed else "#").to_numpy(
        dtype=bool
    )
    if marked.any():
        # In a full row, #N/A and #### are gaps, and #12 may be a label.
        is_comment = first.str.match("#+[^#]|%|//+[^/]" if 0 in layout.typed else "# ")
        is_comment &= ~first.isin(SHEET_ERRORS)
        marked = marked & (is_comment | (block[LENGTH] != width)).to_numpy(dtype=bool)
    if layout.header and layout.typed:
        for row in layout.above:
            if row.line >= layout.header.line and not is_rule(row):
                marked = marked | rows_like(block, row.cells[:width])
    return marked


def _filled_length(block: pd.DataFrame) -> int:
    """The number of rows up to the last that holds anything, or that is a lone cell in quotes."""
    width = block.shape[1] - 1
    empty = rows_like(block, [""] * width) & (block[LENGTH] <= width).to_numpy()
    if width == 1 and block[0].dtype != object:
        empty = (block[LENGTH] == 0).to_numpy()
    return int(np.flatnonzero(~empty).max(initial=-1)) + 1


def _without_foot(
    block: pd.DataFrame, layout: Layout, is_all: bool, notes: list[str]
) -> pd.DataFrame:
    """Without the first of the last totals and notes, and all that follows it."""
    block = block.iloc[: _filled_length(block)]
    last = block.iloc[-2 * _FOOT_ROWS :]
    rows = [Record(line, cells[:length]) for line, *cells, length in last.itertuples()]
    rows, totals, others = [row for row in rows if row.filled], list[int](), list[int]()
    passed: list[int] = []  # of rows unlike data, which are the foot only if some of it is above
    while len(rows) > 1 and len(totals + others) < _FOOT_ROWS and len(passed) < _STRANGE_ROWS:
        row = rows.pop()
        # Rows of statistics each describe the data, and not the rows of statistics above them.
        data_end = next(
            (up for up in rows[::-1] if not any(map(is_summary_word, up.cells))), rows[-1]
        )
        above, apart = block.loc[: data_end.line], row.line > rows[-1].line + 1
        if _is_note(row, layout, above, apart):
            others, passed = [row.line, *passed, *others], []
        elif is_total(row, layout, above, is_all, apart):
            totals, passed = [row.line, *passed, *totals], []
        elif _is_strange(row, layout, above):
            passed.insert(0, row.line)
        else:
            break
    if totals or others:
        block = block.loc[: min(totals + others) - 1]
        block = block.iloc[: _filled_length(block)]
    if is_all and (inner := subtotals(block.drop(columns=LENGTH), layout)):
        block, totals = block.drop(index=inner), inner + totals
    notes += [f"totals on {name_lines(totals)}, left out"] if totals else []
    notes += [f"notes on {name_lines(others)}, left out"] if others else []
    return block


def _is_strange(row: Record, layout: Layout, above: pd.DataFrame) -> bool:
    values = sum(is_value(row.cells[j]) for j in layout.typed if j < len(row.cells))
    return 2 * values < len(layout.typed) or any(
        is_summary_word(cell) and not (above[j] == cell).any() for j, cell in enumerate(row.cells)
    )


def _is_note(row: Record, layout: Layout, above: pd.DataFrame, apart: bool) -> bool:
    width = len(layout.names)
    if width == 1 or not layout.typed:
        return len(row.cells) < width and len(row.cells) == 1
    if not layout.shortest <= len(row.cells) <= width:  # but a row that was cut short is a fault
        words = sum(not is_value(cell) for cell in row.filled)
        is_cut = any(is_value(row.cells[j]) for j in layout.typed if j < len(row.cells))
        is_prose = words > len(row.filled) / 2 and 0 in layout.typed and not is_value(row.cells[0])
        return is_prose or not (is_cut or (above[0] == row.cells[0]).any())
    text = str(row.filled[0]) if len(row.filled) == 1 else ""
    if str(row.cells[0]).endswith(":") and not any(map(is_value, row.cells)):
        return True
    is_sentence = ": " in text or len(text.split()) > 3 or bool(re.match(r"[*†‡]+ ?\w", text))
    if text and apart and len(layout.typed) > 1:  # the heading of something else
        is_sentence = not (is_gap(text) or (above[row.cells.index(row.filled[0])] == text).any())
    return (is_rule(row) and "---" in str(row.cells[0])) or (is_sentence and not is_value(text))


def _checked(block: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Refuse a row with too many or too few cells, since there is no telling which they are."""
    width, lengths = len(layout.names), block[LENGTH].to_numpy()
    wrong = (lengths > width) | ((lengths < layout.shortest) & (width > 1))
    if (
        wrong.any()
        and (wrong := wrong & ((lengths > width) | ~rows_like(block, [""] * width))).any()
    ):
        row = wrong.argmax()
        raise ValueError(
            f"line {block.index[row]} has {lengths[row]} cell(s), but the table has {width}. "
            "Correct or remove that line, or check --delimiter and --skip-rows. Decimal commas "
            "need quotes, or another delimiter."
        )
    return block.drop(columns=LENGTH)
