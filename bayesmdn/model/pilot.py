"""What a short trial fit says of a model. `evidence/trials.py` makes one."""

from typing import NamedTuple

from bayesmdn._core.types import Array
from bayesmdn.distributions import Mixture
from bayesmdn.distributions.line import LineMixture

TRIAL_ROWS, TRIAL_WEIGHTS = 1500, 1500  # the most that a trial should take


class Pilot(NamedTuple):
    loss: float  # expected of a new row, in nats and in the target's own units
    log_evidence: float  # for each row
    gamma: float  # the number of parameters that the rows determine
    latent: Mixture  # at training rows

    def widths(self, target: int = 0) -> Array:
        """Of the kernels, along one real target: (rows, kernels)."""
        line = self.latent.marginal(target)
        assert isinstance(line, LineMixture)
        return line.widths
