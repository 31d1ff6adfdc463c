"""Several chains side by side, in short tasks, so that little is lost when a run is stopped."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend

from bayesmdn._core.progress import Report
from bayesmdn.mcmc.checkpoints import open_checkpoints
from bayesmdn.mcmc.state import ChainRecord, Sampling
from bayesmdn.model import Problem
from bayesmdn.parallel import as_finished
from bayesmdn.posterior.draws import Draws

TASK_SECONDS = 5.0
WARM_UP_SHARE = 0.6  # the most of a budget


def _default_cores() -> int | None:
    """All of them, unless `joblib.parallel_config` has chosen or this is itself a worker."""
    backend, n_jobs = get_active_backend()
    return -1 if n_jobs is None and not backend.nesting_level else None


class Chains:
    """They go on from `records`, or from a checkpoint in `folder` that has come further.

    They stop after `budget` seconds. The draws do not depend on `cores`.
    """

    def __init__(
        self,
        problem: Problem,
        sampling: Sampling,
        records: Sequence[ChainRecord],
        cores: int | None,
        folder: Path | None,
        budget: float = math.inf,
    ) -> None:
        from bayesmdn.mcmc.chain import compile_for  # imports Numba

        self.problem, self.sampling, self.records = problem, sampling, list(records)
        self.cores = cores or _default_cores()
        self.checkpoints = open_checkpoints(folder, problem, sampling)
        for index, checkpoint in enumerate(self.checkpoints):
            stored = checkpoint.load()
            if stored is not None and stored.work > self.records[index].work:
                self.records[index] = stored
        compile_for(problem, self.records[0].state)
        now = time.monotonic()
        self._end, self._warm_up_deadline = now + budget, now + WARM_UP_SHARE * budget
        self.deadline = self._end

    def __len__(self) -> int:
        """The draws that every chain has."""
        return min(len(record) for record in self.records)

    @property
    def is_late(self) -> bool:
        return time.monotonic() >= self.deadline

    def keep_back(self, seconds: float) -> None:
        """Stop this long before the budget ends."""
        self.deadline = self._end - seconds

    def grow(self, total: int, report: Report) -> None:
        """To `total` draws each. If time runs out first, to at least one each."""
        stage, tune = f"MCMC to {total} draws", self.sampling.tune

        def remaining() -> int:
            short = (record for record in self.records if len(record) < total)
            return sum(total - len(r) + round(tune * (1 - r.state.progress)) for r in short)

        work = remaining()
        while len(self) < (1 if self.is_late else total):
            short = self._next(1 if self.is_late else total)
            tasks = [self._task(index, total, len(short)) for index in short]
            for position, result in as_finished(tasks, self.cores):
                index = short[position]
                self.records[index] = self.records[index].continued(*result)
                if self.checkpoints:
                    self.checkpoints[index].save(self.records[index])
                report(stage, work - remaining(), work)

    def _next(self, total: int) -> list[int]:
        """The chains to run. The shortest sets the length, so under a budget the longest wait."""
        behind = sorted(range(len(self.records)), key=lambda index: self.records[index].work)
        behind = [index for index in behind if len(self.records[index]) < total]
        if self.deadline == math.inf:
            return behind
        near = sum(len(self.records[index]) <= 1.1 * len(self) for index in behind)
        cores = effective_n_jobs(self.cores)
        return behind[: cores * math.ceil(near / cores)]

    def _task(self, index: int, total: int, n_tasks: int) -> partial:
        from bayesmdn.mcmc.chain import advance

        record, now = self.records[index], time.monotonic()
        turns = math.ceil(n_tasks / effective_n_jobs(self.cores))  # that each core takes
        return partial(
            advance,
            self.problem,
            self.sampling,
            index,
            record.state,
            range(len(record), total),
            min(TASK_SECONDS, (self.deadline - now) / turns),
            (self._warm_up_deadline - now) / turns,
        )

    def draws(self, total: int) -> Draws:
        """The first `total` of each chain, or as many as they all have."""
        count = min(total, len(self))
        joined = Draws.join(
            [record.draws.first(count) for record in self.records if record.draws], 0
        )
        return replace(joined, seconds=sum(record.seconds for record in self.records))
