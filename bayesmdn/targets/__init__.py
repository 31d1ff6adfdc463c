"""The target layer: a monotone map to a latent value, and observations that are intervals of it."""

from bayesmdn.targets.censored import Censored
from bayesmdn.targets.kinds import Bounded, Count, Real, Target
from bayesmdn.targets.transform import Transform

__all__ = ["Bounded", "Censored", "Count", "Real", "Target", "Transform"]
