"""Leave-one-out cross-validation by Pareto-smoothed importance sampling (Vehtari et al. 2017)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from bayesmdn import arviz_compat
from bayesmdn._core.limits import check_stored_draws
from bayesmdn._core.types import Array
from bayesmdn.model.likelihood import Likelihood


@dataclass(frozen=True, eq=False)
class Loo:
    """`pointwise` and `pareto_k` are (rows,); the first is multiplied by the row's weight."""

    elpd: float
    se: float
    effective_parameters: float
    pointwise: Array
    pareto_k: Array


def leave_one_out(rows: Likelihood, weights: Array, efficiency: float) -> Loo:
    """Of draws (draws, weights), whose effective share is `efficiency`.

    A row of weight k counts as k rows, of which one is left out; a lighter row is left out whole.
    """
    check_stored_draws(len(weights), rows.n_rows)
    counts = np.ones(rows.n_rows) if rows.row_weights is None else rows.row_weights
    log_densities = np.array([rows.pointwise(w) for w in weights]).T / counts[:, None]
    held_out, pareto_k = np.empty((2, rows.n_rows))
    for row, values in enumerate(log_densities):
        shares, pareto_k[row] = arviz_compat.smooth_weights(
            -min(counts[row], 1) * values, efficiency
        )
        held_out[row] = logsumexp(values, b=shares)
    elpd = float(counts @ held_out)
    fitted = counts @ (logsumexp(log_densities, axis=1) - np.log(len(weights)))
    se = np.sqrt(counts @ (held_out - elpd / counts.sum()) ** 2)
    return Loo(elpd, float(se), float(fitted - elpd), counts * held_out, pareto_k)
