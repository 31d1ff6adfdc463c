"""Random mixtures of every kind, each with its density according to SciPy."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special, stats

from bayesmdn.distributions import (
    ClassMixture,
    NormalMixture,
    VectorNormalMixture,
    VonMisesMixture,
)
from bayesmdn.kernels.student_t import StudentTMixture
from tests.mixtures import density_of

ROWS, COMPONENTS = 4, 5


def log_weights(rng):
    return special.log_softmax(rng.normal(size=(ROWS, COMPONENTS)), axis=1)


def case(mixture, component, grid=None):
    """`component(row, k)` is a frozen SciPy distribution's pdf."""

    def pdf(row, points):
        return sum(w * component(row, k)(points) for k, w in enumerate(mixture.weights[row]))

    density = density_of(mixture)
    return SimpleNamespace(mixture=mixture, density=density, pdf=pdf, grid=grid)


def normal(rows, offset=0.0, scale=1.0, narrowest=0.2):
    rng = np.random.default_rng(1)
    means = offset + scale * rng.uniform(-3, 3, (rows, COMPONENTS))
    sds = scale * np.exp(rng.uniform(np.log(narrowest), 0, means.shape))
    return case(
        NormalMixture(log_weights(rng), means, sds),
        lambda i, k: partial(stats.norm.pdf, loc=means[i % rows, k], scale=sds[i % rows, k]),
        offset + scale * np.linspace(-10, 10, 40_001),
    )


def student(rows, narrowest):
    rng = np.random.default_rng(5)
    means = rng.uniform(-3, 3, (rows, COMPONENTS))
    scales = np.exp(rng.uniform(np.log(narrowest), 0, means.shape))
    dfs = rng.uniform(3, 6, means.shape)
    # Even in the middle, and reaching 1e11 in the tails.
    even = np.linspace(-1, 1, 40_001)
    return case(
        StudentTMixture(log_weights(rng), means, scales, dfs),
        lambda i, k: stats.t(dfs[i % rows, k], means[i % rows, k], scales[i % rows, k]).pdf,
        10 * even * np.exp(23 * even**20),
    )


def circular(rows, period, kappas):
    rng = np.random.default_rng(2)
    means = rng.uniform(-period, period, (rows, COMPONENTS))
    kappas = np.exp(rng.uniform(*np.log(kappas), means.shape))
    rate = 2 * np.pi / period

    def component(i, k):
        mean, kappa = means[i % rows, k], kappas[i % rows, k]
        return lambda y: rate * stats.vonmises.pdf((y - mean) * rate, kappa)

    mixture = VonMisesMixture(log_weights(rng), means, kappas, period)
    return case(mixture, component, np.linspace(0, period, 40_001))


def vector(rows, dimensions):
    rng = np.random.default_rng(3)
    means = rng.uniform(-3, 3, (rows, COMPONENTS, dimensions))
    roots = 0.4 * rng.normal(size=(*means.shape, dimensions))
    covariances = roots @ roots.swapaxes(2, 3) + 0.1 * np.eye(dimensions)
    return case(
        VectorNormalMixture(log_weights(rng), means, covariances),
        lambda i, k: stats.multivariate_normal(means[i % rows, k], covariances[i % rows, k]).pdf,
    )


def categorical():
    labels = np.array(list("edcba"))
    mixture = ClassMixture(log_weights(np.random.default_rng(4)), labels)
    return case(mixture, lambda _, k: lambda y: y == labels[k])


SCALAR = {
    "normal": partial(normal, ROWS),
    "normal-shared": partial(normal, 1),
    "normal-narrow": partial(normal, ROWS, narrowest=0.01),
    "normal-offset": partial(normal, ROWS, offset=1e6, scale=1e-1),
    "student-t": partial(student, ROWS, 0.02),
    "student-t-shared": partial(student, 1, 0.2),
    "degrees": partial(circular, ROWS, 360, (0.5, 500)),
    "degrees-shared": partial(circular, 1, 360, (10, 100)),
    "radians-broad": partial(circular, ROWS, 2 * np.pi, (1e-4, 2)),
    "hours-sharp": partial(circular, ROWS, 24, (1e2, 1e5)),
}
VECTOR = {
    "plane": partial(vector, ROWS, 2),
    "plane-shared": partial(vector, 1, 2),
    "space": partial(vector, ROWS, 3),
}
EVERY = {**SCALAR, **VECTOR, "classes": categorical}


@pytest.fixture(params=SCALAR)
def scalar_case(request):
    return SCALAR[request.param]()


@pytest.fixture(params=VECTOR)
def vector_case(request):
    return VECTOR[request.param]()


@pytest.fixture(params=EVERY)
def any_case(request):
    return EVERY[request.param]()
