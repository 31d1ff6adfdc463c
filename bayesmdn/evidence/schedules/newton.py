"""Rounds of damped Newton steps, each after an update of the alphas."""

from dataclasses import dataclass, replace
from typing import Generic

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.evidence import updates
from bayesmdn.evidence.curvature.base import C, CurvatureBackend, F
from bayesmdn.evidence.rounds import Iterate, Measurement, Round, measure, refreshed
from bayesmdn.optimise import Point, evaluate, quasi_newton


@dataclass(eq=False)
class NewtonRounds(Generic[C, F]):
    """`single` lets each row's gradient be worked in single precision, where that is harmless."""

    backend: CurvatureBackend[C, F]
    at: Iterate
    reuse_steps: tuple[int, ...]
    single: bool = False
    latest: Measurement[C, F] | None = None
    log_step: Array | float = 0.0  # the change in log alpha that the rule last asked for
    rates: Array | float = 1.0  # the part of that change that each alpha makes

    def descend(self) -> tuple[Point, C, type]:
        """Move the weights. Gives their point, its last curvature, and its gradient's precision."""
        backend, at, regime = self.backend, self.at, self.backend.regime
        objective, damping = at.objective(backend), at.damping
        precision = objective.precision
        curvature = self.latest.curvature if self.latest else backend.at(at.u, precision)
        if self.single and backend.allows_single(curvature, at.u):
            objective = replace(objective, dtype=np.float32)
        point = evaluate(objective, at.u)
        if np.isinf(point.value):  # beyond the range of single precision
            objective = replace(objective, dtype=float)
            point = evaluate(objective, at.u)
        reuse_steps = self.reuse_steps[min(at.rounds, len(self.reuse_steps) - 1)]
        for step in range(regime.newton_steps):
            if step:
                curvature = backend.at(point.position, precision, curvature)
            point, damping, solve = backend.step(objective, point, curvature, precision, damping)
            point = quasi_newton(objective, point, solve, reuse_steps, 0.01 * regime.slack)
            if step + 1 < regime.newton_steps and point.gradient @ solve(point.gradient) < 0.1:
                break
        self.at = replace(at, u=point.position, damping=damping, rounds=at.rounds + 1)
        return point, curvature, objective.dtype

    def advance(self, done: int) -> Round:
        """One more round, after those `done` on these rows."""
        backend, prior, regime = self.backend, self.backend.prior, self.backend.regime
        if self.latest:
            alpha = updates.moved(prior, self.at.alpha, self.log_step * self.rates)
            at = refreshed(backend, self.at, self.latest.factorisation, done)
            self.at = replace(at, alpha=alpha)
        point, curvature, dtype = self.descend()
        curvature = backend.at(self.at.u, prior.precision(self.at.alpha), curvature)
        self.latest = measure(backend, self.at, point, curvature, dtype)
        log_step = self.latest.balance.log_step()
        self.rates = updates.next_rates(self.rates, log_step, self.log_step, regime.stride)
        self.log_step = log_step if self.at.rounds > regime.warm_up else 0.0
        return self.latest.record
