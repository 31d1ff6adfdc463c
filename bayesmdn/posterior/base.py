"""The interface between the engines and everything that uses their results."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from bayesmdn._core.arguments import check_choice
from bayesmdn._core.types import Array
from bayesmdn.distributions import Density
from bayesmdn.model import Problem
from bayesmdn.model.summary import Summary
from bayesmdn.posterior.draws import Draws
from bayesmdn.posterior.gaussian import GaussianPosterior

Posterior = tuple[GaussianPosterior, ...] | Draws  # an equal mixture of either
Predictor = Callable[..., Density]  # of X, and any `X_error`


@runtime_checkable
class Fit(Protocol):
    """The result of any engine. A class that inherits from it gets the methods with a body.

    Attributes:
        problem: The model, settled on its training data.
        stop_reason: A short word for why the engine stopped.
        seconds: CPU time, or 0 if it is not known.
        seed: The engine's, or None if it is not known.

    Example:
        >>> import bayesmdn as bm
        >>> fit = bm.fit_ml(bm.MDN(bm.Linear(), bm.Gaussian(1)), *bm.datasets.s_curve(50))
        >>> isinstance(fit, bm.Fit), fit.posterior.weights.shape
        (True, (1, 1, 4))
    """

    problem: Problem

    if TYPE_CHECKING:  # read-only, so that a field and a property both fulfil them

        @property
        def stop_reason(self) -> str: ...
        @property
        def seconds(self) -> float: ...
        @property
        def seed(self) -> int | None: ...

    @property
    def posterior(self) -> Posterior:
        """What `predict` averages over: Gaussians over the weights, or draws of them."""

    @property
    def converged(self) -> bool:
        """Whether more work would change nothing that matters."""

    def summary(self) -> Summary:
        """Describe the model and the result.

        Returns:
            Text, which prints as it is.
        """

    def predict(self, X: Any, *, X_error: Any = None) -> Density:
        """Predict the target's density.

        Args:
            X: Inputs like the training ones, (rows, inputs).
            X_error: Standard deviations of independent Gaussian errors in X, in its own units: one
                number, one for each column or each cell, or a dict or table by name.

        Returns:
            One density for each row.
        """

    def predictors(self) -> dict[str, Predictor]:
        """List the ways in which this fit can predict.

        Returns:
            A function of X under each name, with the one that `predict` uses first.
        """
        return {"fit": self.predict}

    def outside(self, X: Any) -> Array:
        """Find the rows that are unlike the training inputs, where a prediction is a guess.

        Args:
            X: Inputs like the training ones, (rows, inputs).

        Returns:
            Booleans, (rows,).
        """
        return self.problem.outside(X)

    def facts(self) -> dict[str, Any]:
        """Give the fit's scalars.

        Returns:
            Plain values by name, fit for JSON.
        """
        stop = {"converged": self.converged, "stop_reason": self.stop_reason}
        return stop | {"seconds": self.seconds, "seed": self.seed}


def check_fit(name: str, value: object, expected: str = "a fit") -> Fit:
    """Return `value` if it is a fit."""
    if not isinstance(value, Fit):
        raise ValueError(f"{name} must be {expected}; got {type(value).__name__}.")
    return value


def predictor(fit: Fit, method: str | None, argument: str = "method") -> Predictor:
    """One of the fit's `predictors`, or by default `predict`."""
    named = fit.predictors()
    if method is not None and len(named) == 1:
        raise ValueError(f"{argument} chooses among an evidence fit's outputs; this fit has one.")
    return fit.predict if method is None else named[check_choice(argument, method, named)]
