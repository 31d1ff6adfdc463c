"""What a column holds, and how it is written: settled from its cells, and kept for later tables."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NoReturn, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesmdn._core.types import Array
from bayesmdn.data.cells import as_numbers, name_rows
from bayesmdn.data.dates import ORDERS, Moment, likely_orders, moment, possible_orders, zone_name
from bayesmdn.data.numerals import Numeral, marks_shown, numeral, plain_text, usual_mark

CellKind = Literal["number", "date", "category"]

SPELLINGS = "bayesmdn.spellings"  # the key in `DataFrame.attrs` of how a table's file was written
SHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#NV", "#WERT!", "#BEZUG!", "#ZAHL!"),
)

_GAPS = ("", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "<na>", "missing", "\\n")
_GAP_CODES = (*SHEET_ERRORS, "MM")  # MM is that of buoys, and mm is a unit
_GAP_MARKS = re.compile(r"[-.?*#_/]+")
_PLAIN_NUMBER = re.compile(r"-?\d{1,20}([.,]\d{1,30})?(e[-+]?\d+)?")
_MULTIPLIERS = ("%", "‰", "k", "K", "m", "M", "B", "bn")
_SAMPLE_ROWS, _RUN = 500, 25  # in runs, since picking single rows copies an Arrow column
_MOST_NUMBERED_LABELS = 20


@dataclass(frozen=True)
class Spelling:
    """How a column is written. None is what nothing has settled."""

    decimal: str | None = None
    delimiter: str | None = None  # of its file, which says what a decimal mark may be
    unit: str = ""
    order: str | None = None  # of day, month and year
    zone: str | None = None  # of times that name none
    missing: tuple[str, ...] = ()  # words and numbers, beside the usual words
    encoding: str | None = None  # of its file, if the user named it

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**{**state, "missing": tuple(map(str, state.get("missing", ())))})


def is_gap(cell: Any, missing: Collection[str] = ()) -> bool:
    """Whether a cell among numbers or dates stands for a missing value."""
    if not isinstance(cell, str):
        return cell is None or pd.isna(cell) is True
    if cell[-1:].isdigit() and not missing:
        return False
    text = plain_text(cell)
    is_usual = text.lower() in _GAPS or text in _GAP_CODES or _GAP_MARKS.fullmatch(text)
    return bool(is_usual) or text in missing


def kind_of(column: Any, missing: Collection[str] = ()) -> CellKind:
    """How to read a column (n,). Text that holds quantities is no category, however it is spelt."""
    dtype = column.dtype
    is_dictionary = isinstance(dtype, pd.ArrowDtype) and pa.types.is_dictionary(dtype.pyarrow_dtype)
    if is_dictionary or isinstance(dtype, pd.CategoricalDtype):
        return "category"
    if dtype.kind in "biufcm":
        return "number"
    if dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype):
        return "date"
    counts = sample_cells(pd.Series(column), missing)
    if all(_PLAIN_NUMBER.fullmatch(str(cell)) for cell in counts):
        return "number"
    numerals = {cell: found for cell in counts if (found := numeral(cell))}
    dates = [cell for cell in counts if cell not in numerals and moment(cell)]
    words = counts.keys() - numerals.keys() - set(dates)

    def mostly(cells: Collection[Any]) -> bool:
        return 2 * sum(counts[cell] for cell in cells) > counts.total()

    def prevail(cells: Collection[Any]) -> bool:
        if len(cells) < 2:
            return len(cells) == len(counts)
        return mostly(cells) or len(words) == 1 or len(cells) > max(10, 2 * len(words))

    if len(dates) >= len(numerals) and prevail(dates):
        return "date"
    if len(_units(numerals.values()) - {""}) <= 1 and prevail(numerals):
        return "number"
    # Labels such as 1st and 10-14 are few, and recur. Other such text is refused when read.
    numbered = [cell for cell in counts if re.match(r"\W{0,2}\d", str(cell))]
    most = min(_MOST_NUMBERED_LABELS, max(2, 0.6 * counts.total()))
    if not mostly(numbered) or len(numbered) <= most:
        return "category"
    return "date" if moment(str(numbered[0]).rpartition(" ")[0]) else "number"  # in a strange zone


def sample_cells(column: pd.Series, missing: Collection[str] = ()) -> Counter[Any]:
    """Some hundreds of cells that are not gaps, from the whole column, with their counts."""
    if len(column) > _SAMPLE_ROWS:
        starts = np.linspace(0, len(column) - _RUN, _SAMPLE_ROWS // _RUN, dtype=int)
        runs = pd.concat([column.iloc[start : start + _RUN] for start in starts])
        if len(counts := sample_cells(runs, missing)) > 1:
            return counts
    positions, distinct = _distinct(column)
    sizes = np.bincount(positions[positions >= 0]).tolist()
    return Counter({cell: n for cell, n in zip(distinct, sizes) if not is_gap(cell, missing)})


def as_days(dates: pd.Series) -> Array:
    """What `ColumnReader` made of dates, (n,), as days since 1970 in UTC; NaN where missing."""
    days = (dates - pd.Timestamp("1970-01-01", tz="UTC")) / pd.Timedelta(days=1)
    return days.to_numpy(dtype=np.float64, na_value=np.nan)


@dataclass(frozen=True)
class ColumnReader:
    """Reads numbers or dates. What the cells show comes first, and `known` settles the rest.

    In a file, whose rows have `lines`, one word among the values stands for a missing value.
    """

    subject: str
    known: Spelling = field(default_factory=Spelling)
    lines: Array | None = None

    def read(self, column: Any, kind: CellKind) -> tuple[Any, Spelling]:
        """The column (n,) as float64 or as times in UTC, and how it was written."""
        if kind == "date":
            return self._dates(pd.Series(column))
        if column.dtype.kind in "biufcm":
            numbers = as_numbers(column, self.subject, finite=False)
            spelling = self.known
        elif (plain := self._plain_numbers(pd.Series(column))) is not None:
            numbers, spelling = plain, replace(self.known, unit="")
        else:
            numbers, spelling = self._numbers(pd.Series(column))
        if codes := [found.value(".") for word in spelling.missing if (found := numeral(word))]:
            numbers = np.where(np.isin(numbers, codes), np.nan, numbers)
        return numbers, spelling

    def _plain_numbers(self, column: pd.Series) -> Array | None:
        """The quick way, for text with no unit, no thousands and no doubt."""
        with suppress(pa.ArrowException):
            text = _arrow_text(column)
            if self.known.decimal != ".":
                text = _translated(text, b".,", b"?." if self.known.decimal else b"??")
            return _cast(text, pa.float64()).to_numpy()
        return None

    def _numbers(self, column: pd.Series) -> tuple[Array, Spelling]:
        positions, distinct = _distinct(column)
        found, spelling = self._values(column, positions, distinct, numeral, "numbers")
        numerals = list(found.values())

        units = _units(numerals)
        # Bare numbers may stand among those with a unit, unless that could be a factor or a slip.
        counts = Counter(each.unit for each in numerals if each.value(".") != 0)
        unit = max(counts, key=counts.__getitem__, default="")
        if len(units) > 1 and (len(units - {""}) > 1 or unit in ("", *_MULTIPLIERS)):
            odd = [i for i, each in found.items() if each.unit != unit and each.value(".") != 0]
            self._refuse(
                f"The numbers of {self.subject} differ in their units, as in "
                f"{self._rows(column, positions, odd)}. Write them in one unit.",
                labels=True,
            )

        shown = marks_shown(numerals)
        decimal = shown.pop() if len(shown) == 1 else spelling.decimal
        doubtful = [i for i, each in found.items() if each.is_ambiguous]
        if doubtful and not decimal:
            decimal = None if shown else usual_mark(numerals, spelling.delimiter)
        if doubtful and not decimal:
            self._refuse(
                f"In {self.subject}, the mark in {self._rows(column, positions, doubtful)} may "
                "be a decimal mark or may separate thousands.",
                "Name the decimal mark: --decimal ',' or --decimal '.'.",
                "Write plain numbers: a decimal point, and no thousands separators.",
            )
        numbers = np.full(len(distinct) + 1, np.nan)
        numbers[list(found)] = [each.value(decimal) for each in numerals]
        return numbers[positions], replace(spelling, decimal=decimal, unit=unit)

    def _dates(self, column: pd.Series) -> tuple[pd.Series, Spelling]:
        if isinstance(column.dtype, pd.PeriodDtype):
            column = column.dt.to_timestamp()
        if column.dtype.kind != "M":
            with suppress(pa.ArrowException):  # the quick way, for ISO dates with no zone
                column = _cast(_arrow_text(column), pa.timestamp("us")).to_pandas()
        if column.dtype.kind != "M":
            return self._written_dates(column)
        if isinstance(column.dtype, pd.ArrowDtype):
            column = pa.array(column).to_pandas(date_as_object=False)
        if column.dt.tz is None or column.isna().all():
            return _in_utc(column.dt.tz_localize(None), self.known.zone), self.known
        zone = self.known.zone or zone_name(column.dropna().iloc[-1])
        return column.dt.tz_convert("UTC"), replace(self.known, zone=zone)

    def _written_dates(self, column: pd.Series) -> tuple[pd.Series, Spelling]:
        positions, distinct = _distinct(column)
        found, spelling = self._values(column, positions, distinct, _moment_or_serial, "dates")
        order = spelling.order
        if doubtful := {i: each for i, each in found.items() if each.needs_order}:
            orders = possible_orders(moments := list(doubtful.values()))
            if order not in orders:
                has_dots = re.search(r"\d\.\d\d?\.\d", str(distinct[min(doubtful)])) is not None
                orders = likely_orders(moments, orders, has_dots)
                order = orders[0]
                if wrong := [i for i, each in doubtful.items() if order not in each.days]:
                    self._refuse(
                        f"Other dates of {self.subject} have the {ORDERS[order]}, but not those in "
                        f"{self._rows(column, positions, wrong)}. Write them all in one order."
                    )
                if any(len({each.days.get(other) for other in orders}) > 1 for each in moments):
                    self._refuse(
                        f"The dates of {self.subject} may have the "
                        f"{' or the '.join(ORDERS[each] for each in orders)}, as in "
                        f"{self._rows(column, positions, list(doubtful)[:2])}.",
                        f"Say which: {' or '.join(f'--dates {each}' for each in orders)}.",
                        "Convert the column with pandas.to_datetime(column, format=...).",
                    )
        local = np.full(len(distinct) + 1, np.datetime64("NaT", "us"))
        offsets = np.full(len(local), np.timedelta64("NaT", "us"))
        zone = spelling.zone
        for i, each in found.items():
            local[i] = stamp = each.days[order or "ymd"] + each.time
            if each.zone:
                stamp = stamp.replace(tzinfo=each.zone)
                offsets[i], zone = stamp.utcoffset(), spelling.zone or zone_name(stamp)
        utc = _in_utc(pd.Series(local - offsets), None).fillna(_in_utc(pd.Series(local), zone))
        return utc.iloc[positions].reset_index(drop=True), replace(spelling, order=order, zone=zone)

    def _values(
        self, column: pd.Series, positions: Array, distinct: list[Any], parse: Any, what: str
    ) -> tuple[dict[int, Any], Spelling]:
        """What `parse` makes of each distinct cell that is not a gap."""
        missing = self.known.missing
        found = {i: parse(cell) for i, cell in enumerate(distinct) if not is_gap(cell, missing)}
        if unread := [i for i, value in found.items() if value is None]:
            word = plain_text(str(distinct[unread[0]]))
            is_one_word = len(unread) == 1 < len(found) and not re.search(r"\d", word)
            if self.lines is None or not is_one_word:
                zones = " Write a time zone as an offset, such as +01:00." * (what == "dates")
                self._refuse(
                    f"Expected {what} in {self.subject}, but found text in "
                    f"{self._rows(column, positions, unread)}. Correct those cells.{zones}",
                    "If they stand for missing values, name them with --missing.",
                    "Empty them if the value is missing.",
                    labels=True,
                )
            del found[unread[0]]
            missing = (*missing, word)
        return found, replace(self.known, missing=missing)

    def _rows(self, column: pd.Series, positions: Array, chosen: list[int]) -> str:
        return name_rows(np.isin(positions, chosen), column, self.lines)

    def _refuse(
        self, cause: str, in_file: str = "", in_python: str = "", *, labels: bool = False
    ) -> NoReturn:
        if labels:
            in_file += " An input that holds labels needs --categorical."
            in_python += " An input that holds labels needs the pandas dtype 'category'."
        remedy = in_python if self.lines is None else in_file
        raise ValueError(f"{cause} {remedy.strip()}".strip())


def _distinct(column: pd.Series) -> tuple[Array, list[Any]]:
    """Each row's position among the distinct cells, or -1 for a null; and those cells."""
    try:
        positions, distinct = pd.factorize(column)
    except (TypeError, pa.ArrowException):  # lists and the like
        positions, distinct = pd.factorize(column.map(str, na_action="ignore").astype(object))
    return positions, distinct.tolist()


