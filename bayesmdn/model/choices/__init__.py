"""The choices that a description leaves open, made by trial fits to the training rows."""

from collections.abc import Sequence

import numpy as np

from bayesmdn.model import defaults
from bayesmdn.model.binding import Binding
from bayesmdn.model.choices.kernel_count import choose_kernel_count
from bayesmdn.model.choices.kinds import choose_kinds, column_pilot
from bayesmdn.model.choices.network_size import Sizing
from bayesmdn.model.latent_targets import least_width
from bayesmdn.model.problem import Problem
from bayesmdn.targets import Target

MOST_PILOT_KERNELS = 12


def settled_problem(binding: Binding) -> Problem:
    """In turn: the kinds of target, the shape of the network, the kernels, and its final width."""
    model, rows = binding.model, binding.rows
    kernels = model.kernels or defaults.kernels(rows)
    kinds = choose_kinds(binding, kernels)
    size = Sizing(binding, kernels, kinds)
    trials: tuple[tuple[int, float], ...] = ()
    if kernels.needs_count:
        count, trials = choose_kernel_count(
            lambda n: binding.problem(size.tried, kernels.with_count(n), kinds), size.trial
        )
        kernels = kernels.with_count(max(count, size.fewest_kernels))
    network = size.final(kernels)
    problem = binding.problem(network, kernels, kinds, trials)
    if floor := _floor(binding, problem, kinds):
        return binding.problem(network, kernels, kinds, trials, floor)
    return problem


def _floor(binding: Binding, problem: Problem, kinds: Sequence[Target]) -> float:
    """The least latent width of a kernel, where one may hide in an open interval; else 0."""
    count = min(problem.kernels.n_kernels, MOST_PILOT_KERNELS)
    if not (problem.family.adaptive and count > 1 and np.isfinite(problem.settled.seen).any()):
        return 0.0
    return least_width(column_pilot(binding, kinds[0], 0, count), problem.settled)
