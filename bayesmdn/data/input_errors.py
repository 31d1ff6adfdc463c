"""Known errors of the inputs, and the true inputs that they allow."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.types import Array
from bayesmdn.data.cells import as_numbers, name_rows, quote
from bayesmdn.data.columns import has_names, split_columns
from bayesmdn.data.inputs import InputEncoder
from bayesmdn.data.support import Support


@dataclass(frozen=True, eq=False)
class InputErrors:
    """`sds` (rows, columns) are the standard deviations of independent Gaussian errors."""

    encoder: InputEncoder
    support: Support
    sds: Array

    @cached_property
    def _feeds(self) -> Array:
        """Which encoded inputs hold each column's value: (columns, inputs)."""
        feeds = np.zeros((self.sds.shape[1], len(self.encoder.sources)))
        for j, (code, place) in enumerate(self.encoder.places):
            feeds[j, place.start : place.stop - code.indicator] = 1.0
        return feeds

    @cached_property
    def _thin(self) -> Array:
        """A root (inputs, directions) of the positive part of R⁻¹ - I, for the correlations R."""
        support = self.support
        root = np.zeros((len(support.origin), len(support.joint)))
        if root.size:
            covariance = np.linalg.inv(support.whitener @ support.whitener.T)
            sds = np.sqrt(np.diag(covariance))
            variances, axes = np.linalg.eigh(covariance / np.outer(sds, sds))
            axes *= np.sqrt(np.maximum(1 / variances - 1, 0))
            root[support.joint] = axes / (sds * support.unit[support.joint])[:, None]
        return root

    def true_inputs(self, x: Array, rows: Array, normals: Array) -> Array:
        """What may lie behind encoded x (n, inputs), for `normals` (m, columns): (m, n, inputs).

        An error that breaks the training inputs' correlations shows itself, and to add it again
        would make the density too wide. So the errors are conditioned on a Gaussian copula of
        those inputs. Each input's own distribution is left flat, and pulls no row to the mean.
        """
        encoder, values = self.encoder, self.encoder.restore(x)
        steps = self.sds[rows] @ self._feeds
        slopes = (encoder.scaled(values + steps) - encoder.scaled(values - steps)) / 2
        effects = (slopes[:, None] * self._feeds) @ self._thin
        offsets = (x - self.support.origin) @ self._thin
        precisions, axes = np.linalg.eigh(effects @ effects.swapaxes(1, 2))
        roots = axes / np.sqrt(1 + np.maximum(precisions[:, None], 0)) @ axes.swapaxes(1, 2)
        means = -roots @ roots @ effects @ offsets[..., None]
        errors = (means + roots @ normals.T).transpose(2, 0, 1)
        moved = values + steps * (errors @ self._feeds)
        return encoder.scaled(moved.reshape(-1, x.shape[1])).reshape(moved.shape)


def read_errors(X_error: Any, X: Any, encoder: InputEncoder) -> Array:
    """The standard deviation of each of the encoder's columns in each row of X: (rows, columns)."""
    columns = encoder.select(X)
    sds = np.zeros((len(columns[0]), len(columns)))
    given = _by_name(X_error, X, encoder)
    for j, code in enumerate(encoder.codes):
        subject = f"X_error for input {code.name!r}"
        cells = given.get(code.name, 0.0)
        if np.ndim(cells) > 1 or np.size(cells) not in (1, len(sds)):
            raise ValueError(
                f"{subject} has shape {np.shape(cells)}, but X has {len(sds)} row(s); pass one "
                "value, or one for each row."
            )
        sds[:, j] = as_numbers(pd.Series(cells if np.ndim(cells) else np.ravel(cells)), subject)
        if code.categories and (sds[:, j] > 0).any():
            raise ValueError(f"{subject} must be 0, since that input is a category.")
        sds[np.isnan(code.read(columns[j])) | bool(code.categories), j] = 0.0
        if (wrong := ~(sds[:, j] >= 0)).any():
            raise ValueError(
                f"{subject} is negative or missing in {name_rows(wrong, sds[:, j])}; pass standard "
                "deviations, with 0 for an exact value."
            )
    return sds


def _by_name(X_error: Any, X: Any, encoder: InputEncoder) -> dict[str, Any]:
    """Unnamed errors follow the columns of X, in the order in which it was passed."""
    passed = list(split_columns(X, "X")) if has_names(X) else list(encoder.columns)
    inputs = [c for c in passed if c in encoder.columns] if encoder.by_name else encoder.columns
    if isinstance(X_error, pd.Series):
        is_by_name = X_error.index.inferred_type == "string" and X_error.index[0] in passed
        X_error = X_error.to_dict() if is_by_name else X_error.to_numpy()
    if has_names(X_error):
        is_dict = isinstance(X_error, dict)
        given = (
            {str(k): v for k, v in X_error.items()}
            if is_dict
            else split_columns(X_error, "X_error")
        )
        if unknown := [name for name in given if name not in (*passed, *encoder.columns)]:
            raise ValueError(
                f"X_error names {quote(unknown)}, but the inputs are {quote(passed)}. Use their "
                "names, or pass an array."
            )
        aliases = {} if encoder.by_name else dict(zip(passed, encoder.columns))
        return {aliases.get(name, name): cells for name, cells in given.items()}
    if np.isscalar(X_error) or getattr(X_error, "ndim", None) == 0:
        numeric = [code.name for code in encoder.codes if not code.categories]
        return dict.fromkeys(numeric or inputs, X_error)
    parts = list(split_columns(X_error, "X_error").values())
    if np.ndim(X_error) == 1 and len(inputs) > 1:
        parts = list(parts[0])
    if len(parts) not in (len(inputs), len(passed)):
        raise ValueError(
            f"X_error has shape {np.shape(X_error)}, but there are {len(inputs)} input(s). Pass "
            "one number, one for each input, one for each cell of X, or a dict by name."
        )
    return dict(zip(inputs if len(parts) == len(inputs) else passed, parts))
