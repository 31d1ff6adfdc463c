"""The depth and width of a network that is left out, from trial fits and from the rows.

The evidence alone cannot choose: it favours the smaller network even where the larger predicts
better. The expected loss errs the other way, most where the outputs are many.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesmdn.kernels import KernelFamily
from bayesmdn.model import defaults
from bayesmdn.model.binding import Binding
from bayesmdn.model.pilot import TRIAL_ROWS, TRIAL_WEIGHTS, Pilot
from bayesmdn.model.problem import Problem
from bayesmdn.networks import MLP, Architecture
from bayesmdn.targets import Target

DEEP_GAMMA = 60.0  # for each target; with less, a second layer gains nothing
FULL = 0.8  # the share of a network's weights past which gamma shows that it is too small
MANY_ROWS = 3000  # these determine far more parameters than a trial's sample does
LEAST_GAIN = 0.02  # of a second layer, in nats a row
SECOND_MODE = 0.2  # the gain of a second kernel that shows one, in nats a row
OPTIMISM = 0.1  # of a wide network's expected loss beside a narrow one's, for each target
WIDTH, GROWTH = 5.0, 1 / 6  # two layers have WIDTH × rows ** GROWTH units each
# The most weights that are worth their time, for up to the first of these rows and past the second.
MOST_WEIGHTS, AT_ROWS = (750, 1200), (10_000, 40_000)
TRIAL_UNITS, TRIAL_UNITS_PER_TARGET = 12, 4
SURE_KERNELS = 3


@dataclass(frozen=True)
class Sizing:
    """The network for some kernels: as given, or narrow, deep or plain. Their count may be open."""

    binding: Binding
    kernels: KernelFamily
    kinds: Sequence[Target]

    @cached_property
    def _plain(self) -> Architecture:
        return defaults.network(self.binding.rows, self.kernels)

    @property
    def _is_open(self) -> bool:
        return self.binding.model.network is None and self.kernels.real and self.kernels.adaptive

    def _pilot(self, network: Architecture, count: int, starts: int = 1) -> Pilot:
        return self.binding.pilot(network, self.kernels.with_count(count), self.kinds, starts)

    def _n_weights(self, network: Architecture, kernels: KernelFamily) -> int:
        return self.binding.n_weights(network, kernels, self.kinds)

    @cached_property
    def is_narrow(self) -> bool:
        """Whether a vector's many outputs do better to share a few units."""
        rows = self.binding.rows
        n_targets, network = rows.y.shape[1], defaults.narrow_network(rows)
        if not self._is_open or n_targets == 1:
            return False
        assert isinstance(self._plain, MLP)
        if network.layers >= self._plain.layers:
            return False
        # With few units to spare, one start often misses a bend.
        narrow, plain = self._pilot(network, 2, starts=3), self._pilot(self._plain, 2)
        if len(rows.x) > MANY_ROWS and narrow.gamma > DEEP_GAMMA * n_targets:
            return False  # a sample that fills it cannot show what all the rows would repay
        is_near = narrow.loss < plain.loss + OPTIMISM * n_targets
        return is_near and narrow.log_evidence > plain.log_evidence

    @cached_property
    def is_deep(self) -> bool:
        """Whether the rows determine many parameters, and two layers make better use of them."""
        if not self._is_open or self.is_narrow:
            return False
        n_rows, n_targets = self.binding.rows.y.shape
        single = self.kernels.with_count(1)
        enough = min(DEEP_GAMMA * n_targets, FULL * self._n_weights(self._plain, single))
        if (one := self._pilot(self._plain, 1)).gamma <= enough:
            return False
        # One kernel spends any number of parameters on chasing the rows of a second mode.
        two = self._pilot(self._plain, 2)
        count = 2 if two.loss < one.loss - SECOND_MODE else 1
        if self._pilot(self._plain, count).gamma <= enough:
            return False
        if n_rows > MANY_ROWS:
            return True
        return self._pilot(self._deep_trial, count).loss < min(one.loss, two.loss) - LEAST_GAIN

    def _two_layers(self, units: int, skip: bool = False) -> MLP:
        return MLP((min(units, defaults.first_layer_limit(self.binding.rows)), units), skip=skip)

    @property
    def _deep_trial(self) -> MLP:
        """Two layers with about as many weights as the one that they are tried against."""
        n_targets = min(self.binding.rows.y.shape[1], 5)
        return self._two_layers(max(TRIAL_UNITS, TRIAL_UNITS_PER_TARGET * n_targets))

    @cached_property
    def tried(self) -> Architecture:
        """The network on which numbers of kernels are tried."""
        if self.is_narrow:
            return defaults.narrow_network(self.binding.rows)
        if self.is_deep:
            return self._deep_trial
        given = self.binding.model.network
        is_small = given and self._n_weights(given, self.kernels.with_count(1)) <= TRIAL_WEIGHTS
        return given if given and is_small else self._plain

    def trial(self, problem: Problem, attempt: int) -> Pilot:
        """Two layers get the correction of Akaike's criterion (AICc) for a large gamma.

        Without it they gain by every kernel that is added, and fit the noise with them.
        """
        n_rows, n_targets = self.binding.rows.y.shape
        found = self.binding.trial(problem, attempt)
        each = found.gamma / n_rows
        return found._replace(
            loss=found.loss + self.is_deep * each**2 / max(n_targets - each, 0.01)
        )

    @property
    def fewest_kernels(self) -> int:
        """Many rows show two layers shapes that a sample cannot, and spare kernels fade."""
        return min(1 + len(self.binding.rows.x) // MANY_ROWS, SURE_KERNELS) if self.is_deep else 1

    def final(self, kernels: KernelFamily) -> Architecture:
        """The network to fit with these kernels. One that was chosen widens with the rows."""
        rows = self.binding.rows
        if self.is_narrow:
            return defaults.narrow_network(rows, max(len(rows.x) / TRIAL_ROWS, 1) ** (2 * GROWTH))
        if not self.is_deep:
            return self.binding.model.network or self._plain
        n_rows, n_inputs = rows.x.shape
        # Straight lines steady a fit to few rows. With many, their weights are better spent.
        skip = n_rows <= MANY_ROWS and n_inputs <= defaults.FEW_INPUTS
        most = max(np.interp(n_rows, AT_ROWS, MOST_WEIGHTS), self._n_weights(self._plain, kernels))
        widths = range(round(WIDTH * n_rows**GROWTH), TRIAL_UNITS, -1)
        fitting = (u for u in widths if self._n_weights(self._two_layers(u), kernels) <= most)
        return self._two_layers(next(fitting, TRIAL_UNITS), skip)
