"""Rows that sum up the data, and are no part of it."""

import re
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn.cli.tables.layout import Layout, Record, is_value
from bayesmdn.data.numerals import marks_shown, numeral
from bayesmdn.data.spelling import ColumnReader, Spelling

_SUM = (
    r"(grand |sub-?|zwischen)?(totals?|totale|totaal|totalt|sum|summe|summa|suma|somme|gesamt\w*"
    r"|insgesamt|ergebnis|razem|итого|всего|合计|合計|总计|小计|小計)"
)
_TOTAL = re.compile(rf"{_SUM}( \(.*\))?:?", re.IGNORECASE)
_SUBTOTAL = re.compile(rf"(.* )?{_SUM}( .*|:)?", re.IGNORECASE)
_STATISTIC = re.compile(
    r"(mean|average|avg|median|min(imum)?|max(imum)?|std|sd|count|mittelwert|moyenne)\.?:?",
    re.IGNORECASE,
)
_FURTHER_STATISTIC = re.compile(
    r"(n|s\.?[de]\.?m?|cv|var(iance)?|range|st(d|andard)?[. ]*(dev|err)\w*)[.:]?( ?\(.*\))?",
    re.IGNORECASE,
)
_MOST_ROWS = 50_000  # of a table that is searched for totals that no word marks, or subtotals
_MOST_SUBTOTALS = 500


def is_summary_word(cell: Any) -> bool:
    return any(words.fullmatch(str(cell)) for words in (_TOTAL, _STATISTIC, _FURTHER_STATISTIC))


def is_total(row: Record, layout: Layout, above: pd.DataFrame, is_all: bool, apart: bool) -> bool:
    """Of a row near the end. `above` is all the data if `is_all`; `apart` is after a blank line."""
    words = {j: str(cell) for j, cell in enumerate(row.cells) if cell != "" and not is_value(cell)}
    if not layout.typed or any((above[j] == word).any() for j, word in words.items()):
        return False
    if any(map(_TOTAL.fullmatch, words.values())):
        return True
    named = [j for j, word in words.items() if _STATISTIC.fullmatch(word)]
    if named and len(row.filled) > 1 and set(named) <= set(layout.typed):
        return True
    # "Average" may be a category, and a total may have any label or none, so the numbers decide.
    if not is_all or len(above) < 3 or (len(above) > _MOST_ROWS and not named):
        return False
    has_gaps = len(row.filled) < len(row.cells)
    evidence = _evidence(row.cells, above, bool(named) or (apart and has_gaps))
    return evidence >= (3 if words or has_gaps else 5)


def subtotals(table: pd.DataFrame, layout: Layout) -> list[int]:
    """The lines with a word such as Total, if each adds up its group or else the whole table."""
    if not layout.typed or len(table) > _MOST_ROWS:
        return []
    marked = np.zeros(len(table), dtype=bool)
    for j in {0, *set(table) - set(layout.typed)}:
        labels = [cell for cell in table[j].unique() if _SUBTOTAL.fullmatch(str(cell)[:200])]
        marked |= table[j].isin(labels).to_numpy()
    rows = np.flatnonzero(marked).tolist()
    if not 0 < len(rows) <= min(_MOST_SUBTOTALS, len(table) / 2):
        return []
    for row, start, end in zip(rows, [-1, *rows], [*rows[1:], len(table)]):
        groups = table.iloc[start + 1 : row], table.iloc[row + 1 : end], table[~marked]
        cells = table.iloc[row].tolist()
        if not any(
            _evidence(cells, group, False) >= 2 or _repeats(cells, group) for group in groups
        ):
            return []
    return table.index[rows].tolist()


def _repeats(cells: list[Any], group: pd.DataFrame) -> bool:
    """Whether these are the totals of a group of one row."""
    values = [j for j, cell in enumerate(cells) if is_value(cell)]
    return len(group) == 1 and len(values) > 0 and all(group.iat[0, j] == cells[j] for j in values)


def _evidence(cells: list[Any], data: pd.DataFrame, is_named: bool) -> int:
    """How many terms show that the numbers among `cells` sum up `data`; 0 unless most do."""
    numbers = {j: found for j, cell in enumerate(cells) if (found := numeral(cell))}
    decimal = "," if "," in marks_shown(numbers.values()) else None
    evidence, misses = 0, 0
    for j in numbers:
        matched = _sums_up(cells[j], data[j], decimal, is_named)
        evidence, misses = evidence + (matched or 0), misses + (matched is None)
        if 2 * misses > len(numbers):
            return 0
    return evidence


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
            values.std(ddof=len(values) > 1),
        )
        if min(abs(total - each) for each in statistics) <= rounding:
            return len(values) * (not is_whole or places > 0)
    tolerance = 0 if is_whole else min(rounding, 0.005) * np.sqrt(len(values)) + 1e-9 * abs(total)
    if not abs(total - values.sum()) <= tolerance:
        return None
    stands_out = abs(total) > np.abs(values).max() or 0 < 300 * tolerance < values.std()
    return int(np.count_nonzero(values)) * bool(stands_out)
