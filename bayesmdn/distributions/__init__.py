"""Predictive distributions: batches of finite mixtures, and the lazy `Density` over them."""

from bayesmdn.distributions.classes import ClassMixture
from bayesmdn.distributions.density import Components, Density, VarianceSplit
from bayesmdn.distributions.mixture import Mixture
from bayesmdn.distributions.normal import NormalMixture
from bayesmdn.distributions.source import Source
from bayesmdn.distributions.transformation import transformed
from bayesmdn.distributions.vector_normal import VectorNormalMixture
from bayesmdn.distributions.von_mises import VonMisesMixture

__all__ = [
    "ClassMixture",
    "Components",
    "Density",
    "Mixture",
    "NormalMixture",
    "Source",
    "VarianceSplit",
    "VectorNormalMixture",
    "VonMisesMixture",
    "transformed",
]
