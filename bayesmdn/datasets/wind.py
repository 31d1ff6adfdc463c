"""Wind at JFK airport in 2013, every third hour, calms dropped.

ASOS observations from the Iowa Environmental Mesonet, by way of Hadley Wickham's R package
nycflights13 (CC0).
"""

from importlib import resources

import pandas as pd


def wind_jfk() -> tuple[pd.DataFrame, pd.Series]:
    """Nine inputs (2196, 9) and the direction the wind comes from three hours later (2196,).

    The direction is in degrees, in steps of 10. The inputs are u and v now (m/s), temperature
    and dew point (°C), the three-hour pressure change (hPa), and the sine and cosine of the hour
    and of the day of the year. Rows are in order of time, so hold out blocks, not random rows.
    """
    table = _read("wind-jfk.csv")
    return table.drop(columns="direction"), table["direction"]


def wind_jfk_2d() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The inputs of `wind_jfk` (2196, 9), and u and v three hours later in m/s (2196, 2)."""
    table = _read("wind-jfk-2d.csv")
    targets = ["u_next", "v_next"]
    return table.drop(columns=targets), table[targets]


def _read(name: str) -> pd.DataFrame:
    with resources.files("bayesmdn.datasets").joinpath(name).open("rb") as file:
        return pd.read_csv(file)
