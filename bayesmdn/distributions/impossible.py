"""Finding the values that a target cannot take, and saying why."""

from collections.abc import Sequence

import numpy as np

from bayesmdn._core.types import Array
from bayesmdn.data.cells import name_rows
from bayesmdn.targets import Transform


def find_impossible(
    low: Array, high: Array, transforms: Sequence[Transform], names: Sequence[str]
) -> tuple[Array, str]:
    """Which intervals (n[, D]) hold no possible value, (n,), and the reasons; "" if none."""
    found, reasons = np.zeros(len(low), dtype=bool), []
    for j, transform in enumerate(transforms):
        a, b = (end.reshape(len(end), -1)[:, j] for end in (low, high))
        typical, exact = np.where(np.isinf(a), b, a), a == b
        empty = transform.latent_below(a) >= transform.latent_above(b)
        if not transform.has_masses:
            empty |= (b <= transform.low) | (a >= transform.high)
        if (rows := np.where(exact, transform.impossible(typical), empty)).any():
            found |= rows
            reasons.append(
                f"Target {names[j]!r} is impossible in {name_rows(rows, typical)}: "
                f"{_possible(transform)}."
            )
    return found, " ".join(reasons)


def _possible(transform: Transform) -> str:
    limits = {"at least": transform.low, "at most": transform.high}
    terms = ["a whole number"] * transform.is_count
    terms += [f"{word} {bound:g}" for word, bound in limits.items() if np.isfinite(bound)]
    words = " and ".join(terms) or f"rounded to steps of {transform.step:g}"
    if not transform.guessed:
        return f"the model states that it is {words}"
    return (
        f"the fit guessed from its training rows that it is {words}. If that is wrong, fit again "
        "with MDN(target=Real()), or state the true bounds with MDN(target=Bounded(low, high))"
    )
