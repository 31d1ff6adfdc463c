"""What it took, and what is needed to do it again."""

from collections.abc import Iterator

from bayesmdn.comparison.result import versions
from bayesmdn.model.summary import brief
from bayesmdn.report.data import ReportData
from bayesmdn.report.elements import Element, Table, Text, cell


def provenance(data: ReportData) -> Iterator[Element]:
    fits = dict(data.fits)
    if list(fits) == ["moderated"]:
        fits = {"evidence": fits["moderated"]}
    if data.comparison is not None:
        fits["reference"] = data.comparison.reference
    rows = [  # draws from elsewhere record no time
        [name, brief(fit.problem.model), cell(fit.seconds or None), cell(fit.seed, "d")]
        for name, fit in fits.items()
    ]
    yield Table(
        ["Fit", "Model", "CPU seconds", "Seed"],
        rows,
        "Times are summed over members or chains, tuning included. The model was bound to the data "
        f"with seed {data.problem.settled.seed}.",
        words=2,
    )
    for name, fit in fits.items():
        yield Text(f"Summary: {name}" if len(fits) > 1 else "Summary", "heading")
        yield Text(str(fit.summary()), "verbatim")
    installed = ", ".join(f"{name} {version}" for name, version in versions().items())
    yield Text(f"Written with {installed}.")
