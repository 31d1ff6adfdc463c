"""What a kernel family must provide.

A family is two classes. A `KernelFamily` is the frozen dataclass that a user writes. Its `settle`
takes arrays from the training targets, which saved fits store, and its `build` makes `Kernels`
from those arrays and its own fields alone. `Kernels` turn a row's network outputs into its
negative log likelihood (the "error"), derivatives and predictive `Mixture`.

To add a family, write one file; `student_t.py` is the example to follow.

1. If the kernels never move, build a `FixedKernels`. Otherwise build an `AdaptiveKernels`, or for
   real targets a `RealKernels` from a `RealFamily`. These do the mixture's algebra, so that the
   new class describes one kernel. A `RealKernels` also names its `standard` distribution, from
   which its bounded, counted and censored forms follow.
2. Write `encode`, and whatever takes `xp`, with operators and the functions of `xp` alone. PyMC
   runs the same code on tensors.
3. An adaptive family supplies its own form of the average over `mean_covariance`, in `score` for
   fitting and in `components` for predicting. A bound or an approximation will do. Ignoring it
   in `score` lets scales collapse on few rows, and in `components` loses the means' uncertainty.
4. If no `Mixture` has the kernels' shape, subclass `LineMixture` or `ScalarMixture`, with a
   `KernelSum`. Heavy tails need a longer `reach`.
5. Export the family from `kernels` and `bayesmdn`, which makes it known to TOML and saved fits.
   Add it to `KERNELS` in `tests/cases.py`, and its mixture to `tests/distributions/conftest.py`.

It then runs in NumPy. A compiled `score`, listed in `compiled/gradient.py`, is optional.

Arrays put the data rows last, so that NumPy's inner loops run over them: the network's outputs
`z` are (outputs, rows), and draws of them are (outputs, draws, rows). A "packed" symmetric matrix
is its upper triangle, as in `_core/packed.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from bayesmdn._core import packed
from bayesmdn._core.namespace import NUMPY, Namespace, Tensor
from bayesmdn._core.types import Array
from bayesmdn.data.targets import as_targets, check_varies
from bayesmdn.distributions import Mixture
from bayesmdn.kernels.gate import GateCorrection

SettledState = Mapping[str, Array]


@dataclass(frozen=True)
class TrainingTargets:
    """What a family may look at when it settles its scaling and positions."""

    values: Array  # (rows, targets), latent
    weights: Array | None  # (rows,)
    resolution: Array  # (targets,)
    standardise: bool
    # Beyond these two, no values are told apart: they are an atom, or censored.
    seen: tuple[float, float] = (-np.inf, np.inf)
    widest: float = np.inf  # that a kernel may be

    @property
    def count(self) -> float:
        """How many rows they stand for."""
        return float(len(self.values) if self.weights is None else self.weights.sum())

    def moments(self) -> tuple[Array, Array]:
        """Each target's mean and standard deviation."""
        mean = np.average(self.values, axis=0, weights=self.weights)
        return mean, np.sqrt(np.average((self.values - mean) ** 2, axis=0, weights=self.weights))


class KernelFamily(ABC):
    """A description of kernels, without data.

    Attributes:
        adaptive: Whether the network moves and widens the kernels, besides weighting them.
        numeric: Whether the targets are numbers, and not labels.
        real: Whether they are numbers on a line, which the target layer may map or make intervals.
    """

    adaptive: ClassVar[bool]
    numeric: ClassVar[bool] = True
    real: ClassVar[bool] = False

    @property
    def allows_map(self) -> bool:
        """Whether the description holds nothing in the target's own units."""
        return True

    def with_count(self, n: int) -> "KernelFamily":
        """The same family with `n` kernels, for one that `needs_count`."""
        raise NotImplementedError

    @property
    def needs_count(self) -> bool:
        """Whether the number of kernels is left to the data."""
        return False

    def read_targets(self, y: Any, n_rows: int) -> tuple[Array, tuple[str, ...]]:
        """The user's targets as (rows, targets), and their names."""
        return as_targets(y, n_rows)

    def review_targets(self, values: Array, names: tuple[str, ...]) -> None:
        """Refuse training targets that cannot be fitted, and warn of doubtful ones."""
        check_varies(values, names)

    def canonical(self, values: Array) -> Array:
        """One way of writing each target, where there are several."""
        return values

    @abstractmethod
    def settle(self, targets: TrainingTargets) -> SettledState:
        """Whatever the kernels take from the training targets. Saved fits store it."""

    @abstractmethod
    def build(self, state: SettledState) -> "Kernels":
        """The kernels that `state` settles."""


