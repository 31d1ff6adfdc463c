"""Equally spaced Gaussian kernels (Hjorth 1999, section 3)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from bayesmdn._core.arguments import check_count
from bayesmdn._core.limits import MAX_KERNELS
from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.distributions import Mixture, NormalMixture, VectorNormalMixture
from bayesmdn.kernels.base import KernelFamily, SettledState, TrainingTargets
from bayesmdn.kernels.fixed import WIDTH_PER_SPACING, FixedKernels
from bayesmdn.kernels.intervals import scaled_intervals, scaled_window
from bayesmdn.kernels.masses import NARROW, StandardNormal, log_mass


@dataclass(frozen=True)
class FixedGaussian(KernelFamily):
    """Gaussian kernels on an even grid, of which only the weights depend on the inputs.

        p(y | x) = Σ_k π_k(x) N(y; c_k, s²)

    The network gives the logits of π. The width s is 0.674 of the spacing of the centres c
    (Hjorth 1999), or half of the model's `resolution` if that is more. No feature of the density
    can be narrower.

    Args:
        n: How many, from 2. Two targets get `n` by `n` kernels.
        bounds: `(low, high)`, the centres of the outermost kernels, or one such pair for each
            target. By default they are the extreme training targets, or a little beyond where an
            extreme is an atom or censored. With `bounds`, the target is not mapped.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(50)
        >>> bm.MDN(bm.Linear(), bm.FixedGaussian(10, bounds=(0, 1))).bind(X, y).n_weights
        20
    """

    n: int
    _: KW_ONLY
    bounds: Any = None
    adaptive: ClassVar[bool] = False
    real: ClassVar[bool] = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", check_count("n", self.n, minimum=2, maximum=MAX_KERNELS))
        if self.bounds is not None:
            object.__setattr__(self, "bounds", _read_bounds(self.bounds))

    @property
    def allows_map(self) -> bool:
        return self.bounds is None

    def settle(self, targets: TrainingTargets) -> SettledState:
        n_targets = targets.values.shape[1]
        if self.n**n_targets > MAX_KERNELS:
            raise ValueError(
                f"FixedGaussian({self.n}) on {n_targets} targets makes {self.n**n_targets:,} "
                f"kernels; the limit is {MAX_KERNELS:,}. Lower n, or use Gaussian kernels."
            )
        low, high = targets.values.min(axis=0), targets.values.max(axis=0)
        if self.bounds is not None:
            pairs = np.atleast_2d(self.bounds)
            if len(pairs) not in (1, n_targets):
                raise ValueError(
                    f"bounds has {len(pairs)} pairs for {n_targets} target(s); "
                    "give one (low, high) pair, or one for each target."
                )
            low, high = np.broadcast_to(pairs, (n_targets, 2)).T
        else:
            # Only a kernel beyond the last edge can put nearly all its mass in an open interval.
            below, above = np.isfinite(targets.seen).astype(int)
            margin = (high - low) * 2 / max(self.n - 1 - 2 * (below + above), 4)
            low, high = low - below * margin, high + above * margin
        sd = np.maximum(WIDTH_PER_SPACING * (high - low) / (self.n - 1), targets.resolution / 2)
        return {"low": low, "high": high, "sd": sd}

    def build(self, state: SettledState) -> "GaussianGrid":
        return GaussianGrid(self.n, state["low"], state["high"], state["sd"])


def _read_bounds(bounds: Any) -> tuple[Any, ...]:
    message = f"bounds must be (low, high) with low < high, or one pair a target; got {bounds!r}."
    try:
        pairs = np.array(bounds, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(message) from None
    if pairs.ndim not in (1, 2) or pairs.shape[-1] != 2:
        raise ValueError(message)
    if not (np.isfinite(pairs).all() and (pairs[..., 0] < pairs[..., 1]).all()):
        raise ValueError(message)
    return tuple(pairs.tolist()) if pairs.ndim == 1 else tuple(map(tuple, pairs.tolist()))


class GaussianGrid(FixedKernels):
    """The last target varies fastest along the kernels."""

    def __init__(self, per_axis: int, low: Array, high: Array, sd: Array) -> None:
        super().__init__(per_axis ** len(low))
        axes = np.linspace(low, high, per_axis).T
        self.centres = np.reshape(np.meshgrid(*axes, indexing="ij"), (len(low), -1))
        self.per_axis, self.sd = per_axis, sd

    def log_densities(self, values: Tensor, xp: Namespace = NUMPY) -> Tensor:
        scaled = (values[:, None] - self.centres[:, :, None]) / self.sd[:, None, None]
        return -0.5 * (scaled**2).sum(axis=0) - np.log(np.sqrt(2 * np.pi) * self.sd).sum()

    def with_weights(self, log_weights: Array) -> Mixture:
        if len(self.sd) == 1:
            return NormalMixture(log_weights, self.centres, np.full_like(self.centres, self.sd[0]))
        covariances = np.tile(np.diag(self.sd**2), (1, self.n_kernels, 1, 1))
        return VectorNormalMixture(log_weights, self.centres.T[None], covariances)

    def through_intervals(self, window: tuple[float, float], seen: Array | None) -> "IntervalGrid":
        return IntervalGrid(self, window)

    def roughness(self) -> Array:
        identity, axes = np.eye(self.per_axis), range(len(self.sd))
        differences = np.diff(identity, n=2, axis=0)
        penalty = differences.T @ differences
        terms = [
            np.kron(np.kron(np.eye(self.per_axis**i), penalty), np.eye(self.per_axis**j))
            for i, j in zip(axes, reversed(axes), strict=True)
        ]
        return np.sum(terms, axis=0)


class IntervalGrid(GaussianGrid):
    """One target's grid, seen through intervals as in `intervals.py`. It works in kernel widths."""

    def __init__(self, exact: GaussianGrid, window: tuple[float, float]) -> None:
        super().__init__(exact.per_axis, exact.centres[:, 0], exact.centres[:, -1], exact.sd)
        self.shift, self.unit = float(self.centres.mean()), float(self.sd[0])
        self.window = scaled_window(window, self.shift, self.unit)
        self.places = (self.centres.T - self.shift) / self.unit
        low, high = self.window
        self.log_kept = log_mass(StandardNormal(), low - self.places, high - self.places)

    def log_densities(self, values: Tensor, xp: Namespace = NUMPY) -> Tensor:
        t, normal = (
            scaled_intervals(values.T, self.shift, self.unit, self.window, xp),
            StandardNormal(),
        )
        is_wide = t[2] - t[1] > NARROW
        wide = log_mass(
            normal, t[1] - self.places, xp.where(is_wide, t[2], t[1] + 1) - self.places, xp
        )
        narrow = normal.log_pdf(t[0] - self.places, xp) + t[3] - np.log(self.unit)
        return xp.where(is_wide, wide, narrow) - self.log_kept
