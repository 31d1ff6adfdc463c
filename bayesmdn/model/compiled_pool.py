"""The members' pooled mixture by compiled code, for Gaussian kernels and one target."""

from collections.abc import Sequence

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.compiled.components import Layout, fill, make_scratch
from bayesmdn.compiled.normal_mixture import CompiledNormalMixture
from bayesmdn.compiled.normal_sums import DOUBLES
from bayesmdn.distributions import Mixture
from bayesmdn.kernels import Kernels
from bayesmdn.model.outputs import Outputs


def compiled_pool(
    kernels: Sequence[Kernels],
    members: Sequence[Outputs],
    features: Array,
    share: float,
    tails: list[tuple[float, Mixture]],
) -> Mixture | None:
    """Each member has its own `kernels` and the mass `share`. None where NumPy must do it."""
    layouts, count, rows = list(map(Layout.of, kernels)), kernels[0].n_kernels, features.shape[1]
    if None in layouts or any(m.points is None or m.n_draws % DOUBLES for m in members):
        return None
    extra = sum(tail.log_weights.shape[1] for _, tail in tails)
    out, start = np.empty((3, rows, count * sum(m.n_draws for m in members) + extra)), 0
    for layout, member in zip(layouts, members, strict=True):
        z, covariances, narrowing = member.gaussian(features)
        if narrowing is None:
            narrowing = np.tile(np.eye(len(z)), (rows, 1, 1))
        arrays = (
            np.require(a, float, ["C", "W"]) for a in (z, covariances, narrowing, member.points)
        )
        if not fill(layout, *arrays, np.log(share), *make_scratch(len(z), count), out, start):
            return None
        start += count * member.n_draws
    for mass, tail in tails:
        stop = start + tail.log_weights.shape[1]
        out[:, :, start:stop] = tail.log_weights + np.log(mass), *tail.parameters().values()
        start = stop
    return CompiledNormalMixture(*out)
