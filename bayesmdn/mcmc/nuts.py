"""One chain of nutpie's NUTS on the analytic gradient, which needs no compiling."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from bayesmdn.arviz_compat import quiet_import
from bayesmdn.data.arguments import Array
from bayesmdn.mcmc.coordinates import Coordinates
from bayesmdn.mcmc.draws import Draws

# nutpie's names for the statistics that are kept, and ArviZ's.
STATISTICS = {
    "diverging": "diverging",
    "energy": "energy",
    "n_steps": "n_steps",
    "step_size": "step_size",
    "depth": "tree_depth",
    "maxdepth_reached": "reached_max_treedepth",
    "logp": "lp",
    "mean_tree_accept": "acceptance_rate",
}
SAVE_EVERY = 10.0  # seconds


@dataclass(frozen=True)
class Run:
    draws: int
    tune: int
    target_accept: float
    max_depth: int


def run_chain(
    coordinates: Coordinates,
    start: Array,
    run: Run,
    seed: int,
    tick: Callable[[], None] = lambda: None,
    save: Callable[[Draws], None] | None = None,
) -> Draws:
    """`tick` is called at every iteration, and `save` now and then with the draws so far."""
    with quiet_import():
        import nutpie
        from nutpie.compiled_pyfunc import from_pyfunc

    def log_density(position: Array) -> tuple[float, Array]:
        with np.errstate(all="ignore"):  # the sampler counts an overflow as a divergence
            return coordinates.log_density(position)

    def record(position: Array) -> dict[str, Array]:
        tick()
        return {"position": position.copy()}

    def collect(trace: Any) -> Draws:
        positions, found = trace["posterior"]["position"].values[0], trace["sample_stats"]
        weights = np.reshape(
            [coordinates.weights(p) for p in positions], (-1, coordinates.n_weights)
        )
        statistics = {ours: found[theirs].values for theirs, ours in STATISTICS.items()}
        log_alpha = positions[None, :, coordinates.n_weights :]
        return Draws(weights[None], log_alpha, statistics, time.process_time() - began)

    model = from_pyfunc(
        coordinates.size,
        lambda: log_density,
        lambda *_: record,
        [np.dtype(float)],
        [(coordinates.size,)],
        ["position"],
        make_initial_point_fn=lambda _: start.copy(),
    )
    began = time.process_time()
    with threadpool_limits(1):
        sampler = nutpie.sample(
            model,
            draws=run.draws,
            tune=run.tune,
            chains=1,
            cores=1,
            seed=seed,
            target_accept=run.target_accept,
            maxdepth=run.max_depth,
            save_warmup=False,
            progress_bar=False,
            blocking=False,
        )
        try:
            while True:
                try:
                    draws = collect(sampler.wait(timeout=SAVE_EVERY))
                    break
                except TimeoutError:
                    if save is not None:
                        # ArviZ warns of a trace that is still empty.
                        with warnings.catch_warnings(action="ignore", category=UserWarning):
                            save(collect(sampler.inspect()))
        except KeyboardInterrupt:
            sampler.cancel()
            raise
    if save is not None:
        save(draws)
    return draws
