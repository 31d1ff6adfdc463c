"""Refusing, before the long work, a file that could not be written or whose name would mislead."""

from collections.abc import Iterable
from pathlib import Path

from bayesmdn._core.files import check_writable
from bayesmdn.storage.archive import check_replaceable

Inputs = Iterable[Path | str | None]

# A fit has no suffix of its own to insist on, so that fit.v2 and fit.mcmc are good names.
OTHER_FORMATS = {
    *(".csv", ".tsv", ".tab", ".txt", ".xls", ".xlsx", ".xlsm", ".ods", ".parquet", ".pq"),
    *(".gz", ".bz2", ".xz", ".zst", ".html", ".htm", ".pdf", ".png", ".json", ".toml", ".yaml"),
    *(".pkl", ".pickle", ".joblib", ".npy", ".nc", ".h5", ".onnx", ".pt"),
}


def check_fit_file(path: Path, inputs: Inputs) -> None:
    check_writable(path, inputs=inputs)
    check_replaceable(path)
    if path.suffix.lower() in OTHER_FORMATS:
        raise ValueError(
            f"Cannot write {path}: a saved fit is no {path.suffix} file. "
            f"Name it {path.with_suffix('.bmdn')}."
        )


def check_file(path: Path, inputs: Inputs, *suffixes: str) -> None:
    """Its name must have one of `suffixes`, or none."""
    check_writable(path, inputs=inputs)
    if path.suffix.lower() not in ("", *suffixes):
        raise ValueError(
            f"Cannot write {path}: it would hold {suffixes[0][1:].upper()}. "
            f"Name it {path.with_suffix(suffixes[0])}."
        )
