"""Columns that only count the rows of a file. In a sorted file they give the target away."""

import re

import numpy as np
import pandas as pd

from bayesmdn.data.cells import as_text

_UNNAMED = re.compile(r"(column|unnamed|level) \d+|\d*")  # as readers of files fill a blank name
_IDENTIFIER = re.compile(
    r"id .*|(.* )?((row|record|sample|case|user|customer|patient|subject|u)?(id|no|num|number)"
    r"|identifier|idx|index|key|nr|serial|seq|row|rownames?|record|obs|observation|case|entry"
    r"|sample|subject|participant|patient)s?"
)
_TIME = re.compile(r"\b(year|quarter|month|week|day|date|hour|minute|second|time|step|cycle)s?\b")


def is_row_counter(name: str, cells: pd.Series) -> bool:
    """Whether a column is unnamed or named like an identifier, and numbers the rows."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
    unnamed = _UNNAMED.fullmatch(words) is not None
    if not (unnamed or (_IDENTIFIER.fullmatch(words) and not _TIME.search(words))):
        return False
    parts = as_text(cells).fillna("").str.extract(r"^([^\d.,+−-][^\d]*|)(\d{1,18})(?:[.,]0+)?$")
    if len(cells) < 2 or parts[1].isna().any() or parts[0].nunique() > 1:
        return False
    numbers = parts[1].astype(np.int64).to_numpy()
    steps = np.diff(numbers)
    if len(np.unique(numbers)) < len(numbers):
        return unnamed and bool(np.mean(steps == 1) >= 0.9)  # tables joined end to end
    if unnamed and "#" not in name and numbers.min() > max(1, len(numbers) / 4):
        return False  # with no name to go by, these may be years or depths
    # The rows may since have been sorted by another column, or thinned.
    in_order = np.abs(steps).min() == 1 and ((steps > 0).all() or (steps < 0).all())
    return bool(np.ptp(numbers) < (20 if in_order else 1.5) * len(numbers))
