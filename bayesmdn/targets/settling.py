"""From a kind of target, with its map and step chosen, to its transform on some training values."""

import math
from dataclasses import replace

from bayesmdn.targets.column import Column
from bayesmdn.targets.kinds import FROM_BOUND, POWERS, Count, Target
from bayesmdn.targets.maps import Identity, Log, Map, Power, Probit, SinhArcsinh, Softplus
from bayesmdn.targets.transform import SLACK, Transform

RARE_END = 0.01  # of the rows
# In multiples of the furthest training value. Where censoring hides the tail, a square root carries
# it on at about a constant hazard, and a logarithm would double the spread.
LOG_REACH, CENSORED_REACH = 10.0, 1.0
MARGIN = 0.025  # of the range, in which the softplus bends. Much wider kernels pile up on a bound
ASINH_SCALE, ASINH_TAIL = 2.0, 0.125  # the scale is in half interquartile ranges


def stated(kind: Target) -> Transform:
    """The values that a kind allows, before anything is settled."""
    is_count = isinstance(kind, Count)
    return Transform(Identity(), *kind.bounds, step=float(is_count), is_count=is_count)


def settle(kind: Target, column: Column, guessed: bool = False) -> Transform:
    assert kind.map is not None and kind.step is not None
    found, (low, high) = replace(stated(kind), guessed=guessed), kind.bounds
    atoms = column.has_pile(low, 0), column.has_pile(high, 1)
    insets = column.inset(low, 0), column.inset(high, 1)
    # An offset leaves room in the latent value for all that the bound stands for.
    offsets = [inset * atom for inset, atom in zip(insets, atoms, strict=True)]
    if step := float(kind.step):
        on_grid = replace(column, resolution=step)
        origin = 0.0 if found.is_count else on_grid.origin
        found, offsets = replace(found, step=step, origin=origin), [step / 2, step / 2]
        inward = (0.5 - SLACK) * step
        low, high = float(found.nearest(low + inward)), float(found.nearest(high - inward))
        # An end cell that gathered a whole tail would be a mode where hardly a row is.
        is_cut = [on_grid.share_at(end) < RARE_END for end in (low, high)]
        found = replace(found, cut=(is_cut[0] and not atoms[0], is_cut[1] and not atoms[1]))
    own_map = _map(kind.map, low, high, offsets, column)
    return replace(found, map=own_map, low=low, high=high, atoms=atoms, insets=insets)


def _map(name: str, low: float, high: float, offsets: list[float], column: Column) -> Map:
    if name == "probit":
        return Probit(low, high, *offsets)
    if name == "softplus":
        return Softplus(low, high, offsets[0], offsets[1], MARGIN)
    if name == "asinh":
        return SinhArcsinh(float(column.quantile(0.5)), ASINH_SCALE * column.spread, ASINH_TAIL)
    if name not in FROM_BOUND:
        return Identity()
    side = int(math.isinf(low) or column.quantile(0.5) > (low + 2 * high) / 3)
    bound, sign, offset = (low, high)[side], 1.0 - 2 * side, offsets[side]
    if name in POWERS:
        return Power(bound, sign, offset, POWERS[name])
    reach = LOG_REACH if column.from_side(1 - side)[1][0] else CENSORED_REACH
    return Log(bound, sign, offset, reach * abs(column.extreme(1 - side) - bound))


def describe(kind: Target, transform: Transform, name: str) -> str:
    """One line for a summary."""
    atoms = "" if transform.is_count else " and ".join(f"{a:g}" for a in transform.atom_values)
    clauses = [f"{name} {'was read as' if transform.guessed else 'is'} {transform.values}"]
    if transform.step and not transform.is_count:
        clauses.append(f"rounded to {transform.step:g}")
    if atoms:
        clauses.append(f"with a point mass at {atoms}")
    if kind.map != "identity":
        clauses.append(f"fitted on the {kind.map} scale")
    return ", ".join(clauses)
