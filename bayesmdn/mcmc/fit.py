"""The result of sampling."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import check_count
from bayesmdn._core.limits import check_stored_draws
from bayesmdn._core.progress import reporting
from bayesmdn._core.types import Array
from bayesmdn.distributions import Density
from bayesmdn.mcmc.chains import Chains
from bayesmdn.mcmc.checkpoints import check_folder
from bayesmdn.mcmc.diagnostics import Diagnostics, diagnose_chains, probe_log_densities
from bayesmdn.mcmc.loo import Loo, leave_one_out
from bayesmdn.mcmc.reweighting import resampled_positions
from bayesmdn.mcmc.state import ChainRecord, ChainState, Sampling, Tuning
from bayesmdn.model import Problem
from bayesmdn.model.summary import Summary, describe_problem, table_text
from bayesmdn.model.uncertain_inputs import with_input_errors
from bayesmdn.parallel import check_jobs
from bayesmdn.posterior import Fit
from bayesmdn.posterior.draws import Draws
from bayesmdn.posterior.export import draws_to_arviz
from bayesmdn.priors import Hyperprior

PREDICTED_COMPONENTS = 1500  # each draw of adaptive kernels adds components to the mixture
PREDICTED_DRAWS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class MCMCFit(Fit):
    """Draws from the posterior of the weights and the alphas, made by `fit_mcmc` or `from_draws`.

    Attributes:
        problem: The model, settled on its training data.
        stop_reason: "converged"; "until", if that test was met; "draws", for the number asked for
            or the most allowed; "budget"; or "interrupted".

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(60)
        >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1))
        >>> fit = bm.fit_mcmc(model, X, y, chains=2, cores=1)
        >>> fit.converged, fit.weights.shape[::2], len(fit.predict(X))
        (True, (2, 4), 60)
    """

    problem: Problem
    draws: Draws
    probes: Array  # (chain, draw, probes): log densities for judging convergence
    sampling: Sampling | None  # None for draws from elsewhere
    stop_reason: str = "draws"
    tunings: tuple[Tuning | None, ...] = ()  # a chain without one warms up before it goes on

    @classmethod
    def of(cls, problem: Problem, draws: Draws, sampling: Sampling | None) -> "MCMCFit":
        return cls(problem, draws, probe_log_densities(problem, draws), sampling)

    @classmethod
    def of_chains(cls, chains: Chains, total: int) -> "MCMCFit":
        """Their first `total` draws, or as many as they all have."""
        fit = cls.of(chains.problem, chains.draws(total), chains.sampling)
        tunings = tuple(record.state.tuning for record in chains.records)
        return replace(fit, tunings=tunings)

    def stopped(self, reason: str) -> "MCMCFit":
        """With this `stop_reason`, and without working out the diagnostics again."""
        fit = copy.copy(self)
        object.__setattr__(fit, "stop_reason", reason)
        return fit

    def __repr__(self) -> str:
        return (
            f"<MCMCFit: {self.problem.n_weights} weights, "
            f"{self.draws.n_chains} chain(s) of {len(self.draws)} draws>"
        )

    @property
    def posterior(self) -> Draws:
        """The draws."""
        return self.draws

    @property
    def seed(self) -> int | None:
        """None for draws from elsewhere."""
        return self.sampling.seed if self.sampling else None

    @property
    def weights(self) -> Array:
        """The draws of the weights, (chain, draw, weights)."""
        return self.draws.weights

    @property
    def alpha(self) -> dict[str, Array]:
        """The draws of each class's prior precision, (chain, draw)."""
        prior = self.problem.prior
        alpha = prior.alpha_from(self.draws.log_alpha)
        return dict(zip(prior.names, np.moveaxis(alpha, -1, 0), strict=True))

    @property
    def seconds(self) -> float:
        """CPU time over all chains, tuning included."""
        return self.draws.seconds

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """R-hat and effective sizes, in `table`, and any `problems` that they show."""
        return diagnose_chains(self.problem, self.draws, self.probes)

    @property
    def converged(self) -> bool:
        """Whether R-hat, the effective draws and the divergences are all within their limits."""
        return not self.diagnostics.problems

    @cached_property
    def idata(self) -> Any:
        """ArviZ data, with groups about the training rows unless the fit was loaded."""
        return draws_to_arviz(
            self.problem, self.weights, self.draws.log_alpha, self.draws.statistics
        )

    def loo(self, X: Any = None, y: Any = None, *, sample_weight: Any = None) -> Loo:
        """Cross-validate by leaving out one row at a time, without refitting (Vehtari et al. 2017).

        Args:
            X: The training inputs, which only a loaded fit needs.
            y: Their targets.
            sample_weight: Their weights, if they had any.

        Returns:
            `elpd`, the summed log density of each row when it is left out, with its `se`;
            `effective_parameters`; and `pointwise` and `pareto_k`, each (rows,). A row whose k is
            over 0.7 is not estimated reliably.
        """
        problem = self.problem.with_rows(X, y, sample_weight=sample_weight)
        found = self.diagnostics
        efficiency = np.nan_to_num(found.densities["ess"].mean() / found.n_draws, nan=1.0)
        return leave_one_out(problem.likelihood, np.concatenate(self.weights), min(efficiency, 1))

    def predict(self, X: Any, *, draws: int | None = None, X_error: Any = None) -> Density:
        """Predict the target's density, averaged over the draws.

        Args:
            X: Inputs like the training ones, (rows, inputs).
            draws: The most draws to use, evenly spaced. By default 1000, or as few as 200 where
                each adds many adaptive kernels to the mixture.
            X_error: Standard deviations of independent Gaussian errors in X, in its own units: one
                number, one for each column or each cell, or a dict or table by name.

        Returns:
            One density for each row.
        """
        density = self.problem.predict(self.thinned(draws), X)
        return with_input_errors(density, self.problem, X, X_error)

    def thinned(self, draws: int | None = None) -> Array:
        """Evenly spaced draws, chain after chain: (at most `draws`, weights)."""
        if draws is None:
            draws, kernels = PREDICTED_DRAWS, self.problem.kernels
            if self.problem.family.adaptive:
                draws = int(np.clip(PREDICTED_COMPONENTS // kernels.n_kernels, 200, draws))
        flat = self.weights.reshape(-1, self.problem.n_weights)
        count = min(check_count("draws", draws), len(flat))
        return flat[np.arange(count) * len(flat) // count]

    def extend(
        self,
        draws: int,
        X: Any = None,
        y: Any = None,
        *,
        sample_weight: Any = None,
        cores: int | None = None,
        checkpoint: str | Path | None = None,
        progress: Any = None,
    ) -> "MCMCFit":
        """Continue the chains.

        Args:
            draws: How many more each chain makes.
            X: The training inputs, which only a loaded fit needs.
            y: Their targets.
            sample_weight: Their weights, if they had any.
            cores: As in `fit_mcmc`.
            checkpoint: As in `fit_mcmc`.
            progress: As in `fit_mcmc`.

        Returns:
            A new fit, with the old draws and the new.
        """
        total = len(self.draws) + check_count("draws", draws)
        check_stored_draws(total * self.draws.n_chains, self.problem.n_weights)
        if self.sampling is None:
            raise ValueError(
                "Only chains that fit_mcmc ran can be extended; these draws came from another "
                "sampler or were reweighted."
            )
        problem = self.problem.with_rows(X, y, sample_weight=sample_weight)
        cores = check_jobs(cores, "cores")
        folder = check_folder(checkpoint)
        records = []
        for index in range(self.draws.n_chains):
            own = self.draws.chain(index)
            tuning = self.tunings[index] if self.tunings else None
            state = ChainState(own.weights[0, -1], own.log_alpha[0, -1], tuning)
            records.append(ChainRecord(state, own, own.seconds))
        with reporting(progress) as report:
            chains = Chains(problem, self.sampling, records, cores, folder)
            try:
                chains.grow(total, report)
            except KeyboardInterrupt:
                return MCMCFit.of_chains(chains, total).stopped("interrupted")
        return MCMCFit.of_chains(chains, total)

    def reweight(self, hyperprior: Hyperprior) -> "MCMCFit":
        """Change the hyperprior without sampling again, by importance resampling.

        It is refused if the importance weights leave under 10% of the draws, or under 50% with a
        heavy tail.

        Args:
            hyperprior: A `LogNormal` or a `Gamma`.

        Returns:
            A new fit, which cannot be extended.
        """
        if not isinstance(hyperprior, Hyperprior):
            raise ValueError(
                f"hyperprior must be LogNormal(mu, sigma) or Gamma(shape, rate); "
                f"got {hyperprior!r}."
            )
        prior, log_alpha = self.problem.prior_description, self.draws.log_alpha
        before = self.problem.prior.hyperprior or hyperprior  # None only if every alpha is fixed
        log_ratio = (hyperprior.log_density(log_alpha) - before.log_density(log_alpha)).sum(axis=-1)
        kept = np.unravel_index(resampled_positions(log_ratio), log_ratio.shape)
        statistics = {name: values[kept] for name, values in self.draws.statistics.items()}
        draws = Draws(self.weights[kept], log_alpha[kept], statistics, self.seconds)
        problem = self.problem.with_prior(replace(prior, hyperprior=hyperprior))
        return MCMCFit(problem, draws, self.probes[kept], None, self.stop_reason)

    def summary(self) -> Summary:
        """Describe the model, the diagnostics and the alphas' posteriors.

        Returns:
            Text, which prints as it is.
        """
        found = self.diagnostics
        state = "converged" if self.converged else "NOT converged: " + "; ".join(found.problems)
        levels = {"5%": 0.05, "median": 0.5, "95%": 0.95}
        quantiles = {
            c.name: np.quantile(self.alpha[c.name], list(levels.values()))
            for c in self.problem.prior.classes
            if c.identifiable
        }
        lines = [
            *describe_problem("MCMC fit", self.problem),
            f"{self.draws.n_chains} chain(s) of {len(self.draws)} draws"
            + (f"; {self.seconds:.0f} s of CPU time" if self.seconds else ""),
            f"largest R-hat {found.rhat:.3f}, smallest effective size {found.ess:.0f}"
            + (
                f", {found.divergences} divergence(s)"
                if "diverging" in self.draws.statistics
                else ""
            ),
            state,
            *found.notes,
            "",
            table_text(pd.DataFrame(quantiles, list(levels)).T.rename_axis(columns="alpha")),
        ]
        unsettled = [name for name in quantiles if not found.settled.get(name, True)]
        if unsettled:
            lines.append(f"Not settled, so these quantiles may be wrong: {', '.join(unsettled)}.")
        if len(quantiles) < len(self.alpha):
            lines.append(
                "Alphas of single units or kernels are left out: chains label them differently."
            )
        return Summary("\n".join(lines))
