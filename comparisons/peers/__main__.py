"""Fit the peers on one thread, and add each test NLL and CPU time to a file that lacks it.

It needs torch and the libraries of the peers that it runs, and not bayesmdn.
"""

import argparse
import pkgutil
import signal
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from comparisons.data import load
from comparisons.peers import CPU_LIMIT, RESULTS
from comparisons.peers.base import Peer, ensemble

REAL = {  # each peer's module and function, so that only those that run need be installed
    "mdn": "networks:gaussian_mdn",
    "mdn-ens5": "networks:gaussian_mdn",
    "gp": "libraries:gaussian_process",
    "ngboost": "libraries:ngboost",
    "flexcode-floored": "libraries:flexcode",
    "scikit-mdn": "libraries:scikit_mdn",
    "lightgbmlss": "boosted:lightgbmlss",
    "bde": "sampled:bde",
}
CIRCULAR = {"vm-mdn": "networks:von_mises_mdn", "vm-mdn-ens5": "networks:von_mises_mdn"}
DIRECTIONS = "wind-jfk"
DEAR, DEAR_ROWS = ("gp", "bde"), 1600  # these run on no more rows


def find(name: str) -> Peer:
    peer = pkgutil.resolve_name(f"comparisons.peers.{(REAL | CIRCULAR)[name]}")
    return ensemble(peer) if name.endswith("-ens5") else peer


class OverLimit(BaseException):
    """No `Exception`, which a library might catch."""


def _give_up(*_: object) -> None:
    raise OverLimit


def measure(
    peer: Peer, rows: tuple[np.ndarray, ...], circular: bool, seed: int, limit: float
) -> list[float]:
    """The test NLL, and the CPU seconds of the fit with its validation."""
    X, y, X_test, y_test = rows
    X, X_test = ((part - X.mean(0)) / np.where(X.std(0), X.std(0), 1) for part in (X, X_test))
    centre, scale = (0, 180 / np.pi) if circular else (y.mean(), y.std())
    began = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, limit)
    try:
        logpdf = peer(X, (y - centre) / scale, seed)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    seconds = time.process_time() - began
    nll = -logpdf(X_test, (y_test - centre) / scale).mean() + (0 if circular else np.log(scale))
    return [round(nll, 4), round(seconds, 2)]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path, help="the folder of benchmark data")
    arguments.add_argument("sets", nargs="+", help="the names of the data sets")
    arguments.add_argument("--peers", nargs="+", choices=[*REAL, *CIRCULAR])
    arguments.add_argument("--splits", type=int, default=5)
    arguments.add_argument("--results", type=Path, default=RESULTS)
    arguments.add_argument("--limit", type=int, default=CPU_LIMIT, help="CPU seconds for a fit")
    options = arguments.parse_args()
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGPROF, _give_up)
    threadpool_limits(1)
    torch.set_num_threads(1)
    torch.optim.Adam([torch.zeros(1, requires_grad=True)])  # its imports are not to be timed
    if not options.results.exists():
        options.results.write_text("dataset,peer,split,nll,fit_cpu_s\n")
    done = pd.read_csv(options.results).set_index(["dataset", "peer", "split"]).index
    for name, peer in product(options.sets, options.peers or REAL | CIRCULAR):
        peers = CIRCULAR if name == DIRECTIONS else REAL
        for split in range(options.splits if peer in peers else 0):
            rows = load(options.data, name, split)
            if (name, peer, split) in done or (peer in DEAR and len(rows[0]) > DEAR_ROWS):
                continue
            try:
                found = measure(find(peer), rows, name == DIRECTIONS, split, options.limit)
            except OverLimit:
                print(f"{peer} is given up on {name}: over {options.limit} CPU seconds")
                break
            line = ",".join(map(str, [name, peer, split, *found]))
            with options.results.open("a") as results:
                print(line, file=results)
            print(line, flush=True)


if __name__ == "__main__":
    main()
