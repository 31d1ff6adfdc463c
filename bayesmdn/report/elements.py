"""The pieces of a page. They hold plain text, which the template escapes."""

import base64
import io
import math
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayesmdn.plots import style

WIDTH = 9.6  # inches
MISSING = "–"

# Text stays text in the SVG, so the browser's fonts show any script.
LOOK = {
    "svg.fonttype": "none",
    "svg.hashsalt": "bayesmdn",
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.edgecolor": style.GREY,
    "figure.constrained_layout.hspace": 0.07,
    "figure.constrained_layout.wspace": 0.04,
}
_DRAWING = threading.Lock()  # Matplotlib's settings belong to the whole process


class Text(NamedTuple):
    text: str
    role: str = "plain"  # or "warning", "heading", "verbatim"


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    words: int = 1  # leading columns of text; the rest are numbers
    verdicts: int | None = None  # the column that holds them


class Picture(NamedTuple):
    source: str
    title: str
    caption: str
    width: int  # in percent of the page


Element = Text | Table | Picture


def cell(value: Any, form: str | None = None) -> str:
    """Any value as it shows in a table."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if value is None or (np.ndim(value) == 0 and pd.isna(value)):
        return MISSING
    if not isinstance(value, Real):
        return str(value)
    whole = isinstance(value, Integral) or 1e3 <= abs(float(value)) < 1e9
    return format(value, form or (",.0f" if whole else ".3g"))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def drawing() -> Iterator[None]:
    """The report's look, whatever the user's Matplotlib settings, which are then put back."""
    with _DRAWING, matplotlib.style.context(["default", LOOK]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def panels(
    n: int, columns: int, height: float, *, polar: bool = False
) -> tuple[Figure, list[Axes]]:
    """n axes, in rows of `height` inches, on a figure that pyplot does not know."""
    rows, across = math.ceil(n / columns), min(n, columns)
    figure = Figure(figsize=(WIDTH * across / columns, rows * height), layout="constrained")
    return figure, [figure.add_subplot(rows, across, i + 1, polar=polar) for i in range(n)]


def _share_legend(figure: Figure) -> None:
    """Move the panels' legends into one above them all."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        if (legend := ax.get_legend()) is not None:
            for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True):
                entries.setdefault(text.get_text(), handle)
            legend.remove()
    if entries:
        longest = max(map(len, entries))
        columns = min(len(entries), max(2, int(13 * figure.get_figwidth()) // (8 + longest)))
        labels = ["label"] * len(entries)
        shared = figure.legend(
            list(entries.values()), labels, loc="outside upper center", ncols=columns, frameon=False
        )
        for text, label in zip(shared.get_texts(), entries, strict=True):
            text.set_text(label)


def picture(figure: Figure, title: str, caption: str) -> Picture:
    """As an image of its own, an SVG can neither run a script nor clash with another's ids."""
    if len(figure.axes) > 1:
        _share_legend(figure)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", dpi=170, metadata={"Date": None})
    encoded = base64.b64encode(buffer.getvalue()).decode()
    width = round(100 * figure.get_figwidth() / WIDTH)
    return Picture(f"data:image/svg+xml;base64,{encoded}", title, caption, width)
