"""A description with its training rows, from which problems are made and tried."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from bayesmdn._core.limits import check_weight_count
from bayesmdn._core.types import Array
from bayesmdn.data.inputs import InputEncoder
from bayesmdn.data.support import Support
from bayesmdn.kernels import KernelFamily
from bayesmdn.model import defaults
from bayesmdn.model.latent_targets import latent_targets
from bayesmdn.model.pilot import Pilot
from bayesmdn.model.problem import Problem, Settled
from bayesmdn.model.training_rows import TrainingRows, digest
from bayesmdn.networks import Architecture
from bayesmdn.priors import Prior
from bayesmdn.targets import Target
from bayesmdn.targets.column import Column
from bayesmdn.targets.kinds import by_column
from bayesmdn.targets.settling import settle

if TYPE_CHECKING:
    from bayesmdn.model.mdn import MDN

CHEAP_WEIGHTS = 500


@dataclass(frozen=True, eq=False)
class Binding:
    model: "MDN"
    encoder: InputEncoder
    support: Support
    rows: TrainingRows
    resolution: Array  # (targets,)
    seed: int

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
        guessed = (kind is None for kind in self.stated)
        transforms = tuple(map(settle, kinds, self.columns, guessed))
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
    def stated(self) -> list[Target | None]:
        return by_column(self.model.target, self.rows.target_names)

    @cached_property
    def columns(self) -> list[Column]:
        rows = self.rows
        weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
        pairs = zip(rows.y.T, self.resolution.tolist(), strict=True)
        return [Column(values, weights, rows.exact, step) for values, step in pairs]

    def of_column(self, j: int) -> "Binding":
        if len(self.columns) == 1:
            return self
        rows = replace(
            self.rows, y=self.rows.y[:, [j]], target_names=self.rows.target_names[j : j + 1]
        )
        model = replace(self.model, kernels=None, target=None)
        return replace(self, model=model, rows=rows, resolution=self.resolution[[j]])

    @cached_property
    def _unsteered(self) -> "Binding":
        """With the default prior, since the user's may not suit a network that is only tried."""
        return replace(self, model=replace(self.model, prior=None))

    def n_weights(
        self, network: Architecture, kernels: KernelFamily, kinds: Sequence[Target]
    ) -> int:
        return self._unsteered.problem(network, kernels, kinds).n_weights

    def pilot(
        self, network: Architecture, kernels: KernelFamily, kinds: Sequence[Target], starts: int = 1
    ) -> Pilot:
        """The best of some trials, or one if they are dear, under the default prior. Remembered."""
        problem = self._unsteered.problem(network, kernels, kinds)
        attempts = range(1, 1 + (starts if problem.n_weights <= CHEAP_WEIGHTS else 1))
        found = {(repr(problem.model), n): self.trial(problem, n) for n in attempts}
        self._pilots.update(found)
        # The start of least loss is often the one that overfits, and understates the evidence.
        log_evidence = max(pilot.log_evidence for pilot in found.values())
        return min(found.values(), key=lambda pilot: pilot.loss)._replace(log_evidence=log_evidence)

    def trial(self, problem: Problem, attempt: int = 1) -> Pilot:
        from bayesmdn.evidence.trials import trial  # the engine is built on this package

        return self._pilots.get((repr(problem.model), attempt)) or trial(problem, attempt)

    @cached_property
    def _pilots(self) -> dict[tuple[str, int], Pilot]:
        rows, warps = self.rows, self.encoder.warps.values()
        return _pilots_of(
            digest(rows.source, rows.target_names, self.resolution, self.seed, *warps)
        )


@lru_cache(maxsize=32)
def _pilots_of(rows_digest: str) -> dict[tuple[str, int], Pilot]:
    """The pilot fits to some rows, by model and attempt. All models of those rows share them."""
    return {}
