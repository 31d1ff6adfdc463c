"""Checks that angles fit their period."""

import math
import warnings

import numpy as np

from bayesmdn._core.arguments import DataWarning
from bayesmdn._core.types import Array
from bayesmdn.data.cells import name_rows
from bayesmdn.data.wild import is_code


def check_radians(column: Array, name: str) -> None:
    """Refuse angles (n,) that cannot be taken for radians unless the user says so."""
    sizes = np.abs(column)
    too_large = sizes.max() > 3 * math.pi or np.mean(sizes > 2.2 * math.pi) > 0.1
    whole = len(np.unique(column)) > 2 and (column == np.rint(column)).all()
    if too_large or whole:
        raise ValueError(
            f"Target {name!r} runs from {column.min():g} to {column.max():g}"
            f"{' in whole numbers' if whole else ''}, which does not fit the default period of 2π. "
            "Give the kernels its period: period=360 for degrees, 24 for hours, 12 for months, or "
            "period=2 * math.pi if these are radians."
        )


def refuse_codes(column: Array, name: str, period: float) -> None:
    """Refuse values among angles (n,) that stand for "missing", which would wrap to a direction."""
    distinct, counts = np.unique(column, return_counts=True)
    ends = {*range(len(distinct))[:3], *range(len(distinct))[-3:]}

    def is_suspect(value: float, rows: int) -> bool:
        if is_code(value):
            return abs(value) > period or (value < 0 and rows > 2)
        return abs(value) > 2.5 * period and rows > 2 and value % period != 0

    suspects = [distinct[i] for i in ends if is_suspect(distinct[i], counts[i])]
    others = np.setdiff1d(distinct, suspects)
    if not suspects or not len(others):
        return
    # Angles that wind on for many turns may pass through 999 like any other number.
    gap = max(period, np.ptp(others)) / 4
    codes = sorted(v for v in suspects if not others[0] - gap <= v <= others[-1] + gap)
    if codes:
        raise ValueError(
            f"Target {name!r} is {' or '.join(f'{code:g}' for code in codes)} in "
            f"{name_rows(np.isin(column, codes))}, while the other angles lie between "
            f"{others[0]:g} and {others[-1]:g}. That looks like a code for a missing value: drop "
            f"those rows. If it is an angle, write it between 0 and {period:g}."
        )


def check_units(column: Array, name: str, period: float) -> None:
    """Refuse angles (n,) that are plainly in other units than the period; warn if they may be."""
    low, high = column.min(), column.max()
    within_a_turn = any(
        start - 0.01 <= low and high <= start + math.tau + 0.01 for start in (0, -math.pi)
    )
    if period == 360 and within_a_turn and high - low > 0.97 * math.tau:
        raise ValueError(
            f"Target {name!r} runs from {low:g} to {high:g}, which is one turn in radians, but the "
            "period is 360. Use a period of 2π (6.283185307), or add 360 if these are degrees."
        )
    if np.subtract(*np.quantile(column, [0.95, 0.05])) > 3 * period:
        advice = "If the angles are degrees, pass period=360."
    elif period == 360 and np.abs(column).max() <= math.tau:
        advice = "If the angles are radians, use a period of 2π."
    else:
        return
    warnings.warn(
        f"Target {name!r} runs from {low:g} to {high:g}, but the period is {period:g}. {advice}",
        DataWarning,
        stacklevel=2,
    )
