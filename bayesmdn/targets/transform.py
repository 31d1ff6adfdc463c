"""How one target follows from a latent value. Every kind of target is a case of this."""

import math
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.targets.maps import MAPS, Identity, Map

SLACK = 1e-4  # in steps: a value this near a point of the lattice is that point


@dataclass(frozen=True)
class Transform:
    """The target is `map.inverse(latent)`, rounded to any lattice and clipped to the bounds.

    At a bound with an atom, or the end of a lattice that is not cut, the bound stands for every
    latent value beyond it. At any other bound that the map leaves finite, kernels are truncated.

    Attributes:
        map: From the target to the latent value.
        low: The least possible value, or -inf.
        high: The greatest, or inf.
        atoms: Whether `low` and `high` have probabilities of their own.
        step: The target takes the values origin + k × step; 0 if it is continuous.
        origin: Any point of that lattice.
        cut: Whether the lattice's first and last cells are no wider than the rest.
        is_count: Whether a value off the lattice is impossible, and not just more precise.
        insets: How near `low` and `high` the nearest training values lie, apart from those on
            them. The rows say nothing of the density's shape within that.
        guessed: Whether the bounds and the lattice were read from the rows, and not stated.

    Example:
        >>> from bayesmdn.targets import Transform
        >>> counts = Transform(low=0, step=1, is_count=True)
        >>> counts.to_target([-2.0, 0.4, 2.7])
        array([0., 0., 3.])
    """

    map: Map = field(default_factory=Identity)
    low: float = -math.inf
    high: float = math.inf
    atoms: tuple[bool, bool] = (False, False)
    step: float = 0.0
    origin: float = 0.0
    cut: tuple[bool, bool] = (False, False)
    is_count: bool = False
    insets: tuple[float, float] = (0.0, 0.0)
    guessed: bool = field(default=False, repr=False, compare=False)

    @property
    def is_plain(self) -> bool:
        """Whether the target is the latent value itself."""
        return self == Transform()

    @property
    def has_masses(self) -> bool:
        """Whether some values have probabilities, so that they stand for latent intervals."""
        return bool(self.step) or any(self.atoms)

    @property
    def atom_values(self) -> list[float]:
        """The bounds that have probabilities of their own."""
        return list(compress((self.low, self.high), self.atoms))

    @property
    def values(self) -> str:
        """The possible values, in words."""
        noun = "a whole number" if self.is_count else "a number"
        if math.isinf(self.high):
            return (
                ("any whole number" if self.is_count else "any real number")
                if math.isinf(self.low)
                else f"{noun} of at least {self.low:g}"
            )
        if math.isinf(self.low):
            return f"{noun} of at most {self.high:g}"
        return f"{noun} from {self.low:g} to {self.high:g}"

    @cached_property
    def window(self) -> tuple[float, float]:
        """The latent range to which each kernel is truncated; an end is infinite where none is."""
        with np.errstate(all="ignore"):
            ends = self.map.forward(np.array([self.low - self.step / 2, self.high + self.step / 2]))
        cut = np.array(self.cut) if self.step else ~np.array(self.atoms)
        cut &= np.isfinite([self.low, self.high]) & ~np.isnan(ends)  # rounding may pass a map's end
        return tuple(np.where(cut, ends, [-np.inf, np.inf]).tolist())

    @cached_property
    def attained(self) -> tuple[float, float]:
        """The extreme values that a draw may take. Rounding must not put one on an open bound."""
        ends = np.array([self.low, self.high])
        is_closed = np.array(self.atoms) | bool(self.step) | np.isinf(ends)
        least = np.maximum(np.spacing(np.where(is_closed, 0, np.abs(ends))), 1e-300)
        return tuple((ends + np.where(is_closed, 0, least) * [1, -1]).tolist())

    def to_target(self, latent: Any) -> Array:
        """The target's values.

        Args:
            latent: Latent values, of any shape. NaN stays NaN.

        Returns:
            Possible values, of the same shape.
        """
        with np.errstate(over="ignore", invalid="ignore"):
            y = self.map.inverse(np.asarray(latent, dtype=float))
        return np.clip(self.nearest(y), *self.attained) + 0.0  # no negative zero

    def nearest(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """Round to the lattice, if there is one.

        Args:
            y: Values in the target's units.
            xp: The array functions.

        Returns:
            The points in whose cells they lie.
        """
        return self._point(xp.floor(self._steps(y) + 0.5)) if self.step else y

    def _steps(self, y: Tensor) -> Tensor:
        return (y - self.origin) / self.step

    def _point(self, steps: Tensor) -> Tensor:
        # Dividing by 10 gives the 0.3 that the user wrote, and multiplying by 0.1 does not.
        per_unit = round(1 / self.step)
        is_fraction = abs(per_unit * self.step - 1) < 1e-9
        return self.origin + (steps / per_unit if is_fraction else steps * self.step)

    def _mapped(self, y: Tensor, xp: Namespace) -> Tensor:
        with np.errstate(divide="ignore"):
            return self.map.forward(xp.clip(y, self.low, self.high), xp)

    def latent_above(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """The latent value e for which Y ≤ y is the event latent ≤ e.

        Args:
            y: Values in the target's units, which may be impossible or infinite.
            xp: The array functions.

        Returns:
            Edges of the same shape: -inf below `low`, and inf from `high` on.
        """
        slack, inner = SLACK * self.step, y
        if self.step:
            inner = self._point(xp.floor(self._steps(y) + SLACK) + 0.5)
        edge = xp.where(y >= self.high - slack, np.inf, self._mapped(inner, xp))
        return xp.where(y < self.low - slack, -np.inf, edge)

    def latent_below(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """The latent value e for which Y < y is the event latent < e.

        Args:
            y: Values in the target's units, which may be impossible or infinite.
            xp: The array functions.

        Returns:
            Edges of the same shape: -inf up to `low`, and inf beyond `high`.
        """
        slack, inner = SLACK * self.step, y
        if self.step:
            inner = self._point(-xp.floor(SLACK - self._steps(y)) - 0.5)
        edge = xp.where(y <= self.low + slack, -np.inf, self._mapped(inner, xp))
        return xp.where(y > self.high + slack, np.inf, edge)

    def impossible(self, y: Array) -> Array:
        """Find the values beyond a bound, and the fractions among counts.

        Args:
            y: Finite values in the target's units.

        Returns:
            Booleans of the same shape.
        """
        slack = SLACK * self.step
        beyond = (y < self.low - slack) | (y > self.high + slack)
        return beyond | (self.is_count & (np.abs(y - self.nearest(y)) > slack))

    def inside(self, y: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """Move the values on a bound without an atom, where the map may be infinite, just off it.

        Args:
            y: Values in the target's units.
            xp: The array functions.

        Returns:
            The same, but for those, which go halfway to the nearest training value.
        """
        ends = self.low + self.insets[0] / 2, self.high - self.insets[1] / 2
        for bound, moved, atom, attained in zip(
            (self.low, self.high), ends, self.atoms, self.attained, strict=True
        ):
            if math.isfinite(bound) and not (atom or self.step):
                y = xp.where(xp.equal(y, bound), attained if moved == bound else moved, y)
        return y

    def observe(self, y: Tensor, xp: Namespace = NUMPY) -> tuple[Tensor, Tensor, Tensor]:
        """What possible values of the target say of the latent value.

        Args:
            y: Values in the target's units.
            xp: The array functions.

        Returns:
            `low, high, log_factor`. Where the ends are equal, log p(y) is the latent log density
            there plus `log_factor`. Elsewhere it is the log mass between them plus `log_factor`.
        """
        y = self.inside(self.nearest(y, xp), xp)
        if not self.has_masses:
            latent = self.map.forward(y, xp)
            return latent, latent, self.map.log_slope(y, xp)
        density = -math.log(self.step) if self.step else self.map.log_slope(y, xp)
        for bound in self.atom_values:
            density = xp.where(xp.equal(y, bound), 0.0, density)
        log_factor = density * xp.ones(y.shape)
        return self.latent_below(y, xp), self.latent_above(y, xp), log_factor


def transform_to_state(transform: Transform) -> dict[str, Any]:
    """Plain values, with None for a bound that is infinite."""
    state = asdict(transform)
    state["map"]["type"] = type(transform.map).__name__
    return state | {key: None for key in ("low", "high") if math.isinf(state[key])}


def transform_from_state(state: dict[str, Any]) -> Transform:
    numbers = {key: float(value) for key, value in state["map"].items() if key != "type"}
    pairs = {key: tuple(state[key]) for key in ("atoms", "cut", "insets")}
    given: dict[str, Any] = {key: value for key, value in state.items() if value is not None}
    given |= pairs | {"map": MAPS[state["map"]["type"]](**numbers)}
    return Transform(**given)
