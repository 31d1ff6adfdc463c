"""The alphas, and how each engine fared."""

from collections.abc import Iterator

from bayesmdn import plots
from bayesmdn.evidence import EvidenceFit
from bayesmdn.evidence.summary import describe_stop
from bayesmdn.mcmc.diagnostics import MAX_DIVERGENT, MAX_RHAT, MIN_ESS
from bayesmdn.plots.alphas import intervals
from bayesmdn.plots.evidence import MOST_EIGENVALUES
from bayesmdn.plots.style import list_height
from bayesmdn.report.data import ReportData
from bayesmdn.report.elements import (
    Element,
    Picture,
    Table,
    Text,
    cell,
    count,
    panels,
    picture,
)

MOST_HISTOGRAMS = 9
ALPHA_HEADINGS = {
    "evidence": "Evidence",
    "moderated": "Moderated",
    "reference_low": "MCMC 5%",
    "reference_median": "MCMC median",
    "reference_high": "MCMC 95%",
    "settled": "Settled",
    "inside": "Evidence inside",
}


def alphas(data: ReportData) -> Iterator[Element]:
    if data.chains is None:
        return
    source, prior = data.comparison or data.chains, data.chains.problem.prior
    classes, spans = prior.comparable_names, intervals(source)
    table = spans if data.comparison is None else data.comparison.alphas
    if "moderated" in table and table["moderated"].equals(table["evidence"]):
        table = table.drop(columns="moderated")
    yield Text(
        "An alpha is the prior precision of one class of weights; larger is more regularised. "
        "Densities settle long before alphas do, and nothing is claimed of an alpha on which the "
        "chains have not settled."
    )
    if fixed := [name for name in prior.names if name not in prior.free_names]:
        names = "every alpha" if not prior.free_names else ", ".join(fixed)
        yield Text(f"Held fixed in the chains: {names}.")
    exchangeable = len(classes) < len(prior.free_names)
    if exchangeable:
        fate = "left out" if data.comparison is None else "compared by rank"
        yield Text(f"Chains label units and kernels differently, so their alphas are {fate}.")
    if prior.free_names and len(spans):
        if len(classes) <= MOST_HISTOGRAMS and not exchangeable:
            figure, axes = panels(len(classes), 2 if len(classes) in (1, 2, 4) else 3, 2.2)
            for ax, name in zip(axes, classes, strict=True):
                plots.plot_alpha_posterior(source, name, ax=ax)
        else:
            figure, (ax,) = panels(1, 1, list_height(len(spans)))
            plots.plot_alphas(source, ax=ax)
        marked = data.comparison is not None and len(table)
        caption = "The evidence values are in colour." if marked else ""
        yield picture(figure, "The posterior of each alpha.", caption)
    if len(table):
        keys = table.index.to_frame().to_numpy().tolist()
        header = ["Fit", "Class"][-table.index.nlevels :] + [ALPHA_HEADINGS[c] for c in table]
        values = table.itertuples(index=False)
        rows = [[*key, *map(cell, row)] for key, row in zip(keys, values, strict=True)]
        caption = "Moderated is the alpha of the corrected Gaussian."
        yield Table(header, rows, caption if "moderated" in table else "", table.index.nlevels)


def _rounds(fit: EvidenceFit) -> Picture:
    has_spectrum = fit.problem.n_weights <= MOST_EIGENVALUES and not fit.settings.sketched
    figure, axes = panels(2 + has_spectrum, 2 + has_spectrum, 3.0)
    plots.plot_alpha_history(fit, ax=axes[0])
    plots.plot_gamma_history(fit, ax=axes[1])
    title = "Alpha and gamma by round"
    caption = (
        f"The log evidence is {fit.log_evidence:.1f} after {count(len(fit.history), 'round')}. "
        "Gamma counts a class's well-determined parameters. "
    )
    if has_spectrum:
        plots.plot_spectrum(fit, ax=axes[2]).legend_ = None  # the caption explains it
        clipped = int(fit.history["clipped"].iloc[-1])
        matrix = "Hessian" if fit.settings.curvature == "exact" else "Fisher form"
        title += f", and the spectrum of the {matrix}"
        caption += (
            "Directions above the dashed line are set by the data, and those below it by the "
            f"prior. Negative eigenvalues (red), set to zero: {clipped}."
        )
    else:
        caption += f"The spectrum is left out for a sketch, and past {MOST_EIGENVALUES:,} weights."
    return picture(figure, f"{title}.", caption)


