"""One cell as a number, however it is written: 1.234,5 or $(12) or 26 kg or 13:30."""

import datetime as dt
import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

DAYS, TRUTH = "days", "true or false"  # the units of times and durations, and of Booleans
LONGEST_VALUE = 60  # characters; longer text is never matched against a pattern

_PLAIN = str.maketrans(
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width characters
    | {ord(mark): ord(plain) for mark, plain in zip("−–—’\xa0\u202f\u2009", "---'   ")}
)
_NUMBER = re.compile(
    r"(?P<before>[-+( ]*(?:(?:[A-Z]{0,2}\$|[€£¥₹₩₽]|USD|EUR|GBP|CHF)[-+( ]*)?)"
    r"(?P<digits>\d(?:[\d.,' ]*\d)?\.?|[.,]\d+)(?:(?:[eE]|[dD](?=[-+]))(?P<power>[-+]?\d+))?"
    r" ?(?P<unit>(?:[^\W\d_]|[%‰°℃℉$€£¥₹₩₽])[^\d()]{0,11}?(?:(?<=[ms])[-^]?[123])?)?"
    r"(?P<after> ?[-)])?[*#†‡]{0,3}"  # the marks of footnotes
)
_POINTED = re.compile(r"-?[0-9]+\.([0-9]{1,2}|[0-9]{4,})")
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(?:,\d\d)*(?:[,' ]\d{3})+)(?:\.(\d*))?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d*))?"),
}
_HEMISPHERES = {"°S": "°N", "° S": "° N", "°W": "°E", "° W": "° E"}
_CLOCK = re.compile(
    r"(?:(-?\d{1,6}) days?,? )?([-+]?)(\d{1,6})(?::([0-5]\d)(?::([0-6]\d(?:[.,]\d+)?))?)?"
    r"(?: ?([ap])\.?m\.?)?",
    re.IGNORECASE,
)
_DURATION = re.compile(r"(?:[\d.]+ ?[dhms][a-z]* ?){2,4}|P(?=.*\d)(?:\d+D)?T(?:[\d.]+[HMS])+")


class Numeral(NamedTuple):
    """A cell's value under each decimal mark, or NaN where it cannot have that mark."""

    point: float
    comma: float
    unit: str = ""

    @property
    def is_ambiguous(self) -> bool:
        return abs(self.point - self.comma) > 0

    def value(self, decimal: str | None) -> float:
        first, second = (self.comma, self.point) if decimal == "," else (self.point, self.comma)
        return second if math.isnan(first) else first


def plain_text(cell: str) -> str:
    """With ordinary digits, signs and spaces."""
    return " ".join((cell if cell.isascii() else cell.translate(_PLAIN)).split())


def numeral(cell: Any) -> Numeral | None:
    """None if the cell is no number, Boolean, time of day or duration."""
    if isinstance(cell, dt.timedelta | np.timedelta64):
        return _exactly(cell / pd.Timedelta(days=1), DAYS)
    if isinstance(cell, int | float | np.number) and not isinstance(cell, bool | complex):
        return _exactly(float(cell))
    text = plain_text(str(cell))
    if len(text) > LONGEST_VALUE:
        return None
    if _POINTED.fullmatch(text):  # the commonest, quickly
        return Numeral(float(text), math.nan)
    if (word := text.lower()) in ("true", "false"):
        return _exactly(float(word == "true"), TRUTH)
    if word.lstrip("+-") in ("inf", "infinity", "∞"):
        return _exactly(-math.inf if word[0] == "-" else math.inf)
    if (":" in text or word.endswith(("am", "pm"))) and (time := clock(text)) is not None:
        return numeral(time)
    if match := _NUMBER.fullmatch(text):
        return _number(match)
    try:
        return numeral(pd.Timedelta(text)) if _DURATION.fullmatch(text) else None
    except (ValueError, OverflowError):
        return None


def clock(text: str) -> dt.timedelta | None:
    """Hours first: 13:30, 1:30:05 pm, 36:00 or "1 day, 4:00:00"."""
    if not (match := _CLOCK.fullmatch(text)):
        return None
    days, sign, hours, minutes, seconds, half = match.groups("")
    if half and not 1 <= int(hours) <= 12:
        return None
    time = dt.timedelta(
        hours=int(hours) % 12 + 12 * (half in "pP") if half else int(hours),
        minutes=int(minutes or 0),
        seconds=float(seconds.replace(",", ".") or 0),
    )
    return dt.timedelta(days=int(days or 0)) + (-time if sign == "-" else time)


def marks_shown(numerals: Iterable[Numeral]) -> set[str]:
    """The decimal marks that some of these cannot do without."""
    return {
        "," if math.isnan(each.point) else "."
        for each in numerals
        if math.isnan(each.point) != math.isnan(each.comma)
    }


def usual_mark(numerals: list[Numeral], delimiter: str | None) -> str | None:
    """The likely mark of a column in which every mark is like that of 1,234; None if in doubt."""
    marked = [each for each in numerals if each.is_ambiguous]
    has_commas = any(abs(each.point) > abs(each.comma) for each in marked)
    # Beside 400 and 950, 1,200 is more likely 1200 than 1.2.
    largest = max(min(abs(each.point), abs(each.comma)) for each in marked)
    bare = {abs(each.point) for each in numerals if each.point == each.comma} - {0}
    are_thousands = len(bare) > 1 and largest < min(bare) and 100 <= max(bare) < 1000
    if delimiter == "," or (has_commas and are_thousands):
        return "."
    if has_commas:
        return "," if delimiter == ";" else None
    return None if are_thousands or delimiter == ";" else "."


def _number(match: re.Match[str]) -> Numeral | None:
    signs = re.sub(r"[^-+()]", "", match["before"] + (match["after"] or ""))
    if signs not in ("", "+", "-", "()"):
        return None
    values = []
    for pattern in _DIGITS.values():
        if parts := pattern.fullmatch(match["digits"]):
            whole = re.sub(r"\D", "", parts[1])
            size = float(f"0{whole}.{parts[2] or 0}e{match['power'] or 0}")
            values.append(size if signs in ("", "+") else -size)
        else:
            values.append(math.nan)
    unit = (match["before"].strip("-+( ") + (match["unit"] or "")).strip()
    if unit in _HEMISPHERES:
        unit, values = _HEMISPHERES[unit], [-value for value in values]
    return None if all(map(math.isnan, values)) else Numeral(values[0], values[1], unit)


def _exactly(value: float, unit: str = "") -> Numeral:
    return Numeral(value, value, unit)
