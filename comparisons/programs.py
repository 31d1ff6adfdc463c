"""Running a benchmark as a program of its own, on one thread, to learn its peak memory."""

import os
import subprocess
import sys
from pathlib import Path

TORCH_TIMINGS = Path(__file__).with_name("torch_timings.py")
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10  # in the units of `ru_maxrss`


def run(*command: object) -> tuple[str, int]:
    """What the program printed, and its largest resident size in MB."""
    words = list(map(str, command))
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, text=True, env=os.environ | ONE_THREAD
    ) as p:
        printed = p.stdout.read()
        _, status, usage = os.wait4(p.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), words)
    return printed, usage.ru_maxrss // MEGABYTE
