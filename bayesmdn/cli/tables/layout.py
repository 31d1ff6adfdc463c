"""Where the header and the data are, among a file's first rows of cells."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, groupby, islice, takewhile, zip_longest
from typing import Any, NamedTuple

from bayesmdn.data.dates import moment
from bayesmdn.data.numerals import numeral
from bayesmdn.data.spelling import SHEET_ERRORS, is_gap

HEAD_ROWS = 1000  # that are searched for the header, not counting comments

_GAP, _WORD = "(gap)", "(word)"
_SAMPLE_ROWS = 100
_RULE = re.compile(r"[-=_:+~| ]*")
_UNIT = re.compile(
    r"[(\[].*[)\]]|\S{0,6}[/%°^µμ²³$€£]\S{0,6}|[kcmnh]?(m|g|s|l|L|Pa|V|A|W|J|N|Hz|Wh|bar|Jy|pc|eV)"
    r"|[CFKh]|(?i:deg.{0,5}|units?|mag|mas|arc(sec|min)|rad|dB|pp[mbt]|psu|sec|min|hr|days?|yr|mo"
    r"|dy|mn|ft|in|lbs?|kn|kts?|knots|mph|rpm|volts|met(er|re)s|percent|usd|eur|ts|rn"
    r"|avg|tot|smp|char|int|long|float|double|real|\d+[sdn]|1)"  # loggers' and catalogues' types
)
_END_OF_PREAMBLE = re.compile(
    r"[-*/ ]+end(.of)?(.?header)?[-* ]*|\*/|@data|\[data\]", re.IGNORECASE
)
# As Sea-Bird's instruments, Source Extractor and ARFF list their columns.
_LISTED_NAME = re.compile(r"(?:# name \d+ =|# \d+|@attribute) ([^\s:]+)", re.IGNORECASE)
_REMARKS = re.compile(r"(comment|note|remark|flag)s?", re.IGNORECASE)


class Record(NamedTuple):
    line: int  # from 1, as an editor or a spreadsheet counts
    cells: list[Any]  # "" where empty

    @property
    def filled(self) -> list[Any]:
        return [cell for cell in self.cells if cell != ""]

    def padded(self, width: int) -> "Record":
        return Record(self.line, (self.cells + [""] * width)[:width])

    @property
    def is_comment(self) -> bool:
        first = self.cells[0] if self.cells else ""
        return str(first).startswith("#") and first not in SHEET_ERRORS


@dataclass(frozen=True)
class Layout:
    names: list[str]  # of every column, with "" where it has none
    header: Record | None
    start: int  # the first line after the header and its units
    above: list[Record]  # the rows before that line
    typed: list[int]  # the columns of numbers or dates
    fits: bool  # whether the header is as wide as the rows
    regularity: int  # from the header down, the rows of the usual width less twice the others
    is_even: bool  # whether the header, if there is one, and the rows all have as many cells
    shortest: int  # the fewest cells that a row may have


def find_layout(records: list[Record], header_first: bool, may_be_short: bool = False) -> Layout:
    """The header is the row of names above the first run of data, and its units lie between.

    If `may_be_short`, rows may lack their last cells, as some programs write empty ones.
    """
    rows = [record for record in records if record.filled]
    if not rows:
        raise ValueError("it needs a header and at least one row of data.")
    preamble = takewhile(lambda row: not is_value(row.filled[0]), rows[:-1])
    ends = [i for i, row in enumerate(preamble) if _END_OF_PREAMBLE.fullmatch(_text(row))]
    rows = rows[ends[-1] + 1 :] if ends and not header_first else rows
    layout = _layout(records, rows, header_first)
    if layout.fits or not may_be_short:
        return layout
    body = _Body(rows)
    usual, first = body.width, body.first_run(rows)
    header = rows[first - 1].cells if first and usual > 1 else []
    names = _names(header, len(header))
    # A comma in a name would shift the names, so a row or the names must show the width.
    is_shown = any(len(row.cells) == len(names) for row in rows[first:])
    if len(names) <= usual or not (is_shown or all(map(_REMARKS.fullmatch, names[usual:]))):
        return layout
    rows[first:] = [
        row.padded(len(names)) if usual <= len(row.cells) < len(names) else row
        for row in rows[first:]
    ]
    return replace(_layout(records, rows, header_first), shortest=usual)


def _layout(records: list[Record], rows: list[Record], header_first: bool) -> Layout:
    body = _Body(rows)
    first = body.first_run(rows)
    header = rows[0] if header_first else _header(rows[:first], body)
    if header is None and body.may_be_names(rows[first]):
        header = rows[first]

    listed = [
        found[1]
        for row in records
        if row.line < rows[first].line and (found := _LISTED_NAME.match(_text(row)))
    ]
    if is_listed := len(listed) == body.width > 1 and (header is None or header.is_comment):
        header = None

    last = header
    for row in rows[rows.index(header) + 1 : first] if header else ():
        if not body.is_units(row):
            break
        last = row
    start = rows[first].line
    if last:  # a row may take up several lines
        start = next((row.line for row in records if row.line > last.line), last.line + 1)
    below = [row for row in rows if row.line >= (header.line + 1 if header else start)]
    even = [len(row.cells) == body.width for row in below if not row.is_comment]
    while even and not even[-1]:  # notes may follow
        even.pop()
    fits = header is not None and body.fits(header)
    above = [row for row in records if row.filled and row.line < start]
    names = _stacked_names(header, above, body) if header else []
    is_even = all(even) and (header is None or len(names) == body.width or "" in header.cells)
    if is_listed:
        names = listed
    elif header and len(names) == body.width - 1 and body.has_row_names(header):
        names.insert(0, "")
    return Layout(
        names + [""] * (body.width - len(names)),
        header,
        start,
        above,
        list(body.shapes),
        fits,
        sum(even) - 2 * even.count(False) + (2 - header.is_comment if header and fits else 0),
        is_even,
        len(names) or body.width,
    )


def _stacked_names(header: Record, above: list[Record], body: "_Body") -> list[str]:
    """The header's names, with those of the next row where one name spans several columns."""
    rows = {row.line: _names(row.cells, body.width) for row in above}
    names = rows[header.line]
    upper, lower = rows.get(header.line - 1, []), rows.get(header.line + 1, [])
    spanned = [j for j in body.live[1:] if not "".join(names[j : j + 1])]
    if spanned and all("".join(lower[j : j + 1]) for j in spanned) and _share_of_units(lower) < 0.5:
        upper, names = names, [own or over for own, over in zip_longest(lower, names, fillvalue="")]
    counts = Counter(names)
    groups: Iterable[str] = accumulate(upper + [""] * len(names), lambda left, own: own or left)
    full = [
        f"{group} {name}".strip() if name and counts[name] > 1 else name
        for group, name in zip(groups, names)
    ]
    return full if len(set(full)) > len(set(names)) else list(names)


