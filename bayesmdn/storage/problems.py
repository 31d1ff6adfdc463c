"""A problem, without its training rows, as plain values and arrays."""

from typing import Any

from bayesmdn.data.inputs import InputEncoder
from bayesmdn.data.support import Support
from bayesmdn.descriptions import from_dict, to_dict
from bayesmdn.model.problem import Problem, Settled
from bayesmdn.targets.transform import transform_from_state, transform_to_state


def pack_problem(problem: Problem) -> dict[str, Any]:
    settled = problem.settled
    return {
        "model": to_dict(problem.model),
        "inputs": settled.encoder.to_state(),
        "support": settled.support.to_state(),
        "network": dict(settled.network),
        "kernels": dict(settled.kernels),
        "transforms": [transform_to_state(transform) for transform in settled.transforms],
        "seen": settled.seen,
        "resolution": settled.resolution,
        "target_names": settled.target_names,
        "n_rows": settled.n_rows,
        "rows_digest": settled.rows_digest,
        "seed": settled.seed,
        "trials": settled.trials,
    }


def unpack_problem(stored: dict[str, Any]) -> Problem:
    settled = Settled(
        encoder=InputEncoder.from_state(stored["inputs"]),
        support=Support.from_state(stored["support"]),
        network=stored["network"],
        kernels=stored["kernels"],
        transforms=tuple(map(transform_from_state, stored["transforms"])),
        seen=stored["seen"],
        resolution=stored["resolution"],
        target_names=tuple(stored["target_names"]),
        n_rows=stored["n_rows"],
        rows_digest=stored["rows_digest"],
        seed=stored["seed"],
        trials=tuple((count, loss) for count, loss in stored["trials"]),
    )
    return Problem(from_dict(stored["model"]), settled)
