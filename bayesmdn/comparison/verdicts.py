"""From total variation to a verdict."""

ADEQUATE, MARGINAL = 0.05, 0.15

# A reference this precise may decide a case on the border; a noisier one may not.
PRECISE = ADEQUATE / 4


def grade(tv: float) -> str:
    return "adequate" if tv <= ADEQUATE else "marginal" if tv <= MARGINAL else "inadequate"


def verdict(tv: float, reference_error: float, converged: bool) -> str:
    """`reference_error` is the total variation that Monte Carlo error alone puts in the reference."""
    could_differ = grade(tv - reference_error) != grade(tv + reference_error)
    if not converged or (could_differ and reference_error > PRECISE):
        return "inconclusive"
    return grade(tv)
