"""`from_draws`: the draws of another sampler, as a fit."""

from typing import Any

import numpy as np

from bayesmdn.mcmc.fit import MCMCFit
from bayesmdn.model import Problem
from bayesmdn.posterior.draws import Draws

STATISTICS = ("diverging", "energy", "n_steps", "reached_max_treedepth")


def from_draws(problem: Problem, idata: Any) -> MCMCFit:
    """Turn another sampler's draws of `to_pymc(problem)`, or ADVI's, into a fit.

    Args:
        problem: The problem that was sampled, with its training rows.
        idata: ArviZ data. Its posterior group needs `w` or `w_raw`, and `log_alpha` or `alpha`
            unless all alphas are fixed.

    Returns:
        A fit that can be the reference of `compare`, or one of the fits compared.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(60)
        >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1))
        >>> fit = bm.fit_evidence(model, X, y)
        >>> bm.from_draws(fit.problem, fit.to_arviz(draws=50))
        <MCMCFit: 4 weights, 1 chain(s) of 50 draws>
    """
    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be a Problem, from model.bind(X, y); got {problem!r}.")
    posterior, prior = getattr(idata, "posterior", None), problem.prior
    if posterior is None or not ("w" in posterior or "w_raw" in posterior):
        raise ValueError("idata must be ArviZ data whose posterior group holds 'w' or 'w_raw'.")

    def read(name: str, size: int) -> Any:
        values = np.asarray(posterior[name].transpose("chain", "draw", ...).values, dtype=float)
        if values.shape[2:] != (size,) or not np.isfinite(values).all():
            raise ValueError(
                f"idata's {name!r} must hold {size} finite number(s) in each draw; its shape is "
                f"{values.shape}. Sample to_pymc(problem) of this same problem."
            )
        return values

    weights = read("w" if "w" in posterior else "w_raw", problem.n_weights)
    if not prior.free_names:
        log_alpha = weights[..., :0]
    elif "log_alpha" in posterior:
        log_alpha = read("log_alpha", len(prior.free_names))
    elif "alpha" in posterior:
        log_alpha = np.log(read("alpha", len(prior.names))[..., prior.free])
    else:
        raise ValueError("idata's posterior group must hold 'log_alpha' or 'alpha'.")
    if "w" not in posterior:
        u = weights / np.sqrt(prior.precision(prior.alpha_from(log_alpha)))
        weights = np.apply_along_axis(prior.basis.weights, 2, u)
    found = getattr(idata, "sample_stats", {})
    statistics = {name: found[name].values for name in STATISTICS if name in found}
    return MCMCFit.of(problem, Draws(weights, log_alpha, statistics), None)
