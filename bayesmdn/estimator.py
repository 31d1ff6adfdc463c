"""The scikit-learn estimator."""

from collections.abc import Callable, Mapping
from inspect import signature
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from bayesmdn._core.arguments import MAX_SEED, check_choice, check_count
from bayesmdn._core.types import Array
from bayesmdn.descriptions import named_model
from bayesmdn.distributions import Density
from bayesmdn.engines import ENGINES
from bayesmdn.kernels.circular import CircularFamily
from bayesmdn.model import MDN
from bayesmdn.posterior import Fit


class MDNRegressor(RegressorMixin, BaseEstimator):
    """A mixture density network as a scikit-learn regressor.

    `predict` gives the conditional mean and `score` its R², as for any regressor. That says little
    about a target with several peaks. To judge the whole density, use `predict_dist`, or
    `scoring=MDNRegressor.log_density_scorer`.

    Args:
        model: An `MDN`, or a name from `bayesmdn models`. By default `MDN()`. To search over sizes,
            list whole models.
        engine: "evidence", "mcmc" or "ml".
        random_state: An integer is the engine's `seed`; None or a `RandomState` draws one.
        options: More arguments for the engine, such as `{"n_members": 1}` or `{"draws": 500}`.

    Attributes:
        fit_ (Fit): The engine's own fit, for `summary()`, `validate` and `save`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> regressor = bm.MDNRegressor(bm.MDN(bm.RBF(3), bm.FixedGaussian(6)), random_state=0)
        >>> low, high = regressor.fit(X, y).predict_dist(X).interval(0.9)
        >>> low.shape
        (40,)
    """

    def __init__(
        self,
        model: MDN | str | None = None,
        engine: str = "evidence",
        random_state: Any = None,
        *,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.engine = engine
        self.random_state = random_state
        self.options = options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model with the chosen engine.

        Args:
            X: Inputs, (rows, inputs). A DataFrame may hold categories, dates and gaps. An array
                must be numeric, with NaN for gaps.
            y: Targets, (rows,) or (rows, targets).
            sample_weight: How many times each row counts, (rows,). These are counts, so they must
                not be scaled to add up to 1.

        Returns:
            The estimator itself.
        """
        engine = ENGINES[check_choice("engine", self.engine, ENGINES)].fit
        model, options = self._model(), self._options(engine)
        if y is None:
            raise ValueError("MDNRegressor requires y to be passed, but the target y is None.")
        X = self._inputs(X, reset=True)
        if not isinstance(y, pd.Series | pd.DataFrame):
            y = check_array(y, ensure_2d=False, input_name="y", estimator=self)
        self.fit_ = engine(model, X, y, sample_weight=sample_weight, seed=self._seed(), **options)
        self.target_shape_ = y.shape[1:]
        return self

    def predict_dist(self, X: Any) -> Density:
        """Predict the target's whole density.

        After a pipeline, call `pipeline[-1].predict_dist(pipeline[:-1].transform(X))`.

        Args:
            X: Inputs, (rows, inputs), with the columns in their training order.

        Returns:
            One density for each row.
        """
        check_is_fitted(self, "fit_")
        return self.fit_.predict(self._inputs(X, reset=False))

    def predict(self, X: Any) -> Array:
        """Predict the conditional mean, which may fall between two peaks.

        Args:
            X: Inputs, (rows, inputs), with the columns in their training order.

        Returns:
            The means, (rows,) or (rows, targets), as the training y was.
        """
        means = self.predict_dist(X).mean()
        return means.reshape(len(means), *self.target_shape_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score the conditional mean by R².

        For an angle, R² is one minus the ratio of the mean 1 − cos(error) to the circular variance.

        Args:
            X: Inputs, (rows, inputs).
            y: Their targets.
            sample_weight: How many times each row counts, (rows,).

        Returns:
            R², which is at most 1.
        """
        check_is_fitted(self, "fit_")
        family = self.fit_.problem.family
        if not isinstance(family, CircularFamily):
            return float(super().score(X, y, sample_weight))
        true, found = np.exp(2j * np.pi / family.period * np.c_[y, self.predict(X)].T)
        error = 1 - np.average((true / found).real, weights=sample_weight)
        return float(1 - error / (1 - abs(np.average(true, weights=sample_weight))))

    @staticmethod
    def log_density_scorer(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score the whole density. Pass this function itself as `scoring=`.

        Args:
            estimator: A fitted `MDNRegressor`, or a pipeline or a search that ends in one.
            X: Inputs, (rows, inputs).
            y: Their targets.
            sample_weight: How many times each row counts, (rows,).

        Returns:
            The mean log density of y; higher is better.
        """
        while not isinstance(estimator, MDNRegressor):
            if isinstance(estimator, Pipeline):
                X = estimator[:-1].transform(X) if len(estimator) > 1 else X
                estimator = estimator[-1]
            elif hasattr(estimator, "best_estimator_"):
                estimator = estimator.best_estimator_
            else:
                raise ValueError(
                    "estimator must be an MDNRegressor, or a Pipeline or a fitted search that "
                    f"ends in one; got {type(estimator).__name__}."
                )
        return float(np.average(estimator.predict_dist(X).logpdf(y), weights=sample_weight))

    def _inputs(self, X: Any, reset: bool) -> Any:
        if isinstance(X, pd.DataFrame):  # whose dtypes the model reads for itself
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")

    def _model(self) -> MDN:
        model = named_model(self.model) if isinstance(self.model, str) else self.model
        if model is None:
            return MDN()
        if not isinstance(model, MDN):
            raise ValueError(f"model must be None, an MDN or a model's name; got {model!r}.")
        if model.kernels is not None and not model.kernels.numeric:
            raise ValueError(
                "model must have kernels for numbers; for classes, call fit_evidence itself."
            )
        return model

    def _options(self, engine: Callable[..., Fit]) -> Mapping[str, Any]:
        if not isinstance(self.options, Mapping | None):
            raise ValueError(f"options must be a dict or None; got {self.options!r}.")
        own = ("model", "X", "y", "sample_weight", "seed")
        allowed = [name for name in signature(engine).parameters if name not in own]
        for name in self.options or ():
            check_choice("each key of options", name, allowed)
        return self.options or {}

    def _seed(self) -> int:
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            return int(check_random_state(self.random_state).randint(2**31 - 1))
        return check_count("random_state", self.random_state, minimum=0, maximum=MAX_SEED)
