"""The evidence engine's options, with "auto" resolved for one problem."""

from dataclasses import dataclass, replace
from typing import Any

from bayesmdn.data.arguments import check_choice, check_count, check_positive
from bayesmdn.model import Problem


@dataclass(frozen=True)
class Settings:
    update: str
    curvature: str
    point: str
    schedule: str
    update_every: int  # quasi-Newton steps in a round
    max_rounds: int
    tolerance: float  # for the alphas, in posterior standard deviations of their logs
    slack: float  # for the weights: the fall in the misfit that may be left, in nats
    start_alpha: float
    refine: int
    newton_steps: int  # the most in a round
    stride: float  # how far past its rule an alpha may step while it keeps its direction
    warm_up: int  # rounds before the alphas first move
    curvature_rows: int  # how many rows stand in for all until the last round
    patience: int  # rounds over which the evidence must still be rising; 0 to ignore it
    least_gain: float  # in log evidence a round, over those rounds

    @property
    def exact(self) -> bool:
        return self.curvature == "exact"

    @property
    def needs_hessian(self) -> bool:
        """Whether every round does."""
        return (self.update, self.schedule, self.point) != ("cheap", "quasi-newton", "mode")


def _automatic(problem: Problem) -> Settings:
    adaptive = problem.family.adaptive
    settings = Settings(
        update="mackay" if adaptive else "exact",
        curvature="fisher" if adaptive else "exact",
        point="marginal" if adaptive else "mode",
        schedule="newton",
        update_every=10,
        max_rounds=100,
        tolerance=0.02,
        slack=0.01,
        start_alpha=1.0 if adaptive else 0.1,
        refine=0 if adaptive else 30,
        newton_steps=4,
        stride=1.0 if adaptive else 2.0,
        warm_up=0,
        curvature_rows=max(5000, 10 * problem.n_weights),
        patience=0,
        least_gain=0.0,
    )
    if not problem.network.linear:
        return replace(
            settings,
            update="mackay",
            curvature="fisher",
            max_rounds=30,
            tolerance=0.05,
            slack=0.05,
            start_alpha=1.0,
            newton_steps=1,
            stride=1.0,
            warm_up=1,
            curvature_rows=max(2000, 4 * problem.n_weights),
            patience=4,
            least_gain=4e-4 * problem.settled.n_rows,
        )
    if problem.kernels.n_kernels == 1:
        return replace(settings, tolerance=1e-7, slack=1e-12, max_rounds=200)
    return replace(settings, tolerance=0.1, slack=0.1) if adaptive else settings


def resolve(problem: Problem, **options: Any) -> Settings:
    """Options that are "auto" or None take the value that suits the problem."""
    check_choice("update", options["update"], ("auto", "exact", "mackay", "cheap"))
    check_choice("curvature", options["curvature"], ("auto", "exact", "fisher", "blocks"))
    check_choice("point", options["point"], ("auto", "marginal", "mode"))
    check_choice("schedule", options["schedule"], ("newton", "quasi-newton"))
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"update_every", "max_rounds", "refine"}:
        given[name] = check_count(name, given[name], minimum=0 if name == "refine" else 1)
    for name in given.keys() & {"tolerance", "start_alpha"}:
        given[name] = check_positive(name, given[name])
    settings = replace(_automatic(problem), **{k: v for k, v in given.items() if v != "auto"})
    automatic = _automatic(problem)
    if settings.tolerance != automatic.tolerance:
        settings = replace(settings, slack=min(settings.slack, 10 * settings.tolerance**2))
    if (
        settings.tolerance < automatic.tolerance
        or options["point"] == "mode"
        and problem.family.adaptive
    ):
        settings = replace(settings, patience=0)  # a fixed point was asked for
    if not problem.prior.free.any():
        # With no alpha to balance, the weights alone say when to stop.
        settings = replace(
            settings, slack=min(settings.slack, 1e-12 if problem.network.linear else 1)
        )
    return settings if problem.family.adaptive else replace(settings, point="mode")
