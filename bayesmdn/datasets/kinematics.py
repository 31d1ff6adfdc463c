"""Bishop's two-link robot arm."""

import numpy as np

from bayesmdn._core.arguments import check_count, check_positive, check_seed
from bayesmdn._core.types import Array

_UPPER_ARM, _FOREARM = 0.8, 0.2


def robot_arm(n: int = 1000, *, seed: int = 0, noise: float = 0.0) -> tuple[Array, Array]:
    """Bishop's inverse kinematics: the joint angles of a two-link arm, given its tip.

    The links have lengths 0.8 and 0.2. The shoulder is uniform on [0.3, 1.2] and the elbow on [π/2,
    3π/2], straight at π, so many positions are reached both elbow up and elbow down.

    Args:
        n: The number of rows.
        seed: Fixes the rows.
        noise: The standard deviation of Gaussian noise on the position. Without it the angles given
            a position are one or two points, and no likelihood is the best possible.

    Returns:
        The position of the tip, (n, 2), and the two angles in radians, (n, 2).

    Example:
        >>> import bayesmdn as bm
        >>> tip, angles = bm.datasets.robot_arm(100, noise=0.01)
        >>> tip.shape, angles.shape
        ((100, 2), (100, 2))
    """
    n, rng = check_count("n", n), np.random.default_rng(check_seed(seed))
    noise = check_positive("noise", noise, allow_zero=True)
    shoulder, elbow = rng.uniform(0.3, 1.2, n), rng.uniform(np.pi / 2, 3 * np.pi / 2, n)
    tip = _UPPER_ARM * np.exp(1j * shoulder) - _FOREARM * np.exp(1j * (shoulder + elbow))
    position = np.column_stack([tip.real, tip.imag]) + rng.normal(0, noise, (n, 2))
    return position, np.column_stack([shoulder, elbow])
