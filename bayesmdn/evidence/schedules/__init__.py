"""Loops that alternate between the weights and the alphas. Each leaves the last round undone."""

from bayesmdn.evidence.schedules.best_round import to_best_round
from bayesmdn.evidence.schedules.fixed_point import to_fixed_point
from bayesmdn.evidence.schedules.hjorth import by_quasi_newton

SCHEDULES = {
    "fixed-point": to_fixed_point,
    "best-round": to_best_round,
    "quasi-newton": by_quasi_newton,
}
