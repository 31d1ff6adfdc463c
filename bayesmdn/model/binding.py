"""Settling a description on training rows: the kind of target, the network, the kernels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from bayesmdn._core.limits import check_weight_count
from bayesmdn._core.types import Array
from bayesmdn.data.inputs import InputEncoder
from bayesmdn.data.support import Support
from bayesmdn.data.targets import warn_about_ties
from bayesmdn.kernels import Gaussian, KernelFamily
from bayesmdn.model import defaults, network_size
from bayesmdn.model.latent_targets import latent_targets, least_width
from bayesmdn.model.problem import Problem, Settled
from bayesmdn.model.target_choice import Chooser, Pilot
from bayesmdn.model.training_rows import TrainingRows, digest
from bayesmdn.networks import Architecture, Linear
from bayesmdn.priors import Prior
from bayesmdn.targets import Real, Target
from bayesmdn.targets.column import Column
from bayesmdn.targets.kinds import by_column
from bayesmdn.targets.settling import settle

if TYPE_CHECKING:
    from bayesmdn.model.mdn import MDN

MOST_PILOT_KERNELS = 12


@dataclass(frozen=True, eq=False)
class Binding:
    """A description and its rows, from which problems are made."""

    model: "MDN"
    encoder: InputEncoder
    support: Support
    rows: TrainingRows
    resolution: Array  # (targets,)
    seed: int

    def settled(self) -> Problem:
        """The problem, with every open choice made."""
        kernels = self.model.kernels or defaults.kernels(self.rows)
        network = self.model.network or defaults.network(self.rows, kernels)
        kinds = self._kinds(kernels)
        trials: tuple[tuple[int, float], ...] = ()
        is_deep = self.model.network is None and self._needs_depth(network, kernels, kinds)
        if kernels.needs_count:
            count, trials = self._kernel_count(network, kernels, kinds, is_deep)
            fewest = network_size.fewest_kernels(self.rows) if is_deep else 1
            kernels = kernels.with_count(max(count, fewest))
        if is_deep:
            network = network_size.deep(self.problem(network, kernels, kinds))
        problem = self.problem(network, kernels, kinds, trials)
        floor = self._floor(problem, kinds)
        return self.problem(network, kernels, kinds, trials, floor) if floor else problem

    def _floor(self, problem: Problem, kinds: Sequence[Target]) -> float:
        """The least latent width of a kernel, where one may hide in an open interval; else 0."""
        count = min(problem.kernels.n_kernels, MOST_PILOT_KERNELS)
        if not (problem.family.adaptive and count > 1 and np.isfinite(problem.settled.seen).any()):
            return 0.0
        return least_width(self._pilot(kinds[0], 0, count), problem.settled)

    def _needs_depth(
        self, network: Architecture, kernels: KernelFamily, kinds: Sequence[Target]
    ) -> bool:
        if not (kernels.real and kernels.adaptive):
            return False
        return network_size.needs_depth(
            network,
            lambda tried, n: self._unsteered.problem(tried, kernels.with_count(n), kinds),
            self._remembered,
        )

    def _kernel_count(
        self, network: Architecture, kernels: KernelFamily, kinds: Sequence[Target], is_deep: bool
    ) -> tuple[int, tuple[tuple[int, float], ...]]:
        # Imported here, since the engine is built on this package.
        from bayesmdn.evidence.kernel_count import choose_kernel_count
        from bayesmdn.evidence.trials import TRIAL_WEIGHTS

        if is_deep:
            network = network_size.deep_trial(self.rows)
        elif self.problem(network, kernels.with_count(1), kinds).n_weights > TRIAL_WEIGHTS:
            network = defaults.network(self.rows, kernels)

        def loss(problem: Problem, attempt: int) -> float:
            found = self._trial(problem, attempt)
            return network_size.corrected_loss(found, self.rows) if is_deep else found.loss

        return choose_kernel_count(
            lambda n: self.problem(network, kernels.with_count(n), kinds), loss
        )

    def problem(
        self,
        network: Architecture,
        kernels: KernelFamily,
        kinds: Sequence[Target],
        trials: tuple[tuple[int, float], ...] = (),
        floor: float = 0.0,
    ) -> Problem:
        """`kinds` has one for each target, with its map and step; none for angles and classes."""
        rows, given = self.rows, self.model.prior
        guessed = (kind is None for kind in self._stated)
        transforms = tuple(map(settle, kinds, self._columns, guessed))
        targets = latent_targets(rows, transforms, self.resolution, self.model.standardise, floor)
        state = kernels.settle(targets)
        built = kernels.build(state)
        check_weight_count(network.least_weights(rows.x, built.parts[~built.constant]))
        assert given is None or isinstance(given, Prior)
        prior = defaults.prior(given, network, kernels, built, len(self.encoder.columns))
        target = tuple(kinds) if len(set(kinds)) > 1 else kinds[0] if kinds else None
        settled = Settled(
            encoder=self.encoder,
            support=self.support,
            network=network.settle(rows.x, rows.weights, self.seed),
            kernels=state,
            transforms=transforms,
            seen=np.array(targets.seen),
            resolution=self.resolution,
            target_names=rows.target_names,
            n_rows=len(rows.x),
            rows_digest=rows.source,
            seed=self.seed,
            trials=trials,
        )
        model = replace(self.model, network=network, kernels=kernels, prior=prior, target=target)
        return Problem(model, settled, rows)

    @cached_property
    def _unsteered(self) -> "Binding":
        """With the default prior, since the user's may not suit a network that is only tried."""
        return replace(self, model=replace(self.model, prior=None))

    @cached_property
    def _pilots(self) -> dict[str, Pilot]:
        rows, warps = self.rows, self.encoder.warps.values()
        return _pilots_of(
            digest(rows.source, rows.target_names, self.resolution, self.seed, *warps)
        )

    def _trial(self, problem: Problem, attempt: int) -> Pilot:
        from bayesmdn.evidence.trials import trial

        return (attempt == 1 and self._pilots.get(repr(problem.model))) or trial(problem, attempt)

    @cached_property
    def _stated(self) -> list[Target | None]:
        return by_column(self.model.target, self.rows.target_names)

    @cached_property
    def _columns(self) -> list[Column]:
        rows = self.rows
        weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
        pairs = zip(rows.y.T, self.resolution.tolist(), strict=True)
        return [Column(values, weights, rows.exact, step) for values, step in pairs]

    def _kinds(self, kernels: KernelFamily) -> list[Target]:
        rows, kinds = self.rows, []
        for j, (name, given) in enumerate(zip(rows.target_names, self._stated, strict=True)):
            values = rows.y[rows.exact, j]
            if kernels.real:
                kinds.append(kind := self._kind(j, given, kernels))
                values = values[:0] if kind.step else values[~np.isin(values, kind.bounds)]
            if kernels.numeric and len(values):
                warn_about_ties(values, name)
        return kinds

    def _kind(self, j: int, given: Target | None, kernels: KernelFamily) -> Target:
        column, is_alone = self._columns[j], len(self._columns) == 1
        if given is None and not self.model.standardise:
            return Real()
        chooser = Chooser(column, self._of_column(j)._pilot, is_alone, kernels.allows_map)
        kind, name = chooser.choose(given), self.rows.target_names[j]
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

    def _of_column(self, j: int) -> "Binding":
        if len(self._columns) == 1:
            return self
        rows = replace(
            self.rows, y=self.rows.y[:, [j]], target_names=self.rows.target_names[j : j + 1]
        )
        model = replace(self.model, kernels=None, target=None)
        return replace(self, model=model, rows=rows, resolution=self.resolution[[j]])

    def _pilot(self, kind: Target, spare_kernels: int, fewest: int = 1) -> Pilot:
        """Of a small network, so that models of the same rows agree on the target. But a map would
        bend the lines of a `Linear` one, which therefore judges for itself."""
        network, kernels, column = self.model.network, self.model.kernels, self._columns[0]
        is_linear = isinstance(network, Linear)
        piles = sum(map(column.has_pile, kind.bounds, (0, 1)))
        if kind.map == "identity" and not (kind.step or piles or self.rows.ends is not None):
            kind = Real()  # the same fit, which may be known already
        if not (is_linear and kernels and kernels.adaptive and not kernels.needs_count):
            # A pile may need a kernel of its own.
            kernels = Gaussian(max(1 + piles + spare_kernels, fewest))
        if not (network and is_linear):
            network = defaults.network(self.rows, kernels)
        return self._remembered(self._unsteered.problem(network, kernels, [kind]))

    def _remembered(self, problem: Problem) -> Pilot:
        self._pilots[repr(problem.model)] = found = self._trial(problem, 1)
        return found


@lru_cache(maxsize=32)
def _pilots_of(rows_digest: str) -> dict[str, Pilot]:
    """The pilot fits to some rows, by model. All models of those rows share them."""
    return {}
