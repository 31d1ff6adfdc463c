"""Radial basis function networks."""

from dataclasses import KW_ONLY, dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from bayesmdn._core.arguments import check_choice, check_count, check_flag
from bayesmdn._core.limits import MAX_UNITS
from bayesmdn._core.namespace import Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.networks.base import Architecture, Head, SettledState, labels, linear_labels, with_one
from bayesmdn.networks.layers import Layers
from bayesmdn.networks.moving_centres import MovingCentres
from bayesmdn.networks.radial import GaussianBasis, RadialBasis, ThinPlateBasis

CLUSTERED_ROWS = 20_000  # more rows than this hardly move the centres


@dataclass(frozen=True)
class RBF(Architecture):
    """A radial basis function network: z = Σⱼ wⱼ φ(‖x − cⱼ‖²) + b.

    Unless it learns its centres cⱼ, it is linear in its weights.

    Args:
        centres: The number of basis functions. There are never more than distinct training rows.
        basis: "gaussian", φ(q) = exp(−q / 2s²), where s² is the mean squared distance from a centre
            to its two nearest; or "thin-plate", φ(q) = q log q.
        skip: Whether the inputs themselves are basis functions too.
        learn_centres: Whether the fit may move the centres from where they were placed.
        placement: "kmeans", or "em" for the means of a mixture of spherical Gaussians.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> bm.MDN(bm.RBF(3), bm.FixedGaussian(10)).bind(X, y).n_weights  # 10 × (3 + 1 + 1)
        50
    """

    centres: int
    _: KW_ONLY
    basis: str = "gaussian"
    skip: bool = True
    learn_centres: bool = False
    placement: str = "kmeans"

    def __post_init__(self) -> None:
        object.__setattr__(self, "centres", check_count("centres", self.centres, maximum=MAX_UNITS))
        check_choice("basis", self.basis, ("gaussian", "thin-plate"))
        check_flag("skip", self.skip)
        check_flag("learn_centres", self.learn_centres)
        check_choice("placement", self.placement, ("kmeans", "em"))

    def settle(self, x: Array, weights: Array | None, seed: int) -> SettledState:
        from scipy.spatial import KDTree

        centres = self._place(x, weights, seed)
        neighbours = min(2, len(centres) - 1)
        if neighbours:
            squared_width = np.mean(KDTree(centres).query(centres, neighbours + 1)[0][:, 1:] ** 2)
        else:
            squared_width = x.var(axis=0).sum()
        return {"centres": centres, "squared_width": np.array(squared_width or 1.0)}

    def least_weights(self, x: Array, parts: Array) -> int:
        return min(self.centres, len(np.unique(x[:CLUSTERED_ROWS], axis=0))) * len(parts)

    def _place(self, x: Array, weights: Array | None, seed: int) -> Array:
        from sklearn.cluster import KMeans
        from sklearn.mixture import GaussianMixture

        rng = np.random.default_rng(seed)
        kept = np.sort(rng.permutation(len(x))[:CLUSTERED_ROWS])
        # Rounding and merging free the centres from the rows' order and the inputs' units.
        points, group = np.unique(x[kept].round(9), axis=0, return_inverse=True)
        weights = np.ones(len(kept)) if weights is None else weights[kept]
        counts = np.bincount(group.ravel(), weights)
        if len(points) <= self.centres:
            return points
        state = int(rng.integers(2**31))
        with threadpool_limits(1):  # threads would sum in an order that varies from run to run
            clusters = KMeans(self.centres, n_init=3, random_state=state)
            centres = clusters.fit(points, sample_weight=counts).cluster_centers_
            if self.placement == "em":
                mixture = GaussianMixture(
                    self.centres,
                    covariance_type="spherical",
                    means_init=centres,
                    random_state=state,
                )
                centres = mixture.fit(np.repeat(x[kept], _copies(weights), axis=0)).means_
        return centres[np.lexsort(centres.T)]

    def heads(self, state: SettledState, n_inputs: int, parts: Array) -> list[tuple[Head, Array]]:
        centres = state["centres"]
        basis: RadialBasis = ThinPlateBasis()
        if self.basis == "gaussian":
            basis = GaussianBasis(float(state["squared_width"]))
        of_centres = labels("output", units=np.arange(len(centres)))
        described = np.concatenate([of_centres, linear_labels("skip", n_inputs * self.skip)])
        top = Layers(partial(_design, centres, basis, self.skip), described, (len(parts),))
        head = MovingCentres(top, centres, basis, self.skip) if self.learn_centres else top
        return [(head, np.arange(len(parts)))]


def _copies(weights: Array) -> Array:
    """Whole numbers in proportion to the weights, since `GaussianMixture` takes none."""
    if (weights % 1).any() or weights.sum() > CLUSTERED_ROWS:
        weights = weights * (CLUSTERED_ROWS / weights.sum())
    return np.diff(weights.cumsum().round(), prepend=0).astype(int)


def _design(centres: Array, basis: RadialBasis, skip: bool, x: Tensor, xp: Namespace) -> Tensor:
    activations = basis(xp.squared_distances(centres, x.T), xp)
    return xp.concatenate([activations, with_one(x if skip else x[:0], xp)])
