"""The options of `fit_evidence`, as a fit used them."""

from dataclasses import dataclass
from typing import Any

from bayesmdn._core.arguments import check_choice, check_count, check_positive

CHOICES = {
    "update": ("auto", "exact", "mackay", "cheap"),
    "curvature": ("auto", "exact", "fisher", "blocks", "sketch"),
    "point": ("auto", "marginal", "mode"),
    "schedule": ("newton", "fixed-point", "best-round", "quasi-newton"),
}
LEAST_COUNTS = {"update_every": 1, "max_rounds": 1, "refine": 0}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The name of a fit's regime, and the value of each option. A saved fit holds these."""

    regime: str
    schedule: str
    update: str
    curvature: str
    tolerance: float
    max_rounds: int
    start_alpha: float
    point: str = "marginal"
    refine: int = 0
    update_every: int = 10

    @property
    def exact(self) -> bool:
        """Whether the curvature is the Hessian."""
        return self.curvature == "exact"

    @property
    def sketched(self) -> bool:
        """Whether the curvature is a random sketch."""
        return self.curvature == "sketch"


def check_option(name: str, value: Any) -> Any:
    """Return `value` if the option can take it."""
    if name in CHOICES:
        return check_choice(name, value, CHOICES[name])
    if name in LEAST_COUNTS:
        return check_count(name, value, minimum=LEAST_COUNTS[name])
    return check_positive(name, value)