class Kernels(ABC):
    """Settled kernels. Errors are negative log densities of the latent value, in its own units."""

    n_kernels: int
    parts: Array  # (outputs,) "mixing", "mean" or "scale"
    owners: Array  # (outputs,) the kernel that an output belongs to, or -1
    constant: Array  # (outputs,) whether an output ignores the inputs
    means: Array  # (targets, kernels) the outputs that are kernel means; may be empty
    softmaxes: list[slice]  # the outputs that compete in each softmax
    identifiable: bool  # whether kernel i means the same in every fit
    textbook = True  # False where predictions may depart from the plain mixture of the papers
    fades = False  # whether small mixing coefficients fade to nothing
    loses_mass = False  # whether that, or truncation, gives a `fading_penalty`
    single_precision = False  # whether `nll_and_grad` is sound, and stays, in float32

    @property
    def n_outputs(self) -> int:
        return len(self.parts)

    @abstractmethod
    def encode(self, values: Array) -> Array:
        """Targets (rows, targets) in the form `t` that the other methods take, rows last."""

    @abstractmethod
    def log_likelihood(self, z: Tensor, t: Array, xp: Namespace = NUMPY) -> Tensor:
        """log p(t | z) for each row, with any fading renormalised: (rows,)."""

    def log_likelihood_of_values(self, z: Tensor, values: Tensor, xp: Namespace) -> Tensor:
        """The same for targets (rows, targets) that are not encoded, as PyMC holds them."""
        return self.log_likelihood(z, self.encode(values), xp)

    def through_intervals(self, window: tuple[float, float], seen: Array | None) -> "Kernels":
        """For one real target: these kernels, truncated to `window`, as in `intervals.py`.

        `seen` is as in `TrainingTargets`, or None if no value is an interval.
        """
        raise NotImplementedError

    def fading_penalty(self, z: Tensor, xp: Namespace = NUMPY) -> Tensor:
        """What a fit pays for the mass that fading or truncation takes, in nats: (rows,)."""
        return 0.0 * z[0]

    def fading_penalty_gradient(self, z: Array) -> Array:
        """The gradient of `fading_penalty` in z: (outputs, rows)."""
        return np.zeros_like(z)

    def fading_penalty_curvature(self, z: Array) -> Array:
        """Its second derivatives, packed: (pairs, rows)."""
        return packed.diagonal(np.zeros_like(z))

    def moderation(self, z: Array, covariance: Array) -> Array:
        """Each row's linear map that narrows the outputs' deviations where they are one-sided.

        `covariance` is (outputs, outputs, rows), and the result (rows, outputs, outputs).
        """
        return np.tile(np.eye(len(z)), (z.shape[1], 1, 1))

    def corrected(self, correction: GateCorrection | None) -> Self:
        """The same kernels for predicting, with their gate corrected."""
        return self

    def widened(self, z: Array, factor: float) -> Array:
        """Outputs for kernels `factor` times as wide, up to the targets' standard deviation."""
        return z

    @abstractmethod
    def nll_and_grad(
        self, z: Array, t: Array, mean_covariance: Array | None = None
    ) -> tuple[Array, Array]:
        """-log p(t | z) plus `fading_penalty`, (rows,), and its gradient in z, (outputs, rows).

        With `mean_covariance` V, (targets, targets, kernels, rows), each kernel's log density is
        replaced by its expectation over mean ~ N(mean, V) (Bishop and Qazaz 1997), or by a lower
        bound on that.
        """

    @abstractmethod
    def curvature(self, z: Array, t: Array) -> Array:
        """The error's exact second derivatives, packed: (pairs, rows)."""

    @abstractmethod
    def fisher(self, z: Array, t: Array) -> Array:
        """The Fisher information with the kernel's label observed, packed: (pairs, rows).

        Only an interval's depends on `t`.
        """

    @abstractmethod
    def random_gradients(self, z: Array, t: Array, rng: np.random.Generator) -> Array:
        """Gradients in z, of mean zero, whose covariance is a Fisher information."""

    @abstractmethod
    def mixture(self, z: Array, mean_covariance: Array | None = None) -> Mixture:
        """The density averaged over draws z, (outputs, draws, rows), and over `mean_covariance`."""

    @abstractmethod
    def start(self, t: Array, rng: np.random.Generator) -> Array:
        """Outputs that fit the targets roughly, whatever the inputs: (outputs,)."""

    def soft_labels(self, t: Array) -> Array | None:
        """The responsibilities under equal weights, (kernels, rows), if known before fitting."""
        return None

    def roughness(self) -> Array | None:
        """The squared second differences across neighbouring kernels, if they have an order."""
        return None

    def averaged_gradient(self, z: Array, t: Array) -> tuple[Array, Array]:
        """`nll_and_grad`, averaged over draws z."""
        outputs, draws, _ = z.shape
        error, gradient = self.nll_and_grad(z.reshape(outputs, -1), np.tile(t, draws))
        return error.reshape(draws, -1).mean(axis=0), gradient.reshape(z.shape).mean(axis=1)

    def averaged(self, z: Array, t: Array, exact: bool) -> tuple[Array, Array, Array]:
        """Error, gradient and curvature, exact or Fisher's, averaged over draws z."""
        outputs, draws, rows = z.shape
        flat = z.reshape(outputs, -1)
        curvature = (self.curvature if exact else self.fisher)(flat, np.tile(t, draws))
        return *self.averaged_gradient(z, t), curvature.reshape(-1, draws, rows).mean(axis=1)

    def trace_gradient(self, z: Array, t: Array, covariance: Array, exact: bool) -> Array:
        """The gradient in z of tr(covariance @ curvature): (outputs, rows).

        `covariance` is (outputs, outputs, rows). Central differences, unless a family overrides.
        """
        step = 1e-5
        rows, columns = packed.triangle(len(z))
        weights = packed.pack(covariance) * np.where(rows == columns, 1, 2)[:, None]

        def trace(point: Array) -> Array:
            curvature = (self.curvature if exact else self.fisher)(point, t)
            return np.einsum("pn,pn->n", curvature, weights)

        moves = step * np.eye(len(z))[:, :, None]
        return np.array([trace(z + move) - trace(z - move) for move in moves]) / (2 * step)
