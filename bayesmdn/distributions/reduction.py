"""A few normal components in place of a row's hundreds.

They are fitted by least squares to a power of the exact masses on a quadrature mesh. Each round
adds one, until the error measured on that mesh is small enough. EM would need twice as many: it is
slow where components overlap, and blind to the tails.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from bayesmdn._core.memory import CHUNK_FLOATS, blocks
from bayesmdn._core.types import Array
from bayesmdn.distributions.batches import for_rows, widen
from bayesmdn.distributions.line import Line
from bayesmdn.distributions.mesh import Mesh
from bayesmdn.distributions.mixture import Mixture
from bayesmdn.distributions.normal import NormalMixture
from bayesmdn.distributions.transformed_line import as_transformed

TOLERANCE = 0.004  # in total variation. The promise is 0.005, and the rest is for the quadrature
TAIL_FACTOR, FAINTEST_TAIL = 1.5, 1e-7  # how far a tail's probability may be off, and down to what
FEW_COMPONENTS, MOST_COMPONENTS = 8, 48  # a mixture that is small already, and where to give up
POWER = 0.2  # of the masses that are fitted. Hellinger's 0.5 would neglect the tails
MISSING = 0.7  # in nats: a gap that calls for a new curve, and not for a split
STUCK = 0.9  # the share of the loss that is left by a round which gained little
STEPS = 4  # of Levenberg and Marquardt's method, after each new component

ROOT_TURN = np.sqrt(2 * np.pi)


class Nodes(NamedTuple):
    """A quadrature's points and weights, and the exact log density there: each (n, g)."""

    x: Array
    lengths: Array
    log_pdf: Array
    masses: Array


def small_mixture(mixture: Mixture) -> Array:
    """Weights, means and sds (n, k, 3) of one real target's latent value, padded with NaN.

    Each normal is truncated to the transform's window. A row keeps its own components if they are
    normal and no fewer were found, and is otherwise all NaN.
    """
    line = as_transformed(mixture)
    own, count = line.base, mixture.log_weights.shape[1]
    is_normal = isinstance(own, NormalMixture)
    found = np.full((len(mixture), 1, 3), np.nan)
    if not is_normal or count > FEW_COMPONENTS:
        most = min(count - 1, MOST_COMPONENTS) if is_normal else MOST_COMPONENTS
        found = _reduce(line.line, line.transform.window, most).transpose(1, 2, 0)
    if is_normal and (kept := np.isnan(found[:, 0, 0])).any():
        found, exact = widen(
            [found, np.dstack(np.broadcast_arrays(own.weights, own.means, own.widths))]
        )
        found[kept] = exact[kept]
    return np.take_along_axis(found, np.argsort(-found[..., :1], axis=1, kind="stable"), axis=1)


def _reduce(line: Line, window: tuple[float, float], most: int) -> Array:
    """(3, n, k), with NaN in a whole row for which `most` components are too few."""
    edges = for_rows(np.clip(line.edges(None), *window), len(line))
    found = np.full((3, len(line), most), np.nan)
    # Rows with meshes of like sizes go together, since a block pays for its longest.
    sizes = (edges < edges[:, -1:]).sum(axis=1) + 1
    order = np.argsort(-sizes)
    for block in blocks(len(line), 200 * int(sizes.mean()), CHUNK_FLOATS):
        rows = order[block]
        mesh = Mesh(edges[rows, : sizes[rows[0]]])
        log_pdf = line.take(rows).log_on(mesh.points)
        nodes = Nodes(mesh.points, mesh.weights, log_pdf, np.exp(log_pdf) * mesh.weights)
        _grow(line, rows, nodes, window, found)
    return found[..., : np.isfinite(found[0]).sum(axis=1).max(initial=1)]


