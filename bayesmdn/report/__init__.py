"""The HTML report. Matplotlib and Jinja2 are imported when one is written, not before."""

from typing import Any

from bayesmdn._core.files import atomic_write, check_writable
from bayesmdn._core.types import PathLike
from bayesmdn.comparison.result import Comparison
from bayesmdn.posterior import Fit

__all__ = ["write_report"]


def write_report(
    comparison_or_fit: Comparison | Fit, path: PathLike, *, X: Any = None, y: Any = None
) -> None:
    """Write one self-contained HTML page about a `Comparison` or any fit.

    For a fit, X gives the rows whose densities are drawn, and y adds scores and calibration. A
    comparison has its own test rows; there X and y are the dots on the maps of a one-input model.
    """
    check_writable(path)
    from bayesmdn.report.page import render

    page = render(comparison_or_fit, X, y)
    with atomic_write(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")
