"""A file for each chain, so that an interrupted run keeps its draws and its tuning."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from bayesmdn._core.files import atomic_write
from bayesmdn.mcmc.state import ChainRecord, ChainState, Sampling, Tuning
from bayesmdn.model import Problem
from bayesmdn.model.training_rows import digest
from bayesmdn.posterior.draws import Draws

VERSION = 2
STATISTIC, TUNING = "statistic.", "tuning."


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    posterior: str  # identifies the data, network, kernels and prior
    tune: int

    def save(self, record: ChainRecord) -> None:
        state, draws = record.state, record.draws
        arrays: dict[str, Any] = {"version": VERSION, "posterior": self.posterior}
        arrays |= {"seconds": record.seconds, "w": state.weights, "at_log_alpha": state.log_alpha}
        arrays |= {TUNING + name: value for name, value in vars(state.tuning).items()}
        if draws:
            arrays |= {"weights": draws.weights, "log_alpha": draws.log_alpha}
            arrays |= {STATISTIC + name: values for name, values in draws.statistics.items()}
        with atomic_write(self.path) as temporary, open(temporary, "wb") as file:
            np.savez(file, **arrays)

    def load(self) -> ChainRecord | None:
        if not self.path.exists():
            return None
        try:
            with np.load(self.path) as file:
                stored = {name: v.item() if v.ndim == 0 else v for name, v in file.items()}
            if stored["version"] <= VERSION and stored["posterior"] == self.posterior:
                return self._record(stored)
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError):
            pass
        raise ValueError(
            f"checkpoint: {self.path} does not hold draws of this problem and prior. "
            "Give each run a folder of its own."
        )

    def _record(self, stored: dict[str, Any]) -> ChainRecord:
        def under(prefix: str) -> dict[str, Any]:
            return {k.removeprefix(prefix): v for k, v in stored.items() if k.startswith(prefix)}

        draws = None
        if "weights" in stored:
            draws = Draws(stored["weights"], stored["log_alpha"], under(STATISTIC))
        if draws and stored["version"] == 1:  # another sampler's, so ours warms up from its end
            state = ChainState(draws.weights[0, -1], draws.log_alpha[0, -1])
            return ChainRecord(state, draws, stored["seconds"])
        tuning = Tuning(**under(TUNING))
        if not tuning.suffices(self.tune):  # a budget may have cut it short, so it goes on
            tuning, draws = replace(tuning, progress=tuning.iterations / self.tune), None
        state = ChainState(stored["w"], stored["at_log_alpha"], tuning)
        return ChainRecord(state, draws, stored["seconds"])


def open_checkpoints(folder: Path | None, problem: Problem, sampling: Sampling) -> list[Checkpoint]:
    """One for each chain, or none without a folder."""
    if folder is None:
        return []
    folder.mkdir(parents=True, exist_ok=True)
    posterior = digest(problem.fingerprint, problem.model.prior)
    paths = (folder / f"chain-{chain}.npz" for chain in range(sampling.chains))
    return [Checkpoint(path, posterior, sampling.tune) for path in paths]


def check_folder(checkpoint: Any) -> Path | None:
    """The argument `checkpoint` as a path."""
    if checkpoint is None:
        return None
    if not isinstance(checkpoint, str | os.PathLike) or Path(checkpoint).is_file():
        raise ValueError(f"checkpoint must be a folder, or None; got {checkpoint!r}.")
    return Path(checkpoint)
