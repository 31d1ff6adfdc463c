"""A model and an engine as a scikit-learn regressor."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import signature
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from bayesmdn._core.arguments import MAX_SEED, check_choice, check_count
from bayesmdn._core.types import Array
from bayesmdn.data.columns import as_pandas
from bayesmdn.data.targets import as_sample_weight
from bayesmdn.descriptions import named_model
from bayesmdn.distributions import Density
from bayesmdn.engines import ENGINES
from bayesmdn.estimator.parameters import changed, split_nested
from bayesmdn.estimator.scorer import LogDensityScorer
from bayesmdn.kernels.circular import CircularFamily
from bayesmdn.model import MDN
from bayesmdn.posterior import Fit
from bayesmdn.targets import Censored
from bayesmdn.targets.kinds import Targets


class MDNRegressor(RegressorMixin, BaseEstimator):
    """A mixture density network as a scikit-learn regressor.

    `predict` gives the conditional mean and `score` its R², as for any regressor. That says little
    about a target with several peaks. To judge the whole density, use `predict_dist`, or
    `scoring=MDNRegressor.log_density_scorer`.

    Args:
        model: An `MDN`, or a name from `bayesmdn models`. By default `MDN()`. A search can set its
            parts by nested names, such as `model__kernels` and `model__network__hidden`.
        engine: "evidence", "mcmc" or "ml".
        random_state: An integer is the engine's `seed`; None or a `RandomState` draws one.
        target: `Real()`, `Bounded(low, high)` or `Count()`, as for `MDN`. It takes the place of the
            model's own. If neither states one, it is read from the training rows.
        options: More arguments for the engine, such as `{"n_members": 1}` or `{"draws": 500}`.

    Attributes:
        fit_ (Fit): The engine's own fit, for `summary()`, `validate` and `save`.
        log_density_scorer: For `scoring=`. Called with `(estimator, X, y)` and any `sample_weight`
            and `X_error`, it gives the mean log density of y, so higher is better. The estimator
            may be inside a pipeline, a search or a `TransformedTargetRegressor`.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> regressor = bm.MDNRegressor(bm.MDN(bm.RBF(3), bm.FixedGaussian(6)), random_state=0)
        >>> low, high = regressor.fit(X, y).predict_dist(X).interval(0.9)
        >>> low.shape
        (40,)
    """

    log_density_scorer = LogDensityScorer()

    def __init__(
        self,
        model: MDN | str | None = None,
        engine: str = "evidence",
        random_state: Any = None,
        *,
        target: Targets = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.engine = engine
        self.random_state = random_state
        self.target = target
        self.options = options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A model, target or options whose parts are set are copied, not changed.

        Args:
            **params: The constructor's, or parts of them, such as `model__kernels__n=3` and
                `options__n_members=1`.

        Returns:
            The estimator itself.
        """
        plain, nested = split_nested(params)
        super().set_params(**plain)
        for name, own in nested.items():
            if check_choice("The word before __", name, ("model", "target", "options")) == "model":
                self.model = changed(self._model(), own, name)
            elif name == "target":
                self.target = changed(self.target, own, name)
            else:
                self.options = {**(self.options or {}), **own}
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model with the chosen engine.

        Args:
            X: Inputs, (rows, inputs). A DataFrame may hold categories, dates and gaps. An array
                must be numeric, with NaN for gaps.
            y: Targets, (rows,) or (rows, targets), or `Censored` ones.
            sample_weight: How many times each row counts, (rows,). These are counts, so they must
                not be scaled to add up to 1.

        Returns:
            The estimator itself.
        """
        engine = ENGINES[check_choice("engine", self.engine, ENGINES)].fit
        model, options = self._model(), self._options(engine)
        if self.target is not None:
            model = replace(model, target=self.target)
        if y is None:
            raise ValueError("MDNRegressor requires y to be passed, but the target y is None.")
        X, y = self._inputs(X, reset=True), as_pandas(y)
        if not isinstance(y, pd.Series | pd.DataFrame | Censored):
            y = check_array(y, ensure_2d=False, input_name="y", estimator=self)
        self.fit_ = engine(model, X, y, sample_weight=sample_weight, seed=self._seed(), **options)
        self.target_shape_ = y.shape[1:]
        return self

    def predict_dist(self, X: Any, *, X_error: Any = None) -> Density:
        """Predict the target's whole density.

        After a pipeline, call `pipeline[-1].predict_dist(pipeline[:-1].transform(X))`.

        Args:
            X: Inputs, (rows, inputs), with the columns in their training order.
            X_error: Standard deviations of independent Gaussian errors in X: one for all, one for
                each input, one for each cell, or a dict by name.

        Returns:
            One density for each row.
        """
        check_is_fitted(self, "fit_")
        return self.fit_.predict(self._inputs(X, reset=False), X_error=X_error)

    def predict(self, X: Any, *, X_error: Any = None) -> Array:
        """Predict the conditional mean, which may fall between two peaks.

        Args:
            X: Inputs, (rows, inputs), with the columns in their training order.
            X_error: As for `predict_dist`.

        Returns:
            The means, (rows,) or (rows, targets), as the training y was.
        """
        means = self.predict_dist(X, X_error=X_error).mean()
        return means.reshape(len(means), *self.target_shape_)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, X_error: Any = None) -> float:
        """Score the conditional mean by R².

        For an angle, R² is one minus the ratio of the mean 1 − cos(error) to the circular variance.
        `Censored` targets have no errors to square, so they get `log_density_scorer`'s score.

        Args:
            X: Inputs, (rows, inputs).
            y: Their targets.
            sample_weight: How many times each row counts, (rows,).
            X_error: As for `predict_dist`.

        Returns:
            R², which is at most 1; or the mean log likelihood of `Censored` targets.
        """
        if isinstance(y, Censored):
            return self.log_density_scorer(self, X, y, sample_weight, X_error)
        means, family = self.predict(X, X_error=X_error), self.fit_.problem.family
        sample_weight = as_sample_weight(sample_weight, len(means))
        if not isinstance(family, CircularFamily):
            return float(r2_score(y, means, sample_weight=sample_weight))
        true, found = np.exp(2j * np.pi / family.period * np.c_[y, means].T)
        error = 1 - np.average((true / found).real, weights=sample_weight)
        return float(1 - error / (1 - abs(np.average(true, weights=sample_weight))))

    def _inputs(self, X: Any, reset: bool) -> Any:
        if isinstance(X := as_pandas(X), pd.DataFrame):  # whose dtypes the model reads for itself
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
