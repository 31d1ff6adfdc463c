"""`marginal_likelihood`: a reference for the log evidence."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp
from threadpoolctl import threadpool_limits

from bayesmdn._core.arguments import check_choice, check_count, check_seed
from bayesmdn._core.limits import check_stored_draws
from bayesmdn._core.progress import reporting
from bayesmdn._core.types import Array
from bayesmdn.comparison.checks import refitting
from bayesmdn.comparison.checks.annealing import LogRatio, anneal
from bayesmdn.evidence import EvidenceFit
from bayesmdn.model import Problem, symmetries
from bayesmdn.posterior.axes import PrincipalAxes

MAX_SD = 1.0  # nats between runs; past it the mean hangs on runs too rare to have been seen


@dataclass(frozen=True, eq=False, repr=False)
class MarginalLikelihood:
    """log p(y | alpha) over all of weight space, as `marginal_likelihood` found it.

    It is in the target's units and at the fit's alphas. Like the fit's log evidence, it includes
    the fading penalty for faint adaptive kernels.

    Attributes:
        runs: Independent estimates of it, (runs,).
        log_evidence: The fit's, which measures one mode.
        log_symmetries: The log of the number of equal copies of that mode.
        start: Where the particles set out from: "fit" or "prior".

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> found = bm.marginal_likelihood(fit, steps=10)
        >>> found.start, found.log_symmetries, found.reliable
        ('fit', 0.0, True)
    """

    runs: Array  # independent estimates
    log_evidence: float  # the fit's, about one mode
    log_symmetries: float  # the log of the number of equal copies of that mode
    start: str

    @property
    def estimate(self) -> float:
        """The log of the runs' mean, since they are unbiased before the log is taken."""
        return float(logsumexp(self.runs) - np.log(len(self.runs)))

    @property
    def error(self) -> float:
        """The jackknife standard error of `estimate`."""
        count = len(self.runs)
        without = [logsumexp(np.delete(self.runs, run)) for run in range(count)]
        return float(np.sqrt((count - 1) * np.var(without)))

    @property
    def reliable(self) -> bool:
        """Whether the runs' standard deviation is at most 1 nat.

        If not, `estimate` is probably too low, by more than `error`: ask for more steps. A mode
        that no run finds shows in neither.
        """
        return bool(np.std(self.runs, ddof=1) <= MAX_SD)

    @property
    def difference(self) -> float:
        """The error of the fit's log evidence: `log_evidence + log_symmetries - estimate`."""
        return self.log_evidence + self.log_symmetries - self.estimate

    def __repr__(self) -> str:
        doubt = "" if self.reliable else ", NOT reliable: the runs disagree, so raise steps"
        return (
            f"<MarginalLikelihood: {self.estimate:.2f} ± {self.error:.2f}{doubt}; log evidence "
            f"{self.log_evidence:.2f} + {self.log_symmetries:.2f} for symmetries>"
        )


def _log_ratio(problem: Problem, axes: PrincipalAxes) -> LogRatio:
    """Likelihood times prior over the Gaussian of `axes`, in that Gaussian's white coordinates."""
    log_volume = np.log(axes.shrinkage).sum()
    centre = axes.whiten(np.zeros(problem.n_weights))  # of the prior

    def log_ratio(white: Array) -> tuple[Array, Array]:
        pairs = map(problem.likelihood.nll_and_grad, axes.weights(white))
        error, gradient = map(np.array, zip(*pairs))
        of_gaussian = axes.shrinkage**2 * (white - centre)
        excess = 0.5 * (white**2 - of_gaussian * (white - centre)).sum(axis=1)
        return log_volume + excess - error, white - of_gaussian - gradient @ axes.steps.T

    return log_ratio


def marginal_likelihood(
    fit: EvidenceFit,
    X: Any = None,
    y: Any = None,
    *,
    start: str = "auto",
    steps: int | None = None,
    runs: int = 8,
    particles: int = 12,
    sample_weight: Any = None,
    seed: int = 0,
    progress: Any = None,
) -> MarginalLikelihood:
    """Check a fit's log evidence against log ∫ p(y | w) p(w | alpha) dw, at the fit's alphas.

    The integral is by sequential Monte Carlo with Hamiltonian moves. Fitted alphas of single hidden
    units or adaptive kernels make the copies of a mode unequal, and are refused.

    Args:
        fit: An evidence fit whose curvature is not a sketch.
        X: The training inputs, which only a loaded fit needs.
        y: Its training targets.
        start: Where the particles set out from. "prior" reaches every mode. "fit", the moderated
            Gaussian, is far quicker; it measures that one mode and counts its copies as separate.
            "auto" is "fit" unless the weights have symmetries.
        steps: Temperatures on the way: by default 100 from the fit, and 500 from the prior.
        runs: Independent estimates, whose scatter gives the error; at least 3.
        particles: In each run.
        sample_weight: The training rows' weights, if a loaded fit had any.
        seed: Fixes all that is random.
        progress: True for a bar on standard error, or a function (stage, done, total).

    Returns:
        The estimate with its standard error, beside the fit's log evidence.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.Gaussian(1, scale="constant")), X, y)
        >>> abs(bm.marginal_likelihood(fit, steps=10).difference) < 0.5  # Laplace suits regression
        True
    """
    fit = refitting.checked_fit(fit, X, y, sample_weight, "marginal_likelihood")
    problem, prior = fit.problem, fit.problem.prior
    alpha, log_symmetries = fit.gaussians("laplace")[0].alpha, symmetries.log_symmetries(problem)
    exchangeable = [(c.name, a) for c, a in zip(prior.classes, alpha) if not c.identifiable]
    if len({a for _, a in exchangeable}) > 1:
        raise ValueError(
            f"fit has alphas of single units or kernels, such as {exchangeable[0][0]!r}. Held "
            "fixed, they make the copies of a mode unequal, so that its log evidence cannot be "
            "scaled to the whole integral. Use a prior without 'per-unit' and 'per-kernel'."
        )
    if check_choice("start", start, ("auto", "fit", "prior")) == "auto":
        start = "prior" if log_symmetries else "fit"
    from_fit = start == "fit"
    steps = (100 if from_fit else 500) if steps is None else check_count("steps", steps)
    runs = check_count("runs", runs, minimum=3)
    particles = check_count("particles", particles, minimum=4, maximum=1000)
    check_stored_draws((runs + 1) * particles, problem.n_weights)
    rng = np.random.default_rng(check_seed(seed))

    # The first draws can fit the data very badly, so the first steps are the shortest.
    temperatures = np.linspace(0, 1, steps + 1) ** (2 if from_fit else 4)
    with reporting(progress) as report, threadpool_limits(1):
        if from_fit:
            axes = PrincipalAxes.of(prior, fit.posterior[0], alpha)
        else:
            axes = PrincipalAxes.of_prior(prior, alpha)
        log_ratio, tick = _log_ratio(problem, axes), lambda done: report("Annealing", done, steps)
        found = anneal(log_ratio, problem.n_weights, temperatures, runs, particles, rng, tick)
    found += log_symmetries if from_fit else 0.0
    return MarginalLikelihood(found, fit.log_evidence, log_symmetries, start)
