"""Data with multimodal targets. Each data set is a function that returns inputs and targets."""

from bayesmdn.datasets.curves import (
    crossing_lines,
    crossing_lines_density,
    s_curve,
    s_curve_density,
)
from bayesmdn.datasets.wind import wind_jfk, wind_jfk_2d

__all__ = [
    "crossing_lines",
    "crossing_lines_density",
    "s_curve",
    "s_curve_density",
    "wind_jfk",
    "wind_jfk_2d",
]
