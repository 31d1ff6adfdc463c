"""A Gaussian over the weights, as draws of the linearised network's outputs."""

import numpy as np

from bayesmdn._core.packed import cholesky_by_row
from bayesmdn._core.types import Array
from bayesmdn.kernels import Kernels
from bayesmdn.model.outputs import GaussianOutputs, Outputs
from bayesmdn.networks import Network
from bayesmdn.networks.propagation import Covariance, LowRankCovariance, OutputMoves, propagator
from bayesmdn.posterior.gaussian import GaussianPosterior

# A Gaussian tail calls a row 50 widths out impossible, which no training set can show. Each of
# these widenings gets a mass that adds half a percent to a kernel's variance.
FAR_TAILS = {10.0: 5e-5, 100.0: 5e-7}


class Linearised(Outputs):
    """A Gaussian over the weights, carried to the outputs by the network's Jacobian at its mean.

    Every row uses the same `points`, (outputs, draws), so no row depends on another.
    """

    points: Array

    def __init__(
        self, network: Network, kernels: Kernels, mean: Array, covariance: Covariance, points: Array
    ) -> None:
        self.network, self.kernels, self.mean = network, kernels, mean
        self.propagate, self.points, self.n_draws = propagator(covariance), points, points.shape[1]
        self.row_cost = 3 * self.propagate.row_cost(network.layers) + 4 * kernels.n_outputs**2

    def moments(self, features: Array) -> tuple[Array, Array]:
        """The outputs' means (outputs, rows) and covariances (outputs, outputs, rows)."""
        z, covariances, maps = self.gaussian(features)
        if maps is None:
            return z, covariances
        return z, (maps @ covariances.transpose(2, 0, 1) @ maps.swapaxes(1, 2)).transpose(1, 2, 0)

    def gaussian(self, features: Array) -> GaussianOutputs:
        trace = self.network.trace(self.mean, features)
        return GaussianOutputs(trace.z, self.propagate(trace.blocks(), len(trace.z)), None)

    def _factored(self, features: Array) -> tuple[Array, Array]:
        """The means, and factors (rows, outputs, outputs) whose last columns move only means."""
        z, covariances = self.moments(features)
        order = np.argsort(self.kernels.parts == "mean", kind="stable")
        return z, cholesky_by_row(covariances[np.ix_(order, order)])[:, np.argsort(order)]

    def _draws_from(self, z: Array, factors: Array) -> Array:
        draws = np.ascontiguousarray(factors.transpose(1, 2, 0))
        draws = self.points[: factors.shape[2]].T @ draws
        draws += z[:, None]
        return draws

    def draws(self, features: Array) -> Array:
        return self._draws_from(*self._factored(features))

    def candidates(self, features: Array) -> Array:
        return self.network.outputs(self.mean, features)[:, None]

    def smoothed_draws(self, features: Array) -> tuple[Array, Array | None]:
        z, factors = self._factored(features)
        means = self.kernels.means
        if not means.size:
            return self._draws_from(z, factors), None
        rest = factors[:, means, -means.size :]
        mean_covariance = np.einsum("nikc,njkc->ijkn", rest, rest)
        return self._draws_from(z, factors[:, :, : -means.size]), mean_covariance


class Moderated(Linearised):
    """The same, narrowed in the outputs that the data bound from one side, and with far tails."""

    def far_tails(self, features: Array) -> list[tuple[float, Array]]:
        z = self.network.outputs(self.mean, features)
        return [(mass, self.kernels.widened(z, factor)) for factor, mass in FAR_TAILS.items()]

    def gaussian(self, features: Array) -> GaussianOutputs:
        z, covariances, _ = super().gaussian(features)
        return GaussianOutputs(z, covariances, self.kernels.moderation(z, covariances))


class LinearisedDraws(Outputs):
    """Deviations of the weights, each both ways, carried to the outputs by the Jacobian.

    It spares fixed kernels, which may be hundreds, a covariance for each row.
    """

    def __init__(self, network: Network, mean: Array, deviations: Array) -> None:
        self.network, self.mean, self.shifts = network, mean, OutputMoves(deviations)
        self.n_draws, self.row_cost = 2 * len(deviations), 3 * self.shifts.row_cost(network.layers)

    def draws(self, features: Array) -> Array:
        trace = self.network.trace(self.mean, features)
        moves = self.shifts.moves(trace.blocks(), len(trace.z))
        return trace.z[:, None] + np.concatenate([moves, -moves], axis=1)


def needs_moderation(network: Network, kernels: Kernels) -> bool:
    """One constant-width kernel on a linear network is Bayesian regression, and needs none."""
    return not (
        kernels.textbook or (network.linear and not kernels.fades and kernels.constant.any())
    )


def averaging(
    network: Network,
    kernels: Kernels,
    gaussian: GaussianPosterior,
    points: Array,
    *,
    moderated: bool = False,
) -> Outputs:
    """The cheaper way to average over a Gaussian in the weights."""
    mean, covariance = gaussian.mean, gaussian.covariance
    if isinstance(covariance, LowRankCovariance) and not kernels.means.size:
        return LinearisedDraws(network, mean, covariance.draws[: points.shape[1] // 2])
    kind = Moderated if moderated and needs_moderation(network, kernels) else Linearised
    return kind(network, kernels, mean, covariance, points)


class Probit(Outputs):
    """MacKay's (1992) shortcut: each logit shrinks by its own variance, and nothing else moves."""

    n_draws = 1

    def __init__(self, linearised: Linearised) -> None:
        self.linearised, self.row_cost = linearised, linearised.row_cost

    def draws(self, features: Array) -> Array:
        z, covariances = self.linearised.moments(features)
        for logits in self.linearised.kernels.softmaxes:
            # A softmax sees only contrasts: each logit less the mean of its rivals.
            size, own = len(z[logits]), covariances[logits, logits]
            sums = own.sum(axis=1)
            variances = size**2 * np.einsum("iin->in", own) - 2 * size * sums + sums.sum(axis=0)
            variances /= (size - 1) ** 2
            z[logits] = (z[logits] - z[logits].mean(axis=0)) / np.sqrt(1 + np.pi * variances / 8)
        return z[:, None]
