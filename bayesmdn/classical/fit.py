"""The result of a fit that gives one vector of weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.types import Array
from bayesmdn.distributions import Density
from bayesmdn.model import Problem
from bayesmdn.model.summary import Summary, describe_problem
from bayesmdn.model.uncertain_inputs import with_input_errors
from bayesmdn.posterior import Draws, Fit


@dataclass(frozen=True, eq=False, repr=False)
class MLFit(Fit):
    """The result of `fit_ml`. Its predictions carry no uncertainty about the weights.

    Like any `Fit`, it can be saved, scored, and compared with MCMC.

    Attributes:
        problem: The model, settled on its training data.
        weights: The fitted weights, (n_weights,).
        method: The trainer that was used.
        history: A row for the start and one for each step: `cost`, which the trainer lowers, and
            the mean negative log likelihood of the `training` rows and of any `validation` rows.
        stop_reason: "plateau" if the cost or the validation error stopped falling, and otherwise
            "max_steps".
        seconds: CPU time.
        decay: The weight decay that was used.
        seed: The fitter's, or None if it is not known.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> fit = bm.fit_ml(bm.MDN(bm.Linear(), bm.Gaussian(1)), X, y)
        >>> fit.weights.shape, list(fit.history)
        ((4,), ['cost', 'training'])
    """

    problem: Problem
    weights: Array
    method: str
    history: pd.DataFrame
    stop_reason: str
    seconds: float
    decay: float = 0.0
    seed: int | None = None

    def __repr__(self) -> str:
        return f"<MLFit: {self.problem.n_weights} weights, by {self.method}>"

    @property
    def converged(self) -> bool:
        """Whether the fit stopped because more steps would gain nothing, and not at a limit."""
        return self.stop_reason == "plateau"

    def predict(self, X: Any, *, X_error: Any = None) -> Density:
        """Predict the target's density at the fitted weights.

        Args:
            X: Inputs like the training ones, (rows, inputs).
            X_error: Standard deviations of independent Gaussian errors in X, in its own units: one
                number, one for each column or each cell, or a dict or table by name.

        Returns:
            One density for each row.
        """
        return with_input_errors(self.problem.predict(self.weights, X), self.problem, X, X_error)

    @property
    def posterior(self) -> Draws:
        """`weights`, as one draw."""
        return Draws(self.weights[None, None], np.empty((1, 1, 0)), {})

    def summary(self) -> Summary:
        """Describe the model, the trainer and where it stopped.

        Returns:
            Text, which prints as it is.
        """
        history, state = self.history, "converged" if self.converged else "NOT converged"
        validated = "validation" in history
        kept = int(history["validation"].argmin()) if validated else len(history) - 1
        lines = [
            *describe_problem("Point fit", self.problem),
            f"method {self.method}, weight decay {self.decay:.3g}, in place of the prior; "
            f"{state} after {len(history) - 1} steps ({self.stop_reason}); "
            f"{self.seconds:.1f} s of CPU time",
            f"mean negative log likelihood {history['training'].iloc[kept]:.4g} in training",
        ]
        if validated:
            nll = history["validation"].iloc[kept]
            lines.append(f"early stopping kept step {kept}, with {nll:.4g} in validation")
        return Summary("\n".join(lines))
