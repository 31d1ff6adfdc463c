"""Independent pieces of work, run wherever joblib is set to run them."""

from bayesmdn.parallel.tasks import as_finished, check_jobs, run_each
from bayesmdn.parallel.workers import use_workers

__all__ = ["as_finished", "check_jobs", "run_each", "use_workers"]
