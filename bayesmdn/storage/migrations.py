"""From the document of an older format version to today's, with no change in its predictions."""

from collections.abc import Callable

import numpy as np

from bayesmdn._core.stored import Stored
from bayesmdn.storage.problems import unpack_problem
from bayesmdn.targets.transform import Transform, transform_to_state


def _from_version_1(document: Stored) -> None:
    problem, fit = document["problem"], document["fit"]
    kernels = problem["model"]["kernels"]
    if kernels["type"] in ("Gaussian", "VonMises"):
        kernels["fade"], problem["kernels"]["threshold"] = False, np.array(0.0)
    problem["trials"], problem["transforms"] = [], []
    problem["seen"] = np.array([-np.inf, np.inf])
    if kernels["type"] in ("Gaussian", "FixedGaussian"):
        problem["model"]["target"] = {"type": "Real"}
        problem["transforms"] = [transform_to_state(Transform()) for _ in problem["target_names"]]
    if document["kind"] == "ml":
        fit["stop_reason"] = "plateau" if fit.pop("converged") else "max_steps"
        fit["seed"] = None
    if document["kind"] == "mcmc":
        # Its chains were another sampler's, so they warm up again if they are extended.
        fit["stop_reason"], fit["tunings"] = "draws", []
    if document["kind"] == "evidence":
        _evidence_from_version_1(fit, problem)


def _evidence_from_version_1(fit: Stored, problem: Stored) -> None:
    # Only a linear network's members were left out, when half a nat a row behind the best.
    evidence = np.array([member["history"]["log_evidence"][-1] for member in fit["members"]])
    is_near = evidence >= evidence[0] - 0.5 * problem["n_rows"]
    fit["sound"] = (is_near | (not unpack_problem(problem).network.linear)).tolist()
    options, fit["regime"] = fit["options"], "not recorded"
    for member in fit["members"]:
        history = member["history"]
        if member.pop("converged"):
            is_fixed_point = history["residual"][-1] < options["tolerance"]
            member["stop_reason"] = "tolerance" if is_fixed_point else "plateau"
        else:
            ran_out = len(history["residual"]) >= options["max_rounds"]
            member["stop_reason"] = "max_rounds" if ran_out else "sketch_size"


_STEPS: dict[int, Callable[[Stored], None]] = {1: _from_version_1}


def migrate(document: Stored) -> None:
    """Bring a document up to date, in place."""
    while step := _STEPS.get(document["version"]):
        step(document)
        document["version"] += 1
