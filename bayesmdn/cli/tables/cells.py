"""A file's cells, and the columns of numbers, dates and labels that they mean."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from bayesmdn._core.types import Array
from bayesmdn.cli.terminal import tell
from bayesmdn.data.cells import as_text, quote
from bayesmdn.data.dates import ORDERS
from bayesmdn.data.labels import commonest_spellings
from bayesmdn.data.numerals import DAYS, TRUTH, marks_shown, numeral
from bayesmdn.data.spelling import (
    SHEET_ERRORS,
    CellKind,
    ColumnReader,
    Spelling,
    is_gap,
    kind_of,
    sample_cells,
)

_ROWS_TO_JUDGE = 200


@dataclass(eq=False)
class Source:
    """What the chunks of one file share: what was given, what is settled and what was said."""

    given: Spelling
    missing: dict[str, tuple[str, ...]] = field(default_factory=dict)  # for single columns
    aside: Collection[str] = ()  # columns with no name, or beyond an empty one
    settled: dict[str, Spelling] = field(default_factory=dict)
    words: dict[int, str] = field(default_factory=dict)  # taken for a gap on this line alone
    notes: list[str] = field(default_factory=list)
    said: set[str] = field(default_factory=set)


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows of a file before their columns have types, so that an unused column stops nothing."""

    path: Path
    raw: pd.DataFrame
    lines: Array  # of each row, from 1
    source: Source
    start: int = 0  # the number of rows before these
    has_types: bool = False  # as Parquet has

    def table(self, names: Iterable[str], *, labels: Collection[str] = ()) -> pd.DataFrame:
        """These columns, each as what it holds unless it is in `labels`."""
        columns = {
            name: self.column(name, "category" if name in labels else None) for name in names
        }
        return pd.DataFrame(columns, index=self.raw.index, copy=False)

    def kept(self, names: Iterable[str]) -> pd.DataFrame:
        """These columns exactly as they are written."""
        table = self.raw[list(names)]
        return table if self.has_types else table.map(str).astype(object).mask(table == "")

    def kind(self, name: str) -> CellKind:
        column = self.raw[name]
        kind = kind_of(column, self._known(name, None).missing)
        if kind == "number" and re.fullmatch(r"(19|20)(\d\d){3,6}", first := str(column.iloc[0])):
            form = "%Y%m%d%H%M%S"[: len(first) - 2]
            days = pd.to_datetime(as_text(column).dropna(), format=form, errors="coerce")
            return "date" if days.notna().all() and days.nunique() > 2 else kind
        return kind

    def column(
        self, name: str, kind: CellKind | None = None, trained: Spelling | None = None
    ) -> pd.Series:
        """A column as `kind`, or as what it holds. `trained` is how a fit's own file wrote it."""
        known, cells = self._known(name, trained), self.raw[name]
        is_declared = kind is not None or isinstance(cells.dtype, pd.CategoricalDtype)
        if (kind := kind or self.kind(name)) == "category":
            self.source.settled[name] = Spelling(missing=known.missing, encoding=known.encoding)
            text = as_text(cells)
            text = text.mask(text.isin((*SHEET_ERRORS, *known.missing)), None).rename(name)
            return text if is_declared else self._merged(text)
        reader = ColumnReader(f"column {name!r}", known, self.lines)
        values, spelling = reader.read(cells, kind)
        self._settle(name, spelling)
        for word in set(spelling.missing) - set(known.missing):
            self._check_not_heading(cells, word)
        return pd.Series(values, name=name, copy=False)

    def groups(self, name: str) -> pd.Series:
        """A column as numbers if it plainly holds them, and otherwise as labels."""
        labels = self.column(name, "category")
        found = (numeral(label) for label in labels.dropna().unique() if not is_gap(label))
        if all(each and each.unit in ("", TRUTH) for each in found):
            numbers = self.column(name, "number")
            if self.source.settled[name].unit == TRUTH or self.raw[name].dtype.kind == "b":
                return numbers.astype("boolean")
            is_whole = (numbers.dropna() % 1 == 0).all() and numbers.abs().max() < 2**53
            return numbers.astype("Int64") if is_whole else numbers
        return self._merged(labels)

    def _merged(self, text: pd.Series) -> pd.Series:
        """Labels, each in its commonest spelling."""
        usual = commonest_spellings(text)
        for label, other in list(usual.items())[:3]:
            self.source.notes.append(f"{label!r} as {other!r} in {text.name!r}")
        return text.mask(text.isin(usual), text.map(usual)) if usual else text

    def tell_assumptions(self) -> None:
        """One line of all that was assumed and is not yet said; none for a plain file."""
        given, columns = self.source.given, defaultdict(list)
        for name, spelling in self.source.settled.items():
            codes = (*given.missing, *self.source.missing.get(name, ()))
            unit = spelling.unit
            findings = [
                unit == DAYS and "times as days",
                unit not in ("", DAYS, TRUTH) and f"the unit {unit!r} dropped",
                spelling.order and not given.order and f"dates with the {ORDERS[spelling.order]}",
                *(f"{word!r} as missing" for word in spelling.missing if word not in codes),
            ]
            if spelling.decimal == "," != given.decimal:
                self.source.notes.append("decimal commas")
            elif spelling.decimal == "." != given.decimal and self._has_commas(name):
                findings.append("commas between thousands")
            for finding in filter(None, findings):
                columns[finding].append(name)
        notes = [*self.source.notes, *(f"{k} in {quote(v, 3)}" for k, v in columns.items())]
        if new := [note for note in dict.fromkeys(notes) if note not in self.source.said]:
            self.source.said.update(new)
            tell(f"Read {self.path}, assuming: {'; '.join(new)}.")

    def _has_commas(self, name: str) -> bool:
        cells = self.raw[name].iloc[:_ROWS_TO_JUDGE]
        return any(re.search(r"\d,\d{3}", cell) for cell in cells if isinstance(cell, str))

    @cached_property
    def _decimal(self) -> str | None:
        """The decimal mark, if the file's numbers show one and only one."""
        shown = set()
        for _, column in self.raw.iloc[:_ROWS_TO_JUDGE].items():
            if column.dtype.kind == "O":
                numerals = [numeral(cell) for cell in sample_cells(column)]
                if 2 * numerals.count(None) < len(numerals):
                    shown |= marks_shown(filter(None, numerals))
        return shown.pop() if len(shown) == 1 else None

    def _known(self, name: str, trained: Spelling | None) -> Spelling:
        """Options come first, then the file's other rows and columns, then the fit's own file."""
        given, trained = self.source.given, trained or Spelling()
        earlier = self.source.settled.get(name, Spelling())
        if given.delimiter in (",", ";") and trained.delimiter not in (None, given.delimiter):
            trained = replace(trained, decimal=None)  # saved in another country's style
        codes = given.missing, self.source.missing.get(name, ()), earlier.missing, trained.missing
        return replace(
            given,
            decimal=given.decimal or earlier.decimal or self._decimal or trained.decimal,
            order=given.order or earlier.order or trained.order,
            zone=trained.zone or earlier.zone,
            missing=tuple(dict.fromkeys(code for each in codes for code in each)),
        )

    def _check_not_heading(self, cells: pd.Series, word: str) -> None:
        """Lone words that differ along a line head another table; they are no gaps."""
        lines = self.lines[(cells == word).to_numpy(dtype=bool, na_value=False)]
        if len(lines) == 1 and (other := self.source.words.setdefault(lines[0], word)) != word:
            raise ValueError(
                f"Line {lines[0]} has {other!r} and {word!r} in place of values, as if another "
                "table began there. Keep one table in the file, or name them with --missing."
            )

    def _settle(self, name: str, spelling: Spelling) -> None:
        """Refuse cells that contradict an option, or the way that earlier rows were read."""
        earlier = self.source.settled.get(name, Spelling())
        for key, option in ("decimal", "--decimal"), ("order", "--dates"):
            found, given = getattr(spelling, key), getattr(self.source.given, key)
            if (used := given or getattr(earlier, key)) not in (None, found):
                cause = "it is" if given else "earlier rows were read with"
                raise ValueError(
                    f"Lines {self.lines[0]} to {self.lines[-1]} of column {name!r} need "
                    f"{option} {found!r}, but {cause} {used!r}."
                )
        self.source.settled[name] = spelling
