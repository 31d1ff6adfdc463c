"""The columns that `predict` writes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from typer import Option

from bayesmdn._core.arguments import MAX_SEED
from bayesmdn._core.memory import CHUNK_FLOATS, blocks
from bayesmdn._core.types import Array
from bayesmdn.distributions import Density
from bayesmdn.targets import Transform

MAX_GRID, MAX_SAMPLES = 10_000, 100_000
ROWS_PER_STEP = 2000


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
        Option(metavar="LOW HIGH", help="Add the probability that LOW < target <= HIGH."),
    ] = None
    grid: Annotated[
        tuple[float, float, int] | None,
        Option(metavar="LOW HIGH N", help="Add the density at N evenly spaced points."),
    ] = None
    samples: Annotated[
        int, Option(min=0, max=MAX_SAMPLES, metavar="N", help="Add N random draws of the target.")
    ] = 0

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

    def steps(self, density: Density) -> Iterator[slice]:
        """The rows to work on at once. What this density cannot give is refused first."""
        if density.classes is not None and (self.prob or self.grid):
            raise ValueError("--prob and --grid need a numeric target; this fit predicts classes.")
        if self.prob and density.period is None and not self.prob[0] <= self.prob[1]:
            raise ValueError(f"--prob needs LOW <= HIGH; got {self.prob[0]:g} {self.prob[1]:g}.")
        width = density.n_targets * (self.samples + (self.grid[2] if self.grid else 0))
        # The statistics of one chunk share their work.
        rows = min(ROWS_PER_STEP, len(next(density.chunks.rows(extra_floats=1000))))
        return blocks(len(density), max(width, CHUNK_FLOATS // rows), CHUNK_FLOATS)

    def of(self, density: Density, rng: np.random.Generator) -> pd.DataFrame:
        """A row for each of the density's. With several targets, names start with the target's."""
        draws = np.empty((0, len(density), density.n_targets))
        if self.samples:
            draws = np.atleast_3d(density.sample(self.samples, seed=int(rng.integers(MAX_SEED))))
        if density.classes is not None:
            pairs = zip(density.classes.tolist(), density.mixing().T)
            columns = {"class": density.dominant()} | {f"p_{c}": p for c, p in pairs}
            return pd.DataFrame(columns | _numbered("sample", draws[..., 0]))
        shape = len(density), self.modes, density.n_targets
        modes = density.modes(self.modes).reshape(shape) if self.modes else np.empty(shape)
        columns = {}
        for j, target in enumerate(density.target_names):
            prefix = f"{target}_" if density.n_targets > 1 else ""
            own = self._columns(density.marginal(j), modes[..., j].T, draws[..., j])
            columns |= {prefix + name: values for name, values in own.items()}
        return pd.DataFrame(columns)

    def _columns(self, density: Density, modes: Array, draws: Array) -> dict[str, Any]:
        (transform,) = density.transforms or (Transform(),)
        columns = {"mean": density.mean(), "std": density.std()}
        columns |= _values(_numbered("mode", modes), transform)
        if levels := self.levels:
            quantiles = {f"q{q:.10g}": v for q, v in zip(levels, _quantiles(density, levels))}
            columns |= _values(quantiles, transform)
        columns |= {f"prob_{atom:.15g}": density.pdf(atom) for atom in _atoms(transform)}
        if self.prob:
            columns["prob"] = density.prob(*self.prob)
        if self.grid:
            points = np.linspace(*self.grid)
            values = density.pdf_grid(points).T
            columns |= {f"pdf_{point:.15g}": v for point, v in zip(points, values)}
        return columns | _values(_numbered("sample", draws), transform)


def _numbered(name: str, columns: Array) -> dict[str, Array]:
    return {f"{name}_{k}": values for k, values in enumerate(columns, start=1)}


def _values(columns: dict[str, Array], transform: Transform) -> dict[str, Any]:
    """Values of the target: integers with gaps, if it is a whole number."""
    if not (transform.step == 1 and transform.origin == 0):
        return columns
    if any((np.abs(values) >= 2.0**63).any() for values in columns.values()):
        raise ValueError("A predicted whole number is too large to write. Fit with --unbounded.")
    return {name: pd.array(values, dtype="Int64") for name, values in columns.items()}


def _atoms(transform: Transform) -> list[float]:
    """The bounds that have probabilities of their own, and a count's zero."""
    has_zero = transform.is_count and 0 in (transform.low, transform.high)
    return sorted({*transform.atom_values, *[0.0] * has_zero})


def _quantiles(density: Density, levels: list[float]) -> Array:
    """(levels, rows). An angle's count from opposite its mean, so that a pair makes an arc."""
    if density.period is None:
        return density.ppf(levels).T
    return np.array([density.interval(max(abs(2 * q - 1), 1e-9))[q > 0.5] for q in levels])
