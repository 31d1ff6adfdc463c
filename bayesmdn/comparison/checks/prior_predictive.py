"""`check_prior`: could the prior have produced targets like these?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import check_count, check_seed
from bayesmdn._core.limits import check_stored_draws
from bayesmdn._core.types import Array
from bayesmdn.comparison.compared_rows import spaced
from bayesmdn.distributions import Density
from bayesmdn.model import MDN, Problem, as_problem
from bayesmdn.model.outputs import WeightDraws
from bayesmdn.model.summary import Summary, table_text

LEVELS = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False, repr=False)
class PriorCheck:
    """The data beside data sets simulated from the prior, as `check_prior` found them.

    Attributes:
        table: By statistic: `observed`; `low`, `median` and `high`, the 2.5, 50 and 97.5% points
            over the simulated data sets; `p`, two-sided; and whether it is `inside` that range.
        levels: The probabilities 0, 0.01, ..., 1.
        observed: For each target, its quantiles at `levels`. Classes count by their position.
        simulated: The same for each simulated data set, (draws, levels).

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> check = bm.check_prior(bm.MDN(bm.Linear(), bm.FixedGaussian(4)), X, y, draws=20)
        >>> check.simulated["y"].shape
        (20, 101)
    """

    table: pd.DataFrame
    levels: Array
    observed: dict[str, Array]
    simulated: dict[str, Array]

    def __repr__(self) -> str:
        return self.summary()

    def summary(self) -> Summary:
        """Describe the table.

        Returns:
            Text, which prints as it is.
        """
        return Summary(f"The data against the prior's simulations\n{table_text(self.table)}")


def _neighbours(x: Array) -> Array:
    """Each row's nearest other row."""
    from scipy.spatial import KDTree

    nearest = KDTree(x).query(x, k=2)[1]
    return np.where(nearest[:, 0] == np.arange(len(x)), nearest[:, 1], nearest[:, 0])


def _statistics(values: Array, density: Density, neighbours: Array) -> dict[str, float]:
    """Of one data set's targets, (rows, targets), with classes by position."""
    names = density.target_names
    if density.classes is not None:
        points = (values == np.arange(len(density.classes))).astype(float)
        found = {f"share of {c}": s for c, s in zip(density.classes.tolist(), points.mean(axis=0))}
    elif density.period is not None:
        angles = 2 * np.pi * values[:, 0] / density.period
        points = np.column_stack([np.cos(angles), np.sin(angles)])
        cosine, sine = points.mean(axis=0)
        found = {"mean cosine": cosine, "mean sine": sine, "concentration": np.hypot(cosine, sine)}
    else:
        points, found = (values - values.mean(axis=0)) / values.std(axis=0), {}
        for name, column, scaled in zip(names, values.T, points.T):
            found[f"mean of {name}"], found[f"sd of {name}"] = column.mean(), column.std()
            found[f"skewness of {name}"] = np.mean(scaled**3)
            found[f"kurtosis of {name}"] = np.mean(scaled**4)
    # Near 0 if the inputs say nothing of the target, and near 1 if they settle it.
    gaps, variance = np.mean((points - points[neighbours]) ** 2), 2 * points.var(axis=0).mean()
    return found | {"dependence on inputs": 1 - gaps / variance if variance else 0.0}


def _table(observed: pd.Series, simulated: pd.DataFrame) -> pd.DataFrame:
    table = simulated.quantile([0.025, 0.5, 0.975]).set_axis(["low", "median", "high"]).T
    table.insert(0, "observed", observed)
    rarer = np.minimum((simulated <= observed).sum(), (simulated >= observed).sum())
    table["p"] = np.minimum(1, 2 * (rarer + 1) / (len(simulated) + 1))
    table["inside"] = observed.between(table["low"], table["high"])
    return table.rename_axis("statistic")


def simulate(problem: Problem, w: Array, x: Array, rng: np.random.Generator) -> Array:
    """One target for each encoded input, from the network with these weights."""
    z = problem.network.outputs(w, problem.network.features(x))
    return problem.draw_targets(problem.kernels, z, rng)


def check_prior(
    model: MDN | Problem,
    X: Any = None,
    y: Any = None,
    *,
    draws: int = 200,
    max_rows: int = 1000,
    sample_weight: Any = None,
    seed: int = 0,
) -> PriorCheck:
    """Set the training targets beside data sets simulated from the prior at the same inputs.

    Real targets get four moments, directions their mean cosine, mean sine and concentration, and
    classes their fractions. All get `dependence on inputs`, the correlation between a row's target
    and its nearest neighbour's. A model takes its location and scale from the data, so shape and
    dependence say more than the mean does.

    Args:
        model: An `MDN`, or a `Problem`, which brings its own rows.
        X: Inputs, (rows, inputs).
        y: Targets, (rows,) or (rows, targets).
        draws: How many data sets to simulate.
        max_rows: The most rows to use, evenly spaced.
        sample_weight: The rows' weights, (rows,), for settling the model. In the statistics each
            row of positive weight counts once.
        seed: Fixes all that is random.

    Returns:
        The statistics of the data and of the simulations. `plots.plot_prior_check` draws them.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> check = bm.check_prior(bm.MDN(bm.Linear(), bm.FixedGaussian(4)), X, y, draws=20)
        >>> list(check.table.index)
        ['mean of y', 'sd of y', 'skewness of y', 'kurtosis of y', 'dependence on inputs']
    """
    problem = as_problem(model, X, y, sample_weight, check_seed(seed))
    rows = spaced(len(problem.rows.x), check_count("max_rows", max_rows, minimum=2))
    count, rng = len(rows), np.random.default_rng([seed, 1])
    check_stored_draws(check_count("draws", draws, minimum=2), count * problem.rows.y.shape[1])
    x, weights = problem.rows.x[rows], problem.sample_prior(draws, seed=seed).weights
    density = problem.density(x[:1], [WeightDraws(problem.network, weights[:1])])

    sets = [problem.rows.y[rows], *(simulate(problem, w, x, rng) for w in weights)]
    if density.classes is not None:
        sets = [pd.Index(density.classes).get_indexer(labels.ravel()) for labels in sets]
    values = np.array([each.reshape(count, -1) for each in sets], dtype=float)
    neighbours = _neighbours(x)
    statistics = pd.DataFrame([_statistics(each, density, neighbours) for each in values])
    quantiles = np.quantile(values, LEVELS, axis=1, method="inverted_cdf").T
    return PriorCheck(
        _table(statistics.iloc[0], statistics.iloc[1:]),
        LEVELS,
        {name: each[0] for name, each in zip(density.target_names, quantiles)},
        {name: each[1:] for name, each in zip(density.target_names, quantiles)},
    )
