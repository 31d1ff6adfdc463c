"""The result of the evidence procedure."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn.data.arguments import Array, check_choice
from bayesmdn.distributions import Density
from bayesmdn.evidence.export import to_arviz
from bayesmdn.evidence.member import Member
from bayesmdn.evidence.settings import Settings
from bayesmdn.evidence.summary import describe
from bayesmdn.model import Problem
from bayesmdn.model.outputs import Linearised, Outputs, Probit, WeightDraws, averaging
from bayesmdn.model.summary import Summary

METHODS = ("map", "probit", "laplace", "moderated")


@dataclass(frozen=True, eq=False, repr=False)
class EvidenceFit:
    """Made by `fit_evidence`. Predictions mix a committee's members equally, but for any that
    failed. The scalars, `weights` and `covariance` are those of the member of highest
    evidence."""

    problem: Problem
    runs: tuple[Member, ...]  # by falling evidence
    sound: tuple[bool, ...]  # for each run, whether it predicts
    settings: Settings
    points: Array  # (outputs, draws): the standard normal points that predictions average over
    seed: int

    def __repr__(self) -> str:
        return (
            f"<EvidenceFit: {self.problem.n_weights} weights, {len(self.runs)} member(s), "
            f"log evidence {self.log_evidence:.1f}>"
        )

    @property
    def members(self) -> tuple["EvidenceFit", ...]:
        """Each start as a fit of its own, by falling evidence."""
        return tuple(replace(self, runs=(run,), sound=(True,)) for run in self.runs)

    @property
    def alpha(self) -> dict[str, float]:
        """Each class's prior precision."""
        return self.problem.prior.by_name(self.runs[0].laplace.alpha)

    @property
    def moderated_alpha(self) -> dict[str, float]:
        """The alphas after the refinement that gives the moderated output."""
        return self.problem.prior.by_name(self.runs[0].moderated.alpha)

    @property
    def gamma(self) -> dict[str, float]:
        """Each class's number of well-determined parameters."""
        return self.problem.prior.by_name(self.runs[0].history["gamma"][-1])

    @property
    def log_evidence(self) -> float:
        """log p(y | alpha) about one mode, in the target's units, without the hyperprior."""
        return self.runs[0].log_evidence

    @property
    def weights(self) -> Array:
        return self.runs[0].laplace.mean

    @property
    def covariance(self) -> Array:
        """Laplace's, with any negative eigenvalue of the Hessian set to zero; a sketch has none."""
        return self.runs[0].laplace.matrix()

    @property
    def converged(self) -> bool:
        """Whether the fit stopped because more rounds would gain nothing, and not at a limit."""
        return self.runs[0].converged

    @property
    def stop_reason(self) -> str:
        """Converged: "tolerance" or "plateau". Not converged: "max_rounds" or "sketch_size"."""
        return self.runs[0].stop_reason

    @property
    def seconds(self) -> float:
        """CPU time, over all members."""
        return sum(run.seconds for run in self.runs)

    @property
    def history(self) -> pd.DataFrame:
        """One row for each round, with the columns "alpha: NAME" and "gamma: NAME" by class."""
        columns = {}
        for field, values in self.runs[0].history.items():
            if values.ndim == 1:
                columns[field] = values
            else:
                names = (f"{field}: {name}" for name in self.problem.prior.names)
                columns.update(zip(names, values.T, strict=True))
        return pd.DataFrame(columns).rename_axis("round")

    @cached_property
    def eigenvalues(self) -> Array:
        """The Hessian's, relative to the prior precision and before clipping, in rising order."""
        run, prior = self.runs[0], self.problem.prior
        if run.eigenvalues is not None:
            return run.eigenvalues
        scale = np.sqrt(prior.precision(run.laplace.alpha))
        shrunk = prior.basis.matrix_coordinates(run.laplace.matrix()) * scale * scale[:, None]
        return 1 / np.clip(np.linalg.eigvalsh(shrunk)[::-1], 1e-16, 1) - 1

    @property
    def relevance(self) -> pd.Series:
        """Under the prior "ard", each input's prior standard deviation relative to the largest.

        It is a geometric mean over the members, most relevant first; empty under other priors.
        """
        classes = self.problem.prior.classes
        sds = np.exp(-0.5 * np.mean([np.log(run.laplace.alpha) for run in self.runs], axis=0))
        by_input = {
            c.source: sd for c, sd in zip(classes, sds, strict=True) if c.source is not None
        }
        relevance = pd.Series(by_input, dtype=float, name="relevance")
        return (relevance / relevance.max()).sort_values(ascending=False)

    @property
    def voters(self) -> tuple[Member, ...]:
        """The members that predict: all but those that failed."""
        return tuple(run for run, sound in zip(self.runs, self.sound, strict=True) if sound)

    def outputs(self, method: str = "moderated") -> list[Outputs]:
        """Each member's belief about the network's outputs."""
        check_choice("method", method, METHODS)
        network, kernels = self.problem.network, self.problem.kernels
        if method == "map":
            return [WeightDraws(network, run.laplace.mean[None]) for run in self.voters]
        beliefs = [run.moderated if method == "moderated" else run.laplace for run in self.voters]
        arguments = [(network, kernels, b.mean, b.covariance, self.points) for b in beliefs]
        if method == "probit":
            return [Probit(Linearised(*each)) for each in arguments]
        if method == "laplace":
            return [averaging(*each) for each in arguments]
        outputs = []
        for run, (_, _, *rest) in zip(self.voters, arguments, strict=True):
            corrected = kernels.corrected(run.gate_correction)
            outputs.append(averaging(network, corrected, *rest, moderated=True))
            outputs[-1].gate_correction = run.gate_correction
        return outputs

    def predict(self, X: Any, method: str = "moderated") -> Density:
        """The density of the target at each row of X.

        "laplace" averages over the Gaussian at the fitted point, and "moderated" over that
        Gaussian corrected for kernels that are switched off, and with far tails.
        "map" uses `weights` alone, and "probit" moderates the mixing coefficients alone.
        """
        return self.problem.density(self.problem.encode(X), self.outputs(method))

    def outside(self, X: Any) -> Array:
        """Which rows are unlike the training inputs: (rows,)."""
        return self.problem.outside(X)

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
        check_choice("method", method, ("laplace", "moderated"))
        beliefs = [getattr(run, method) for run in self.voters]
        return to_arviz(problem, beliefs, draws, seed, moderated=method == "moderated")
