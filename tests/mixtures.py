"""A `Density` of a mixture that is written out by hand, with no fit behind it."""

import numpy as np

from bayesmdn.distributions import Density
from bayesmdn.distributions.targets import default_names


class MixtureSource:
    faintest_mode = 0.0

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
