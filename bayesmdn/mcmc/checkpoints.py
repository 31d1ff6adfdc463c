"""A file for each chain, so that an interrupted run keeps its draws."""

from dataclasses import dataclass
from pathlib import Path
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

    @classmethod
    def of(cls, folder: Path, problem: Problem, chain: int) -> "Checkpoint":
        folder.mkdir(parents=True, exist_ok=True)
        return cls(folder / f"chain-{chain}.npz", digest(problem.fingerprint, problem.model.prior))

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
