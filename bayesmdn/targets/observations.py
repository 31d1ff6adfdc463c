"""From rows of targets to what the kernels are scored against."""

from collections.abc import Sequence

import numpy as np

from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.data.cells import name_rows
from bayesmdn.targets.transform import Transform


def observe(
    transforms: Sequence[Transform], y: Tensor, ends: Tensor = None, xp: Namespace = NUMPY
) -> tuple[Tensor, Tensor]:
    """Latent values for `y` (rows, targets), and what each row's log likelihood gains: (rows,).

    `ends` (rows, 2) are the intervals of a censored target. With those, or with masses, the latent
    values are the ends of intervals too, (rows, 2).
    """
    if ends is None and all(transform.is_plain for transform in transforms):
        return y, 0 * xp.ones(y.shape[0])
    columns = [transform.observe(y[:, j], xp) for j, transform in enumerate(transforms)]
    if ends is None and not transforms[0].has_masses:
        latent, log_factors = [low for low, _, _ in columns], sum(own for _, _, own in columns)
    else:
        low, high, log_factors = columns[0]
        if ends is not None:
            is_exact = xp.equal(ends[:, 0], ends[:, 1])
            low = xp.where(is_exact, low, transforms[0].latent_below(ends[:, 0], xp))
            high = xp.where(is_exact, high, transforms[0].latent_above(ends[:, 1], xp))
            log_factors = xp.where(is_exact, log_factors, 0.0)
        latent = [low, high]
    return xp.concatenate([column[None] for column in latent]).T, log_factors


def typical_latent(transform: Transform, y: Array) -> Array:
    """A finite latent value for each of these, which may be the ends of intervals: (rows,)."""
    return transform.map.forward(transform.inside(np.clip(y, transform.low, transform.high)))


def check_possible(
    transform: Transform, y: Array, ends: Array | None, name: str, counted: Array | bool = True
) -> None:
    """Refuse the values (rows,), or the intervals (rows, 2), that the target cannot take.

    Only the `counted` rows matter.
    """
    wrong = transform.impossible(y)
    if ends is not None:
        low = np.maximum(transform.latent_below(ends[:, 0]), transform.window[0])
        high = np.minimum(transform.latent_above(ends[:, 1]), transform.window[1])
        wrong = np.where(ends[:, 0] == ends[:, 1], wrong, low >= high)
    if not (wrong := wrong & counted).any():
        return
    if transform.guessed:
        remedy = (
            "That was read from the training rows; state it with MDN(target=...), such as Real()."
        )
    else:
        remedy = "Correct or drop those rows, or state another kind of target."
    raise ValueError(
        f"Target {name!r} must be {transform.values}, and is not in {name_rows(wrong, y)}. {remedy}"
    )
