"""A model settled on training data: what both engines work on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesmdn._core.arguments import check_count, check_seed
from bayesmdn._core.limits import check_dense, check_stored_draws, check_weight_count
from bayesmdn._core.types import Array
from bayesmdn.data.inputs import InputEncoder
from bayesmdn.data.support import Support
from bayesmdn.distributions import Density, transformed
from bayesmdn.kernels import Kernels
from bayesmdn.model.assembly import build_kernels, weight_prior
from bayesmdn.model.fading_penalty import penalty, penalty_gradient, penalty_hessian
from bayesmdn.model.likelihood import Likelihood
from bayesmdn.model.outputs import Outputs, WeightDraws
from bayesmdn.model.predictive import Predictive
from bayesmdn.model.training_rows import TrainingRows, digest, read_targets
from bayesmdn.networks import Network
from bayesmdn.priors import Prior
from bayesmdn.targets import Transform
from bayesmdn.targets.observations import check_possible, observe

if TYPE_CHECKING:
    from bayesmdn.model.mdn import MDN


@dataclass(frozen=True, eq=False)
class Settled:
    """All that binding takes from the training data, without the rows themselves."""

    encoder: InputEncoder
    support: Support
    network: Mapping[str, Array]
    kernels: Mapping[str, Array]
    transforms: tuple[Transform, ...]  # one for each real target; none for angles and classes
    seen: Array  # (2,), as in `TrainingTargets`
    resolution: Array
    target_names: tuple[str, ...]
    n_rows: int
    rows_digest: str
    seed: int
    trials: tuple[tuple[int, float], ...] = ()  # each count of kernels tried, and its loss


class Problem:
    """A model settled on training data: what every engine works on.

    `MDN.bind` makes one, and every fit has one as `fit.problem`. That of a loaded fit has no
    training rows, until `with_rows` gives them back.

    A vector of weights runs head by head and layer by layer. A layer is a (units, fan-in) matrix,
    row by row, whose columns are the layer below, any skip inputs, and the bias. The outputs are
    the logits, then the means kernel by kernel, then the scales.

    Attributes:
        model (MDN): The description, with nothing left out.
        n_weights (int): The length of a vector of weights.

    Example:
        >>> import numpy as np
        >>> import bayesmdn as bm
        >>> problem = bm.MDN(bm.Linear(), bm.Gaussian(2)).bind(*bm.datasets.s_curve(40))
        >>> problem.n_weights  # six outputs, each with a slope and a bias
        12
        >>> problem.hessian(np.zeros(12)).shape
        (12, 12)
    """

    def __init__(self, model: "MDN", settled: Settled, rows: TrainingRows | None = None) -> None:
        assert model.network and model.kernels and isinstance(model.prior, Prior)
        self.model, self.settled, self._rows, self.family = model, settled, rows, model.kernels
        self.prior_description = model.prior
        self.kernels = build_kernels(model.kernels, settled, rows)
        sources, outputs = settled.encoder.sources, (self.kernels.parts, self.kernels.constant)
        self.network = Network(model.network, settled.network, len(sources), *outputs)
        self.n_weights = self.network.n_weights
        check_weight_count(self.n_weights)
        self.prior = weight_prior(model.prior, self.network, self.kernels, sources)

    def __repr__(self) -> str:
        return f"<Problem: {self.model!r}, {self.settled.n_rows} rows, {self.n_weights} weights>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Problem, (self.model, self.settled, self._rows)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for problems that differ in their priors at most."""
        states = self.settled.network, self.settled.kernels
        arrays = [np.asarray(state[key]) for state in states for key in sorted(state)]
        parts = self.model.network, self.model.kernels, *self.settled.encoder.warps.values()
        transforms = [transform for transform in self.settled.transforms if not transform.is_plain]
        return digest(self.settled.rows_digest, *parts, *transforms, *arrays)

    @property
    def has_rows(self) -> bool:
        return self._rows is not None

    @property
    def rows(self) -> TrainingRows:
        if self._rows is None:
            raise ValueError(
                "This needs the training rows, which a saved fit does not hold. "
                "Pass the X and y that it was fitted to."
            )
        return self._rows

    @cached_property
    def likelihood(self) -> Likelihood:
        rows = self.rows
        latent, log_factors = observe(self.settled.transforms, rows.y, rows.ends)
        return Likelihood(self.network, self.kernels, rows.x, latent, log_factors, rows.weights)

    @property
    def rows_counted(self) -> float:
        """The number of training rows, each counted by its weight."""
        return float(len(self.rows.x) if self.rows.weights is None else self.rows.weights.sum())

    def on_rows(self, kept: Array) -> "Problem":
        """The same scaling, centres and kernels, on the training rows at these positions."""
        subset = self.rows.take(kept)
        return Problem(self.model, replace(self.settled, n_rows=len(subset.x)), subset)

    def check_weights(self, w: Any, name: str = "w") -> Array:
        """`w` as a vector of this problem's weights."""
        if np.shape(w) != (self.n_weights,) or np.asarray(w).dtype.kind not in "fiu":
            raise ValueError(
                f"{name} must be a vector of {self.n_weights} numbers; got shape {np.shape(w)}."
            )
        return np.asarray(w, dtype=float)

    def check_start(self, start: Any) -> Array:
        """Weights that a fit can begin from."""
        w = self.check_weights(start, "start")
        with np.errstate(all="ignore"):
            if not np.isfinite(self.error(w)):
                raise ValueError(
                    "start gives an error that is not finite; give smaller, finite weights."
                )
        return w

    def error(self, w: Any) -> float:
        """The negative log likelihood of the training rows, −Σₙ cₙ log p(yₙ | xₙ, w).

        cₙ is the row's `sample_weight`, and the densities are in the target's own units.

        Args:
            w: Weights, (n_weights,).

        Returns:
            The sum, in nats.
        """
        return self.likelihood.nll_and_grad(self.check_weights(w))[0] - self.fading_penalty(w)

    def fading_penalty(self, w: Any) -> float:
        """What the engines add to `error` for faint adaptive kernels.

        Args:
            w: Weights, (n_weights,).

        Returns:
            The penalty in nats, summed over the training rows; zero if the kernels do not fade.
        """
        return penalty(self.likelihood, self.check_weights(w))

    def gradient(self, w: Any) -> Array:
        """The exact gradient of `error`.

        Args:
            w: Weights, (n_weights,).

        Returns:
            The derivative in each weight, (n_weights,).
        """
        w = self.check_weights(w)
        return self.likelihood.nll_and_grad(w)[1] - penalty_gradient(self.likelihood, w)

    def hessian(self, w: Any) -> Array:
        """The exact Hessian of `error`, which may have negative eigenvalues.

        Args:
            w: Weights, (n_weights,).

        Returns:
            A symmetric matrix, (n_weights, n_weights).
        """
        check_dense(self.n_weights, "hessian")
        w = self.check_weights(w)
        return self.likelihood.curvature(w) - penalty_hessian(self.likelihood, w)

    def fisher(self, w: Any) -> Array:
        """The Fisher form of the Hessian, Σₙ cₙ Jₙᵀ Fₙ Jₙ, which has no negative eigenvalue.

        J is the Jacobian of a row's outputs in the weights, and F the Fisher information in those
        outputs, as if it were known which kernel made the target.

        Args:
            w: Weights, (n_weights,).

        Returns:
            A symmetric matrix, (n_weights, n_weights).
        """
        check_dense(self.n_weights, "fisher")
        return self.likelihood.curvature(self.check_weights(w), exact=False)

    def log_posterior(self, w: Any, log_alpha: Any = ()) -> float:
        """The log density that MCMC samples, up to a constant.

        It is −error(w) − fading_penalty(w) + log p(w | alpha) + log p(log alpha).

        Args:
            w: Weights, (n_weights,).
            log_alpha: The logs of the alphas that are not fixed: a dict by class, or a vector in
                the order of `problem.prior.free_names`.

        Returns:
            The log density, in nats.
        """
        names = self.prior.free_names
        if isinstance(log_alpha, Mapping) and set(names) <= set(log_alpha):
            log_alpha = [log_alpha[name] for name in names]
        if isinstance(log_alpha, Mapping) or np.size(log_alpha) != len(names):
            raise ValueError(
                f"log_alpha must hold one number for each of {names}; got {log_alpha!r}."
            )
        w, log_alpha = self.check_weights(w), np.asarray(log_alpha, dtype=float).ravel()
        log_prior = self.prior.log_density(w, self.prior.alpha_from(log_alpha))
        return log_prior + self.prior.log_hyperprior(log_alpha) - self.likelihood.nll_and_grad(w)[0]

    def sample_prior(self, draws: int, *, seed: int = 0) -> "PriorDraws":
        """Draw alphas from the hyperprior, and weights from the prior at those alphas.

        Args:
            draws: How many.
            seed: Fixes the draws.

        Returns:
            The draws, which can predict.
        """
        check_stored_draws(check_count("draws", draws), self.n_weights)
        weights, alpha = self.prior.sample(draws, np.random.default_rng(check_seed(seed)))
        return PriorDraws(self, weights, dict(zip(self.prior.names, alpha.T, strict=True)))

    def with_targets(self, y: Any) -> "Problem":
        """Change the targets, and keep the inputs, the scaling, the centres and the kernels.

        Args:
            y: Other targets for the same rows, (rows,) or (rows, targets).

        Returns:
            A new problem.
        """
        left_out = list(self.settled.encoder.left_out)
        if not left_out or np.shape(y)[:1] != (self.settled.n_rows + len(left_out),):
            left_out = []
        counted = ~np.isin(np.arange(self.settled.n_rows + len(left_out)), left_out)
        values, ends = self.read_targets(y, len(counted), counted)
        rows = replace(self.rows, y=values[counted], ends=None if ends is None else ends[counted])
        return Problem(self.model, replace(self.settled, rows_digest=rows.digest()), rows)

    def with_prior(self, prior: Prior) -> "Problem":
        """Change the prior, and keep the data, the network and the kernels.

        Args:
            prior: One that names its classes, such as `Prior("single")`.

        Returns:
            A new problem, with the same `fingerprint`.
        """
        model = replace(self.model, prior=prior)
        if not isinstance(model.prior, Prior) or model.prior.classes == "auto":
            raise ValueError(
                f"prior must name its classes, such as Prior('single'); got {prior!r}."
            )
        return Problem(model, self.settled, self._rows)

    def with_alphas(self, alpha: Array) -> "Problem":
        """The same problem with every alpha fixed, at (classes,)."""
        return self.with_prior(replace(self.prior_description, alpha=self.prior.by_name(alpha)))

    def with_rows(self, X: Any = None, y: Any = None, *, sample_weight: Any = None) -> "Problem":
        """Give the problem of a loaded fit its training rows back.

        Rows that are given are checked to be those that the problem was made from.

        Args:
            X: The training inputs, in their order. None if the problem holds its rows.
            y: The training targets.
            sample_weight: The training rows' weights, if they had any.

        Returns:
            A problem that holds its rows: this one, if it already does.
        """
        if X is None and y is None and sample_weight is None:
            _ = self.rows  # raises if there are none
            return self
        if X is None or y is None:
            raise ValueError("X and y are both needed to give a problem its training rows.")
        rows = TrainingRows.read(self.settled.encoder, self.family, X, y, sample_weight)
        if sample_weight is None and self._rows is not None and len(rows.x) == len(self._rows.x):
            rows = replace(rows, weights=self._rows.weights)
        known = self.settled.rows_digest, self._rows and self._rows.digest()
        if rows.source not in known and rows.digest() not in known:
            raise ValueError(
                f"X and y ({len(rows.x)} rows) are not the {self.settled.n_rows} rows that this "
                "problem was made from. Give the same rows in the same order, with the same "
                "sample_weight."
            )
        return self if self.has_rows else Problem(self.model, self.settled, rows)

    def density(self, x: Array, members: Sequence[Outputs]) -> Density:
        """The equal mixture of these members' predictions at encoded inputs."""
        settled = self.settled
        of_targets = settled.target_names, settled.resolution, settled.transforms
        return Density(Predictive(self.network, self.kernels, members, x, *of_targets))

    def draw_targets(self, kernels: Kernels, z: Array, rng: np.random.Generator) -> Array:
        """A target for each column of outputs, (outputs, rows): (rows[, targets])."""
        return transformed(kernels.mixture(z[:, None]), self.settled.transforms).sample(1, rng)[0]

    def encode(self, X: Any) -> Array:
        """The user's inputs as the network reads them: (rows, inputs)."""
        return self.settled.encoder.transform(X)

    def read_targets(
        self, y: Any, n_rows: int, counted: Array | bool = True
    ) -> tuple[Array, Array | None]:
        """The user's targets as the training ones are held: (rows, targets), and any `ends`."""
        (values, ends, given), names = (
            read_targets(self.family, y, n_rows),
            self.settled.target_names,
        )
        if values.shape[1] != len(names):
            raise ValueError(f"y must have {len(names)} column(s); got {values.shape[1]}.")
        if set(given) == set(names):
            values = values[:, [given.index(name) for name in names]]
        for transform, column, name in zip(self.settled.transforms, values.T, names):
            check_possible(transform, column, ends, name, counted)
        return self.family.canonical(values), ends

    def predict(self, weights: Array, X: Any) -> Density:
        """Predict the target's density at given weights.

        Args:
            weights: One vector, (n_weights,), or several to average over, (draws, n_weights).
            X: Inputs like the training ones, (rows, inputs).

        Returns:
            One density for each row.
        """
        return self.density(self.encode(X), [WeightDraws(self.network, np.atleast_2d(weights))])

    def outside(self, X: Any) -> Array:
        """Find the rows that are unlike the training inputs.

        Args:
            X: Inputs like the training ones, (rows, inputs).

        Returns:
            Booleans, (rows,).
        """
        return self.settled.support.outside(self.encode(X)) | self.settled.encoder.unusual(X)


@dataclass(frozen=True, eq=False)
class PriorDraws:
    """Draws from a prior, made by `Problem.sample_prior`. Indexing selects some of them.

    Attributes:
        weights: The drawn weights, (draws, n_weights).
        alpha: The drawn alphas of each class, (draws,).

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> draws = bm.MDN(bm.Linear(), bm.Gaussian(1), "single").bind(X, y).sample_prior(10)
        >>> draws.weights.shape, len(draws[0].predict(X))
        ((10, 4), 40)
    """

    problem: Problem
    weights: Array
    alpha: dict[str, Array]

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, draws: Any) -> "PriorDraws":
        kept = np.atleast_1d(np.arange(len(self))[draws])
        alpha = {name: values[kept] for name, values in self.alpha.items()}
        return PriorDraws(self.problem, self.weights[kept], alpha)

    def predict(self, X: Any) -> Density:
        """The prior predictive density. Index the draws first for the density of one.

        Args:
            X: Inputs like the training ones, (rows, inputs).

        Returns:
            One density for each row, averaged over the draws.
        """
        return self.problem.predict(self.weights, X)