def _text(row: Record) -> str:
    return " ".join(" ".join(map(str, row.cells)).split())


@lru_cache(maxsize=4096, typed=True)
def shape(cell: Any) -> str:
    """A gap, a word, or for a value its sort: "date", or the unit of a number."""
    if is_gap(cell):
        return _GAP
    found = numeral(cell.lstrip("<>≤≥= ") if isinstance(cell, str) else cell)  # it may be censored
    return found.unit if found else "date" if moment(cell) else _WORD


def is_value(cell: Any) -> bool:
    return shape(cell) not in (_GAP, _WORD)


def is_rule(row: Record) -> bool:
    """A row of dashes or the like."""
    text = "".join(map(str, row.cells))
    return _RULE.fullmatch(text) is not None and any(len(str(cell)) > 2 for cell in row.cells)


class _Body:
    """What rows of data look like, judged by the later of the first rows."""

    def __init__(self, rows: list[Record]) -> None:
        late = [row for row in rows if not row.is_comment][-2 * _SAMPLE_ROWS :] or rows
        with_values = [row for row in late if any(map(is_value, row.cells))]
        widths = Counter(len(row.cells) for row in with_values or late)
        self.width = max(reversed(widths), key=widths.__getitem__)
        even = [row.cells for row in late if len(row.cells) == self.width]
        valued = [i for i, cells in enumerate(even) if any(map(is_value, cells))]
        even = even[: valued[-1] + 1] if valued else even  # notes may follow
        self.sample = sample = even[len(even) // 2 :]

        self.shapes: dict[int, set[str]] = {}  # of the values in each column that holds values
        self.live, self.full = list[int](), list[int]()  # columns mostly, and always, filled
        self.labels = {
            (j, cell)
            for cells in sample
            if any(map(is_value, cells))
            for j, cell in enumerate(cells)
        }
        # A word that rows of different sorts share is data. A repeated header is always the same.
        shared = Counter(cell for cells in set(map(tuple, sample)) for cell in enumerate(cells))
        self.labels |= {cell for cell, n in shared.items() if n > 1}
        for j, cells in enumerate(zip(*sample)):
            values = [shape(cell) for cell in cells if is_value(cell)]
            words = Counter(cell for cell in cells if shape(cell) == _WORD)
            if values and len(values) >= len(words):
                self.shapes[j] = set(values)
            self.labels |= {(j, word) for word, n in words.items() if n > 1 + len(cells) / 5}
            self.live += [j] * (2 * cells.count("") < len(cells))
            self.full += [j] * ("" not in cells)

    def count(self, row: Record) -> tuple[int, int]:
        """How many cells, in the columns of values, are such values; and how many are strange."""
        shapes = [(j, shape(cell)) for j, cell in enumerate(row.cells) if j in self.shapes]
        values = sum(each in self.shapes[j] for j, each in shapes)
        return values, sum(each != _GAP for _, each in shapes) - values

    def has_label(self, row: Record) -> bool:
        return any(
            shape(cell) == _WORD and (j, cell) in self.labels for j, cell in enumerate(row.cells)
        )

    def first_run(self, rows: list[Record]) -> int:
        """The position of the first of several rows that are plainly data."""

        def is_data(i: int) -> bool:
            row = rows[i]
            if len(row.cells) != self.width or any(row.cells[j] == "" for j in self.full):
                return False
            values, strange = self.count(row)
            return not self.shapes or (values > 0 and not strange)

        candidates = [i for i, row in enumerate(rows) if not row.is_comment]
        best: list[int] = []
        for is_run, run in groupby(candidates, is_data):
            if is_run and len(best := max(best, list(islice(run, 3)), key=len)) == 3:
                break
        return best[0] if best else 0

    def fits(self, row: Record) -> bool:
        """Whether it has a cell for each column. That of row labels may be empty."""
        names = _names(row.cells, self.width)
        is_full = all(j < len(names) and names[j] for j in self.live[1:])
        return is_full and len(names) <= self.width and (len(self.live) > 1 or bool(names))

    def has_row_names(self, header: Record) -> bool:
        """Whether the header is short because, as R writes it, the first column has no name."""
        is_short = len(header.cells) < self.width and self.width - 1 in self.live
        first = {cells[0] for cells in self.sample}
        is_measured = any(re.fullmatch(r"-?\d*[.,]\d+", str(cell)) for cell in first)
        return is_short and len(first) == len(self.sample) and not is_measured

    def may_be_names(self, row: Record) -> bool:
        """Of a row that looks like data, such as "site,2019,2020" or pandas' "0,1,2"."""
        is_count = [str(cell) for cell in row.filled] == list(map(str, range(len(row.filled))))
        has_word = any(shape(cell) == _WORD for cell in row.cells)
        return is_count or not self.shapes or (has_word and not self.has_label(row))

    def is_units(self, row: Record) -> bool:
        values, strange = self.count(row)
        if is_rule(row) or set(row.cells) == {"", "-"} or (row.is_comment and not values):
            return True
        if not strange or self.has_label(row):
            return False
        words = [cell for cell in row.cells if str(cell) != "1"]  # which may be either
        return strange > max(values, 1) or (strange >= values and _share_of_units(words) >= 0.5)


def _header(above: list[Record], body: _Body) -> Record | None:
    worded = [
        row
        for row in above
        if any(not is_value(cell) and re.search(r"\w", str(cell)) for cell in row.cells)
        or body.count(row)[1]
    ]
    fitting = [row for row in worded if body.fits(row)]
    names = [row for row in fitting if _is_names(row, body)]
    if not names:  # numbers among the names, R's missing first name, or names for only some
        loose = [row for row in worded if not row.is_comment and not body.count(row)[0]]
        partial = [row for row in loose if len(row.filled) >= min(2, body.width - 1)]
        return (
            fitting[0]
            if fitting
            else max(reversed(partial), key=lambda row: len(row.filled), default=None)
        )
    header = names.pop()
    lines = {row.line for row in above}
    while names and lines.issuperset(range(names[-1].line, header.line)):
        if not _heads(names[-1], header, body.width):
            break
        header = names.pop()
    return next(row for row in above if row.cells == header.cells)  # it may be repeated


def _is_names(row: Record, body: _Body) -> bool:
    values, strange = body.count(row)
    has_gaps_only = all(map(is_gap, row.cells))
    return (strange > values or not values) and not has_gaps_only and not body.has_label(row)


def _heads(upper: Record, lower: Record, width: int) -> bool:
    """Of two rows that could be the header, whether it is `upper`, with units or notes below."""
    names, cells = (list(filter(None, _names(row.cells, width))) for row in (upper, lower))
    if len(set(names)) < len(names) or names[0].endswith(":") or len(names) < len(cells):
        return False
    share = _share_of_units(cells)
    least = 0.6 if upper.is_comment > lower.is_comment else 0.5
    if share >= least and share >= _share_of_units(names):
        return True
    if any(map(is_value, names)) or upper.is_comment != lower.is_comment:
        return False
    if width == 1:
        return " " not in names[0]
    return len(set(cells)) < len(cells) or (width >= 5 and not upper.is_comment)


def _share_of_units(cells: Iterable[Any]) -> float:
    units = [
        len(text := str(cell)) < 40 and bool(_UNIT.fullmatch(text))
        for cell in cells
        if not is_gap(cell)
    ]
    return sum(units) / max(len(units), 1)


def _names(cells: list[Any], width: int) -> list[str]:
    """Without a comment's mark, or empty cells at the end."""
    names = [" ".join(str(cell).split()) for cell in cells]
    if len(names) > width and names[0] in ("#", "##", "%", "//", "!", ";") and names[-1]:
        del names[0]
    elif names:
        names[0] = names[0].lstrip("# ") or names[0]
    while names and not names[-1]:
        names.pop()
    return names