def _procedure(fit: EvidenceFit) -> Iterator[Element]:
    yield Text(f"Outcome: {describe_stop(fit)}.", "plain" if fit.converged else "warning")
    if len(fit.members) > 1:
        rows = [
            [str(i), cell(m.log_evidence, ".1f"), cell(len(m.history)), m.stop_reason, cell(sound)]
            for i, (m, sound) in enumerate(zip(fit.members, fit.sound, strict=True), 1)
        ]
        mixed = "the committee equally"
        if failed := fit.sound.count(False):
            mixed += f", but for {count(failed, 'member')} that failed"
        caption = f"Predictions mix {mixed}. The plots below are of member 1."
        yield Table(["Member", "Log evidence", "Rounds", "Stopped by", "Predicts"], rows, caption)
    yield _rounds(fit)
    if len(fit.relevance) > 1:
        figure, (ax,) = panels(1, 1, list_height(len(fit.relevance)) - 0.5)
        plots.plot_relevance(fit, ax=ax)
        yield picture(
            figure,
            "Input relevance.",
            "The prior standard deviation of each input's weights, relative to the largest. "
            "Correlated inputs can stand in for each other.",
        )


def evidence(data: ReportData) -> Iterator[Element]:
    for name, fit in data.evidence_fits.items():
        if len(data.fits) > 1:
            yield Text(name, "heading")
        yield from _procedure(fit)


def sampler(data: ReportData) -> Iterator[Element]:
    chains = data.chains
    if chains is None:
        return
    found = chains.diagnostics
    comparison = data.comparison
    if found.problems and comparison is not None and comparison.verdict != "inconclusive":
        yield Text(
            "The chains pool to a density that is precise enough for the verdict, with a Monte "
            f"Carlo error of {comparison.reference_error:.3f} in total variation. Convergence is a "
            f"stronger claim, which they do not make: {'; '.join(found.problems)}."
        )
    elif found.problems:
        yield Text(f"The chains have not converged: {'; '.join(found.problems)}.", "warning")
    divergences = found.divergences if "diverging" in chains.draws.statistics else None
    facts = {
        "Chains": cell(chains.draws.n_chains),
        "Draws each": cell(len(chains.draws)),
        "Largest R-hat": cell(found.rhat, ".3f"),
        "Fewest effective draws": cell(found.ess, ",.0f"),
        "Divergences": cell(divergences),
        "Converged": cell(chains.converged),
    }
    caption = (
        "Chains are judged on the alphas and on log densities at probe rows, which relabelling "
        f"cannot change. The limits are R-hat {MAX_RHAT}, {MIN_ESS} effective draws and "
        f"{MAX_DIVERGENT:.0%} divergent transitions."
    )
    yield Table(list(facts), [list(facts.values())], caption, words=0)
    rhat = found.table["rhat"].fillna(float("inf"))
    traced: list[str | int] = [int(rhat.iloc[-chains.probes.shape[2] :].argmax()) + 1]
    if classes := chains.problem.prior.comparable_names:
        traced.append(max(classes, key=lambda name: rhat[f"alpha ({name})"]))
    figure, axes = panels(len(traced) + 1, len(traced) + 1, 2.6)
    plots.plot_convergence(chains, ax=axes[0])
    for ax, quantity in zip(axes[1:], traced, strict=True):
        plots.plot_trace(chains, quantity, ax=ax)
    yield picture(
        figure,
        "Convergence.",
        "In converged chains every dot lies below and to the right of the limits. The traces, "
        "one colour for each chain, are of the quantities with the largest R-hat.",
    )
