"""Training rows, checked and encoded."""

import hashlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayesmdn.data.arguments import Array
from bayesmdn.data.blocks import blocks
from bayesmdn.data.inputs import InputEncoder
from bayesmdn.data.targets import as_sample_weight
from bayesmdn.kernels import KernelFamily


def digest(*parts: Any) -> str:
    """A hash of arrays and plain values."""
    total = hashlib.sha256()
    for part in parts:
        is_array = isinstance(part, np.ndarray)
        total.update(repr(part.shape if is_array else part).encode())
        if is_array:
            total.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
    return total.hexdigest()


@dataclass(frozen=True, eq=False)
class Rows:
    x: Array  # (rows, inputs), encoded
    y: Array  # (rows, targets), in the user's units
    weights: Array | None  # (rows,), all positive
    target_names: tuple[str, ...]

    @classmethod
    def read(
        cls, encoder: InputEncoder, family: KernelFamily, X: Any, y: Any, sample_weight: Any
    ) -> Self:
        """Rows of weight zero are left out, so that they set no bound, centre or resolution."""
        x = encoder.transform(X)
        values, names = family.read_targets(y, len(x))
        weights = as_sample_weight(sample_weight, len(x))
        if weights is not None and not weights.all():
            kept = np.flatnonzero(weights)
            for block in blocks(len(kept), x.shape[1]):  # in place, to spare a second copy
                x[block] = x[kept[block]]
            x, values, weights = x[: len(kept)], values[kept], weights[kept]
        family.review_targets(values, names)
        return cls(x, family.canonical(values), weights, names)

    def digest(self) -> str:
        return digest(self.x, self.y, self.weights)
