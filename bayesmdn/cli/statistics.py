"""The columns that `predict` writes."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from typer import Option

from bayesmdn._core.types import Array
from bayesmdn.distributions import Density
from bayesmdn.distributions.density import MAX_VALUES

MAX_GRID = 10_000


@dataclass(frozen=True)
class Statistics:
    modes: Annotated[
        int, Option(min=0, max=100, metavar="K", help="How many peaks, the highest first.")
    ] = 2
    quantiles: Annotated[
        str, Option(metavar="LEVELS", help="Between 0 and 1, with commas; '' for none.")
    ] = "0.05,0.5,0.95"
    prob: Annotated[
        tuple[float, float] | None,
        Option(metavar="LOW HIGH", help="Add the probability of this range."),
    ] = None
    grid: Annotated[
        tuple[float, float, int] | None,
        Option(metavar="LOW HIGH N", help="Add the density at N evenly spaced points."),
    ] = None

    def __post_init__(self) -> None:
        if not all(0 < level < 1 for level in self.levels):
            raise ValueError(f"--quantiles must lie between 0 and 1; got {self.quantiles!r}.")
        if self.grid is not None:
            low, high, count = self.grid
            if not (-math.inf < low < high < math.inf and 2 <= count <= MAX_GRID):
                raise ValueError(
                    f"--grid needs finite LOW < HIGH and 2 to {MAX_GRID:,} points; "
                    f"got {low:g} {high:g} {count}."
                )

    @property
    def levels(self) -> list[float]:
        try:
            return [float(word) for word in self.quantiles.replace(",", " ").split()]
        except ValueError:
            raise ValueError(
                f"--quantiles must be numbers such as 0.05,0.5,0.95; got {self.quantiles!r}."
            ) from None

    def check(self, density: Density) -> None:
        """Refuse what this density cannot give, before any row is worked on."""
        if density.classes is not None and (self.prob or self.grid):
            raise ValueError("--prob and --grid need a numeric target; this fit predicts classes.")
        if self.prob and density.period is None and not self.prob[0] <= self.prob[1]:
            raise ValueError(f"--prob needs LOW <= HIGH; got {self.prob[0]:g} {self.prob[1]:g}.")
        if self.grid and (size := self.grid[2] * len(density) * density.n_targets) > MAX_VALUES:
            raise ValueError(
                f"--grid asks for {size:,} densities; the limit is {MAX_VALUES:,}. "
                "Use fewer points, or split the file."
            )

    def of(self, density: Density) -> pd.DataFrame:
        """A row for each of the density's. With several targets, names start with the target's."""
        if density.classes is not None:
            pairs = zip(density.classes.tolist(), density.mixing().T)
            return pd.DataFrame({"class": density.dominant()} | {f"p_{c}": p for c, p in pairs})
        shape = len(density), self.modes, density.n_targets
        modes = density.modes(self.modes).reshape(shape) if self.modes else np.empty(shape)
        columns = {}
        for j, target in enumerate(density.target_names):
            prefix = f"{target}_" if density.n_targets > 1 else ""
            for name, values in self._columns(density.marginal(j), modes[:, :, j]).items():
                columns[prefix + name] = values
        return pd.DataFrame(columns)

    def _columns(self, density: Density, modes: Array) -> dict[str, Array]:
        columns = {"mean": density.mean(), "std": density.std()}
        columns |= {f"mode_{k}": values for k, values in enumerate(modes.T, start=1)}
        if levels := self.levels:
            columns |= {f"q{q:.10g}": v for q, v in zip(levels, _quantiles(density, levels))}
        if self.prob:
            columns["prob"] = density.prob(*self.prob)
        if self.grid:
            points = np.linspace(*self.grid)
            values = density.pdf_grid(points).T
            columns |= {f"pdf_{point:.15g}": v for point, v in zip(points, values)}
        return columns


def _quantiles(density: Density, levels: list[float]) -> Array:
    """(levels, rows). An angle's count from opposite its mean, so that a pair makes an arc."""
    if density.period is None:
        return density.ppf(levels).T
    return np.array([density.interval(max(abs(2 * q - 1), 1e-9))[q > 0.5] for q in levels])
