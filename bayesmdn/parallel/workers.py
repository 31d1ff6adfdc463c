"""What `--scheduler` and `--jobs` mean."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from joblib import parallel_config

from bayesmdn.parallel.tasks import check_jobs


@contextmanager
def use_workers(scheduler: str | None = None, jobs: int | None = None) -> Iterator[None]:
    """Send the block's joblib work to a Dask scheduler's workers, or to `jobs` local processes.

    With neither, nothing changes. Inside the block, leave `n_jobs` and `cores` as None.
    """
    if scheduler is not None and jobs is not None:
        raise ValueError("--scheduler and --jobs both say where the work runs; give one of them.")
    if scheduler is None:
        with parallel_config(**({} if jobs is None else {"n_jobs": check_jobs(jobs, "--jobs")})):
            yield
        return
    address = _address(scheduler)
    try:
        from bayesmdn.parallel.cluster import on_cluster
    except ImportError as error:
        raise ValueError(
            f"--scheduler needs Dask, which cannot be imported ({error}). "
            "Install bayesmdn with its extra: pip install 'bayesmdn[dask]'."
        ) from error
    with on_cluster(address):
        yield


def _address(given: str) -> str:
    """Dask would start a cluster of its own for an empty address, and guess a missing port."""
    address = given if "://" in given else f"tcp://{given}"
    with suppress(ValueError):
        parts = urlsplit(address)
        whole = address in (f"tcp://{parts.netloc}", f"tls://{parts.netloc}")
        if whole and parts.hostname and parts.port and " " not in address:
            return address
    raise ValueError(
        f"--scheduler must be HOST:PORT, tcp://HOST:PORT or tls://HOST:PORT; got {given!r}."
    )
