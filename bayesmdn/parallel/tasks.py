"""Handing tasks, which are functions of no arguments, to joblib's active backend."""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from numbers import Integral
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

Result = TypeVar("Result")


def check_jobs(n_jobs: Any, name: str = "n_jobs") -> int | None:
    """None follows `joblib.parallel_config`; -1 is every core, -2 all but one, and so on."""
    if n_jobs is None:
        return None
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(
            f"{name} must be an integer: a number of processes, or -1 for every core, -2 for all "
            f"but one, and so on; got {n_jobs!r}."
        )
    return int(n_jobs)


def as_finished(
    tasks: Sequence[Callable[[], Result]], n_jobs: int | None
) -> Iterator[tuple[int, Result]]:
    """Each task's position and result. With one task or `n_jobs=1` they run in this process."""
    # Dask's backend counts all its workers whatever n_jobs is, but for 1.
    n_jobs = 1 if len(tasks) < 2 else min(effective_n_jobs(n_jobs), len(tasks))
    if n_jobs == 1:
        return ((position, task()) for position, task in enumerate(tasks))
    backend = get_active_backend()[0]
    if type(backend).__name__ == "DaskDistributedBackend":
        from bayesmdn.parallel.cluster import as_finished_on

        return as_finished_on(backend, tasks)
    return_as = "generator_unordered" if backend.supports_return_generator else "list"
    parallel = Parallel(n_jobs, backend, return_as=return_as)
    return iter(parallel(delayed(_numbered)(*each) for each in enumerate(tasks)))


def run_each(
    tasks: Sequence[Callable[[], Result]],
    n_jobs: int | None,
    tick: Callable[[int], None] = lambda done: None,
) -> list[Result]:
    """The results in the tasks' order. `tick` is told how many have finished."""
    results = {}
    for position, result in as_finished(tasks, n_jobs):
        results[position] = result
        tick(len(results))
    return [results[position] for position in range(len(tasks))]


def _numbered(position: int, task: Callable[[], Result]) -> tuple[int, Result]:
    is_worker = multiprocessing.current_process().name.startswith("LokyProcess")
    if is_worker and threading.current_thread() is threading.main_thread():
        # The parent acts on Ctrl-C. Here it could land in a C callback, and print a traceback.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    return position, task()
