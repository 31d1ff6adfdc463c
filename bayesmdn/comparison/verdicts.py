"""From total variation to a verdict, and when chains may give one."""

import numpy as np

from bayesmdn.comparison.pooling import FEWEST_CHAINS, Estimate, Pool
from bayesmdn.mcmc import MCMCFit

ADEQUATE, MARGINAL = 0.05, 0.15

# A reference this precise may decide a case on the border; a noisier one may not.
PRECISE = ADEQUATE / 4
ENOUGH = 0.02  # the Monte Carlo error at which sampling for a firm verdict stops

FEWEST_MOVES = 20
STUCK_RHAT = 2**0.5  # the chains then differ by as much as each one varies
BATCH_RHAT, BATCH_ESS = 1.05, 100  # for stretches of one chain to count as independent


def grade(tv: float) -> str:
    return "adequate" if tv <= ADEQUATE else "marginal" if tv <= MARGINAL else "inadequate"


def verdict(estimate: Estimate, error: float) -> str:
    """The grade if it is firm, given chains that are sound and have this Monte Carlo error."""
    firm = grade(estimate.low) == grade(estimate.high) or error <= PRECISE
    return grade(estimate.tv) if firm else "inconclusive"


def fault_of_chains(reference: MCMCFit) -> str | None:
    """Why the spread of these chains would not show their error, and the remedy; or None."""
    found, longer = reference.diagnostics, "Sample for longer."
    moves = np.count_nonzero(np.diff(reference.weights[..., 0]), axis=1).min()
    if not found.tuned:
        return f"The chains were stopped during their warm-up. {longer}"
    if moves < FEWEST_MOVES:
        return f"A chain made only {moves} moves, of the {FEWEST_MOVES} needed. {longer}"
    if found.too_divergent:
        return (
            f"{found.divergences} of {found.n_draws} transitions diverged, so the chains may miss "
            "part of the posterior. Sample with a higher target_accept."
        )
    probes = found.densities.dropna()  # a probe that is certain in every draw has no R-hat
    if probes["rhat"].median() > STUCK_RHAT:
        return (
            f"The chains are stuck apart: the median R-hat of their densities is "
            f"{probes['rhat'].median():.2f}, and the limit is {STUCK_RHAT:.2f}. {longer}"
        )
    mixed = not (probes["rhat"].max() > BATCH_RHAT or probes["ess"].min() < BATCH_ESS)
    if reference.draws.n_chains < FEWEST_CHAINS and not mixed:
        return (
            f"Fewer than {FEWEST_CHAINS} chains need densities with R-hat up to {BATCH_RHAT} and "
            f"{BATCH_ESS} effective draws; these have {probes['rhat'].max():.2f} and "
            f"{probes['ess'].min():.0f}. Sample for longer, or with more chains."
        )
    return None


def fault_of_pool(pool: Pool) -> str | None:
    if not pool.drift:
        return None
    return (
        f"The chains are still drifting: their early and late halves differ by {pool.drift:.3f} in "
        "total variation, which noise does not explain. Sample for longer."
    )
