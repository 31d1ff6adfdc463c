"""Coordinates in which the posterior would be standard normal if a Gaussian fit were exact.

A fixed whitening fails as soon as an alpha moves: directions that the prior governs must shrink
with it, and those that the data govern must not. So the map has a stage for each class, which
rescales the eigen-directions of that class's share of the posterior precision. For a Gaussian
likelihood it is exact for a move in any one alpha.

Stages multiply precisions that should add, where classes overlap and move together. A factor on
each coordinate, applied first, takes that error out of the directions that the prior governs.
"""

import numpy as np
from scipy import linalg

from bayesmdn.data.arguments import Array
from bayesmdn.evidence.belief import Belief
from bayesmdn.mcmc.coordinates import Coordinates
from bayesmdn.model import Problem


class Preconditioned(Coordinates):
    """The map's matrices are bound by memory, and so are held in single precision. The posterior
    is still evaluated in double precision, at the weights that result."""

    def __init__(self, problem: Problem, belief: Belief, dtype: type = np.float32) -> None:
        super().__init__(problem)
        basis, self.dtype = problem.prior.basis, dtype
        self.alpha, self.mean = belief.alpha[problem.prior.free], basis.coordinates(belief.mean)
        # The symmetric root keeps each coordinate as near as it can be to one weight's.
        scale = np.sqrt(problem.prior.precision(belief.alpha))
        values, vectors = linalg.eigh(
            basis.matrix_coordinates(belief.matrix()) * np.outer(scale, scale)
        )
        sds = np.sqrt(np.maximum(values, 1e-14 * values.max()))
        root, self.whiten = (
            vectors * sds @ vectors.T / scale[:, None],
            vectors / sds @ vectors.T * scale,
        )
        self.root: Array = np.ascontiguousarray(root, dtype=dtype)
        self.axis_shares = self.alpha[:, None] * self.spectra @ root**2  # (free classes, weights)
        self.axis_shares /= np.maximum(self.axis_shares.sum(axis=0) + 1e-9, 1)

        # A stage is orthonormal directions (k, weights) in whitened coordinates, and their place
        # in the vectors below, which run over the directions of all stages.
        self.stages: list[tuple[Array, slice]] = []
        shares: list[float] = []  # of the precision, that the stage's class gives
        centres: list[float] = []  # the fitted mean
        for penalty in self.alpha[:, None] * self.spectra:
            own = penalty > 0
            _, roots, directions = linalg.svd(np.sqrt(penalty[own, None]) * root[own], False)
            place = slice(len(shares), len(shares) + len(roots))
            self.stages.append((np.ascontiguousarray(directions, dtype=dtype), place))
            shares.extend(np.minimum(roots**2, 1 - 1e-9))
            centres.extend(directions @ (self.whiten @ self.mean))
        self.shares, self.centres = np.array(shares), np.array(centres)
        self.owners = np.repeat(np.arange(len(self.alpha)), (self.spectra > 0).sum(axis=1))

    def _scales(self, ratios: Array) -> Array:
        """Of the standard deviations, when the alphas are `ratios` times the fitted ones."""
        return 1 / np.sqrt(1 + (ratios - 1)[self.owners] * self.shares)

    def _overlap(self, ratios: Array) -> tuple[Array, Array]:
        """Each coordinate's factor, and twice the derivatives of its log in the ratios."""
        changes = (ratios - 1)[:, None] * self.axis_shares
        each, together = 1 + changes, 1 + changes.sum(axis=0)
        return np.sqrt(each.prod(axis=0) / together), self.axis_shares * (1 / each - 1 / together)

    def _forward(self, first: Array, scales: Array) -> tuple[Array, Array, Array]:
        """The weights in the prior's basis, each direction's input, and its scale less one."""
        white: Array = first.astype(self.dtype)
        stretch: Array = (scales - 1).astype(self.dtype)
        shift: Array = ((scales * scales - 1) * self.centres).astype(self.dtype)
        along = np.empty_like(stretch)
        for directions, own in self.stages:
            along[own] = inputs = directions @ white
            white += (stretch[own] * inputs + shift[own]) @ directions
        return self.mean + self.root @ white, along, stretch

    def log_density(self, position: Array) -> tuple[float, Array]:
        log_alpha = position[self.n_weights :]
        alpha = np.exp(log_alpha)
        scales, precision = self._scales(alpha / self.alpha), self.base + alpha @ self.spectra
        factors, factor_slopes = self._overlap(alpha / self.alpha)
        first = factors * position[: self.n_weights]
        u, along, stretch = self._forward(first, scales)
        value, gradient = self._likelihood(u)
        pull = precision * u
        value += (
            0.5 * (np.log(precision * factors * factors).sum() - pull @ u) + np.log(scales).sum()
        )

        gradient = (gradient - pull).astype(self.dtype) @ self.root
        slopes = np.empty_like(along)
        for directions, own in reversed(self.stages):
            slopes[own] = slope = directions @ gradient
            gradient += (stretch[own] * slope) @ directions
        of_log_scales = 1 + scales * slopes * (along + 2 * scales * self.centres)
        through_map = np.bincount(self.owners, self.shares * scales * scales * of_log_scales)
        through_map = through_map - factor_slopes @ (1 + gradient * first)
        of_alpha = self.spectra @ (1 / precision - u * u) - through_map / self.alpha
        return self._with_hyperprior(value, gradient * factors, 0.5 * alpha * of_alpha, log_alpha)

    def weights(self, position: Array) -> Array:
        ratios = np.exp(position[self.n_weights :]) / self.alpha
        first = self._overlap(ratios)[0] * position[: self.n_weights]
        return self.problem.prior.basis.weights(self._forward(first, self._scales(ratios))[0])

    def position(self, w: Array, log_alpha: Array) -> Array:
        white = self.whiten @ (self.problem.prior.basis.coordinates(w) - self.mean)
        ratios = np.exp(log_alpha) / self.alpha
        scales = self._scales(ratios)
        for directions, own in reversed(self.stages):
            after = directions @ white
            before = (after - (scales[own] ** 2 - 1) * self.centres[own]) / scales[own]
            white = white + (before - after) @ directions
        return np.concatenate([white / self._overlap(ratios)[0], log_alpha])
