"""What all plots share: axes, colours, and labels that show a user's text as it is."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

INK, GREY, FAINT = "#1f2933", "#7b8794", "#d9dee4"
BLUE, ORANGE, GREEN, PINK, RED = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#c4401c"

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = (BLUE, ORANGE, GREEN, PINK, "#56b4e9", "#d55e00", "#8a7d12", "#6b4c9a")
METHOD_COLOURS = {
    "reference": INK,
    "moderated": BLUE,
    "laplace": ORANGE,
    "map": GREEN,
    "probit": PINK,
}
LONGEST_LABEL = 40


def axes(ax: Any, *, polar: bool = False, size: tuple[float, float] = (6.0, 3.8)) -> Axes:
    """`ax` in the house style, or new pyplot axes if it is None."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot(polar=polar)
    if not isinstance(ax, Axes):
        raise ValueError(f"ax must be one Matplotlib Axes, or None; got {type(ax).__name__}.")
    if ax.name != "polar":
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def literal(text: Any, longest: int = LONGEST_LABEL) -> str:
    """A label that Matplotlib will not read as mathematics, cut in the middle if it is long."""
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text))
    if len(shown) > longest:
        shown = f"{shown[: longest // 2]}…{shown[1 - longest // 2 :]}"
    return shown.replace("$", r"\$")


def legend(ax: Axes, handles: Mapping[str, Any], **options: Any) -> None:
    """A legend of artists by name. Matplotlib alone would drop names that start with "_"."""
    options = {"frameon": False, "fontsize": "small", **options}
    made = ax.legend(list(handles.values()), ["label"] * len(handles), **options)
    for text, name in zip(made.get_texts(), handles, strict=True):
        text.set_text(literal(name))


def nth_colour(n: int) -> str:
    return PALETTE[n % len(PALETTE)]


def colours(names: Iterable[str]) -> dict[str, str]:
    """A method's own colour, and the unused ones in turn for other names."""
    names = list(names)
    taken = {METHOD_COLOURS.get(name) for name in names}
    spare = [colour for colour in PALETTE if colour not in taken]
    others = [name for name in names if name not in METHOD_COLOURS]
    given = METHOD_COLOURS | {name: spare[i % len(spare)] for i, name in enumerate(others)}
    return {name: given[name] for name in names}


def lines(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Line options by name. Where curves coincide the first fit's shows, over a wider reference."""
    return {
        name: {"color": colour, "lw": 2.2, "zorder": 2}
        if name == "reference"
        else {"color": colour, "lw": 1.3, "zorder": 2 + 0.4 / (1 + i)}
        for i, (name, colour) in enumerate(colours(names).items())
    }


def bulk(values: Any, margin: float = 0.0) -> tuple[float, float]:
    """The range of the values but for strays, which lie far outside their central 90%."""
    known = np.asarray(values, dtype=float)
    known = known[np.isfinite(known)] if np.isfinite(known).any() else np.zeros(1)
    low, high = np.quantile(known, [0.05, 0.95], method="nearest")
    near = known[np.abs(known - (low + high) / 2) <= 1.5 * (high - low)] if high > low else known
    room = margin * np.ptp(near) if np.ptp(near) else max(1.0, 1e-3 * abs(low))
    return float(near.min() - room), float(near.max() + room)


def note(ax: Axes, message: str) -> Axes:
    """Say why there is nothing to draw."""
    ax.text(0.5, 0.5, message, ha="center", va="center", color=GREY, transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def plain_log(ax: Axes, which: str) -> None:
    """A log scale on the axis "x" or "y", with ticks that read as ordinary numbers."""
    getattr(ax, f"set_{which}scale")("log")
    axis = getattr(ax, f"{which}axis")
    low, high = axis.get_view_interval()
    if high < 10 * low:  # too narrow to hold two powers of ten
        axis.set_major_locator(MaxNLocator(4))
    else:
        axis.set_major_locator(LogLocator(subs=(1, 3) if high < 100 * low else (1,), numticks=5))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def name_rows(ax: Axes, names: Iterable[Any]) -> None:
    """Label the positions 0, 1, ... of the y axis, from the top down."""
    labels = [literal(name) for name in names]
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def list_height(n_rows: int) -> float:
    """In inches, of a plot with that many named rows."""
    return 1.3 + 0.2 * n_rows
