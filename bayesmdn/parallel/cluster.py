"""The only code that imports Dask, which is optional."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

from distributed import Client, KilledWorker, Security, as_completed, rpc
from joblib import parallel_config

PATIENCE = 5.0  # seconds, for the scheduler to answer and again for its first worker
VERSION = "bayesmdn:__version__"


def as_finished_on(backend: Any, tasks: Sequence[Callable[[], Any]]) -> Iterator[tuple[int, Any]]:
    """Each task's position and result, from the client of joblib's Dask backend.

    The backend itself would wait for ever on a task that Dask gave up, such as one that kills
    workers. After an error, the tasks that have not begun are dropped.
    """
    client = backend.client
    positions = {
        client.submit(_on_worker, task, pure=False, **backend.submit_kwargs): position
        for position, task in enumerate(tasks)
    }
    try:
        with backend.retrieval_context():  # a worker that waits here frees its thread
            for future in as_completed(positions, loop=client.loop):
                yield positions.pop(future), future.result()
    finally:
        for future in positions:
            future.release()


def _on_worker(task: Callable[[], Any]) -> Any:
    with parallel_config("dask"):  # so that the task's own tasks spread too
        return task()


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Connect, check the workers, and send the block's joblib work to them."""
    _check_scheduler(address)
    with Client(address, set_as_default=False) as client:
        _check_workers(client, address)
        try:
            with parallel_config("dask", client=client):
                yield
        except KilledWorker as error:
            raise ChildProcessError(
                "Every worker that tried one of the tasks died, most likely for lack of memory. "
                "Raise the workers' --memory-limit, or use a smaller model."
            ) from error
        except CancelledError as error:
            raise ConnectionError(f"The Dask scheduler at {address} dropped the work.") from error


def _check_scheduler(address: str) -> None:
    """A `Client` would wait for ever on a port that accepts the connection and says nothing."""

    async def ask() -> str:
        async with rpc(address, connection_args=Security().get_connection_args("client")) as peer:
            return (await peer.identity())["type"]

    try:
        kind = asyncio.run(asyncio.wait_for(ask(), PATIENCE))
    except Exception as error:  # another program's reply can fail in any way
        cause = str(error) or f"no reply in {PATIENCE:g} seconds"
        raise ConnectionError(
            f"No Dask scheduler answered at {address}: {cause}. Check that `dask scheduler` is "
            "running, and that this is its port and not its dashboard's."
        ) from error
    if kind != "Scheduler":
        raise ConnectionError(f"{address} is a Dask {kind}; give its scheduler's address.")


def _check_workers(client: Client, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        raise ConnectionError(
            f"The Dask scheduler at {address} has no workers. "
            f"Start some with `dask worker {address} --nworkers N --nthreads 1`."
        ) from None
    ours = resolve_name(VERSION)
    for worker, theirs in client.run(resolve_name, VERSION, on_error="return").items():
        if theirs != ours:
            raise ValueError(
                f"The Dask worker {worker} must have bayesmdn {ours}, as here; it gave {theirs!r}."
            )