def _grow(line: Line, rows: Array, nodes: Nodes, window: tuple[float, float], found: Array) -> None:
    """Add components until each of these rows is close enough, and then write it into `found`."""
    mean = np.vecdot(nodes.masses, nodes.x)[:, None]
    log_sd = np.log(np.vecdot(nodes.masses, (nodes.x - mean) ** 2))[:, None] / 2
    bells = Bells(np.array([-log_sd - np.log(ROOT_TURN), mean, log_sd]), nodes)
    before = np.full(len(rows), np.inf)
    for count in range(1, found.shape[2] + 1):
        bells = bells.improved()
        weights = bells.weights(window)
        totals = weights.sum(axis=1, keepdims=True)
        done = bells.is_close(totals)
        normals = np.array([weights / totals, bells.theta[1], np.exp(bells.theta[2])])
        found[:, rows[done], :count] = normals[:, done]
        if done.all():
            return
        worst = bells.residuals.argmax(axis=1)
        is_missing = bells.gaps[np.arange(len(rows)), worst] > MISSING
        # A move that gained little would be made again for ever, so two others take turns.
        is_stuck, before = bells.loss > STUCK * before, bells.loss[~done]
        is_missing = np.where(is_stuck, count % 2, is_missing)
        patched = bells.patched(line, rows, worst, is_stuck)
        theta = np.where(is_missing[:, None], patched, bells.split())
        rows, bells = rows[~done], Bells(theta[:, ~done], Nodes(*(a[~done] for a in bells.nodes)))


