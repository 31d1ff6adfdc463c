"""What adaptive families for real targets share: the targets' scaling, and where to start."""

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.kernels.adaptive import AdaptiveFamily, AdaptiveKernels
from bayesmdn.kernels.base import SettledState, TrainingTargets
from bayesmdn.kernels.gate import Gate
from bayesmdn.kernels.intervals import IntervalKernels
from bayesmdn.kernels.masses import Standard
from bayesmdn.kernels.scale import ScaleLink


class RealFamily(AdaptiveFamily):
    """Kernels that work on (y - shift) / unit, with scales of at least half the resolution."""

    real = True

    def settle(self, targets: TrainingTargets) -> SettledState:
        mean, sd = targets.moments()
        shift, unit = (mean, sd) if targets.standardise else (0 * mean, np.ones_like(sd))
        # "spread", the scaled targets' standard deviation, is a key of saved files.
        state = {"shift": shift, "unit": unit, "spread": sd / unit}
        if np.isfinite(targets.widest) and self.n != 1:  # a lone kernel must span the atom too
            state["ceiling"] = targets.widest / unit
        return state | {"floor": targets.resolution / 2 / unit, **self._fading(targets)}


class RealKernels(AdaptiveKernels):
    """A subclass's log density must take away log(unit), to be in the target's own units."""

    single_precision = True
    standard: Standard  # of a kernel for one target

    def __init__(
        self, gate: Gate, scale_slots: Array, constant_scale: bool, state: SettledState
    ) -> None:
        floor, log_sd = state["floor"][:, None, None], np.log(state["spread"])[:, None, None]
        link = ScaleLink(floor, log_sd, np.min(state.get("ceiling", np.inf)))
        super().__init__(gate, link, scale_slots, constant_scale)
        self.shift, self.unit = state["shift"], state["unit"]

    def encode(self, values: Array) -> Array:
        return ((values - self.shift) / self.unit).T

    def through_intervals(self, window: tuple[float, float], seen: Array | None) -> IntervalKernels:
        return IntervalKernels(self, window, seen)

    def start(self, t: Array, rng: np.random.Generator) -> Array:
        """Means at the quantiles of the targets along a random direction."""
        count, log_sds = self.n_kernels, self.link.log_target_sd.ravel()
        order = np.argsort(np.abs(rng.normal()) * t[0] + rng.normal(size=len(t) - 1) @ t[1:])
        levels = (np.arange(count) + rng.uniform(0.3, 0.7, count)) / count
        centres = t[:, order[(levels * len(order)).astype(int)]]
        if (self.owners[self.parts == "scale"] < 0).all():
            # Kernels that share a width and start apart can never cross, so they start close.
            middle = t.mean(axis=1, keepdims=True)
            return self.outputs_for(middle + (centres - middle) / 4, log_sds)
        # Many kernels that overlap along one line stay one smooth lump, and miss its branches.
        narrowing = count if count > 3 and len(t) == 1 else np.sqrt(count)
        return self.outputs_for(centres, log_sds - np.log(narrowing))
