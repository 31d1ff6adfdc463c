"""The scikit-learn estimator."""

from bayesmdn.estimator.regressor import MDNRegressor

__all__ = ["MDNRegressor"]
