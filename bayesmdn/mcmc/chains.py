"""Starting or continuing several chains, side by side."""

import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits

from bayesmdn.data.arguments import Array
from bayesmdn.evidence.belief import Belief
from bayesmdn.mcmc.checkpoints import Checkpoint, open_checkpoints
from bayesmdn.mcmc.compiled import Compiled
from bayesmdn.mcmc.coordinates import Coordinates, NonCentred
from bayesmdn.mcmc.draws import Draws
from bayesmdn.mcmc.nuts import Run, run_chain
from bayesmdn.mcmc.preconditioner import Preconditioned
from bayesmdn.mcmc.rewhitening import Rewhitened
from bayesmdn.model import Problem
from bayesmdn.parallel import as_finished
from bayesmdn.progress import Report


@dataclass(frozen=True)
class Sampling:
    """How the chains are run."""

    chains: int
    tune: int
    target_accept: float
    max_depth: int
    precondition: bool
    seed: int
    compiled: bool = False  # changes the speed alone, so a saved fit leaves it out


def dispersed_start(
    problem: Problem, guide: Belief, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Weights and log alphas further from the guide than its own draws would be.

    A draw of a nonlinear network's Gaussian is already far off the posterior, and each of its
    chains has a guide from a random start of its own, so there the weights move less.
    """
    spread = 1.5 if problem.network.linear and not problem.family.adaptive else 0.2
    w = guide.mean + spread * (guide.draw(1, rng)[0] - guide.mean)
    log_alpha = np.log(guide.alpha[problem.prior.free])
    return w, log_alpha + rng.uniform(-1.5, 1.5, len(log_alpha))


def coordinates_for(problem: Problem, guide: Belief | None, sampling: Sampling) -> Coordinates:
    if not sampling.precondition:
        return Compiled(problem) if sampling.compiled else NonCentred(problem)
    assert guide is not None
    if problem.network.linear and len(problem.prior.free_names) > 1:
        exact = Rewhitened(problem, guide)
        if exact.suffices:
            return exact
    return Preconditioned(problem, guide)


def advance(
    problem: Problem,
    guide: Belief | None,
    sampling: Sampling,
    chain: int,
    before: Draws | None,
    total: int,
    checkpoint: Checkpoint | None,
    counter_file: Path,
) -> Draws:
    """Bring one chain up to `total` draws. A continued chain tunes again, for half as long."""
    done = 0 if before is None else len(before)
    rng = np.random.default_rng([sampling.seed, chain, done])
    with threadpool_limits(1):
        coordinates = coordinates_for(problem, guide, sampling)
        if before is None:
            assert guide is not None
            start = coordinates.position(*dispersed_start(problem, guide, rng))
        else:
            start = coordinates.position(before.weights[0, -1], before.log_alpha[0, -1])

    counter: Array
    try:
        counter = np.memmap(counter_file, np.int64, "r+")
    except OSError:  # on another machine, where the caller learns only of the chain's end
        counter = np.zeros(sampling.chains, np.int64)
    counter[chain] = 0  # a lost worker may have begun this chain

    def tick() -> None:
        counter[chain] += 1

    def joined(new: Draws) -> Draws:
        return new if before is None else Draws.join([before, new], axis=1)

    def save(new: Draws) -> None:
        if checkpoint is not None and checkpoint.reachable and len(new):
            checkpoint.save(joined(new))

    run = Run(total - done, _tuning(sampling, done), sampling.target_accept, sampling.max_depth)
    seed = int(rng.integers(2**32))
    return joined(run_chain(coordinates, start, run, seed, tick, save if checkpoint else None))


def _tuning(sampling: Sampling, done: int) -> int:
    return max(sampling.tune // 2, 1) if done else sampling.tune


@contextmanager
def _shared_counter(chains: int, stage: str, total: int, report: Report) -> Iterator[np.memmap]:
    """Iterations by chain, in a mapped file that this machine's workers can write to."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        counter = np.memmap(Path(folder, "counter"), np.int64, "w+", shape=chains)
        stop = threading.Event()

        def watch() -> None:
            while not stop.wait(0.5):
                report(stage, min(int(counter.sum()), total), total)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield counter
        finally:
            stop.set()
            watcher.join()
    report(stage, total, total)


def _default_cores() -> int | None:
    """All of them, unless `joblib.parallel_config` has chosen or this is itself a worker."""
    backend, n_jobs = get_active_backend()
    return -1 if n_jobs is None and not backend.nesting_level else None


def sample(
    problem: Problem,
    guides: Sequence[Belief],
    sampling: Sampling,
    before: Draws | None,
    total: int,
    cores: int | None,
    folder: Path | None,
    report: Report,
) -> Draws:
    """All chains, brought up to `total` draws each. The draws do not depend on `cores`.

    Plain chains that go on from `before` need no `guides`.
    """
    with open_checkpoints(folder, problem, sampling.chains) as checkpoints:
        known = {} if before is None else {i: before.chain(i) for i in range(sampling.chains)}
        for i, checkpoint in enumerate(checkpoints):
            stored = checkpoint.load()
            if stored is not None and len(stored) > len(known.get(i, ())):
                known[i] = stored
        lengths = {i: len(known.get(i, ())) for i in range(sampling.chains)}
        work = {i: total - n + _tuning(sampling, n) for i, n in lengths.items() if n < total}
        stage, short = f"NUTS to {total} draws", list(work)
        with _shared_counter(sampling.chains, stage, sum(work.values()), report) as counter:
            tasks = [
                partial(
                    advance,
                    problem,
                    guides[i % len(guides)] if guides else None,
                    sampling,
                    i,
                    known.get(i),
                    total,
                    checkpoints[i] if checkpoints else None,
                    Path(str(counter.filename)),
                )
                for i in short
            ]
            for position, draws in as_finished(tasks, cores or _default_cores()):
                i = short[position]
                known[i], counter[i] = draws, work[i]
                if checkpoints:  # its worker may have had no way to the folder
                    checkpoints[i].save(draws)
    parts = [known[i] for i in range(sampling.chains)]
    trimmed = [replace(p.first(total), seconds=p.seconds * total / len(p)) for p in parts]
    return Draws.join(trimmed, axis=0)
