"""The methods of Hjorth (1999) and Roweis (2003) that the evidence framework is measured against.

`bayesmdn.fit_ml` runs the trainers. Here are its result, its starts, and the papers' other systems.
"""

from bayesmdn.classical.cross_validation import cross_validate
from bayesmdn.classical.engine import fit_ml
from bayesmdn.classical.fit import MLFit
from bayesmdn.classical.gating import Experts, experts, hard_selection
from bayesmdn.classical.pruning import prune
from bayesmdn.classical.semi_adaptive import fit_semi_adaptive
from bayesmdn.classical.starts import irls_start, kmeans_start, partition_start
from bayesmdn.networks import Blend

__all__ = [
    "Blend",
    "Experts",
    "MLFit",
    "cross_validate",
    "experts",
    "fit_ml",
    "fit_semi_adaptive",
    "hard_selection",
    "irls_start",
    "kmeans_start",
    "partition_start",
    "prune",
]
