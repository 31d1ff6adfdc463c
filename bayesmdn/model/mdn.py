"""The description of a model, and how it is settled on data."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from bayesmdn._core.arguments import check_flag, check_positive, check_seed
from bayesmdn._core.limits import MAX_TARGETS
from bayesmdn._core.types import Array
from bayesmdn.data.support import Support
from bayesmdn.kernels import Gaussian, KernelFamily
from bayesmdn.model.binding import Binding
from bayesmdn.model.choices import settled_problem
from bayesmdn.model.problem import Problem
from bayesmdn.model.training_rows import TrainingRows, fit_encoder
from bayesmdn.networks import Architecture
from bayesmdn.priors import Prior
from bayesmdn.targets import Real
from bayesmdn.targets.kinds import Targets, check_targets


@dataclass(frozen=True)
class MDN:
    """A mixture density network: p(y | x) = Σₖ πₖ(x) φₖ(y | x).

    A network computes the mixing coefficients π and any parameters of the kernels φ from the
    inputs. An `MDN` is a frozen description and holds no data. A part that is left out is chosen
    from the training data, and `fit.problem.model` shows the choice.

    Args:
        network: `Linear`, `RBF`, `MLP` or `Heads`. Every network works with every kind of kernel.
        kernels: The mixture's components, such as `Gaussian(3)`, `VonMises(2, period=360)` or
            `FixedGaussian(30)`. By default Gaussians, whose number short trial fits choose.
        prior: A `Prior`, or its classes alone, such as "single".
        target: `Real()`, `Bounded(low, high)` or `Count()`, for every target; or a list of them, or
            a dict by name. By default it is read from the training rows.
        standardise: Whether to scale the inputs and targets for the fit, read the kind of target,
            draw in wild inputs, and leave out rows with a wild target. Results are always in the
            target's own units.
        resolution: The target's rounding step, one for each target or one for all. No kernel is
            narrower than half of it, unless each value stands for its cell. By default it is the
            step of the grid on which the targets lie, if there is one.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.RBF(3), bm.FixedGaussian(6)), X, y)
        >>> fit.problem.model.prior.classes
        'smooth'
        >>> fit.predict(X[:5]).mean().shape
        (5,)
    """

    network: Architecture | None = None
    kernels: KernelFamily | None = None
    prior: Prior | str | tuple[str, ...] | None = None
    _: KW_ONLY
    target: Targets = None
    standardise: bool = True
    resolution: float | tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        _check_type("network", self.network, Architecture, "RBF(10), MLP(8) or Linear()")
        _check_type("kernels", self.kernels, KernelFamily, "Gaussian(3) or FixedGaussian(30)")
        if isinstance(self.prior, str | tuple | list):
            try:
                object.__setattr__(self, "prior", Prior(self.prior))
            except ValueError as error:
                raise ValueError(f"prior: {error}") from None
        _check_type("prior", self.prior, Prior, "'smooth' or Prior('single', alpha=1)")
        object.__setattr__(self, "target", check_targets(self.target))
        if self.kernels and not self.kernels.real and self.target not in (None, Real()):
            raise ValueError(
                f"target describes real numbers, and {type(self.kernels).__name__} kernels are "
                "for another kind. Leave it out."
            )
        check_flag("standardise", self.standardise)
        if isinstance(self.resolution, tuple | list):
            steps = (check_positive("resolution", s, allow_zero=True) for s in self.resolution)
            object.__setattr__(self, "resolution", tuple(steps))
        elif self.resolution is not None:
            check_positive("resolution", self.resolution, allow_zero=True)

    def bind(self, X: Any, y: Any, *, sample_weight: Any = None, seed: int = 0) -> Problem:
        """Settle the scaling, the kind of target, the kernels and the prior on training data.

        Every fitter takes the result in place of `model, X, y`. The same arguments give the same
        problem. Short trial fits choose the number of kernels and the target's map, where
        those are left out.

        Args:
            X: Inputs, (rows, inputs) or (rows,). A table may hold categories, dates and gaps.
            y: Targets, (rows,) or (rows, targets), or `Censored` ones.
            sample_weight: How many times each row counts, (rows,). A row of weight 2 counts as two
                rows, so the weights must not be scaled to add up to 1.
            seed: Fixes the placing of centres and the trial fits.

        Returns:
            The problem, which holds the encoded rows.
        """
        seed = check_seed(seed)
        encoder = fit_encoder(self, X, y, sample_weight)
        rows = TrainingRows.read(encoder, self.kernels or Gaussian(1), X, y, sample_weight)
        if rows.y.shape[1] > MAX_TARGETS:
            raise ValueError(
                f"y has {rows.y.shape[1]} columns; the limit is {MAX_TARGETS}. "
                "Check that it is (rows, targets), or fit groups of targets separately."
            )
        resolution = self._resolution(rows, self.kernels or Gaussian(1))
        return settled_problem(Binding(self, encoder, Support.fit(rows.x), rows, resolution, seed))

    def _resolution(self, rows: TrainingRows, kernels: KernelFamily) -> Array:
        count = rows.y.shape[1]
        if self.resolution is None:
            return rows.resolution(kernels)
        if np.size(self.resolution) not in (1, count):
            raise ValueError(
                f"resolution has {np.size(self.resolution)} values for {count} target(s); "
                "give one number, or one for each target."
            )
        return np.full(count, self.resolution, dtype=float)


def _check_type(name: str, value: Any, kind: type, examples: str) -> None:
    if value is not None and not isinstance(value, kind):
        raise ValueError(f"{name} must be None or one such as {examples}; got {value!r}.")


def as_problem(model: Any, X: Any, y: Any, sample_weight: Any, seed: int) -> Problem:
    """What a fitter was given, as a problem with its training rows."""
    if isinstance(model, Problem):
        return model.with_rows(X, y, sample_weight=sample_weight)
    if not isinstance(model, MDN):
        raise ValueError(f"model must be an MDN, such as MDN(), or a Problem; got {model!r}.")
    if X is None or y is None:
        raise ValueError("X and y are both needed to fit an MDN; only a Problem carries its own.")
    return model.bind(X, y, sample_weight=sample_weight, seed=seed)
