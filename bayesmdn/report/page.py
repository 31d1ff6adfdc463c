"""Putting the sections on a page."""

from collections.abc import Callable, Iterator
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bayesmdn.model.summary import brief
from bayesmdn.report import engines, predictions, tables
from bayesmdn.report.blocks import Block, count, drawing
from bayesmdn.report.provenance import provenance
from bayesmdn.report.subject import Subject, read_subject

# By anchor. A section that yields nothing is left out.
SECTIONS: dict[str, tuple[str, Callable[[Subject], Iterator[Block]]]] = {
    "agreement": ("Agreement with MCMC", tables.agreement),
    "densities": ("Densities", predictions.densities),
    "calibration": ("Accuracy and calibration", tables.calibration),
    "alphas": ("Alphas", engines.alphas),
    "evidence": ("Evidence procedure", engines.evidence),
    "sampler": ("Sampler", engines.sampler),
    "provenance": ("Model, times and versions", provenance),
}
TONES = {"yes": "adequate", "no gain": "marginal", "no": "inadequate"}  # of a model's suitability


def _opening(subject: Subject) -> dict[str, Any]:
    """The three answers, each with its colour, or that there is no verdict."""
    comparison, fit = subject.comparison, next(iter(subject.fits.values()))
    if comparison is None:
        converged = getattr(fit, "converged", None)
        state = (
            "" if converged is None else " It converged." if converged else " It did NOT converge."
        )
        return {"verdict": None, "state": state}
    suits = comparison.suitability
    tones = [TONES.get(suits.answer, "") if suits else "", comparison.verdict, ""]
    return {
        "verdict": comparison.verdict,
        "answers": list(zip(comparison.answers, tones, strict=True)),
        "reasons": comparison.further_reasons,
    }


def render(source: Any, X: Any, y: Any) -> str:
    subject = read_subject(source, X, y)
    problem, settled = subject.problem, subject.problem.settled
    with drawing():
        built = [(key, title, list(make(subject))) for key, (title, make) in SECTIONS.items()]
    inputs = settled.encoder.columns
    given = ", ".join(inputs) if len(inputs) <= 3 else count(len(inputs), "input")
    environment = Environment(
        loader=PackageLoader("bayesmdn.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        title=f"{', '.join(settled.target_names)} given {given}",
        model=brief(problem.model),
        size=f"{count(settled.n_rows, 'training row')}, {count(problem.n_weights, 'weight')}",
        sections=[section for section in built if section[2]],
        **_opening(subject),
    )
