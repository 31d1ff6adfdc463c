"""`calibrate`: simulation-based calibration of either engine.

If weights are drawn from the prior and targets from those weights, then the weights are also a
draw from the posterior, and any function of them has a uniform rank among a correct engine's draws.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import check_choice, check_count, check_probability, check_seed
from bayesmdn._core.progress import reporting
from bayesmdn._core.types import Array
from bayesmdn.comparison.checks.prior_predictive import simulate
from bayesmdn.comparison.checks.refitting import quietly, sampled
from bayesmdn.comparison.checks.uniformity import NULL_DRAWS, UniformRanks
from bayesmdn.evidence import fit_evidence
from bayesmdn.model import MDN, Problem, as_problem
from bayesmdn.model.summary import Summary, table_text
from bayesmdn.parallel import check_jobs, run_each
from bayesmdn.posterior.export import linearised_log_likelihood
from bayesmdn.priors import Prior
from bayesmdn.targets import Transform

PROBES = 3
MOST_TRIES = 20_000  # at a draw from the prior that leaves no kernel faint


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """The ranks that `calibrate` found, and the test of their uniformity.

    The test takes the smallest binomial tail probability of a quantity's cumulative ranks, and
    finds its p value by simulation. That cannot fall below 0.00005.

    Attributes:
        ranks: A row for each simulation and a column for each quantity: how many of the posterior's
            draws were below the truth.
        draws: The number of draws from each posterior, and so the highest rank.
        level: The chance of a false alarm.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> prior = bm.Prior("single", alpha=1.0, bias_precision=1.0)
        >>> model = bm.MDN(bm.Linear(), bm.FixedGaussian(4), prior)
        >>> calibration = bm.calibrate(model, X, y, engine="evidence", simulations=5)
        >>> len(calibration.ranks), calibration.p_values.index[0]
        (5, 'log likelihood')
    """

    ranks: pd.DataFrame
    draws: int
    level: float

    @cached_property
    def _null(self) -> UniformRanks:
        return UniformRanks(len(self.ranks), self.draws)

    @cached_property
    def p_values(self) -> pd.Series:
        """The p value of each quantity's uniformity, by itself."""
        return self.ranks.apply(self._null.p_value).rename("p")

    @property
    def p_value(self) -> float:
        """The p value of all the quantities together, by Bonferroni's bound."""
        return float(min(1, len(self.p_values) * self.p_values.min()))

    @property
    def uniform(self) -> bool:
        """Whether the ranks pass the test: `p_value` is above `level`."""
        return self.p_value > self.level

    @property
    def excess(self) -> pd.DataFrame:
        """Each quantity's fraction of ranks at or below each level, less the uniform fraction."""
        below = {q: self._null.histogram(r).cumsum()[:-1] / len(r) for q, r in self.ranks.items()}
        return self._less_uniform(below)

    @property
    def band(self) -> pd.DataFrame:
        """`low` and `high`: the ranks count as uniform if every `excess` stays between them."""
        low, high = self._null.band(self.level / self.ranks.shape[1])
        return self._less_uniform({"low": low, "high": high})

    def _less_uniform(self, fractions: dict[str, Array]) -> pd.DataFrame:
        expected = self._null.expected
        return pd.DataFrame(fractions, pd.Index(expected, name="level")).sub(expected, axis=0)

    def __repr__(self) -> str:
        return self.summary()

    def summary(self) -> Summary:
        """Describe the outcome, with each quantity's mean rank and p value.

        Returns:
            Text, which prints as it is.
        """
        table = pd.DataFrame({"mean rank": self.ranks.mean(), "p": self.p_values})
        return Summary(
            f"Ranks are {'uniform' if self.uniform else 'NOT uniform'} (p = {self.p_value:.2g}) in "
            f"{len(self.ranks)} simulations of {self.draws} draws\n{table_text(table)}"
        )


