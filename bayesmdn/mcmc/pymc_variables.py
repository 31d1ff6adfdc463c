"""The random variables of a problem's PyMC model. Importing this imports PyMC."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesmdn._core.namespace import Tensor
from bayesmdn.mcmc.tensors import PYTENSOR
from bayesmdn.model.variables import Variables
from bayesmdn.priors import Hyperprior, LogNormal, WeightPrior
from bayesmdn.targets.observations import observe

Dims = Mapping[str, tuple[str, ...]]
OBSERVED = "y_data"  # PyMC allows one name for one variable, and the random one is "y"


class Model(pm.Model):
    """Takes "y" in `set_data` for the data that y observes."""

    def set_data(self, name: str, *args: Any, **kwargs: Any) -> None:
        is_observed = self.name_for(name) == self.name_for("y")
        super().set_data(self.name_for(OBSERVED) if is_observed else name, *args, **kwargs)


def _log_alpha(hyperprior: Hyperprior, dims: Dims) -> Tensor:
    if isinstance(hyperprior, LogNormal):
        return pm.Normal("log_alpha", hyperprior.mu, hyperprior.sigma, dims=dims["log_alpha"])
    mode = np.log(hyperprior.shape / hyperprior.rate)
    return pm.CustomDist(
        "log_alpha",
        logp=lambda value: hyperprior.log_density(value, PYTENSOR),
        random=lambda rng, size: hyperprior.sample(size, rng),
        support_point=lambda value, size: pt.full(size, mode),
        dims=dims["log_alpha"],
    )


def weights(prior: WeightPrior, dims: Dims, centred: bool) -> Tensor:
    """Add the alphas and the weights to the current model, and return `w`."""
    alpha, basis = pt.as_tensor(prior.fixed), prior.basis
    if prior.free_names:
        alpha = prior.alpha_from(_log_alpha(prior.proper_hyperprior(), dims), PYTENSOR)
    sd = prior.precision(pm.Deterministic("alpha", alpha, dims=dims["alpha"])) ** -0.5
    if not centred:
        raw = pm.Normal("w_raw", dims=dims["w"])
        return pm.Deterministic("w", basis.weights(raw * sd, PYTENSOR), dims=dims["w"])
    if basis.vectors is None:
        return pm.Normal("w", 0, sd, dims=dims["w"])
    return pm.CustomDist(
        "w",
        sd,
        logp=lambda w, sd: pm.logp(pm.Normal.dist(0, sd), basis.coordinates(w, PYTENSOR)).sum(),
        random=lambda sd, rng, size: basis.weights(rng.normal(0, sd)),
        support_point=lambda w, size, sd: pt.zeros_like(sd),
        signature="(w)->(w)",
        dims=dims["w"],
    )


def targets(variables: Variables, dims: Dims, w: Tensor, data: Mapping[str, Tensor]) -> None:
    """Add the observed `y`, and any fading penalty, to the current model."""
    problem, observed = variables.problem, data["y"]
    features = problem.network.features(variables.encoded(data["X"], PYTENSOR), PYTENSOR)
    z = problem.network.outputs(w, features, PYTENSOR)
    row_weights = data.get("sample_weight", np.float64(1))
    if problem.kernels.loses_mass:
        pm.Potential(
            "fading_penalty", -(row_weights * problem.kernels.fading_penalty(z, PYTENSOR)).sum()
        )
    parameters, signature = [z.T, row_weights], "(z),()->()"
    if "censoring" in data:
        parameters.append(data["censoring"])
        signature = "(z),(),(e)->()"
    if variables.has_vectors:  # one more, which gives only the shape
        parameters.append(np.zeros(len(problem.settled.target_names)))
        signature = "(z),(),(t)->(t)"

    def log_density(y: Tensor, z: Tensor, row_weights: Tensor, *more: Tensor) -> Tensor:
        values = y if variables.has_vectors else y[:, None]
        ends = values + more[0] * np.array([-1, 1]) if "censoring" in data else None
        latent, log_factors = observe(problem.settled.transforms, values, ends, PYTENSOR)
        log_latent = problem.kernels.log_likelihood_of_values(z.T, latent, PYTENSOR)
        return row_weights * (log_latent + log_factors)

    pm.CustomDist(
        "y",
        *parameters,
        logp=log_density,
        random=lambda z, *_, rng, size: variables.draw(problem.kernels, z.T, rng),
        signature=signature,
        dtype=observed.dtype,
        observed=observed,
        dims=dims["y"],
    )
