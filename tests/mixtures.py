"""A `Density` of a mixture that is written out by hand, with no fit behind it."""

import numpy as np

from bayesmdn.distributions import Density, NormalMixture, transformed
from bayesmdn.distributions.targets import default_names
from bayesmdn.targets import Transform

COUNTS, ZEROS = Transform(low=0, step=1, is_count=True), Transform(low=0, atoms=(True, False))


class MixtureSource:
    faintest_mode = 0.0
    has_exact_grids = False

    def __init__(self, whole, target_names, resolution):
        self.whole, self.n_rows, self.cost = whole, len(whole), whole.floats_per_row
        self.target_names = tuple(target_names or default_names(whole.n_targets))
        self.resolution = np.full(whole.n_targets, resolution, dtype=float)

    def mixture(self, rows):
        return self.whole.take(rows)

    def draw_means(self, rows):
        return self.mixture(rows).mean()[None]

    def mixing(self, rows):
        return self.mixture(rows).weights

    def dominant(self, rows):
        return self.mixture(rows).dominant()


def density_of(mixture, *, target_names=None, resolution=0):
    return Density(MixtureSource(mixture, target_names, resolution))


def latent_normal(transform, mean, sd, n_rows=1):
    """What a transform makes of one normal."""
    latent = NormalMixture(np.zeros((n_rows, 1)), [[mean]], [[sd]])
    return density_of(transformed(latent, (transform,)))
