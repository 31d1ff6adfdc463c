"""`diagnose`: where an evidence fit's error comes from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import check_choice, check_count, check_seed
from bayesmdn._core.progress import reporting
from bayesmdn.comparison.checks import alphas, refitting, shape
from bayesmdn.comparison.compared_rows import spaced, take_rows
from bayesmdn.comparison.contrasts import reference_error
from bayesmdn.comparison.distances import distances_to_reference
from bayesmdn.distributions import Density
from bayesmdn.evidence import EvidenceFit
from bayesmdn.mcmc import MCMCFit
from bayesmdn.model import symmetries
from bayesmdn.model.summary import Summary, table_text

METHODS = ("laplace", "moderated")
NO_LABELS = (
    "Whitened draws and sampled gammas are left out: hidden units or adaptive kernels can swap "
    "labels, so a weight in a draw need not be the same weight in the fit. The column waic "
    "counts parameters without labels."
)


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """Where an evidence fit's error comes from, as `diagnose` found it.

    Hidden units and adaptive kernels can swap labels. For those models `whitened` raises
    `ValueError`, gamma's `sampled` is NaN, and alphas of single units or kernels have no curve.

    Attributes:
        errors: Mean total variations for "laplace" and "moderated", each at its own alphas. `total`
            is from the reference, `gaussian` from the draws at fixed alphas, and `alpha` between
            those draws and the reference. They are distances, so `total` is at most the sum of the
            two causes. `noise` is what Monte Carlo error alone would put in `alpha`.
        profiles: By direction and offset: the `true` log posterior and Laplace's `quadratic`, along
            eigenvectors of the Hessian relative to the prior.
        alpha_curves: For each class, a table by alpha: `log_evidence` with the weights fitted
            again, the density of log alpha that it implies (`laplace`), and the reference's
            histogram (`sampled`). The curve holds the other alphas at their fitted values and the
            histogram averages over them, so correlated alphas widen the histogram.
        gamma: By class, the effective number of parameters. `sampled` is gamma's formula with the
            draws' variances in place of Laplace's. `waic` is the summed variance of the rows' log
            likelihoods, which is near gamma when no row has much leverage.
        fixed: The draws at each method's alphas.
        notes: Any run that has not converged, and anything that was left out.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> short = {"draws": 20, "tune": 20, "chains": 2, "cores": 1}  # too few for real use
        >>> diagnosis = bm.diagnose(fit, bm.fit_mcmc(fit.problem, **short), X, classes=[], **short)
        >>> list(diagnosis.gamma.index)
        ['weights', 'all weights']
    """

    errors: pd.DataFrame
    profiles: pd.DataFrame
    alpha_curves: dict[str, pd.DataFrame]
    gamma: pd.DataFrame
    fixed: dict[str, MCMCFit]
    notes: list[str]
    _whitened: pd.DataFrame | None

    @property
    def whitened(self) -> pd.DataFrame:
        """The `fixed` draws in the Gaussian's standard deviations, by method and direction.

        The columns are the direction's `eigenvalue`, the draws' `mean` and `sd`, and their 5, 50
        and 95% points `low`, `median` and `high`. A right Gaussian gives N(0, 1).
        """
        if self._whitened is None:
            raise ValueError(NO_LABELS)
        return self._whitened

    def __repr__(self) -> str:
        return self.summary()

    def summary(self) -> Summary:
        """Describe the errors, the effective parameters and the notes.

        Returns:
            Text, which prints as it is.
        """
        parts = [
            f"Total variation, by cause\n{table_text(self.errors)}",
            f"Effective parameters\n{table_text(self.gamma.dropna(axis=1, how='all'))}",
        ]
        return Summary("\n\n".join(parts + self.notes))


def _check_reference(fit: EvidenceFit, reference: MCMCFit) -> None:
    if not isinstance(reference, MCMCFit):
        raise ValueError(f"reference must be an MCMCFit; got {type(reference).__name__}.")
    ours, theirs = fit.problem.prior, reference.problem.prior
    if not (
        fit.problem.fingerprint == reference.problem.fingerprint
        and ours.names == theirs.names
        and np.array_equal(ours.base, theirs.base)
    ):
        raise ValueError(
            "fit and reference differ in their training rows, network, kernels, weight classes or "
            "bias precision. Sample the fit's own problem, with fit_mcmc(fit.problem)."
        )


def _curve_classes(reference: MCMCFit, classes: Sequence[str] | None) -> list[str]:
    possible = reference.problem.prior.comparable_names
    if classes is None:
        return possible
    if np.ndim(classes) != 1:
        raise ValueError(f"classes must be a list of names from {possible}; got {classes!r}.")
    return [check_choice("classes", name, possible) for name in classes]


def _sample_at_alphas(fit: EvidenceFit, options: dict[str, Any]) -> dict[str, MCMCFit]:
    """One run serves both methods where the refinement has left the alphas alone."""
    fixed: dict[str, MCMCFit] = {}
    folder = options.pop("checkpoint", None)
    for method in METHODS:
        alpha = fit.gaussians(method)[0].alpha
        if fixed and np.array_equal(alpha, fit.gaussians("laplace")[0].alpha):
            fixed[method] = fixed["laplace"]
            continue
        problem = fit.problem.with_alphas(alpha)
        checkpoint = None if folder is None else Path(folder) / method
        fixed[method] = refitting.sampled(problem, guide=fit, checkpoint=checkpoint, **options)
    return fixed


def _errors(
    fit: EvidenceFit, reference: MCMCFit, fixed: Mapping[str, MCMCFit], X: Any, seed: int
) -> pd.DataFrame:
    def mean_tv(densities: Mapping[str, Density], to: Density) -> dict[str, float]:
        gaps = distances_to_reference(densities, to, seed)
        return {name: float(gap.tv.mean()) for name, gap in gaps.items()}

    full, noise, rows = reference.predict(X), reference_error(reference, X, seed), {}
    for method, draws in fixed.items():
        ours, held = fit.predict(X, method), draws.predict(X)
        rows[method] = {
            **mean_tv({"total": ours, "alpha": held}, full),
            **mean_tv({"gaussian": ours}, held),
            "noise": np.hypot(noise, reference_error(draws, X, seed)),
        }
    return pd.DataFrame(rows).T[["total", "gaussian", "alpha", "noise"]].rename_axis("method")


def diagnose(
    fit: EvidenceFit,
    reference: MCMCFit,
    X_test: Any,
    *,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
    directions: Sequence[int] | None = None,
    classes: Sequence[str] | None = None,
    max_rows: int = 400,
    seed: int = 0,
    progress: Any = None,
    **options: Any,
) -> Diagnosis:
    """Split a fit's distance from MCMC into the Gaussian's error and that of fixing the alphas.

    It samples again with the alphas fixed at the fit's values, which leaves only the first. A
    committee is compared whole, against draws at the alphas of its member of highest evidence.

    Args:
        fit: An evidence fit whose curvature is not a sketch.
        reference: Draws of the same problem.
        X_test: Inputs at which to compare densities, (rows, inputs).
        X: The training inputs, which only a loaded fit needs.
        y: Its training targets.
        sample_weight: Its training rows' weights, if they had any.
        directions: Eigenvectors to profile, where 0 is the best determined. By default up to five,
            from that one down to an eigenvalue of 0.1.
        classes: Whose evidence curves to trace, at 15 fits each. By default every class that the
            reference samples and that means the same in every chain.
        max_rows: The most rows of `X_test` to use, evenly spaced.
        seed: Fixes all that is random.
        progress: True for a bar on standard error, or a function (stage, done, total).
        **options: More arguments for `fit_mcmc`.

    Returns:
        The two errors, with profiles, whitened draws and evidence curves that explain them.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.FixedGaussian(4), "single"), X, y)
        >>> short = {"draws": 20, "tune": 20, "chains": 2, "cores": 1}  # too few for real use
        >>> diagnosis = bm.diagnose(fit, bm.fit_mcmc(fit.problem, **short), X, classes=[], **short)
        >>> list(diagnosis.errors)
        ['total', 'gaussian', 'alpha', 'noise']
    """
    fit, seed = refitting.checked_fit(fit, X, y, sample_weight, "diagnose"), check_seed(seed)
    _check_reference(fit, reference)
    problem, names = fit.problem, _curve_classes(reference, classes)
    n_rows = len(problem.encode(X_test))
    X_test = take_rows(X_test, spaced(n_rows, check_count("max_rows", max_rows)))
    profiles = shape.profiles(fit, directions)

    with reporting(progress) as report:
        # With the reference's own seed, the two runs would share their Monte Carlo error.
        own_seed = int(np.random.default_rng(seed).integers(2**32))
        fixed = _sample_at_alphas(fit, {**options, "seed": own_seed, "progress": report})
        curves = {}
        for done, name in enumerate(names, 1):
            with refitting.quietly():
                curves[name] = alphas.evidence_curve(fit, reference, name)
            report("Evidence curves", done, len(names))

    runs = {"The reference": reference} | {f"The run at the {m} alphas": fixed[m] for m in METHODS}
    notes = [
        f"{name} has not converged: {'; '.join(run.diagnostics.problems)}."
        for name, run in runs.items()
        if not run.converged
    ]
    if not problem.prior.identifiable.all():
        notes.append("Alphas of single units or kernels have no curve: chains relabel them.")
    identifiable, whitened = not symmetries.log_symmetries(problem), None
    if identifiable:
        tables = {
            m: shape.whitened(problem.prior, fit.gaussians(m)[0], np.concatenate(fixed[m].weights))
            for m in METHODS
        }
        whitened = pd.concat(tables, names=["method"])
    else:
        notes.append(NO_LABELS)
    errors = _errors(fit, reference, fixed, X_test, seed)
    gamma = alphas.effective_parameters(fit, fixed["laplace"], identifiable)
    return Diagnosis(errors, profiles, curves, gamma, fixed, notes, whitened)
