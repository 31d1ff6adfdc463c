"""The result of the evidence procedure."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import check_choice
from bayesmdn._core.types import Array
from bayesmdn.distributions import Density
from bayesmdn.evidence.member import Member
from bayesmdn.evidence.settings import Settings
from bayesmdn.evidence.summary import describe
from bayesmdn.model import Problem
from bayesmdn.model.outputs import Outputs, WeightDraws
from bayesmdn.model.summary import Summary
from bayesmdn.model.uncertain_inputs import with_input_errors
from bayesmdn.posterior import Fit, GaussianPosterior
from bayesmdn.posterior.axes import PrincipalAxes
from bayesmdn.posterior.base import Predictor
from bayesmdn.posterior.export import gaussians_to_arviz
from bayesmdn.posterior.outputs import Linearised, Probit, averaging

METHODS = ("moderated", "laplace", "probit", "map")


@dataclass(frozen=True, eq=False, repr=False)
class EvidenceFit(Fit):
    """A committee of Laplace approximations, made by `fit_evidence`.

    Predictions mix the members equally, but for any that failed. The scalars, `weights`,
    `covariance` and `history` are those of the member of highest evidence.

    Attributes:
        problem: The model, settled on its training data.
        committee: The engine's record of each member, by falling evidence; see `members`.
        sound: For each member, whether it predicts.
        settings: The name of the `regime`, and the value that each option had.
        points: The standard normal points that predictions average over, (outputs, draws).
        seed: That of `fit_evidence`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(100)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.Gaussian(1), "single"), X, y)
        >>> fit.stop_reason, list(fit.alpha), fit.covariance.shape
        ('tolerance', ['weights'], (4, 4))
    """

    problem: Problem
    committee: tuple[Member, ...]
    sound: tuple[bool, ...]
    settings: Settings
    points: Array
    seed: int

    def __repr__(self) -> str:
        return (
            f"<EvidenceFit: {self.problem.n_weights} weights, {len(self.committee)} member(s), "
            f"log evidence {self.log_evidence:.1f}>"
        )

    @property
    def members(self) -> tuple["EvidenceFit", ...]:
        """Each start as a fit of its own, by falling evidence."""
        return tuple(replace(self, committee=(member,), sound=(True,)) for member in self.committee)

    @property
    def alpha(self) -> dict[str, float]:
        """The prior precision of each class of weights, by its name."""
        return self.problem.prior.by_name(self.committee[0].laplace.alpha)

    @property
    def moderated_alpha(self) -> dict[str, float]:
        """The alphas after the refinement that gives the moderated output."""
        return self.problem.prior.by_name(self.committee[0].moderated.alpha)

    @property
    def gamma(self) -> dict[str, float]:
        """Each class's number of well-determined parameters, α tr[(Λ⁻¹ - Σ) S], by its name.

        Λ is the prior precision, Σ the `covariance`, and S the class's penalty.
        """
        return self.problem.prior.by_name(self.committee[0].history["gamma"][-1])

    @property
    def log_evidence(self) -> float:
        """log p(y | alpha) about one mode, in the target's units, without the hyperprior."""
        return self.committee[0].log_evidence

    @property
    def weights(self) -> Array:
        """The fitted point, (weights,): the mean of Laplace's Gaussian."""
        return self.committee[0].laplace.mean

    @property
    def covariance(self) -> Array:
        """Laplace's, (weights, weights): the inverse of the curvature plus the prior precision.

        Negative eigenvalues of the curvature count as zero. A sketched fit raises a `ValueError`.
        """
        return self.committee[0].laplace.matrix()

    @property
    def converged(self) -> bool:
        """Whether the fit stopped because more rounds would gain nothing, and not at a limit."""
        return self.committee[0].converged

    @property
    def stop_reason(self) -> str:
        """Converged: "tolerance" or "plateau". Not converged: "max_rounds" or "sketch_size"."""
        return self.committee[0].stop_reason

    @property
    def seconds(self) -> float:
        """CPU time, over all members."""
        return sum(member.seconds for member in self.committee)

    @property
    def history(self) -> pd.DataFrame:
        """One row for each round.

        The columns are "alpha: NAME" and "gamma: NAME" for each class; "error" and "log_evidence";
        "residual", the alphas' distance from their rule's solution in standard deviations;
        "remaining", the nats that another Newton step promises; and "clipped" eigenvalues.
        """
        columns = {}
        for field, values in self.committee[0].history.items():
            if values.ndim == 1:
                columns[field] = values
            else:
                names = (f"{field}: {name}" for name in self.problem.prior.names)
                columns.update(zip(names, values.T, strict=True))
        return pd.DataFrame(columns).rename_axis("round")

    @cached_property
    def eigenvalues(self) -> Array:
        """The curvature's, relative to the prior precision, unclipped: (weights,), rising."""
        member, prior = self.committee[0], self.problem.prior
        if member.eigenvalues is not None:
            return member.eigenvalues
        return PrincipalAxes.of(prior, member.laplace).eigenvalues[::-1]

    @property
    def relevance(self) -> pd.Series:
        """Under the prior "ard", each input's prior standard deviation relative to the largest.

        It is a geometric mean over the members, most relevant first; empty under other priors.
        """
        log_alpha = np.mean([np.log(member.laplace.alpha) for member in self.committee], axis=0)
        pairs = zip(self.problem.prior.classes, np.exp(-0.5 * log_alpha), strict=True)
        by_input = {c.source: sd for c, sd in pairs if c.source is not None}
        relevance = pd.Series(by_input, dtype=float, name="relevance")
        return (relevance / relevance.max()).sort_values(ascending=False)

    @property
    def active_members(self) -> tuple[Member, ...]:
        """The members that predict: all but those that failed."""
        return tuple(compress(self.committee, self.sound))

    @property
    def posterior(self) -> tuple[GaussianPosterior, ...]:
        """The moderated Gaussian of each member that predicts."""
        return self.gaussians()

    def gaussians(self, method: str = "moderated") -> tuple[GaussianPosterior, ...]:
        """Give the Gaussians behind the predictions.

        Args:
            method: "laplace" or "moderated".

        Returns:
            One for each member that predicts, by falling evidence.
        """
        moderated = check_choice("method", method, METHODS[:2]) == "moderated"
        return tuple(m.moderated if moderated else m.laplace for m in self.active_members)

    def _outputs(self, member: Member, method: str) -> Outputs:
        network, kernels, laplace = self.problem.network, self.problem.kernels, member.laplace
        if method == "map":
            return WeightDraws(network, laplace.mean[None])
        if method == "probit":
            gaussian = Linearised(network, kernels, laplace.mean, laplace.covariance, self.points)
            return Probit(gaussian)
        if method == "laplace":
            return averaging(network, kernels, laplace, self.points)
        kernels = kernels.corrected(member.gate_correction)
        outputs = averaging(network, kernels, member.moderated, self.points, moderated=True)
        outputs.gate_correction = member.gate_correction
        return outputs

    def predict(self, X: Any, method: str = "moderated", *, X_error: Any = None) -> Density:
        """Predict the target's density.

        Args:
            X: Inputs like the training ones, (rows, inputs).
            method: "laplace" averages the linearised network over the Gaussian at the fitted point.
                "moderated" corrects that Gaussian where the data bound it from one side only, and
                adds far tails. "map" uses the fitted weights alone, and "probit" moderates only
                the mixing coefficients.
            X_error: Standard deviations of independent Gaussian errors in X, in its own units: one
                number, one for each column or each cell, or a dict or table by name.

        Returns:
            One density for each row.
        """
        check_choice("method", method, METHODS)
        outputs = [self._outputs(member, method) for member in self.active_members]
        density = self.problem.density(self.problem.encode(X), outputs)
        return with_input_errors(density, self.problem, X, X_error)

    def predictors(self) -> dict[str, Predictor]:
        """List the ways in which this fit can predict.

        Returns:
            A function of X for each `method` of `predict`, with "moderated" first.
        """
        return {method: partial(self.predict, method=method) for method in METHODS}

    def facts(self) -> dict[str, Any]:
        """Give the fit's scalars.

        Returns:
            Those of any fit, with `log_evidence` and `gamma`, as plain values by name.
        """
        return super().facts() | {"log_evidence": self.log_evidence, "gamma": self.gamma}

    def summary(self) -> Summary:
        """Describe the model, the regime, why the fit stopped, and each class's alpha and gamma.

        Returns:
            Text, which also tells of anything that was clipped, capped or left out.
        """
        return describe(self)

    def to_arviz(
        self,
        X: Any = None,
        y: Any = None,
        *,
        sample_weight: Any = None,
        draws: int = 1000,
        method: str = "moderated",
        seed: int = 0,
    ) -> Any:
        """Draw from the members' Gaussians, for ArviZ. A sketch's draws span 128 directions.

        Args:
            X: The training inputs, which only a loaded fit needs.
            y: The training targets, likewise.
            sample_weight: The training rows' weights, likewise.
            draws: How many to make.
            method: "laplace" or "moderated".
            seed: For the draws.

        Returns:
            ArviZ data, with the log likelihoods of the linearised network.
        """
        problem = self.problem.with_rows(X, y, sample_weight=sample_weight)
        gates = [m.gate_correction for m in self.active_members] if method == "moderated" else None
        return gaussians_to_arviz(problem, self.gaussians(method), draws, seed, gates)
