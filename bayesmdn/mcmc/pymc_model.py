"""A problem as a PyMC model, built from the same forward formulas that NumPy evaluates."""

from typing import Any

import numpy as np

from bayesmdn.data.arguments import check_flag
from bayesmdn.model import Problem
from bayesmdn.namespace import Namespace, Tensor


def pytensor_namespace() -> Namespace:
    import pytensor.tensor as pt
    from pymc.distributions.dist_math import i0e  # pt.ive fails at both ends of the range
    from pytensor.gradient import disconnected_grad

    def logsumexp(logits: Tensor) -> Tensor:
        top = disconnected_grad(pt.max(logits, axis=0))
        return top + pt.log(pt.exp(logits - top).sum(axis=0))

    return Namespace(
        pt.exp,
        pt.log,
        pt.tanh,
        pt.sin,
        pt.sqrt,
        pt.arcsinh,
        pt.clip,
        i0e,
        logsumexp,
        pt.concatenate,
    )


def to_pymc(problem: Problem, *, centred: bool = False) -> Any:
    """A `pm.Model` of the problem, with the dims "weight", "class" and "row".

    Its free variables are `log_alpha`, for the alphas that are not fixed, and `w_raw`, standard
    normal; `alpha` and `w` are computed from them. With `centred=True`, `w` itself is free.
    The observed variable `y` has one log likelihood for each row. Its values are the row
    numbers, which serve for every kind of target.
    """
    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be a Problem, from model.bind(X, y); got {problem!r}.")
    check_flag("centred", centred)
    prior, rows = problem.prior, problem.likelihood
    hyperprior = prior.proper_hyperprior() if prior.free_names else None

    import pymc as pm
    import pytensor.tensor as pt

    xp = pytensor_namespace()

    def log_likelihood(_: Tensor, w: Tensor) -> Tensor:
        z = problem.network.outputs(w.ravel(), pt.as_tensor(rows.features), xp)
        return rows.weighted(problem.kernels.log_likelihood(z, rows.targets, xp), slice(None))

    def log_prior(w: Tensor, precision: Tensor) -> Tensor:
        u = prior.basis.coordinates(w, xp)
        return 0.5 * (pt.log(precision / (2 * np.pi)) - precision * u**2)

    coords = {
        "weight": np.arange(problem.n_weights),
        "class": list(prior.names),
        "free_class": list(prior.free_names),
        "row": np.arange(rows.n_rows),
    }
    with pm.Model(coords=coords) as model:
        alpha = pt.as_tensor(prior.fixed)
        if hyperprior is not None:
            log_alpha = pm.CustomDist(
                "log_alpha",
                logp=lambda value: hyperprior.log_density(value, xp),
                random=lambda rng=None, size=None: hyperprior.sample(size, rng),
                dims="free_class",
            )
            alpha = prior.alpha_from(log_alpha, xp)
        precision = prior.precision(pm.Deterministic("alpha", alpha, dims="class"))
        if centred:
            w = pm.CustomDist("w", precision, logp=log_prior, dims="weight")
        else:
            raw = pm.Normal("w_raw", dims="weight")
            w = pm.Deterministic(
                "w", prior.basis.weights(raw / pt.sqrt(precision), xp), dims="weight"
            )
        pm.CustomDist(
            "y",
            w,
            logp=log_likelihood,
            signature="(w)->()",
            observed=np.arange(rows.n_rows, dtype=float),
            dims="row",
        )
    return model
