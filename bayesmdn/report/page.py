"""Putting the sections on a page."""

from collections.abc import Callable, Iterator
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bayesmdn.comparison.result import Comparison
from bayesmdn.model.summary import brief, describe_targets
from bayesmdn.posterior import Fit
from bayesmdn.report import engines, predictions, tables
from bayesmdn.report.data import ReportData, read_report_data
from bayesmdn.report.elements import Element, count, drawing
from bayesmdn.report.provenance import provenance

# By anchor. A section that yields nothing is left out.
SECTIONS: dict[str, tuple[str, Callable[[ReportData], Iterator[Element]]]] = {
    "agreement": ("Agreement with MCMC", tables.agreement),
    "densities": ("Densities", predictions.densities),
    "calibration": ("Accuracy and calibration", tables.calibration),
    "alphas": ("Alphas", engines.alphas),
    "evidence": ("Evidence procedure", engines.evidence),
    "sampler": ("Sampler", engines.sampler),
    "provenance": ("Model, times and versions", provenance),
}


def render(source: Comparison | Fit, X: Any, y: Any) -> str:
    data = read_report_data(source, X, y)
    problem, settled = data.problem, data.problem.settled
    with drawing():
        built = [(key, title, list(make(data))) for key, (title, make) in SECTIONS.items()]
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
        kinds=describe_targets(problem),
        sections=[section for section in built if section[2]],
        comparison=data.comparison,
        fit=next(iter(data.fits.values())),
    )
