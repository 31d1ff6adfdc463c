"""What it took, and what is needed to do it again."""

from collections.abc import Iterator
from typing import Any

from bayesmdn.comparison.result import versions
from bayesmdn.model.summary import brief
from bayesmdn.report.blocks import Block, Table, Text, cell
from bayesmdn.report.subject import Subject


def _seed(fit: Any) -> int | None:
    return getattr(getattr(fit, "sampling", None) or fit, "seed", None)


def provenance(subject: Subject) -> Iterator[Block]:
    fits = dict(subject.fits)
    if list(fits) == ["moderated"]:
        fits = {"evidence": fits["moderated"]}
    if subject.comparison is not None:
        fits["reference"] = subject.comparison.reference
    rows = [
        [
            name,
            brief(fit.problem.model),
            cell(getattr(fit, "seconds", None) or None),  # draws from elsewhere record no time
            cell(_seed(fit), "d"),
        ]
        for name, fit in fits.items()
    ]
    yield Table(
        ["Fit", "Model", "CPU seconds", "Seed"],
        rows,
        "Times are summed over members or chains, tuning included. The model was bound to the data "
        f"with seed {subject.problem.settled.seed}.",
        words=2,
    )
    for name, fit in fits.items():
        if hasattr(fit, "summary"):
            yield Text(f"Summary: {name}" if len(fits) > 1 else "Summary", "heading")
            yield Text(str(fit.summary()), "verbatim")
    installed = ", ".join(f"{name} {version}" for name, version in versions().items())
    yield Text(f"Written with {installed}.")
