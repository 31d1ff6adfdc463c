"""The kind and the map of every target: column by column, and then for a box as a whole."""

from functools import partial

import numpy as np

from bayesmdn.data.targets import warn_about_ties
from bayesmdn.kernels import Gaussian, KernelFamily
from bayesmdn.model import defaults
from bayesmdn.model.binding import Binding
from bayesmdn.model.choices.column_kind import FEWEST_ROWS, Chooser
from bayesmdn.model.pilot import TRIAL_WEIGHTS, Pilot
from bayesmdn.networks import Linear
from bayesmdn.targets import Real, Target
from bayesmdn.targets.settling import settle

BOX_KERNELS = 4, 2, 1  # the first of these that a trial can afford
CLEAR_GAIN = 0.1  # in nats, for each row and column: trials of a vector differ by this much anyway
NARROW = 0.15  # a kernel's width on the probit scale, where a uniform prior's is 1


def choose_kinds(binding: Binding, kernels: KernelFamily) -> list[Target]:
    """One for each target, with its map and step; none for angles and classes."""
    rows, kinds = binding.rows, []
    for j, name in enumerate(rows.target_names):
        values = rows.y[rows.exact, j]
        if kernels.real:
            kinds.append(kind := _kind(binding, j, kernels))
            values = values[:0] if kind.step else values[~np.isin(values, kind.bounds)]
        if kernels.numeric and len(values):
            warn_about_ties(values, name)
    # Fixed kernels are far wider than a softplus's bend, and would pile their mass on the bounds.
    return _straightened(binding, kinds) if len(kinds) > 1 and kernels.adaptive else kinds


def _kind(binding: Binding, j: int, kernels: KernelFamily) -> Target:
    given, column, is_alone = binding.stated[j], binding.columns[j], len(binding.columns) == 1
    if given is None and not binding.model.standardise:
        return Real()
    pilot = partial(column_pilot, binding.of_column(j))
    kind = Chooser(column, pilot, is_alone, kernels.allows_map).choose(given)
    name = binding.rows.target_names[j]
    if kind.map != "identity" and not kernels.allows_map:
        raise ValueError(
            f"Target {name!r} needs the map {kind.map!r}, but the kernels' bounds are in its "
            "own units. Leave those out."
        )
    transform = settle(kind, column)
    if not is_alone and (transform.has_masses or np.isfinite(transform.window).any()):
        cause = "a bound that its map does not reach"
        if transform.has_masses:
            cause = "cells" if kind.step else "rows piled on a bound"
        raise ValueError(
            f"Target {name!r} has {cause}, which has no closed form beside other targets. "
            "Fit it on its own, or state Real() for it."
        )
    return kind


def column_pilot(binding: Binding, kind: Target, spare_kernels: int, fewest: int = 1) -> Pilot:
    """Of a small network, so that models of the same rows agree on the target.

    But a map would bend the lines of a `Linear` one, which therefore judges for itself.
    """
    network, kernels, rows = binding.model.network, binding.model.kernels, binding.rows
    is_linear = isinstance(network, Linear)
    piles = sum(map(binding.columns[0].has_pile, kind.bounds, (0, 1)))
    if kind.map == "identity" and not (kind.step or piles or rows.ends is not None):
        kind = Real()  # the same fit, which may be known already
    if not (is_linear and kernels and kernels.adaptive and not kernels.needs_count):
        # A pile may need a kernel of its own.
        kernels = Gaussian(max(1 + piles + spare_kernels, fewest))
    if not (network and is_linear):
        network = defaults.network(rows, kernels)
    return binding.pilot(network, kernels, [kind])


def _straightened(binding: Binding, kinds: list[Target]) -> list[Target]:
    """With a softplus for the probit where the inputs pin a column down, unless it clearly fails.

    A probit suits a parameter that stays nearly uniform, but it bends a narrow density into a new
    shape at each place in the box. Only the targets together show that, and no column alone.
    """
    pairs = enumerate(zip(kinds, binding.stated, strict=True))
    free = [j for j, (kind, given) in pairs if kind.map == "probit" and not (given and given.map)]
    if not free or len(binding.rows.x) < FEWEST_ROWS:
        return kinds
    network, family = defaults.narrow_network(binding.rows), defaults.kernels(binding.rows)
    for kernels in map(family.with_count, BOX_KERNELS):
        if binding.n_weights(network, kernels, kinds) <= TRIAL_WEIGHTS:
            break
    pilot = partial(binding.pilot, network, kernels, starts=2)
    curved, straight = pilot(kinds), list(kinds)
    for j in free:
        if np.median((curved.latent.weights * curved.widths(j)).sum(axis=1)) < NARROW:
            straight[j] = kinds[j].with_choices(map="softplus")
    changed = sum(before != after for before, after in zip(kinds, straight, strict=True))
    return kinds if curved.loss < pilot(straight).loss - CLEAR_GAIN * changed else straight
