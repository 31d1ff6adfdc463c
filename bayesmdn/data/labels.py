"""Which spellings of a label mean the same."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.types import Array
from bayesmdn.data.cells import as_text


def look_alikes(labels: Iterable[str]) -> list[list[str]]:
    """The groups of labels that differ only in case, spacing, or a last "." or ".0"."""
    return [group for group in _grouped(labels, _folded).values() if len(group) > 1]


def commonest_spellings(text: pd.Series) -> dict[str, str]:
    """For each label of `text` (n,) that is a rarer spelling of another, that other."""
    labels = list(text.value_counts().index)
    # Case is meant in genotypes and symbols: AA and Aa, AaBb and AABB, Co and CO.
    is_case_meant = all(len(label) <= 2 for label in labels) or any(
        re.search("[a-z][A-Z]", label) for group in look_alikes(labels) for label in group
    )
    groups = _grouped(labels, _tidied if is_case_meant else _folded).values()
    usual = {label: " ".join(group[0].split()) for group in groups for label in group}
    return {label: other for label, other in usual.items() if label != other}


def find_labels(column: Any, known: Sequence[str]) -> Array:
    """The position in `known` of each cell (n,), or of its only look-alike; else -1."""
    cells, distinct = pd.factorize(as_text(column))
    found = pd.Index(known, dtype=object).get_indexer(distinct)
    for key in (_tidied, _folded, _without_zeros):
        groups = _grouped(known, key) if (found < 0).any() else {}
        for i in np.flatnonzero(found < 0):
            if len(group := groups.get(key(distinct[i]), [])) == 1:
                found[i] = known.index(group[0])
    return np.append(found, -1)[cells]


def _grouped(labels: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for label in labels:
        groups[key(label)].append(label)
    return groups


def _tidied(label: str) -> str:
    spaced = " ".join(unicodedata.normalize("NFKC", label).split())
    return re.sub(r"^(-?\d+)[.,]00?$", r"\1", spaced).rstrip(".")


def _folded(label: str) -> str:
    return _tidied(label).casefold()


def _without_zeros(label: str) -> str:
    """A spreadsheet turns 007 into 7, and 1.50 into 1.5 or 1,5."""
    if not re.fullmatch(r"-?\d{1,15}([.,]\d+)?", label):
        return label
    return repr(float(label.replace(",", ".")))
