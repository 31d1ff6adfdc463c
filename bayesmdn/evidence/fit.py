"""The result of the evidence procedure."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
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
from bayesmdn.posterior import Fit, GaussianPosterior
from bayesmdn.posterior.axes import PrincipalAxes
from bayesmdn.posterior.base import Predictor
from bayesmdn.posterior.export import gaussians_to_arviz
from bayesmdn.posterior.outputs import Linearised, Probit, averaging

METHODS = ("moderated", "laplace", "probit", "map")


@dataclass(frozen=True, eq=False, repr=False)
class EvidenceFit(Fit):
    """Made by `fit_evidence`. Predictions mix a committee's members equally, but for any that
    failed. The scalars, `weights` and `covariance` are those of the member of highest
    evidence."""

    problem: Problem
    committee: tuple[Member, ...]  # by falling evidence
    sound: tuple[bool, ...]  # for each member, whether it predicts
    settings: Settings
    points: Array  # (outputs, draws): the standard normal points that predictions average over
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
        """Each class's prior precision."""
        return self.problem.prior.by_name(self.committee[0].laplace.alpha)

    @property
    def moderated_alpha(self) -> dict[str, float]:
        """The alphas after the refinement that gives the moderated output."""
        return self.problem.prior.by_name(self.committee[0].moderated.alpha)

    @property
    def gamma(self) -> dict[str, float]:
        """Each class's number of well-determined parameters."""
        return self.problem.prior.by_name(self.committee[0].history["gamma"][-1])

    @property
    def log_evidence(self) -> float:
        """log p(y | alpha) about one mode, in the target's units, without the hyperprior."""
        return self.committee[0].log_evidence

    @property
    def weights(self) -> Array:
        return self.committee[0].laplace.mean

    @property
    def covariance(self) -> Array:
        """Laplace's, with any negative eigenvalue of the Hessian set to zero; a sketch has none."""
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
        """One row for each round, with the columns "alpha: NAME" and "gamma: NAME" by class."""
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
        """The Hessian's, relative to the prior precision and before clipping, in rising order."""
        member, prior = self.committee[0], self.problem.prior
        if member.eigenvalues is not None:
            return member.eigenvalues
        return PrincipalAxes.of(prior, member.laplace).eigenvalues[::-1]

    @property
    def relevance(self) -> pd.Series:
        """Under the prior "ard", each input's prior standard deviation relative to the largest.

        It is a geometric mean over the members, most relevant first; empty under other priors.
        """
        classes = self.problem.prior.classes
        sds = np.exp(
            -0.5 * np.mean([np.log(member.laplace.alpha) for member in self.committee], axis=0)
        )
        by_input = {
            c.source: sd for c, sd in zip(classes, sds, strict=True) if c.source is not None
        }
        relevance = pd.Series(by_input, dtype=float, name="relevance")
        return (relevance / relevance.max()).sort_values(ascending=False)

    @property
    def active_members(self) -> tuple[Member, ...]:
        """The members that predict: all but those that failed."""
        return tuple(
            member for member, sound in zip(self.committee, self.sound, strict=True) if sound
        )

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
        return tuple(
            member.moderated if moderated else member.laplace for member in self.active_members
        )

    def _outputs(self, member: Member, method: str) -> Outputs:
        network, kernels, laplace = self.problem.network, self.problem.kernels, member.laplace
        if method == "map":
            return WeightDraws(network, laplace.mean[None])
        if method == "probit":
            return Probit(
                Linearised(network, kernels, laplace.mean, laplace.covariance, self.points)
            )
        if method == "laplace":
            return averaging(network, kernels, laplace, self.points)
        kernels = kernels.corrected(member.gate_correction)
        outputs = averaging(network, kernels, member.moderated, self.points, moderated=True)
        outputs.gate_correction = member.gate_correction
        return outputs

    def predict(self, X: Any, method: str = "moderated") -> Density:
        """The density of the target at each row of X.

        "laplace" averages over the Gaussian at the fitted point, and "moderated" over that
        Gaussian corrected for kernels that are switched off, and with far tails.
        "map" uses `weights` alone, and "probit" moderates the mixing coefficients alone.
        """
        check_choice("method", method, METHODS)
        outputs = [self._outputs(member, method) for member in self.active_members]
        return self.problem.density(self.problem.encode(X), outputs)

    def predictors(self) -> dict[str, Predictor]:
        return {method: partial(self.predict, method=method) for method in METHODS}

    def facts(self) -> dict[str, Any]:
        return super().facts() | {"log_evidence": self.log_evidence, "gamma": self.gamma}

    def summary(self) -> Summary:
        """The model, the classes and whatever was clipped or capped, as text."""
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
        """Draws of the Gaussian as ArviZ data, with log likelihoods of the linearised network.

        A loaded fit needs its training `X` and `y`. A sketch's draws span 128 directions.
        """
        problem = self.problem.with_rows(X, y, sample_weight=sample_weight)
        gaussians, moderated = self.gaussians(method), method == "moderated"
        return gaussians_to_arviz(problem, gaussians, draws, seed, moderated=moderated)
