"""The evidence engine's options, with "auto" resolved for one problem."""

from dataclasses import dataclass, replace
from typing import Any

from bayesmdn._core.arguments import check_choice, check_count, check_positive
from bayesmdn._core.limits import check_dense
from bayesmdn.model import Problem

SKETCHED_WEIGHTS = 4000  # with more, the whole matrix takes many minutes
MANY_ROWS = 30_000  # with more, a round is dear, and the two updates end alike


@dataclass(frozen=True)
class Settings:
    """The defaults suit fixed kernels on a network that is linear in its weights."""

    update: str = "exact"
    curvature: str = "exact"
    point: str = "mode"
    schedule: str = "newton"
    update_every: int = 10  # steps in a round of the quasi-Newton schedule
    max_rounds: int = 100
    tolerance: float = 0.02  # for the alphas, in posterior standard deviations of their logs
    start_alpha: float = 0.1
    refine: int = 30

    slack: float = 0.01  # for the weights: the fall in the misfit that may be left, in nats
    newton_steps: int = 4  # the most in a round
    reuse_steps: int = 10  # quasi-Newton steps on each Newton step's factorisation
    eases_in: bool = False  # whether the first rounds take fewer of those
    reuse_from: int = 0  # the first round that takes any
    stride: float = 2.0  # how far past its rule an alpha may step while it keeps its direction
    warm_up: int = 0  # rounds before the alphas first move
    curvature_rows: int = 5000  # how many stand in for all in Fisher's form, until the last round
    patience: int = 0  # rounds over which the evidence must still be rising; 0 to ignore it
    screened: bool = False  # whether the start favours inputs that bear on the target by themselves
    single_gradients: bool = False  # whether rounds may work each row in single precision

    @property
    def exact(self) -> bool:
        return self.curvature == "exact"

    @property
    def sketched(self) -> bool:
        return self.curvature == "sketch"

    def reuse_steps_after(self, rounds: int) -> int:
        if rounds < self.reuse_from:
            return 0
        return min(self.reuse_steps, max(2 * rounds - 2, 3)) if self.eases_in else self.reuse_steps

    @property
    def needs_hessian(self) -> bool:
        """Whether every round does."""
        return (self.update, self.schedule, self.point) != ("cheap", "quasi-newton", "mode")


def is_cheap(problem: Problem) -> bool:
    """Whether a whole fit takes a fraction of a second."""
    return problem.settled.n_rows * problem.n_weights <= 60_000


def _automatic(problem: Problem, sketched: bool) -> Settings:
    settings = Settings(curvature_rows=max(5000, 10 * problem.n_weights))
    if problem.family.adaptive or not problem.network.linear:
        settings = replace(
            settings, update="mackay", curvature="fisher", start_alpha=1.0, stride=1.0
        )
    if problem.family.adaptive:
        settings = replace(settings, point="marginal", tolerance=0.1, slack=0.1)
        if problem.settled.n_rows > 200:  # refining adaptive kernels is dear, and gains little here
            settings = replace(settings, refine=0)
    if not problem.network.linear:
        settings = replace(
            settings,
            max_rounds=150,
            tolerance=0.05,
            slack=0.05,
            refine=0 if problem.family.adaptive else settings.refine,
            newton_steps=1,
            warm_up=1,
            curvature_rows=max(2000, 4 * problem.n_weights),
            patience=4,
            single_gradients=True,
        )
        if problem.n_weights > 200:
            # Precise data need many steps, and noisy data are overfitted if those come before the
            # alphas have moved.
            settings = replace(settings, reuse_steps=18, eases_in=not sketched)
    elif problem.kernels.n_kernels == 1:
        settings = replace(settings, tolerance=1e-7, slack=1e-12, max_rounds=200)
    elif problem.settled.n_rows > MANY_ROWS:
        settings = replace(settings, update="mackay", tolerance=0.3, slack=1.0, newton_steps=2)
        settings = replace(settings, patience=4)
    if sketched:
        settings = replace(
            settings,
            update="mackay",
            curvature="sketch",
            max_rounds=60,
            tolerance=0.2,
            slack=1.0,
            newton_steps=1,
            reuse_steps=20,
            stride=1.0,
        )
    elif is_cheap(problem) and problem.n_weights <= 200:
        # Newton steps cost no more here, and unlike quasi-Newton ones they do not magnify rounding.
        # But on precise data they crawl along a hidden layer's curved valleys.
        late_steps = 0 if problem.network.linear else 20
        settings = replace(
            settings, newton_steps=4, reuse_steps=late_steps, reuse_from=12, single_gradients=False
        )
    return settings


def resolve(problem: Problem, **options: Any) -> Settings:
    """Options that are "auto" or None take the value that suits the problem."""
    options = (
        dict.fromkeys(("update", "curvature", "point"), "auto") | {"schedule": "newton"} | options
    )
    check_choice("update", options["update"], ("auto", "exact", "mackay", "cheap"))
    check_choice("curvature", options["curvature"], ("auto", "exact", "fisher", "blocks", "sketch"))
    check_choice("point", options["point"], ("auto", "marginal", "mode"))
    check_choice("schedule", options["schedule"], ("newton", "quasi-newton"))
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"update_every", "max_rounds", "refine"}:
        given[name] = check_count(name, given[name], minimum=0 if name == "refine" else 1)
    for name in given.keys() & {"tolerance", "start_alpha"}:
        given[name] = check_positive(name, given[name])
    curvature = options["curvature"]
    is_large = curvature == "auto" and problem.n_weights > SKETCHED_WEIGHTS
    automatic = _automatic(problem, is_large or curvature == "sketch")
    if not automatic.sketched:
        check_dense(problem.n_weights, f"curvature={curvature!r}")
    elif options["update"] == "exact":
        raise ValueError(
            "update='exact' needs the curvature's own derivatives, which a sketch lacks, and "
            f"curvature='sketch' is the default past {SKETCHED_WEIGHTS} weights. Leave update out."
        )
    if options["schedule"] == "quasi-newton":
        check_dense(problem.n_weights, "schedule='quasi-newton'")
    settings = replace(automatic, **{name: v for name, v in given.items() if v != "auto"})
    if not problem.family.adaptive:
        settings = replace(settings, point="mode")
    if settings.tolerance < automatic.tolerance or settings.point != automatic.point:
        # A fixed point was asked for, and not the round of best evidence.
        slack = min(settings.slack, 10 * settings.tolerance**2)
        rounds = given.get("max_rounds", max(settings.max_rounds, 100))
        settings = replace(
            settings, patience=0, slack=slack, max_rounds=rounds, single_gradients=False
        )
        settings = replace(settings, reuse_steps=max(settings.reuse_steps, 10), reuse_from=0)
    if problem.network.linear and not (problem.prior.free.any() or settings.sketched):
        # No alpha says when to stop.
        settings = replace(
            settings, slack=1e-12, reuse_steps=max(settings.reuse_steps, 10), reuse_from=0
        )
    return settings
