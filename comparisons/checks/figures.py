"""Figures for docs/checks.md."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

from comparisons.tools import DOCS

PAGE = "checks.md"


@contextmanager
def panels(name: str, rows: int, columns: int, size: tuple[float, float]) -> Iterator[Any]:
    """A (rows, columns) array of axes, saved to docs/images/ afterwards."""
    figure = Figure(size, layout="constrained")
    yield figure.subplots(rows, columns, squeeze=False)
    path = DOCS / "images" / f"checks-{name}.png"
    figure.savefig(path, dpi=72)
    Image.open(path).quantize(128).save(path, optimize=True)  # a palette keeps the file small
