"""The engines by name, for saved files, the estimator and the command line."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from bayesmdn._core.stored import Stored
from bayesmdn.classical import MLFit, fit_ml
from bayesmdn.classical import saving as ml
from bayesmdn.evidence import EvidenceFit, fit_evidence
from bayesmdn.evidence import saving as evidence
from bayesmdn.mcmc import MCMCFit, fit_mcmc
from bayesmdn.mcmc import saving as mcmc
from bayesmdn.model import Problem
from bayesmdn.posterior import Fit

F = TypeVar("F", bound=Fit)


@dataclass(frozen=True)
class Engine(Generic[F]):
    """`fit` takes (model, X, y, *, sample_weight, seed, progress), and returns a `result`."""

    fit: Callable[..., F]
    result: type[F]
    pack: Callable[[F], Stored]
    unpack: Callable[[Stored, Problem], F]


ENGINES: dict[str, Engine] = {
    "evidence": Engine(fit_evidence, EvidenceFit, evidence.pack, evidence.unpack),
    "mcmc": Engine(fit_mcmc, MCMCFit, mcmc.pack, mcmc.unpack),
    "ml": Engine(fit_ml, MLFit, ml.pack, ml.unpack),
}
