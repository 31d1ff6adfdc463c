"""The exact posterior of the simulated wind given its backscatter, by quadrature."""

from typing import Any

import numpy as np
import pandas as pd

from bayesmdn.datasets import scatterometer_db

NOISE_DB = 0.2
SPEEDS = np.linspace(4.05, 23.95, 200)  # midpoints, under the simulation's uniform prior
DIRECTIONS = np.arange(360.0)


def likelihood(measured: np.ndarray, noiseless: np.ndarray) -> np.ndarray:
    """Up to a constant, of one row (3,) at each noiseless backscatter (..., 3)."""
    offsets = noiseless - measured
    return np.exp(-np.minimum(np.einsum("...i,...i", offsets, offsets) / (2 * NOISE_DB**2), 500))


def bayes(X: pd.DataFrame, wind: pd.DataFrame) -> dict[str, Any]:
    """Densities per degree on `DIRECTIONS`, their logs at the truth, two modes, and mean speeds."""
    noiseless = scatterometer_db(SPEEDS[:, None], DIRECTIONS)
    at_truth = scatterometer_db(SPEEDS, wind["direction"].to_numpy()[:, None])
    density, logpdf, speed = [], [], []
    for measured, own in zip(X.to_numpy(), at_truth, strict=True):
        joint = likelihood(measured, noiseless)
        density.append(joint.sum(axis=0) / joint.sum())
        logpdf.append(np.log(likelihood(measured, own).sum() / joint.sum()))
        speed.append(SPEEDS @ joint.sum(axis=1) / joint.sum())
    grid = np.array(density)
    peaks = grid * ((grid > np.roll(grid, 1, axis=1)) & (grid >= np.roll(grid, -1, axis=1)))
    modes = DIRECTIONS[np.argsort(-peaks, axis=1)[:, :2]]
    return {"density": grid, "logpdf": np.array(logpdf), "modes": modes, "speed": np.array(speed)}
