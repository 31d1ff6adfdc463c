"""Predictions that are averaged over known errors of the inputs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.data.input_errors import InputErrors, read_errors
from bayesmdn.distributions import Density, Mixture
from bayesmdn.kernels import Kernels
from bayesmdn.model.outputs import Outputs, normal_points
from bayesmdn.model.predictive import Predictive
from bayesmdn.model.problem import Problem

POINTS = 64  # true inputs for each row
POINTS_PER_DRAW = 4  # where there are draws enough, so that the mixture grows by only this factor
BANDWIDTH = 0.35  # in standard deviations of a kernel's mean over the points


def with_input_errors(density: Density, problem: Problem, X: Any, X_error: Any) -> Density:
    """The problem's prediction at X, averaged over Gaussian errors of these sizes."""
    if X_error is None:
        return density
    encoder, source = problem.settled.encoder, density.source
    assert isinstance(source, Predictive)
    errors = InputErrors(encoder, problem.settled.support, read_errors(X_error, X, encoder))
    given = {name: getattr(source, name) for name in source.__dataclass_fields__}
    return Density(UncertainInputs(**given, errors=errors))


@dataclass(frozen=True, eq=False)
class UncertainInputs(Predictive):
    """Every row uses the same quasi-random errors, so no row depends on another."""

    errors: InputErrors = field(kw_only=True)

    @cached_property
    def cost(self) -> int:
        return POINTS * super().cost + 4 * self.x.shape[1] ** 2

    def _features(self, rows: Array) -> Array:
        """At every point of every row, the points outermost."""
        normals = normal_points(self.errors.sds.shape[1], POINTS).T
        x = self.errors.true_inputs(self.x[rows], rows, normals)
        return self.network.features(x.reshape(-1, x.shape[2]))

    def _of_member(self, kernels: Kernels, member: Outputs, features: Array) -> Mixture:
        z, covariance = member.smoothed_draws(features)
        z = z.reshape(*z.shape[:2], POINTS, -1)
        stride = min(POINTS // POINTS_PER_DRAW, 2 ** int(np.log2(z.shape[1])))
        draws, points = np.nonzero(np.add.outer(range(z.shape[1]), range(POINTS)) % stride == 0)
        paired = z[:, draws, points]
        if not kernels.means.size:
            return kernels.mixture(paired)
        # Narrow kernels at a few points would make a comb. So the means are drawn together, and
        # the kernels widened by the variance that this takes away (Liu and West 2001).
        means = z[kernels.means]
        centres = means.mean(axis=3, keepdims=True)
        gaps = means - centres
        paired[kernels.means] -= (1 - np.sqrt(1 - BANDWIDTH**2)) * gaps[:, :, draws, points]
        spread = BANDWIDTH**2 / POINTS * np.einsum("ikdpn,jkdpn->ijkdn", gaps, gaps)[:, :, :, draws]
        if covariance is not None:
            spread += covariance.reshape(*covariance.shape[:3], POINTS, -1)[:, :, :, points]
        return kernels.mixture(paired, spread.reshape(*spread.shape[:2], -1, z.shape[3]))

    def _compiled_pool(self, *arguments: Any, **options: Any) -> None:
        """It knows nothing of the points."""

    def _far_tails(self, features: Array) -> list[tuple[float, Array]]:
        """A few of the points will do for kernels so wide."""
        tails = super()._far_tails(features)
        return [(mass, z.reshape(len(z), POINTS, -1)[:, :: POINTS // 8]) for mass, z in tails]

    def _of_each_draw(self, rows: Array, summary: Callable[[Mixture], Array]) -> Array:
        each = super()._of_each_draw(rows, summary)
        return each.reshape(len(each), POINTS, len(rows), *each.shape[2:]).mean(axis=1)
