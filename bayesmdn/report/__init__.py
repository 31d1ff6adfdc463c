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
    """Write one HTML page about a comparison or a fit. It needs no network and holds no scripts.

    The page shows some of the data: the inputs and targets of up to six rows and, for a model with
    one input, up to 500 rows as dots.

    Args:
        comparison_or_fit: A `Comparison`, or any fit. Only a comparison's page has a verdict.
        path: The file to write. An existing one is replaced only once the page is complete.
        X: For a fit, the rows whose densities are drawn, (rows, inputs). A comparison has its own
            test rows; there X and y are the dots on the maps of a model with one input.
        y: The targets of those rows. For a fit, they add scores and calibration.

    Example:
        >>> from pathlib import Path
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> bm.write_report(bm.fit_ml(bm.MDN(bm.Linear(), bm.Gaussian(1)), X, y), "fit.html")
        >>> "No verdict" in Path("fit.html").read_text("utf-8")
        True
    """
    check_writable(path)
    from bayesmdn.report.page import render

    page = render(comparison_or_fit, X, y)
    with atomic_write(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")
