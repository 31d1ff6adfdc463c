"""A problem as a PyMC model, built from the same forward formulas that NumPy evaluates."""

from typing import Any

import numpy as np

from bayesmdn._core.arguments import check_flag
from bayesmdn._core.namespace import Tensor
from bayesmdn._core.types import Array
from bayesmdn.arviz_compat import quiet_import
from bayesmdn.data.targets import as_sample_weight
from bayesmdn.model import Problem
from bayesmdn.model.variables import Variables


def to_pymc(
    problem: Problem, *, name: str | None = None, X: Tensor = None, centred: bool = False
) -> Any:
    """A problem as a `pm.Model`, which nests in the current model if there is one.

    The free variables are `log_alpha`, for the alphas that are not fixed, and `w_raw`, the
    weights in units of their prior standard deviations. `alpha` and `w` are computed from them,
    and `y` is observed. `pm.set_data` takes `X` and `y` in the user's units. A censored target
    adds the data `censoring`: how far each row's interval reaches below and above `y`.

    Args:
        problem: From `model.bind(X, y)` or a fit's `problem`. It must hold its rows.
        name: Puts "name::" before every variable and dim, so that models can sit side by side.
        X: A tensor to use for the inputs, in their own units: (rows, inputs), or (rows,).
        centred: Whether `w` itself is free, in place of `w_raw`.

    Returns:
        The model. With `centred=True` its log density is `problem.log_posterior`.

    Example:
        >>> import bayesmdn as bm
        >>> problem = bm.MDN(bm.Linear(), bm.Gaussian(1)).bind(*bm.datasets.s_curve(20))
        >>> [variable.name for variable in bm.to_pymc(problem, name="line").basic_RVs]
        ['line::log_alpha', 'line::w_raw', 'line::y']
    """
    variables = _variables(problem)
    check_flag("centred", centred)
    if name is not None and not (isinstance(name, str) and name):
        raise ValueError(f"name must be some text, or None; got {name!r}.")
    if problem.prior.free_names:
        problem.prior.proper_hyperprior()
    arrays = variables.training()

    with quiet_import():
        import pymc as pm

        from bayesmdn.mcmc import pymc_variables

    data = {} if X is None else {"X": _as_inputs(X, arrays.pop("X").shape)}
    with pymc_variables.Model(name or "") as model:
        dims = {key: tuple(map(model.name_for, own)) for key, own in variables.dims.items()}
        model.add_coords({model.name_for(dim): own for dim, own in variables.coords.items()})
        for key, values in arrays.items():
            data[key] = pm.Data(
                pymc_variables.OBSERVED if key == "y" else key, values, dims=dims[key]
            )
        w = pymc_variables.weights(problem.prior, dims, centred)
        pymc_variables.targets(variables, dims, w, data)
    return model


def pymc_data(
    problem: Problem, X: Any, y: Any = None, *, sample_weight: Any = None
) -> dict[str, Array]:
    """New rows as `pm.set_data` takes them for `to_pymc(problem)`.

    Args:
        problem: The model's problem.
        X: Inputs as `predict` takes them, with any categories, dates and gaps.
        y: Their targets or class labels. Without them `y` is zeros, which suits prediction.
        sample_weight: For a problem with weighted rows; ones by default.

    Returns:
        Arrays by the names of the model's data.

    Example:
        >>> import bayesmdn as bm
        >>> from bayesmdn.mcmc.pymc_model import pymc_data
        >>> problem = bm.MDN(bm.Linear(), bm.Categorical()).bind([0, 1, 2, 3], ["a", "b", "a", "b"])
        >>> pymc_data(problem, [1.5], ["b"])
        {'X': array([[1.5]]), 'y': array([1])}
    """
    variables = _variables(problem)
    inputs, training = variables.inputs(X), problem.rows.y
    targets = np.zeros_like(variables.targets(training[:1])).repeat(len(inputs), axis=0)
    ends = None
    if y is not None:
        values, ends = problem.read_targets(y, len(inputs))
        targets = variables.targets(values)
    data, weights = {"X": inputs, "y": targets}, as_sample_weight(sample_weight, len(inputs))
    if problem.rows.ends is not None:
        data["censoring"] = np.zeros((len(inputs), 2)) if ends is None else np.abs(ends - values)
    elif ends is not None:
        raise ValueError("Censored targets need a problem that was bound to censored ones.")
    if problem.rows.weights is not None:
        data["sample_weight"] = np.ones(len(inputs)) if weights is None else weights
    elif weights is not None:
        raise ValueError("sample_weight needs a problem that was bound with a sample_weight.")
    return data


def _variables(problem: Any) -> Variables:
    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be a Problem, from model.bind(X, y); got {problem!r}.")
    return Variables(problem)


def _as_inputs(X: Tensor, shape: tuple[int, ...]) -> Tensor:
    import pytensor.tensor as pt

    if not isinstance(X, pt.TensorVariable):
        raise ValueError(
            f"X must be a tensor, such as a PyMC variable; got {type(X).__name__}. "
            "For other rows, call pm.set_data on the model."
        )
    inputs = X[:, None] if X.ndim == 1 else X
    known = inputs.type.shape
    if len(known) != 2 or any(size not in (None, own) for size, own in zip(known, shape)):
        raise ValueError(f"X must have the shape {shape}, (rows, inputs); got {X.type.shape}.")
    # Otherwise one column would broadcast silently over several.
    return pt.specify_shape(inputs, (None, shape[1]))