class Bells:
    """A sum of bell curves at the nodes. `theta` (3, n, k) is log heights, means and log sds."""

    def __init__(self, theta: Array, nodes: Nodes) -> None:
        self.theta, self.nodes = theta, nodes
        self.z = nodes.x[:, None] - theta[1, ..., None]
        self.z *= np.exp(-theta[2, ..., None])
        terms = theta[0, ..., None] - self.z**2 / 2
        top = terms.max(axis=1)
        terms -= top[:, None]
        self.shares = np.exp(np.maximum(terms, -100.0, out=terms), out=terms)
        totals = self.shares.sum(axis=1)
        self.shares /= totals[:, None]
        self.gaps = nodes.log_pdf - top - np.log(totals)  # exact less approximate, (n, g)

        self.powers = (np.exp(nodes.log_pdf - self.gaps) * nodes.lengths) ** POWER
        self.residuals = (nodes.masses**POWER - self.powers) / POWER

    @property
    def loss(self) -> Array:
        return np.vecdot(self.residuals, self.residuals)

    def improved(self) -> Bells:
        bells, (_, n, k) = self, self.theta.shape
        damping = np.full(n, 1e-3)
        for _ in range(STEPS):
            roots = bells.powers
            slopes = np.empty((n, 3, k, roots.shape[1]))
            np.multiply(bells.shares, roots[:, None], out=slopes[:, 0])
            for power in 1, 2:
                np.multiply(slopes[:, power - 1], bells.z, out=slopes[:, power])
            slopes = slopes.reshape(n, 3 * k, -1)
            curvature = slopes @ slopes.swapaxes(1, 2)
            diagonal = np.einsum("nii->ni", curvature)
            diagonal += damping[:, None] * diagonal + 0.3 * bells.loss[:, None] + 1e-12
            step = np.linalg.solve(curvature, slopes @ bells.residuals[..., None])
            step = step.reshape(n, 3, k).swapaxes(0, 1)
            step[1] *= np.exp(bells.theta[2])
            trial = Bells(bells.theta + step, self.nodes)
            worse = ~(trial.loss < bells.loss)
            for name in "z", "shares", "gaps", "powers", "residuals":
                getattr(trial, name)[worse] = getattr(bells, name)[worse]
            trial.theta[:, worse] = bells.theta[:, worse]
            bells, damping = trial, damping * np.where(worse, 20, 0.2)
        return bells

    def weights(self, window: tuple[float, float]) -> Array:
        """Each curve's area inside the window: (n, k)."""
        log_heights, means, log_sds = self.theta
        a, b = ((end - means) * np.exp(-log_sds) for end in window)
        inside = ndtr(np.minimum(b, -a)) - ndtr(np.minimum(a, -b))
        return ROOT_TURN * np.exp(log_heights + log_sds) * inside + 1e-300

    def is_close(self, totals: Array) -> Array:
        """Whether the sum is, once divided by its area `totals` (n, 1)."""
        exact = self.nodes.masses
        masses = self.nodes.lengths * np.exp(self.nodes.log_pdf - self.gaps) / totals
        unseen = np.abs((masses - exact).sum(axis=1))  # between the nodes, or beyond them
        close = np.abs(masses - exact).sum(axis=1) + unseen <= 2 * TOLERANCE
        for way in 1, -1:
            ours, theirs = (
                np.maximum(m[:, ::way].cumsum(axis=1), FAINTEST_TAIL / 2) for m in (masses, exact)
            )
            close &= (np.abs(np.log(ours / theirs)) <= np.log(TAIL_FACTOR)).all(axis=1)
        return close

    def split(self) -> Array:
        """`theta` with the curve that errs most in two, skewed and peaked as its gaps ask.

        Halves with means ±a and variances 1 - a² ± b have the cumulants 3ab and 3b² - 2a⁴.
        """
        errors = self.residuals**2
        at = np.arange(len(errors)), (self.shares @ errors[..., None])[..., 0].argmax(axis=1)
        (log_height, mean, log_sd), z = self.theta[:, *at], self.z[at]
        own = self.shares[at] * self.nodes.masses
        excess = own * np.tanh(self.gaps) / (own.sum(axis=1, keepdims=True) + 1e-300)
        skew, kurtosis = np.vecdot(excess, z * (z * z - 3)), np.vecdot(excess, (z * z - 3) ** 2 - 6)
        trials = np.geomspace(0.15, 0.8, 20)[:, None]
        a = trials[np.abs(skew**2 / (3 * trials**2) - 2 * trials**4 - kurtosis).argmin(axis=0), 0]
        b = np.copysign(np.sqrt(np.maximum(kurtosis + 2 * a**4, 0) / 3), skew)
        b = np.clip(b, -0.7 * (1 - a * a), 0.7 * (1 - a * a))
        first, second = (
            np.array([log_height - np.log(2) - shrink, mean + shift, log_sd + shrink])
            for sign in (1, -1)
            for shift, shrink in [(sign * a * np.exp(log_sd), np.log(1 - a * a + sign * b) / 2)]
        )
        theta = np.dstack([self.theta, second])
        theta[:, *at] = first
        return theta

    def patched(self, line: Line, rows: Array, nodes: Array, is_local: Array) -> Array:
        """`theta` with a curve that fills the gap at each row's node.

        It is like the exact component that is highest there, or if `is_local` a bump at the node.
        """
        own = np.arange(len(rows))
        x, log_pdf = self.nodes.x[own, nodes], self.nodes.log_pdf[own, nodes]
        shapes, slopes, _ = line.kernel_sum.derivatives(x, rows)
        highest = (shapes + line.kernel_sum.log_heights[rows]).argmax(axis=1)
        mean, sd = (for_rows(a, len(line))[rows, highest] for a in (line.means, line.widths))
        # A normal with the same slope, which for a t's tail is far wider.
        sd = np.maximum(sd, np.sqrt(np.abs(x - mean) / (np.abs(slopes[own, highest]) + 1e-300)))
        mean, sd = np.where(is_local, [x, 3 * self.nodes.lengths[own, nodes]], [mean, sd])
        log_gap = log_pdf + np.log(-np.expm1(-np.maximum(self.gaps[own, nodes], 0.1)))
        log_height = log_gap + ((x - mean) / sd) ** 2 / 2
        return np.dstack([self.theta, np.array([log_height, mean, np.log(sd)])])
