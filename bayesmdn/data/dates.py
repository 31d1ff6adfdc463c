"""One cell as a date, however it is written, and the order of day and month in a column."""

import datetime as dt
import re
import zoneinfo
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from bayesmdn.data.numerals import LONGEST_VALUE, clock, plain_text

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)"
)
_FIELD = rf"(?:\d{{1,4}}(?:st|nd|rd|th)?|{_MONTH})"
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+)?"
    rf"(?P<day>{_FIELD}(?:[-/., ]{{1,2}}{_FIELD}){{1,2}}|\d{{8}}|\d\d?{_MONTH}\d{{2,4}}"
    r"|\d{4}[- ]?(?:q[1-4]|w\d\d)|q[1-4][- ]\d{4})"
    r"(?:(?:t|,? (?:at )?)(?P<time>\d[\d:.,]*(?: ?[ap]\.?m\b\.?)?) ?(?P<zone>[-+a-z][-+:/\w]*)?)?",
    re.IGNORECASE,
)
# In German, French, Spanish, Italian, Portuguese and Dutch, where English does not serve.
_OTHER_MONTHS = {
    word: month
    for month, words in {
        "jan": "januar jän janv janvier ene enero gen gennaio janeiro januari",
        "feb": "februar févr février febrero febbraio fev fevereiro februari",
        "mar": "mär märz mrz mars marzo março mrt maart",
        "apr": "avr avril abr abril aprile",
        "may": "mai mayo mag maggio maio mei",
        "jun": "juni juin junio giu giugno junho",
        "jul": "juli juil juillet julio lug luglio julho",
        "aug": "août ago agosto augustus",
        "sep": "septembre septiembre set settembre setembro",
        "oct": "okt oktober octobre octubre ott ottobre out outubro",
        "nov": "novembre noviembre novembro",
        "dec": "dez dezember déc décembre dic diciembre dicembre dezembro",
    }.items()
    for word in words.split()
}
_REWRITES: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(r" (\d\d:\d\d:\d\d(?: [A-Z]+)?) (\d{4})$"), r" \2 \1"),  # as `date` writes
    (re.compile(r"^(\d{8})((?:\d\d){1,3})$"), r"\1T\2"),
    (re.compile(r"^(\d{4})[年년] ?(\d+)[月월] ?(\d+)[日일] ?(?=\d|$)"), r"\1-\2-\3 "),
    (re.compile(r" de(?= )| $"), ""),
    (re.compile(r"[^\W\d_]{3,}"), lambda word: _OTHER_MONTHS.get(word[0].lower(), word[0])),
]
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])(1[0-4]|0?\d)(?::?([0-5]\d))?")
# Not BST, CST or IST, each of which names several zones.
_HOURS_EAST = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2}
_HOURS_EAST |= {"EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_HOURS_EAST |= {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
_CLEAR_FORMATS = (
    *("%Y %m %d", "%Y %b %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y"),
    *("%Y %m", "%m %Y", "%Y %b", "%b %Y", "%G w %V %u"),
)
_FORMATS = {
    "dmy": ("%d %m %Y", "%d %m %y"),
    "mdy": ("%m %d %Y", "%m %d %y"),
    "ymd": ("%y %m %d",),
}


class Moment(NamedTuple):
    days: dict[str, dt.datetime]  # under each order that gives a date
    time: dt.timedelta = dt.timedelta()
    zone: dt.tzinfo | None = None

    @property
    def needs_order(self) -> bool:
        return len(self.days) < len(ORDERS) or len(set(self.days.values())) > 1


def moment(cell: Any) -> Moment | None:
    """None if the cell is no date. Text in a time zone that is not known is none."""
    if isinstance(cell, dt.datetime):
        return Moment(dict.fromkeys(ORDERS, cell.replace(tzinfo=None)), zone=cell.tzinfo)
    if len(text := plain_text(str(cell))) > LONGEST_VALUE:
        return None
    for pattern, usual in _REWRITES:
        text = pattern.sub(usual, text)
    match = _DATE.fullmatch(text)
    if not match or not (days := _days(match["day"].lower())):
        return None
    written = re.sub(r"^(\d\d)\.?(\d\d)(\d\d)?\b", r"\1:\2:\3", match["time"] or "0")
    time, zone = clock(written.rstrip(":")), _zone(match["zone"]) if match["zone"] else None
    if time is None or time > dt.timedelta(days=1) or (match["zone"] and zone is None):
        return None
    return Moment(days, time, zone)


def possible_orders(moments: list[Moment]) -> list[str]:
    """The orders under which the most of these are dates."""
    counts = {order: sum(order in each.days for each in moments) for order in ORDERS}
    return [order for order, count in counts.items() if count == max(counts.values())]


def likely_orders(moments: list[Moment], orders: list[str], has_dots: bool) -> list[str]:
    """Those of the possible `orders` that neither the spacing of the dates nor custom rules out."""
    steps = {}
    for order in orders:
        days = {each.days[order].toordinal() for each in moments if order in each.days}
        steps[order] = np.diff(sorted(days))
    if min(map(len, steps.values())) >= 12:  # months, say, would otherwise come in yearly bursts
        unevenness = {order: step.max() / step.min() for order, step in steps.items()}
        if (least := min(unevenness.values())) <= 4:
            orders = [order for order in orders if unevenness[order] < 10 * least]
    if has_dots and "dmy" in orders:
        return ["dmy"]
    # A year of two digits is seldom first, unless the dates then lie much closer together.
    others = [order for order in orders if order != "ymd"]
    if "ymd" in orders and any(steps[order].sum() <= 4 * steps["ymd"].sum() for order in others):
        return others
    return orders


def zone_name(stamp: dt.datetime) -> str:
    """A name for the time zone of `stamp` that pandas reads."""
    named = getattr(stamp.tzinfo, "key", None) or getattr(stamp.tzinfo, "zone", None)
    return named or str(dt.timezone(stamp.utcoffset() or dt.timedelta()))


@lru_cache(maxsize=4096)
def _days(text: str) -> dict[str, dt.datetime]:
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text)
    text = re.sub(r"q([1-4])", lambda quarter: f" {3 * int(quarter[1]) - 2} ", text)
    fields = [field[:3] if field.isalpha() else field for field in re.findall(r"\d+|[a-z]+", text)]
    fields = [field for field in fields if field not in ("st", "nd", "rd", "th")]
    if "w" in fields:
        fields.append("1")
    elif re.fullmatch(r"[a-z]+-\d\d", text):  # Excel's month and year
        fields.insert(0, "1")
    elif len(fields) == 2 and max(map(len, fields)) == 3 and any(map(str.isalpha, fields)):
        fields.append("2000")  # no year, so a leap year

    def first(formats: tuple[str, ...]) -> dt.datetime | None:
        for each in formats:
            with suppress(ValueError):
                day = dt.datetime.strptime(" ".join(fields), each)
                return day if len(fields) > 2 or 1600 < day.year < 2300 else None
        return None

    clear = first(_CLEAR_FORMATS)
    return {order: day for order in ORDERS if (day := clear or first(_FORMATS[order]))}


@lru_cache(maxsize=64)
def _zone(text: str) -> dt.tzinfo | None:
    if text.upper() in _HOURS_EAST:
        return dt.timezone(dt.timedelta(hours=_HOURS_EAST[text.upper()]))
    # People mean GMT+3 to be east of Greenwich, though POSIX and dateutil take it to be west.
    if offset := _OFFSET.fullmatch(text.upper()):
        size = dt.timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return dt.timezone(-size if offset[1] == "-" else size)
    with suppress(KeyError, ValueError, OSError):
        return zoneinfo.ZoneInfo(text)
    return None
