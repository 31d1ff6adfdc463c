"""From total variation to a verdict."""

from collections.abc import Callable
from dataclasses import dataclass

from bayesmdn.mcmc import MCMCFit

ADEQUATE, MARGINAL = 0.05, 0.15

# A reference this precise may decide a case on the border; a noisier one may not.
PRECISE = ADEQUATE / 4


def grade(tv: float) -> str:
    return "adequate" if tv <= ADEQUATE else "marginal" if tv <= MARGINAL else "inadequate"


@dataclass(frozen=True)
class Judge:
    """Both take the total variation that Monte Carlo error alone puts in the reference."""

    verdict: Callable[[float, float, MCMCFit], str]  # of a total variation
    doubt: Callable[[MCMCFit, float], str]  # why a verdict was inconclusive


def _verdict(tv: float, error: float, reference: MCMCFit) -> str:
    could_differ = grade(tv - error) != grade(tv + error)
    if not reference.converged or (could_differ and error > PRECISE):
        return "inconclusive"
    return grade(tv)


def _doubt(reference: MCMCFit, error: float) -> str:
    found = reference.diagnostics
    if found.problems:
        advice = "a higher target_accept" if found.too_divergent else "more draws"
        problems = "; ".join(found.problems)
        return f"The MCMC cannot serve as a reference yet: {problems}. Sample with {advice}."
    return (
        f"The MCMC's own Monte Carlo error, {error:.3f} in total variation, is too large to tell. "
        "Sample with more draws."
    )


CONVERGED_CHAINS = Judge(_verdict, _doubt)
