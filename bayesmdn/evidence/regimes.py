"""The evidence engine's regimes. The model picks one; the rows only scale its effort, smoothly."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayesmdn._core.limits import check_dense
from bayesmdn.evidence.settings import Settings, check_option
from bayesmdn.model import Problem
from bayesmdn.networks import MLP

FEW_WEIGHTS = 200
SKETCHED_WEIGHTS = 4000  # with more, the whole matrix takes many minutes
CHEAP_WORK, DEAR_WORK = 60_000, 100_000  # rows × weights
REFINE, REFINED_ROWS = 30, (200, 400)  # over these rows, adaptive kernels' steps fall to none
# Layers multiply a prior's shrinkage: a class that shrinks before they pass a signal stays shrunk.
DEEP_START_ALPHA, DEEP_WARM_UP = 0.15, 2


@dataclass(frozen=True, kw_only=True)
class Regime(Settings):
    """A default for every option, and the tuning that no option reaches."""

    slack: float  # the fall in the objective that may be left at a fixed point, in nats
    newton_steps: int  # the most in a round
    # Quasi-Newton steps on each Newton step's factorisation, by round. The last number repeats.
    reuse_steps: tuple[int, ...] = (10,)
    stride: float = 1.0  # how far past its rule an alpha may step while it keeps its direction
    refresh: float = 0.5  # how far the means' covariance moves, in a round, to its new value
    warm_up: int = 0  # rounds before the alphas first move
    curvature_rows: int = 5000  # that stand in for all in Fisher's form, for up to 500 weights
    single: bool = False  # whether a best round may be sought with gradients in single precision
    least_gain: float = 4e-4  # in log evidence, for each row and round: less is a plateau
    loss_weight: float = 0.0  # of the expected loss beside the evidence, in choosing a best round


# fmt: off
FIXED_KERNELS = Regime(
    regime="fixed kernels", schedule="fixed-point", update="exact", curvature="exact",
    tolerance=0.02, slack=0.01, max_rounds=100, start_alpha=0.1, newton_steps=4, stride=2.0,
)
EXPERTS = Regime(
    regime="experts", schedule="fixed-point", update="mackay", curvature="fisher",
    tolerance=0.1, slack=0.1, max_rounds=100, start_alpha=1.0, newton_steps=4,
)
REGRESSION = replace(EXPERTS, regime="regression", tolerance=1e-7, slack=1e-12, max_rounds=200)
SMALL_NETWORK = Regime(
    regime="small network", schedule="best-round", update="mackay", curvature="fisher",
    tolerance=0.05, slack=0.05, max_rounds=150, start_alpha=1.0, newton_steps=1,
    refresh=0.85, warm_up=1, curvature_rows=2000, single=True,
)
# Precise data need many steps, and noisy data are overfitted if those precede the alphas' moves.
NETWORK = replace(
    SMALL_NETWORK, regime="network", reuse_steps=(3, 3, 3, *range(4, 19, 2)), curvature_rows=1200,
)
SKETCH = replace(
    NETWORK, regime="sketch", curvature="sketch",
    tolerance=0.2, slack=1.0, max_rounds=60, reuse_steps=(20,), curvature_rows=2000,
)
# fmt: on


def choose(problem: Problem, curvature: str = "auto") -> Regime:
    """The regime for a problem's model. A `curvature` that is named says whether to sketch."""
    if curvature == "sketch" or (curvature == "auto" and problem.n_weights > SKETCHED_WEIGHTS):
        return SKETCH
    if not problem.network.linear:
        return SMALL_NETWORK if problem.n_weights <= FEW_WEIGHTS else NETWORK
    if not problem.family.adaptive:
        return FIXED_KERNELS
    return REGRESSION if problem.kernels.n_kernels == 1 else EXPERTS


def _with_effort(regime: Regime, problem: Problem) -> Regime:
    """The steps that the problem repays. One more row changes no count by more than one."""
    n_rows, linear = problem.settled.n_rows, problem.network.linear
    refine = np.interp(n_rows, REFINED_ROWS, (REFINE * linear, 0))
    regime = replace(regime, refine=round(refine) if problem.family.adaptive else REFINE)
    if isinstance(network := problem.model.network, MLP) and len(network.layers) > 1:
        regime = replace(regime, start_alpha=DEEP_START_ALPHA, warm_up=DEEP_WARM_UP)
    if linear and not (regime.sketched or problem.prior.free.any()):  # no alpha says when to stop
        return replace(regime, slack=REGRESSION.slack)
    work = n_rows * problem.n_weights
    if regime.sketched or problem.n_weights > FEW_WEIGHTS or work >= DEAR_WORK:
        return regime

    def steps(cheap: int, dear: int) -> int:
        return round(np.interp(work, (CHEAP_WORK, DEAR_WORK), (cheap, dear)))

    # Cheap Newton steps take the place of quasi-Newton ones, which magnify rounding. But on precise
    # data they crawl along a hidden layer's curved valleys, so its late rounds take both.
    reuse = tuple(steps(n, regime.reuse_steps[0]) for n in [0] * 12 + [0 if linear else 20])
    newton_steps = steps(4, regime.newton_steps)
    return replace(regime, newton_steps=newton_steps, reuse_steps=reuse, single=False)


def resolve(problem: Problem, **options: Any) -> Regime:
    """The problem's regime, with each option that is given in the place of its default."""
    checked = {name: check_option(name, v) for name, v in options.items() if v is not None}
    given = {name: value for name, value in checked.items() if value not in ("auto", "newton")}
    if not problem.family.adaptive:  # there are no means to average over
        given["point"] = "mode"
    curvature = given.get("curvature", "auto")
    regime = replace(_with_effort(choose(problem, curvature), problem), **given)
    if not regime.sketched:
        check_dense(problem.n_weights, f"curvature={curvature!r}")
    elif regime.update == "exact":
        raise ValueError(
            "update='exact' needs the curvature's own derivatives, which a sketch lacks, and "
            f"curvature='sketch' is the default past {SKETCHED_WEIGHTS} weights. Leave update out."
        )
    if regime.schedule == "quasi-newton":
        check_dense(problem.n_weights, "schedule='quasi-newton'")
    return regime
