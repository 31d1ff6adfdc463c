"""Known answers computed with Netlab."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesmdn as bm
from bayesmdn._core import packed
from bayesmdn.networks.chain import CurvatureSum
from tests.reference import netlab


def flatten(weights, output_scale=1.0):
    first = np.column_stack([weights["w1"].T, np.ravel(weights["b1"])])
    second = np.column_stack([weights["w2"].T, np.ravel(weights["b2"])])
    return np.concatenate([first.ravel(), (second * np.reshape(output_scale, (-1, 1))).ravel()])


@pytest.mark.parametrize("name", ["mdn_1d", "mdn_2d"])
def test_mdn_error_gradient_and_density(name):
    known = netlab(name)
    model = bm.MDN(bm.MLP(4), bm.Gaussian(3, fade=False), standardise=False, resolution=0)
    problem = model.bind(known["x"], known["t"])
    halved = np.where(problem.kernels.parts == "scale", 0.5, 1.0)  # Netlab outputs log variances
    w = flatten(known["weights"], halved)
    assert problem.error(w) == pytest.approx(known["mdnerr"], rel=1e-12)
    assert_allclose(problem.gradient(w), flatten(known["mdngrad"], 1 / halved), atol=1e-11)
    density = problem.predict(w, known["x"])
    assert_allclose(density.pdf(known["t"]), known["density"].ravel(), rtol=1e-11)
    assert_allclose(density.mixing(), known["mixing_coefficients"], rtol=1e-11)


def test_mlp_hessian_of_squared_error():
    known = netlab("mlp_hessian")
    ((head, _),) = bm.MLP(3).heads({}, 2, np.array(["mean", "mean"]))
    trace = head.trace(flatten(known["weights"]), head.features(known["x"].T))
    residuals = trace.z - known["t"].T
    total = CurvatureSum(head.n_weights)
    total.add(trace.blocks(), packed.diagonal(np.ones_like(residuals)), 2)
    hessian = total.matrix()
    trace.add_second_derivatives(residuals, hessian)
    order = flatten(known["flat_index"]).astype(int)
    assert_allclose(trace.gradient(residuals), known["gradient"].ravel()[order], atol=1e-12)
    assert_allclose(hessian, known["hessian"][np.ix_(order, order)], atol=1e-12)


def test_thin_plate_activations():
    known = netlab("rbf_tps")
    state = {"centres": known["centres"]}
    ((head, _),) = bm.RBF(4, basis="thin-plate", skip=False).heads(state, 2, np.array(["mean"]))
    assert_allclose(head.features(known["x"].T)[:4].T, known["activations"], atol=1e-12)