def _arrow_text(column: pd.Series) -> Any:
    """Text as a chunked Arrow array. Raises if it is not all text."""
    if not isinstance(column.dtype, pd.StringDtype):
        raise pa.ArrowInvalid
    return pa.table({"text": pa.array(column, pa.large_string())})["text"]


def _translated(text: Any, old: bytes, new: bytes) -> Any:
    """With these bytes exchanged, several times quicker than by Arrow's `replace_substring`."""
    table, parts = bytes.maketrans(old, new), []
    for part in text.chunks:
        *marks, characters = part.buffers()
        buffers = [*marks, pa.py_buffer(bytes(characters or b"").translate(table))]
        parts.append(pa.Array.from_buffers(part.type, len(part), buffers, offset=part.offset))
    return pa.chunked_array(parts, text.type)


def _cast(text: Any, kind: Any) -> Any:
    """With the commonest gaps as nulls."""
    with suppress(pa.ArrowInvalid):
        return text.cast(kind)
    return pc.if_else(pc.is_in(text, pa.array(["", "NA"], text.type)), None, text).cast(kind)


def _units(numerals: Collection[Numeral]) -> set[str]:
    """Zero needs no unit, and a plural is no other unit."""
    units = {each.unit for each in numerals if each.value(".") != 0}
    return {
        unit for unit in units if not (len(unit) > 2 and unit[-1] == "s" and unit[:-1] in units)
    }


def _moment_or_serial(cell: Any) -> Moment | None:
    """A spreadsheet that has lost a date's format shows its days since 1900."""
    found = moment(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    serial = None if found else numeral(cell)
    if serial and not serial.unit and 10_000 < (days := serial.value(".")) < 80_000:
        return moment(dt.datetime(1899, 12, 30) + dt.timedelta(days=days))
    return found


def _in_utc(local: pd.Series, zone: str | None) -> pd.Series:
    summer = np.ones(len(local), dtype=bool)  # for the hour that comes twice
    zoned = local.dt.tz_localize(zone or "UTC", ambiguous=summer, nonexistent="shift_forward")
    return zoned.dt.tz_convert("UTC")
