import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesmdn as bm


@pytest.mark.parametrize("placement", ["kmeans", "em"])
def test_weights_place_centres_as_repeated_rows_do(placement):
    noise = np.random.default_rng(0).normal(size=(150, 1))
    x, counts = noise + np.tile([[-8], [0], [8]], (50, 1)), np.where(noise[:, 0] < -0.5, 6, 1)

    def centres(x, weights):
        return bm.RBF(3, placement=placement).settle(x, weights, 0)["centres"]

    repeated = centres(x.repeat(counts, axis=0), None)
    assert np.abs(centres(x, None) - repeated).max() > 0.3
    for scale in 1, 0.37, 1e9:
        assert_allclose(centres(x, scale * counts), repeated, atol=0.01)
