"""Handing tasks to joblib.

A task is a `functools.partial`. Dask's backend would put a bare array argument on one worker
alone, and could not run the task again if that worker were lost.
"""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

from bayesmdn._core.arguments import check_count

Result = TypeVar("Result")


def check_jobs(n_jobs: Any) -> int | None:
    """None follows `joblib.parallel_config`, and -1 is every core."""
    if n_jobs is None or n_jobs == -1:
        return n_jobs
    return check_count("n_jobs", n_jobs)


def as_finished(
    tasks: Sequence[Callable[[], Result]], n_jobs: int | None
) -> Iterator[tuple[int, Result]]:
    """Each task's position and result. With one task or `n_jobs=1` they run in this process."""
    # Dask's backend ignores n_jobs, even 1, so that case must not reach Parallel.
    n_jobs = 1 if len(tasks) < 2 else min(effective_n_jobs(n_jobs), len(tasks))
    if n_jobs == 1:
        return ((position, task()) for position, task in enumerate(tasks))
    backend = get_active_backend()[0]
    if type(backend).__name__ == "DaskDistributedBackend":
        from bayesmdn.parallel.cluster import Backend

        backend = Backend(client=backend.client, **backend.submit_kwargs)
    parallel = Parallel(n_jobs, backend, return_as="generator_unordered")
    return parallel(delayed(_numbered)(*each) for each in enumerate(tasks))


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
    if not is_worker or threading.current_thread() is not threading.main_thread():
        return position, task()
    # Ctrl-C stops a task quietly, but a worker that it meets between tasks prints a traceback.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return position, task()
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
