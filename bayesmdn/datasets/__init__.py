"""Data with multimodal targets. Each data set is a function that returns inputs and targets."""

from bayesmdn.datasets.curves import (
    crossing_lines,
    crossing_lines_density,
    s_curve,
    s_curve_density,
)
from bayesmdn.datasets.kinematics import robot_arm
from bayesmdn.datasets.radar import cmod5n, scatterometer, scatterometer_db
from bayesmdn.datasets.wind import wind_jfk, wind_jfk_2d

__all__ = [
    "cmod5n",
    "crossing_lines",
    "crossing_lines_density",
    "robot_arm",
    "s_curve",
    "s_curve_density",
    "scatterometer",
    "scatterometer_db",
    "wind_jfk",
    "wind_jfk_2d",
]
