"""Benchmark data: NAME.csv, targets last, and NAME.splits.json, {"test": [lists of rows]}."""

import json
from pathlib import Path

import numpy as np
import pandas as pd


def load(folder: Path, name: str, split: int) -> tuple[np.ndarray, ...]:
    """X_train, y_train, X_test, y_test. A name that ends in "-2d" has two targets."""
    table = pd.read_csv(folder / f"{name}.csv").to_numpy(dtype=float)
    test = np.array(json.loads((folder / f"{name}.splits.json").read_text())["test"][split])
    train = np.setdiff1d(np.arange(len(table)), test)
    X, y = (table[:, :-2], table[:, -2:]) if name.endswith("-2d") else (table[:, :-1], table[:, -1])
    return X[train], y[train], X[test], y[test]
