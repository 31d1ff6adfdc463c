"""What `MDN(...)` leaves out, chosen from the sizes of the training data."""

from dataclasses import replace

import numpy as np

from bayesmdn.kernels import Gaussian, KernelFamily, Kernels
from bayesmdn.model.rows import Rows
from bayesmdn.networks import MLP, RBF, Architecture, Linear
from bayesmdn.priors import Gamma, Prior


def kernels(rows: Rows) -> KernelFamily:
    return Gaussian(3, covariance="full" if rows.y.shape[1] > 1 else "spherical")


def network(rows: Rows, family: KernelFamily) -> Architecture:
    n_rows, n_inputs = rows.x.shape
    if not family.adaptive:
        return RBF(int(np.clip(n_rows // 10, 3, 10)))
    return MLP(8 if n_inputs <= 2 else 24)


def prior(
    given: Prior | None, architecture: Architecture, family: KernelFamily, built: Kernels
) -> Prior:
    if given is not None and given.classes != "auto":
        return given
    if built.roughness() is not None:
        return replace(given or Prior(), classes="smooth")
    given = given or Prior(hyperprior=Gamma(0.25, 0.0005), bias_precision=0.2)
    return replace(
        given,
        classes="per-output" if isinstance(architecture, RBF | Linear) else ("ard", "per-output"),
    )
