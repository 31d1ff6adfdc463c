"""From draws of the outputs to the mixtures behind a `Density`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesmdn._core.memory import blocks
from bayesmdn._core.types import Array
from bayesmdn.distributions import Mixture, NormalMixture, transformed
from bayesmdn.distributions.transformation import to_targets
from bayesmdn.kernels import Kernels
from bayesmdn.model.outputs import Outputs
from bayesmdn.networks import Network
from bayesmdn.targets import Transform

FAINTEST_MODE = 1e-6
FEW_COMPONENTS, MANY_COMPONENTS = 32, 300_000  # in one row, and in all


@dataclass(frozen=True, eq=False)
class Predictive:
    """An equal mixture of `members`, at the encoded inputs `x`, (rows, inputs)."""

    network: Network
    kernels: Kernels
    members: Sequence[Outputs]
    x: Array
    target_names: tuple[str, ...]
    resolution: Array
    transforms: tuple[Transform, ...] = ()

    @property
    def n_rows(self) -> int:
        return len(self.x)

    @cached_property
    def cost(self) -> int:
        """It follows the layers' widths: no array has a row and a weight for its axes."""
        widths = sum(layer.units + len(layer.inputs) for layer in self.network.layers)
        working = max(member.row_cost for member in self.members)
        return 4 * (self.kernels.n_outputs * self._n_draws + widths) + working

    def mixture(self, rows: Array) -> Mixture:
        return transformed(self._latent(rows), self.transforms)

    def _features(self, rows: Array) -> Array:
        return self.network.features(self.x[rows])

    def _of_member(self, kernels: Kernels, member: Outputs, features: Array) -> Mixture:
        return kernels.mixture(*member.smoothed_draws(features))

    def _far_tails(self, features: Array) -> list[tuple[float, Array]]:
        return [(mass, z[:, None]) for mass, z in self.members[0].far_tails(features)]

    def _latent(self, rows: Array) -> Mixture:
        features, first = self._features(rows), self._member_kernels[0]
        tails = [(mass, first.mixture(z)) for mass, z in self._far_tails(features)]
        share = (1 - sum(mass for mass, _ in tails)) / len(self.members)
        if self._is_large and (pooled := self._compiled_pool(features, share, tails)) is not None:
            return pooled
        pairs = zip(self._member_kernels, self.members, strict=True)
        parts = [(share, self._of_member(kernels, member, features)) for kernels, member in pairs]
        masses, mixtures = zip(*parts, *tails, strict=True)
        pooled = Mixture.pool(mixtures, masses)
        if self._is_large and type(pooled) is NormalMixture:
            from bayesmdn.compiled.normal_mixture import CompiledNormalMixture

            return CompiledNormalMixture.of(pooled)
        return pooled

    @property
    def _n_draws(self) -> int:
        return sum(member.n_draws for member in self.members)

    @cached_property
    def _is_large(self) -> bool:
        """Whether compiled code would repay the time that it takes to load."""
        if not self.kernels.means.size or len(self.transforms) != 1:
            return False
        per_row = self._n_draws * self.kernels.n_kernels
        return per_row >= FEW_COMPONENTS and self.n_rows * per_row >= MANY_COMPONENTS

    def _compiled_pool(
        self, features: Array, share: float, tails: list[tuple[float, Mixture]]
    ) -> Mixture | None:
        from bayesmdn.model.compiled_pool import compiled_pool

        return compiled_pool(self._member_kernels, self.members, features, share, tails)

    @cached_property
    def _member_kernels(self) -> list[Kernels]:
        return [self.kernels.corrected(member.gate_correction) for member in self.members]

    @property
    def has_exact_grids(self) -> bool:
        """The textbook mixture, which every file of format version 1 holds, takes no shortcut."""
        return self._is_large and self.kernels.textbook

    @property
    def faintest_mode(self) -> float:
        """A faded kernel still makes a local maximum, which is no mode of the data."""
        return 0.0 if self.kernels.textbook else FAINTEST_MODE

    def _of_each_draw(self, rows: Array, summary: Callable[[Mixture], Array]) -> Array:
        """`summary` of every draw's own mixture: (draws, rows, ...)."""
        features = self._features(rows)
        parts = []
        for kernels, member in zip(self._member_kernels, self.members, strict=True):
            z = member.draws(features).reshape(kernels.n_outputs, 1, -1)
            parts += [summary(kernels.mixture(z[..., b])) for b in blocks(z.shape[2], len(z))]
        return np.concatenate(parts).reshape(-1, features.shape[1], *parts[0].shape[1:])

    def draw_means(self, rows: Array) -> Array:
        return self._of_each_draw(
            rows, lambda mixture: transformed(mixture, self.transforms).mean()
        )

    @property
    def _identifiable(self) -> bool:
        return self.kernels.identifiable or (
            len(self.members) == 1 and self.members[0].keeps_labels
        )

    def mixing(self, rows: Array) -> Array:
        """Where kernels have no common labels, each draw's coefficients go from large to small."""
        if self.kernels.identifiable and not self.kernels.means.size:
            return np.exp(self._latent(rows).log_weights)
        if self._identifiable:
            return self._of_each_draw(rows, lambda mixture: mixture.weights).mean(axis=0)
        return self._of_each_draw(rows, lambda mixture: -np.sort(-mixture.weights)).mean(axis=0)

    def dominant(self, rows: Array) -> Array:
        """Of the members' or the draws' heaviest kernels, the centre that is most probable."""
        pooled = self._latent(rows)
        if not self.kernels.means.size:
            return to_targets(pooled.dominant(), self.transforms)
        features = self.network.features(self.x[rows])
        z = np.concatenate([member.candidates(features) for member in self.members], axis=1)
        centres = np.array(
            [self.kernels.mixture(z[:, [draw]]).dominant() for draw in range(z.shape[1])]
        )
        best = np.argmax([pooled.logpdf(centre) for centre in centres], axis=0)
        return to_targets(centres[best, np.arange(len(rows))], self.transforms)
