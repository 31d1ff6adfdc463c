"""The kinds of fit that a file can hold."""

from collections.abc import Callable
from typing import Any, NamedTuple

from bayesmdn.classical import MLFit
from bayesmdn.evidence import EvidenceFit
from bayesmdn.mcmc import MCMCFit
from bayesmdn.model import Problem
from bayesmdn.storage import evidence, mcmc, ml
from bayesmdn.storage.stored import Stored


class Kind(NamedTuple):
    type: Any
    pack: Callable[[Any], Stored]
    unpack: Callable[[Stored, Problem], Any]


KINDS = {
    "evidence": Kind(EvidenceFit, evidence.pack, evidence.unpack),
    "mcmc": Kind(MCMCFit, mcmc.pack, mcmc.unpack),
    "ml": Kind(MLFit, ml.pack, ml.unpack),
}