@dataclass(frozen=True)
class Experiment:
    problem: Problem
    source: Problem  # whose prior the truth comes from
    engine: str
    method: str
    draws: int
    thin: int
    options: dict[str, Any]

    def ranks(self, seed: np.random.SeedSequence) -> dict[str, int]:
        rng = np.random.default_rng(seed)
        true, drawn = self.simulation(rng)
        return {name: rank(true[name], values, rng) for name, values in drawn.items()}

    def simulation(self, rng: np.random.Generator) -> tuple[dict[str, Array], dict[str, Array]]:
        """Each quantity at the truth, (1,), and in the posterior's draws, (draws,)."""
        truth, alpha = self._truth(rng)
        y = simulate(self.problem, truth[0], self.problem.rows.x, rng)
        problem = self.problem.with_targets(y)
        posterior = self._sampled if self.engine == "mcmc" else self._gaussian
        true = _quantities(problem, truth, problem.likelihood.pointwise(truth[0])[None], alpha)
        return true, posterior(problem, rng)

    def _truth(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """A draw from the prior, with the factor against faint kernels that the engines apply."""
        for _ in range(MOST_TRIES):
            weights, alpha = self.source.prior.sample(1, rng)
            fading_penalty = self.problem.fading_penalty(weights[0])
            if not fading_penalty or fading_penalty < rng.exponential():
                return weights, alpha
        raise ValueError(
            f"model's prior left a kernel faint in {MOST_TRIES:,} draws running, so targets cannot "
            "be simulated. Use fewer rows or kernels, or a narrower prior."
        )

    def _sampled(self, problem: Problem, rng: np.random.Generator) -> dict[str, Array]:
        options = {"chains": 1, "cores": 1, "tune": 100, **self.options}
        length = -(-self.draws * self.thin // check_count("chains", options["chains"]))
        fit = sampled(problem, draws=length, seed=int(rng.integers(2**32)), **options)
        if len(fit.draws) < length:
            raise ValueError("budget ran out before a simulation had its draws; leave it out.")
        kept = np.arange(1, self.draws + 1) * self.thin - 1
        weights = fit.weights.reshape(-1, problem.n_weights)[kept]
        alpha = np.column_stack([values.ravel()[kept] for values in fit.alpha.values()])
        pointwise = np.array([problem.likelihood.pointwise(w) for w in weights])
        return _quantities(problem, weights, pointwise, alpha)

    def _gaussian(self, problem: Problem, rng: np.random.Generator) -> dict[str, Array]:
        """The likelihood is that of the linearised network, as in the fit's predictions."""
        with quietly():
            fit = fit_evidence(problem, seed=int(rng.integers(2**32)), n_jobs=1, **self.options)
        gaussians = fit.gaussians(self.method)
        owners, weights, pointwise = rng.integers(len(gaussians), size=self.draws), [], []
        for owner, count in zip(*np.unique(owners, return_counts=True)):
            posterior = gaussians[owner]
            weights.append(posterior.draw(count, rng))
            pointwise.append(linearised_log_likelihood(problem, posterior.mean, weights[-1]))
        return _quantities(problem, np.vstack(weights), np.vstack(pointwise), None)


def rank(truth: Array, draws: Array, rng: np.random.Generator) -> int:
    """Ties are broken at random: a saturated probability is the same in many draws."""
    return int((draws < truth).sum() + rng.integers((draws == truth).sum() + 1))


def _quantities(
    problem: Problem, weights: Array, pointwise: Array, alpha: Array | None
) -> dict[str, Array]:
    """Functions of the draws that no relabelling changes, (draws,) each.

    The likelihoods are what catches an engine that ignores the data and returns the prior.
    """
    prior, found = problem.prior, {"log likelihood": pointwise.sum(axis=1)}
    for row in np.unique(np.linspace(0, pointwise.shape[1] - 1, PROBES).astype(int)):
        found[f"log density of row {row}"] = pointwise[:, row]
    sizes = prior.spectra @ prior.basis.coordinates(weights.T) ** 2
    exchangeable = ~prior.identifiable
    found |= {f"size ({prior.names[i]})": sizes[i] for i in np.flatnonzero(~exchangeable)}
    if exchangeable.any():
        found["size (unlabelled classes)"] = sizes[exchangeable].sum(axis=0)
    if alpha is not None:
        free = np.flatnonzero(prior.free & ~exchangeable)
        found |= {f"alpha ({prior.names[i]})": alpha[:, i] for i in free}
        if (prior.free & exchangeable).any():
            found["largest unlabelled alpha"] = alpha[:, prior.free & exchangeable].max(axis=1)
    return found


def _simulable(problem: Problem) -> Problem:
    """The same posterior, of targets that can be simulated from it.

    A map alone changes no posterior, and loses digits at the prior's far draws. A window only adds
    to the penalty what it takes from the likelihood, and no draw from the prior would pay that.
    """
    transforms = tuple(
        transform if transform.has_masses and np.isinf(transform.window).all() else Transform()
        for transform in problem.settled.transforms
    )
    return Problem(problem.model, replace(problem.settled, transforms=transforms), problem.rows)


def _source(problem: Problem, prior: Any) -> Problem:
    own = problem.prior_description
    if prior is None:
        return problem
    if not isinstance(prior, Prior) or prior.classes not in ("auto", own.classes):
        raise ValueError(
            f"simulate_from must be None or a Prior with the classes {own.classes!r}; "
            f"got {prior!r}."
        )
    return problem.with_prior(replace(prior, classes=own.classes))


def calibrate(
    model: MDN | Problem,
    X: Any = None,
    y: Any = None,
    *,
    engine: str = "mcmc",
    method: str = "moderated",
    simulations: int = 100,
    draws: int = 19,
    thin: int = 8,
    simulate_from: Prior | None = None,
    level: float = 0.05,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Any = None,
    **options: Any,
) -> Calibration:
    """Check an engine by simulation-based calibration.

    It draws alphas and weights from the prior, simulates targets at the training inputs, fits them,
    and ranks the truth among the posterior's draws. A correct engine gives uniform ranks. The
    ranked quantities are those that no relabelling changes: the log likelihood, the log densities
    of three rows, each class's size (its penalty without the alpha), and under MCMC each alpha.

    Each simulation is a whole fit, so use a small model, and a hyperprior narrower than the
    default.

    Args:
        model: An `MDN`, or a `Problem` whose rows have no weights.
        X: Inputs, (rows, inputs).
        y: Targets, which only place and scale the kernels.
        engine: "mcmc", with one chain for each simulation; or "evidence", whose alphas are points
            and so are not ranked.
        method: The evidence engine's Gaussian: "moderated" or "laplace".
        simulations: How many data sets to simulate and fit; at least 5.
        draws: From each posterior; ranks go from 0 to this.
        thin: MCMC iterations for each draw. Too little thinning puts ranks at both ends.
        simulate_from: Another prior to draw the truth from, to see whether the check notices.
        level: The chance that a correct engine is called not uniform.
        seed: Fixes all that is random.
        n_jobs: Simulations to run at once, as in joblib. The result does not depend on it.
        progress: True for a bar on standard error, or a function (stage, done, total).
        **options: More arguments for the engine.

    Returns:
        The ranks and their test. `plots.plot_ranks` draws them.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> prior = bm.Prior("single", alpha=1.0, bias_precision=1.0)
        >>> model = bm.MDN(bm.Linear(), bm.FixedGaussian(4), prior)
        >>> bm.calibrate(model, X, y, engine="evidence", simulations=10).uniform
        True
    """
    problem = as_problem(model, X, y, options.pop("sample_weight", None), check_seed(seed))
    if problem.rows.weights is not None:
        raise ValueError(
            "model has a sample_weight, and a weighted likelihood is no recipe for simulating "
            "targets. Bind the rows without it."
        )
    problem = _simulable(problem)
    experiment = Experiment(
        problem,
        _source(problem, simulate_from),
        check_choice("engine", engine, ("mcmc", "evidence")),
        check_choice("method", method, ("moderated", "laplace")),
        check_count("draws", draws, maximum=999),
        check_count("thin", thin),
        options,
    )
    seeds = np.random.SeedSequence(seed).spawn(check_count("simulations", simulations, minimum=5))
    smallest = (1 + PROBES + 2 * len(problem.prior.names)) / NULL_DRAWS
    if check_probability("level", level) < smallest:
        raise ValueError(f"level must be at least {smallest:g} for the test to fail; got {level}.")
    tasks = [partial(experiment.ranks, each) for each in seeds]
    n_jobs = check_jobs(n_jobs)
    with reporting(progress) as report:
        ranks = run_each(tasks, n_jobs, lambda done: report("Simulations", done, len(tasks)))
    return Calibration(pd.DataFrame(ranks).rename_axis("simulation"), experiment.draws, level)
