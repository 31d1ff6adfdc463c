"""Networks: from inputs and weights to the kernels' parameters, and the chain rule back."""

from bayesmdn.networks.base import Architecture
from bayesmdn.networks.blend import Blend
from bayesmdn.networks.heads import Heads
from bayesmdn.networks.mlp import MLP, Linear
from bayesmdn.networks.network import Network
from bayesmdn.networks.rbf import RBF

__all__ = ["MLP", "RBF", "Architecture", "Blend", "Heads", "Linear", "Network"]
