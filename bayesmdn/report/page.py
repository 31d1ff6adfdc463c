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
    "alphas": ("Alphas", engines.alphas),
    "evidence": ("Evidence procedure", engines.evidence),
    "densities": ("Densities", predictions.densities),
    "calibration": ("Accuracy and calibration", tables.calibration),
    "sampler": ("Sampler", engines.sampler),
    "provenance": ("Model, times and versions", provenance),
}
MEANINGS = {
    "adequate": "{} agrees with MCMC on the same model.",
    "marginal": "{} differs noticeably from MCMC on the same model.",
    "inadequate": "{} is far from MCMC on the same model.",
    "inconclusive": "{} cannot be judged from these chains.",
}
QUICK = (
    "This is a quick check: the reference is short chains, not a converged NUTS run. "
    'Confirm it with method="nuts" before you publish.'
)


def _opening(subject: Subject) -> dict[str, Any]:
    """The verdict, or that there is none."""
    comparison, (name, fit) = subject.comparison, next(iter(subject.fits.items()))
    if comparison is None:
        converged = getattr(fit, "converged", None)
        state = (
            "" if converged is None else " It converged." if converged else " It did NOT converge."
        )
        return {
            "verdict": None,
            "meaning": f"This page describes one fit, and compares it with no other.{state}",
            "reasons": [],
            "caution": None,
        }
    named = comparison.alphas.index.nlevels > 1
    label = f"The fit {name!r}" if named else "The fit"
    return {
        "verdict": comparison.verdict,
        "meaning": MEANINGS[comparison.verdict].format(label),
        "reasons": comparison.reasons,
        "caution": QUICK if subject.quick else None,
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
