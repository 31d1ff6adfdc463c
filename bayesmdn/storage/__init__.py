"""Saved fits, in the format that docs/file-format.md describes."""

from bayesmdn._core.types import PathLike
from bayesmdn.comparison.result import versions
from bayesmdn.engines import ENGINES
from bayesmdn.model.summary import describe_problem
from bayesmdn.posterior import Fit
from bayesmdn.storage.archive import read_archive, write_archive
from bayesmdn.storage.migrations import migrate
from bayesmdn.storage.problems import pack_problem, unpack_problem

__all__ = ["load", "save"]


def save(fit: Fit, path: PathLike) -> None:
    """Write a fit to one file, with no pickle and no training rows.

    Args:
        fit: From any engine.
        path: The file. A saved fit there is replaced once the new one is complete. Any other
            file that is not empty is refused.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(60)
        >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1))
        >>> bm.save(bm.fit_evidence(model, X, y), "line.bmdn")
    """
    for name, engine in ENGINES.items():
        if isinstance(fit, engine.result):
            document = {
                "kind": name,
                "written_with": versions(),
                "problem": pack_problem(fit.problem),
                "fit": engine.pack(fit),
            }
            return write_archive(document, path)
    raise ValueError(
        f"fit must come from fit_evidence, fit_mcmc or fit_ml; got {type(fit).__name__}. "
        "An MDNRegressor's is its .fit_."
    )


def load(path: PathLike) -> Fit:
    """Read a fit that this or an earlier release saved.

    Args:
        path: The file.

    Returns:
        The fit, which predicts as it did. What needs the training rows asks for `X` and `y`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(60)
        >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1))
        >>> bm.save(bm.fit_evidence(model, X, y), "line.bmdn")
        >>> bm.load("line.bmdn").converged
        True
    """
    document = read_archive(path)
    try:
        migrate(document)
        problem = unpack_problem(document["problem"])
        settled = problem.settled
        # What an edit has spoilt must fail here, and not at some later use.
        settled.support.outside(settled.support.origin[None])
        describe_problem("", problem)
        return ENGINES[document["kind"]].unpack(document["fit"], problem)
    except (ValueError, LookupError, TypeError, AttributeError, AssertionError) as error:
        detail = error if isinstance(error, ValueError) else repr(error)
        raise ValueError(
            f"Cannot load {path}: it is damaged, or holds something that only a newer bayesmdn "
            f"knows ({detail}). Upgrade bayesmdn, or save the fit again."
        ) from error
