"""The evidence engine: MAP weights, Laplace's approximation and MacKay's updates of alpha."""

from bayesmdn.evidence.engine import fit_evidence
from bayesmdn.evidence.fit import EvidenceFit
from bayesmdn.evidence.selection import select

__all__ = ["EvidenceFit", "fit_evidence", "select"]
