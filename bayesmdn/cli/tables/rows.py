"""The rows of data among those below a header: no comments, repeated headers, totals or notes.

A block is a table of cells, whose index is the line of each row and whose columns count from 0.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.types import Array
from bayesmdn.cli.tables.layout import Layout, Record, is_rule, is_value
from bayesmdn.data.cells import name_rows
from bayesmdn.data.numerals import marks_shown, numeral
from bayesmdn.data.spelling import SHEET_ERRORS, ColumnReader, Spelling

LENGTH = -1  # the column of a block that holds each row's number of cells

_FOOT_ROWS = 200
_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totale|totaal|totalt|sum|summe|summa|suma|somme|gesamt\w*|insgesamt"
    r"|razem|итого|всего|合计|合計|总计)( \(.*\))?:?",
    re.IGNORECASE,
)
_STATISTIC = re.compile(
    r"(mean|average|avg|median|min(imum)?|max(imum)?|std|sd|count|mittelwert|moyenne)\.?:?",
    re.IGNORECASE,
)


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


def name_lines(lines: list[int]) -> str:
    return name_rows(np.ones(len(lines), dtype=bool), lines=np.array(lines))


def rows_like(block: pd.DataFrame, cells: list[Any]) -> Array:
    """Which rows begin with these cells: Booleans (n,)."""
    rows = np.arange(len(block))
    for j, cell in enumerate(cells[: block.shape[1]]):
        if len(rows):
            column = block.iloc[:, j] if j == 0 else block.iloc[rows, j]
            rows = rows[(column == cell).to_numpy(dtype=bool)]
    return np.isin(np.arange(len(block)), rows)


def _strays(block: pd.DataFrame, layout: Layout) -> Array:
    """Comments, and the header again where files were joined end to end."""
    width, first = len(layout.names), block[0].astype("string")
    marked = first.str.startswith("#").to_numpy(dtype=bool)
    if marked.any():
        # In a full row, #N/A and #### are gaps, and #12 may be a label.
        is_comment = first.str.match("#+[^#]" if 0 in layout.typed else "# ")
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
    def row(end: int) -> Record:
        *cells, length = block.iloc[end - 1].tolist()
        return Record(block.index[end - 1], cells[:length])

    end, totals, others = _filled_length(block), list[int](), list[int]()
    while end > 1 and len(totals + others) < _FOOT_ROWS:
        # Rows of statistics each describe the data, and not the rows of statistics above them.
        top = end
        while top > 2 and end - top < 8 and any(map(_is_summary_word, row(top - 1).cells)):
            top -= 1
        if _is_note(last := row(end), layout, block.iloc[: end - 1]):
            others.insert(0, last.line)
        elif _is_total(last, layout, block.iloc[: top - 1], is_all):
            totals.insert(0, last.line)
        else:
            break
        end = _filled_length(block.iloc[: end - 1])
    notes += [f"totals on {name_lines(totals)}, left out"] if totals else []
    notes += [f"notes on {name_lines(others)}, left out"] if others else []
    return block.iloc[:end]


def _is_summary_word(cell: Any) -> bool:
    return bool(_TOTAL.fullmatch(str(cell)) or _STATISTIC.fullmatch(str(cell)))


def _is_note(row: Record, layout: Layout, above: pd.DataFrame) -> bool:
    width = len(layout.names)
    if width == 1 or not layout.typed:
        return len(row.cells) < width and len(row.cells) == 1
    if len(row.cells) != width:  # but a row that was cut short is a fault
        words = sum(not is_value(cell) for cell in row.filled)
        is_cut = any(is_value(row.cells[j]) for j in layout.typed if j < len(row.cells))
        is_prose = words > len(row.filled) / 2 and 0 in layout.typed and not is_value(row.cells[0])
        return is_prose or not (is_cut or (above[0] == row.cells[0]).any())
    text = str(row.filled[0]) if len(row.filled) == 1 else ""
    if str(row.cells[0]).endswith(":") and not any(map(is_value, row.cells)):
        return True
    is_sentence = ": " in text or len(text.split()) > 3
    return (is_rule(row) and "---" in str(row.cells[0])) or (is_sentence and not is_value(text))


def _is_total(row: Record, layout: Layout, above: pd.DataFrame, is_all: bool) -> bool:
    words = {j: str(cell) for j, cell in enumerate(row.cells) if cell != "" and not is_value(cell)}
    if not layout.typed or any((above[j] == word).any() for j, word in words.items()):
        return False
    if any(map(_TOTAL.fullmatch, words.values())):
        return True
    named = [j for j, word in words.items() if _STATISTIC.fullmatch(word)]
    if named and len(row.filled) > 1 and set(named) <= set(layout.typed):
        return True
    # "Average" may be a category, and a total may have any label or none, so the numbers decide.
    numbers = {j: found for j, cell in enumerate(row.cells) if (found := numeral(cell))}
    if not is_all or len(above) < 3:
        return False
    decimal = "," if "," in marks_shown(numbers.values()) else None
    evidence, misses = 0, 0
    for j in numbers:
        matched = _sums_up(row.cells[j], above[j], decimal, bool(named))
        evidence, misses = evidence + (matched or 0), misses + (matched is None)
        if 2 * misses > len(numbers):
            return False
    return evidence >= (3 if words or len(row.filled) < len(row.cells) else 5)


def _sums_up(cell: Any, above: pd.Series, decimal: str | None, is_named: bool) -> int | None:
    """None if `cell` is not the sum above it; else how many terms show that this is no chance."""
    found = numeral(cell)
    assert found is not None
    decimal = next(iter(marks_shown([found])), decimal or ".")
    try:
        values, spelling = ColumnReader("", Spelling(decimal), above.index).read(above, "number")
    except ValueError:
        return None
    values, total = values[np.isfinite(values)], found.value(spelling.decimal)
    if not len(values):
        return None
    places = len(f"{total:.9f}".rstrip("0").partition(".")[2])
    is_whole = (values == np.rint(values)).all()
    rounding = 0.5 * 10.0**-places
    if is_named:
        statistics = (
            values.mean(),
            np.median(values),
            values.min(),
            values.max(),
            values.std(ddof=1),
        )
        if min(abs(total - each) for each in statistics) <= rounding:
            return len(values) * (not is_whole or places > 0)
    tolerance = 0 if is_whole else min(rounding, 0.005) * np.sqrt(len(values)) + 1e-9 * abs(total)
    if not abs(total - values.sum()) <= tolerance:
        return None
    stands_out = abs(total) > np.abs(values).max() or 0 < 300 * tolerance < values.std()
    return int(np.count_nonzero(values)) * bool(stands_out)


def _checked(block: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Refuse a row with too many or too few cells, since there is no telling which they are."""
    width, lengths = len(layout.names), block[LENGTH].to_numpy()
    named = max((j + 1 for j, name in enumerate(layout.names) if name), default=width)
    wrong = (lengths > width) | ((lengths < named) & (width > 1))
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
