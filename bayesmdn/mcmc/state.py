"""How the chains are run, and all that one needs to go on."""

from dataclasses import dataclass

from bayesmdn._core.types import Array
from bayesmdn.posterior.draws import Draws


@dataclass(frozen=True)
class Sampling:
    """The options of `fit_mcmc` that decide the draws."""

    chains: int
    tune: int
    target_accept: float
    max_depth: int
    precondition: bool  # whether the mass matrix is dense
    seed: int


@dataclass(frozen=True, eq=False)
class Tuning:
    """What warm-up has learnt. Vectors over the weights are in the prior's basis."""

    information: Array  # the data's part of the mass matrix, in single precision
    information_vector: Array  # `information` times the weights at which the data's Gaussian peaks
    step: float
    duration: float  # of a trajectory, in the units of `step`
    widths: Array  # (2, directions): of the proposals that stretch and that carry the weights
    single: bool  # whether single precision is enough
    centre: Array  # the recent mean of the weights
    variances: Array  # their recent variance, whitened by the mass matrix
    iterations: int = 0
    progress: float = 0.0  # 1 once warm-up is over; nothing changes after that

    @property
    def is_dense(self) -> bool:
        return self.information.shape[1] > 1

    def suffices(self, tune: int) -> bool:
        """Whether a warm-up of `tune` iterations has had enough of them to be trusted."""
        return 2 * self.iterations >= tune


@dataclass(frozen=True, eq=False)
class ChainState:
    """Where a chain stands. Its `tuning` is None before its warm-up begins."""

    weights: Array
    log_alpha: Array
    tuning: Tuning | None = None

    @property
    def progress(self) -> float:
        return self.tuning.progress if self.tuning else 0.0


@dataclass(frozen=True, eq=False)
class ChainRecord:
    """One chain so far."""

    state: ChainState
    draws: Draws | None = None
    seconds: float = 0.0  # of CPU time

    def __len__(self) -> int:
        return len(self.draws) if self.draws else 0

    @property
    def work(self) -> tuple[int, float]:
        """Orders records of one chain."""
        return len(self), self.state.progress

    def continued(self, state: ChainState, draws: Draws | None, seconds: float) -> "ChainRecord":
        parts = [part for part in (self.draws, draws) if part]
        return ChainRecord(
            state, Draws.join(parts, axis=1) if parts else None, self.seconds + seconds
        )
