"""One chain's work for a few seconds.

Each iteration has a seed of its own, so the draws do not depend on how the work is cut up.
"""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from bayesmdn.mcmc.leapfrog import integrate
from bayesmdn.mcmc.posterior import Posterior
from bayesmdn.mcmc.state import ChainState, Sampling
from bayesmdn.mcmc.transition import Outcome, Transition
from bayesmdn.mcmc.warm_up import ALPHAS_HELD, adapted, first_tuning
from bayesmdn.model import Problem
from bayesmdn.posterior.draws import Draws

WARM_UP, DRAW = 1, 2  # streams of random numbers


def compile_for(problem: Problem, state: ChainState) -> None:
    """Compile here and once, not in every worker, and before any clock starts."""
    posterior = Posterior(problem, state.tuning is None or state.tuning.single)
    land = posterior.landscape(state.log_alpha, np.ones((problem.n_weights, 1)))
    posterior.at(state.weights, state.log_alpha)
    integrate(land, state.weights.copy(), state.weights.copy(), 0.0, 0, 0.0)


class Chain:
    def __init__(self, problem: Problem, sampling: Sampling, index: int, state: ChainState) -> None:
        self.problem, self.sampling, self.index = problem, sampling, index
        self.weights, self.log_alpha = state.weights, state.log_alpha
        self.tuning = state.tuning or first_tuning(
            problem, state.weights, sampling.precondition, self._rng(WARM_UP, 0)
        )
        self._transition = self._new_transition()

    def _rng(self, stream: int, iteration: int) -> np.random.Generator:
        return np.random.default_rng([self.sampling.seed, self.index, stream, iteration])

    def _new_transition(self) -> Transition:
        return Transition(Posterior(self.problem, self.tuning.single), self.sampling.max_depth)

    def _move(self, rng: np.random.Generator) -> Outcome:
        basis, tuning = self.problem.prior.basis, self.tuning
        u = np.array(basis.coordinates(self.weights))
        outcome = self._transition(u, self.log_alpha, tuning, rng, tuning.progress < ALPHAS_HELD)
        self.weights, self.log_alpha = basis.weights(outcome.point.u), outcome.point.log_alpha
        return outcome

    def warm_up(self, least_progress: float) -> None:
        before = self.tuning
        rng = self._rng(WARM_UP, before.iterations + 1)
        outcome = self._move(rng)
        progress = max(before.progress + 1 / self.sampling.tune, least_progress)
        progress = 1.0 if progress > 1 - 1e-9 else progress
        self.tuning = adapted(self.problem, self.sampling, before, outcome, progress, rng)
        if self.tuning.single != before.single:
            self._transition = self._new_transition()

    def draw(self, number: int) -> dict[str, float]:
        """Move to the draw of this number, and give its statistics."""
        tuned = self.tuning.suffices(self.sampling.tune)
        return self._move(self._rng(DRAW, number)).statistics | {"tuned": tuned}


def advance(
    problem: Problem,
    sampling: Sampling,
    index: int,
    state: ChainState,
    numbers: range,
    seconds: float,
    warm_up_seconds: float,
) -> tuple[ChainState, Draws | None, float]:
    """Warm up, and make the draws of these `numbers`, stopping after about `seconds`.

    What remains of the warm-up is squeezed into `warm_up_seconds`. Gives the new state, any new
    draws, and the CPU time.
    """
    began, start = time.process_time(), time.monotonic()
    weights, log_alpha, statistics = [], [], []
    # An overflow is a rejected proposal.
    with threadpool_limits(1), np.errstate(all="ignore"):
        chain = Chain(problem, sampling, index, state)
        while chain.tuning.progress < 1:
            used = (time.monotonic() - start) / warm_up_seconds if warm_up_seconds > 0 else 1.0
            chain.warm_up(state.progress + (1 - state.progress) * used)
            if time.monotonic() > start + seconds and warm_up_seconds > seconds:
                break
        for number in numbers if chain.tuning.progress == 1 else ():
            statistics.append(chain.draw(number))
            weights.append(chain.weights)
            log_alpha.append(chain.log_alpha)
            if time.monotonic() > start + seconds:
                break
    draws = None
    if weights:
        columns = {name: np.array([[row[name] for row in statistics]]) for name in statistics[0]}
        draws = Draws(np.array([weights]), np.array([log_alpha]), columns)
    state = ChainState(chain.weights, chain.log_alpha, chain.tuning)
    return state, draws, time.process_time() - began
