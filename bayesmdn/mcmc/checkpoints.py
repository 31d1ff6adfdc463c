"""A file for each chain, so that an interrupted run keeps its draws."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from bayesmdn.data.output import atomic_write
from bayesmdn.mcmc.draws import Draws
from bayesmdn.model import Problem
from bayesmdn.model.rows import digest

VERSION = 1
STATISTIC = "statistic."


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    posterior: str  # identifies the data, network, kernels and prior
    marker: Path  # a file that is in the caller's folder for as long as the run lasts

    @property
    def reachable(self) -> bool:
        """False on a worker with a disk of its own, and on one whose caller has stopped."""
        return self.marker.exists()

    def save(self, draws: Draws) -> None:
        with atomic_write(self.path) as temporary, open(temporary, "wb") as file:
            np.savez(
                file,
                allow_pickle=False,
                version=VERSION,
                posterior=self.posterior,
                weights=draws.weights,
                log_alpha=draws.log_alpha,
                seconds=draws.seconds,
                **{STATISTIC + name: values for name, values in draws.statistics.items()},
            )

    def load(self) -> Draws | None:
        if not self.path.exists():
            return None
        try:
            with np.load(self.path) as file:
                stored = dict(file)
            same = stored["version"] == VERSION and stored["posterior"] == self.posterior
        except (BadZipFile, EOFError, KeyError, ValueError):
            same = False
        if not same:
            raise ValueError(
                f"checkpoint: {self.path} does not hold draws of this problem and prior. "
                "Give each run a folder of its own."
            )
        names = [name for name in stored if name.startswith(STATISTIC)]
        statistics = {name.removeprefix(STATISTIC): stored[name] for name in names}
        return Draws(stored["weights"], stored["log_alpha"], statistics, float(stored["seconds"]))


@contextmanager
def open_checkpoints(
    folder: Path | None, problem: Problem, chains: int
) -> Iterator[list[Checkpoint]]:
    """One for each chain, or none without a folder."""
    if folder is None:
        yield []
        return
    folder = folder.resolve()  # a worker has a working folder of its own
    folder.mkdir(parents=True, exist_ok=True)
    posterior = digest(problem.fingerprint, problem.model.prior)
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".running-") as marker:
        paths = (folder / f"chain-{chain}.npz" for chain in range(chains))
        yield [Checkpoint(path, posterior, Path(marker.name)) for path in paths]


def check_folder(checkpoint: Any) -> Path | None:
    """The argument `checkpoint` as a path."""
    if checkpoint is None:
        return None
    if not isinstance(checkpoint, str | os.PathLike) or Path(checkpoint).is_file():
        raise ValueError(f"checkpoint must be a folder, or None; got {checkpoint!r}.")
    return Path(checkpoint)
