"""The mean log density as a scikit-learn scorer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from bayesmdn._core.types import Array
from bayesmdn.data.targets import as_sample_weight
from bayesmdn.distributions import Density

STEP = 1e-6  # of central differences, as a share of the predictions' range


@dataclass(frozen=True)
class LogDensityScorer:
    """`make_scorer` cannot build this one, since it knows no `predict_dist`."""

    sample_weight: bool | str | None = True  # the request under metadata routing

    def __repr__(self) -> str:
        return "MDNRegressor.log_density_scorer"

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The mean log density of y, in y's own units."""
        density, transformers = _predict(estimator, X)
        log_stretch: Any = 0.0
        if transformers:
            y, log_stretch = _transformed(y, transformers, density)
        weights = as_sample_weight(sample_weight, len(density))
        counted = slice(None) if weights is None else weights > 0  # 0 × -inf is no number
        values = (density.logpdf(y) - log_stretch)[counted]
        return float(np.average(values, weights=None if weights is None else weights[counted]))

    def set_score_request(self, *, sample_weight: bool | str | None) -> "LogDensityScorer":
        """As for scikit-learn's scorers, but it gives a new one, since this one is shared."""
        return LogDensityScorer(sample_weight)

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self.sample_weight)
        return request

    def _accept_sample_weight(self) -> bool:
        """Without routing, a weighted search with several metrics asks each scorer this."""
        return True


def _predict(estimator: Any, X: Any) -> tuple[Density, list[Any]]:
    """The innermost regressor's density, and the transformers of the target on the way to it."""
    transformers = []
    while not hasattr(estimator, "predict_dist"):
        if isinstance(estimator, Pipeline):
            X = estimator[:-1].transform(X) if len(estimator) > 1 else X
            estimator = estimator[-1]
        elif isinstance(estimator, TransformedTargetRegressor):
            transformers.append(estimator.transformer_)
            estimator = estimator.regressor_
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            raise ValueError(
                "estimator must be an MDNRegressor, or a Pipeline, TransformedTargetRegressor or "
                f"fitted search that ends in one; got {type(estimator).__name__}."
            )
    return estimator.predict_dist(X), transformers


def _transformed(y: Any, transformers: list[Any], density: Density) -> tuple[Array, Array]:
    """z, the target that the regressor sees, and log |det dy/dz| in each row.

    The inverse is differentiated, since a step in y could leave the domain of a logarithm.
    """
    z = np.asarray(y, dtype=float).reshape(len(density), -1)
    shape = z.shape
    for transformer in transformers:
        z = np.reshape(np.asarray(transformer.transform(z)), shape)

    def inverse(values: Array) -> Array:
        for transformer in reversed(transformers):
            values = np.reshape(np.asarray(transformer.inverse_transform(values)), shape)
        return values

    low, high = density.span()
    steps = np.diag(np.atleast_1d(STEP * (high - low)))
    jacobian = [(inverse(z + step) - inverse(z - step)) / (2 * step.sum()) for step in steps]
    return z, np.linalg.slogdet(np.stack(jacobian, axis=-1)).logabsdet
