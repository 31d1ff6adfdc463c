"""What the reproductions share."""

from dataclasses import replace
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

import bayesmdn as bm
from bayesmdn.descriptions import named_model
from comparisons.tools import DOCS, markdown, write_section


def resized(name: str, units: int, kernels: int | None = None) -> bm.MDN:
    """A named model with other numbers of hidden units and kernels."""
    model = named_model(name)
    size = {"centres" if isinstance(model.network, bm.RBF) else "hidden": units}
    family = replace(model.kernels, n=kernels or model.kernels.n)
    return replace(model, network=replace(model.network, **size), kernels=family)


def at_map(fit: Any, X: Any) -> bm.Density:
    """The prediction of the most probable weights, which is what the report used."""
    return fit.predict(X, "map") if isinstance(fit, bm.EvidenceFit) else fit.predict(X)


def publish(name: str, table: pd.DataFrame | list[dict[str, Any]], digits: int = 3) -> None:
    write_section("reproductions.md", name, markdown(pd.DataFrame(table), digits))


def panels(rows: int, columns: int, height: float = 2.3, **options: Any) -> tuple[Figure, Any]:
    matplotlib.rcParams.update(
        {"font.size": 9, "axes.titlesize": 9, "axes.spines.top": False, "axes.spines.right": False}
    )
    figure = Figure(figsize=(9.6, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def save(figure: Figure, name: str) -> None:
    """With a palette, which makes the file a third of the size."""
    path = DOCS / "images" / f"{name}.png"
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=95, bbox_inches="tight")
    Image.open(path).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(
        path, optimize=True
    )
