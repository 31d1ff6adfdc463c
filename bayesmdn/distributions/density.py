"""The predictive distribution that every fit returns."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesmdn._core.arguments import DataWarning, check_count, check_probability, check_seed
from bayesmdn._core.types import Array
from bayesmdn.data.cells import name_rows
from bayesmdn.data.columns import has_names
from bayesmdn.distributions.batches import widen
from bayesmdn.distributions.chunks import Chunks
from bayesmdn.distributions.impossible import find_impossible
from bayesmdn.distributions.reduction import MOST_COMPONENTS, small_mixture
from bayesmdn.distributions.source import Conditioned, Selection, Source
from bayesmdn.distributions.targets import one_per_row, read_numbers
from bayesmdn.targets import Transform

MAX_VALUES = 10**8  # in one result: 800 MB


class VarianceSplit(NamedTuple):
    """What `Density.variance_split` returns.

    Attributes:
        noise: The variance that would remain if the weights were known, (n[, D]).
        weights: The posterior variance of the conditional mean, (n[, D]).
    """

    noise: Array
    weights: Array


class Components(NamedTuple):
    """What `Density.components` returns: for each row, a mixture of normals for the latent value.

    Each normal is truncated to `transform.window`, and `transform.to_target` gives the target.

    Attributes:
        weights: From large to small, (n, k). A row that needs fewer than k ends in zeros.
        locations: The normals' means, (n, k).
        scales: Their standard deviations, (n, k).
        transform: The target's bounds, atoms, lattice and map.
    """

    weights: Array
    locations: Array
    scales: Array
    transform: Transform


class Density:
    """The predictive distributions p(y | x) of n rows, in the target's own units.

    Every fit's `predict` returns one. It is lazy, and works through the rows in chunks. Apart
    from random draws, a row's result does not depend on the other rows. In the shapes of its
    members, [D] is the last axis that a vector of D targets adds.

    A `y` is an array, list, Series or DataFrame with a value for each row, or one value for all.
    Rows go by position, and a DataFrame's columns by name.

    - For a vector, densities, modes and draws are joint. The rest describes each marginal.
    - For an angle, any turn is accepted, and results lie in [0, period).
    - For classes, values are labels. What needs an order or a distance raises `ValueError`.

    Attributes:
        source: Builds the mixtures of any rows. It is for the library's own use.
        chunks: Goes through those mixtures in bounded memory. It too is internal.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(100)
        >>> fit = bm.fit_evidence(bm.MDN(bm.RBF(4), bm.FixedGaussian(8)), X, y)
        >>> density = fit.predict(X[:5])
        >>> density
        Density(rows=5, targets=['y'])
        >>> density.logpdf(y[:5]).shape, density.modes(3).shape
        ((5,), (5, 3))
    """

    def __init__(self, source: Source) -> None:
        if source.n_rows == 0:
            raise ValueError("The density would have no rows; select or predict at least one.")
        self.source = source
        self.chunks = Chunks(source)

    def __len__(self) -> int:
        """The number of rows, n."""
        return self.source.n_rows

    def __repr__(self) -> str:
        return f"Density(rows={len(self)}, targets={list(self.target_names)})"

    def __getitem__(self, rows: Any) -> Density:
        """Select rows.

        Args:
            rows: Positions: an int, a slice, a Boolean mask or indices, which may repeat.

        Returns:
            The density of those rows.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([1, 0, 0, 0], [0, 5])  # N(0, 1) and N(5, 1)
            >>> density[[1, 1, 0]].mean()
            array([5., 5., 0.])
        """
        if not isinstance(rows, slice):
            rows = np.asarray(rows) if np.size(rows) else slice(0)
        chosen = np.atleast_1d(np.arange(len(self))[rows])
        if chosen.ndim != 1:
            raise ValueError(f"rows has shape {np.shape(rows)}; pass a flat mask or indices.")
        part = Density(Selection(self.source, chosen))
        part.chunks.example = self.chunks.example
        if self.chunks.whole is not None and len(chosen) <= len(self):
            part.chunks.whole = self.chunks.whole.take(chosen)
        return part

    @property
    def target_names(self) -> tuple[str, ...]:
        """The D names of the training targets: their own, or "y", or "y0", "y1" and so on."""
        return self.source.target_names

    @property
    def n_targets(self) -> int:
        """D, which is 1 for a number, an angle or a class."""
        return len(self.target_names)

    @property
    def resolution(self) -> Array:
        """The rounding step of each target, 0 if none: (D,)."""
        return self.source.resolution

    @property
    def transforms(self) -> tuple[Transform, ...]:
        """Each real target's bounds, atoms, lattice and map; empty for angles and classes."""
        return self.chunks.example.transforms

    @property
    def period(self) -> float | None:
        """The period of a circular target, and None for any other."""
        return getattr(self.chunks.example, "period", None)

    @property
    def classes(self) -> Array | None:
        """The labels, in the order of `mixing`'s columns; None unless the target is categorical."""
        return getattr(self.chunks.example, "classes", None)

    def marginal(self, j: int | str | Sequence[int | str]) -> Density:
        """Integrate out the other targets.

        Args:
            j: A target's position or name, or a list of them for their joint density.

        Returns:
            The density, with the targets in that order. That of one target has no axis [D].

        Example:
            >>> import bayesmdn as bm
            >>> X, wind = bm.datasets.wind_jfk_2d()
            >>> problem = bm.MDN(bm.Linear(), bm.Gaussian(1)).bind(X, wind)
            >>> density = problem.predict([0] * problem.n_weights, X[:3])
            >>> density.mean().shape, density.marginal("u_next").mean().shape
            ((3, 2), (3,))
        """
        chosen = self._positions([j] if np.ndim(j) == 0 else j, "j")
        if not self.chunks.event_shape:
            return self
        target = chosen if len(chosen) > 1 else chosen[0]
        part = Density(Selection(self.source, np.arange(len(self)), target))
        if self.chunks.whole is not None:
            part.chunks.whole = self.chunks.whole.marginal(target)
        return part

    def condition(self, given: Any) -> Density:
        """The density of the other targets, where some are known.

        Args:
            given: A dict or table of the known targets, by name or position. Each has a value
                for each row, or one for all.

        Returns:
            The others' density, in their order. It has no `variance_split` and no `mixing`.

        Example:
            >>> import bayesmdn as bm
            >>> X, wind = bm.datasets.wind_jfk_2d()
            >>> problem = bm.MDN(bm.Linear(), bm.Gaussian(1)).bind(X, wind)
            >>> density = problem.predict([0] * problem.n_weights, X[:3])
            >>> density.condition({"u_next": 2.0})
            Density(rows=3, targets=['v_next'])
        """
        if not has_names(given) or isinstance(given, pd.Series):
            raise ValueError(f"given must be a dict, such as {{{self.target_names[0]!r}: 1.5}}.")
        keys = list(getattr(given, "columns", given))
        known = self._positions(keys, "given")
        rest = [j for j in range(self.n_targets) if j not in known]
        if not rest:
            raise ValueError("given names every target, which leaves none to have a density.")
        names = [self.target_names[j] for j in known]
        columns = (read_numbers(given[key], name) for key, name in zip(keys, names))
        values = np.column_stack([one_per_row(c, n, len(self), ()) for c, n in zip(columns, names)])
        _, reasons = find_impossible(values, values, [self.transforms[j] for j in known], names)
        if reasons:
            raise ValueError(reasons)
        target, rows = rest if len(rest) > 1 else rest[0], np.arange(len(self))
        return Density(Conditioned(self.source, rows, target, given=known, values=values))

    def _positions(self, targets: Any, argument: str) -> list[int]:
        names, found = self.target_names, []
        for j in targets:
            place = names.index(j) if isinstance(j, str) and j in names else j
            if not isinstance(place, int | np.integer) or not -len(names) <= place < len(names):
                raise ValueError(
                    f"{argument} has {j!r}, which is no target; use positions or {list(names)}."
                )
            found.append(int(place) % len(names))
        if not 0 < len(set(found)) == len(found):
            raise ValueError(f"{argument} must name at least one target, and none twice.")
        return found

    def logpdf(self, y: Any) -> Array:
        """The log density, log p(y | x), per unit of the target.

        It is the log probability of a class, a count, an atom or a `Censored` interval. For any
        other rounded target, it is the log of its cell's probability over the step. An impossible
        value gives -inf, with a `DataWarning` if the fit only guessed that it is impossible.

        Args:
            y: Targets (n[, D]), or one for all rows. They may be `Censored`.

        Returns:
            Natural logarithms, (n,). They stay accurate far into the tails.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([1, 0, 0, 0], [0, 5])  # N(0, 1) and N(5, 1)
            >>> density.logpdf([0, 7]).round(3)
            array([-0.919, -2.919])
        """
        ends = self.chunks.observed(y)
        guessed = any(transform.guessed for transform in self.transforms)
        if guessed and (reasons := self.chunks.impossible(*ends)[1]):
            warnings.warn(reasons, DataWarning, stacklevel=2)
        return self.chunks.log_likelihoods(*ends)

    def pdf(self, y: Any) -> Array:
        """The density p(y | x), which is `exp(logpdf(y))`.

        Args:
            y: Targets (n[, D]), or one for all rows.

        Returns:
            Each row's density at its own target, (n,).

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([1, 0, 0, 0], [0, 5])  # N(0, 1) and N(5, 1)
            >>> density.pdf([0, 7]).round(3)
            array([0.399, 0.054])
        """
        return np.exp(self.logpdf(y))

    def pdf_grid(self, grid: Any) -> Array:
        """Every row's density at every one of some points.

        Args:
            grid: The points, (g[, D]).

        Returns:
            Densities (n, g). A large prediction's are interpolated, to about four digits, unless
            its kernels have `fade=False`. More than 1e8 values are refused.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([1, 0, 0, 0], [0, 5])  # N(0, 1) and N(5, 1)
            >>> density.pdf_grid([0, 1, 5]).round(2)
            array([[0.4 , 0.24, 0.  ],
                   [0.  , 0.  , 0.4 ]])
        """
        if self.source.has_exact_grids:
            return np.exp(self.logpdf_grid(grid))
        points = self.chunks.points(grid)
        self._check_size("grid", len(points))
        return self.chunks.map(
            lambda mixture: mixture.pdf_grid(points), extra_floats=4 * len(points)
        )

    def logpdf_grid(self, grid: Any) -> Array:
        """Every row's `logpdf` at every one of some points, as a sampler of one row's needs.

        Args:
            grid: The points, (g[, D]).

        Returns:
            Log densities (n, g), exact and accurate far into the tails.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([1, 0, 0, 0], [0])  # N(0, 1)
            >>> density.logpdf_grid([0, 100]).round().tolist()
            [[-1.0, -5001.0]]
        """
        points = self.chunks.points(grid)
        self._check_size("grid", len(points))
        return self.chunks.map(lambda m: m.log_on(points[None]), extra_floats=8 * len(points))

    def cdf(self, y: Any) -> Array:
        """The distribution function, P(Y ≤ y | x).

        Args:
            y: Targets (n[, D]), or one for all rows. Real ones may be infinite.

        Returns:
            Probabilities (n[, D]). On a circle they count from 0, so `cdf(period)` is 0.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([1, 0, 0, 0], [0, 5])  # N(0, 1) and N(5, 1)
            >>> density.cdf([0, 6]).round(3)
            array([0.5  , 0.841])
        """
        y = self.chunks.targets(y, infinite=True)
        return self.chunks.map(lambda mixture, y: mixture.cdf(y), y)

    def prob(self, low: Any, high: Any) -> Array:
        """The probability of a range, P(low < Y ≤ high | x).

        Args:
            low: The lower ends (n[, D]), or one for all rows. Real ones may be infinite.
            high: The upper ends. In degrees, `prob(350, 10)` wraps and `prob(0, 360)` is 1.

        Returns:
            Probabilities (n[, D]), accurate in the upper tail too, where `1 - cdf` is not.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([1, 0, 0, 0], [0, 5])  # N(0, 1) and N(5, 1)
            >>> density.prob(-1, 1).round(3)
            array([0.683, 0.   ])
        """
        low = self.chunks.targets(low, "low", infinite=True)
        high = self.chunks.targets(high, "high", infinite=True)
        return self.chunks.map(lambda mixture, low, high: mixture.prob(low, high), low, high)

    def ppf(self, q: Any) -> Array:
        """Quantiles: the y at which `cdf(y)` is q.

        Args:
            q: A probability from 0 to 1, or a sequence of them.

        Returns:
            (n[, D]) for one probability, and (n, len(q)[, D]) for a sequence.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([1, 0, 0, 0], [0, 5])  # N(0, 1) and N(5, 1)
            >>> density.ppf([0.025, 0.975]).round(2)
            array([[-1.96,  1.96],
                   [ 3.04,  6.96]])
        """
        levels = read_numbers(q, "q")
        if levels.ndim > 1 or levels.size == 0 or ((levels < 0) | (levels > 1)).any():
            raise ValueError(f"q is {q!r}; pass a probability from 0 to 1, or a flat list of them.")
        self._check_size("q", levels.size * self.n_targets)
        flat = np.atleast_1d(levels)
        quantiles = self.chunks.map(lambda mixture: mixture.ppf(flat), extra_floats=30 * flat.size)
        return quantiles if levels.ndim else quantiles[:, 0]

    def interval(self, p: float) -> tuple[Array, Array]:
        """The equal-tailed prediction interval, from the quantile (1 - p) / 2 to (1 + p) / 2.

        With several modes it also covers the gaps between them; see `hdr`.

        Args:
            p: The probability inside the interval, between 0 and 1.

        Returns:
            `low, high`, each (n[, D]). On a circle the tails meet opposite the mean, and
            `low > high` where the arc crosses 0.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([1, 0, 0, 0], [0, 5])  # N(0, 1) and N(5, 1)
            >>> low, high = density.interval(0.95)
            >>> low.round(2), high.round(2)
            (array([-1.96,  3.04]), array([1.96, 6.96]))
        """
        check_probability("p", p)
        ends = self.chunks.map(lambda mixture: mixture.interval(p))
        return ends[:, 0], ends[:, 1]

    def hdr(self, p: float) -> Array:
        """The highest-density region {y : p(y | x) > c}, with c such that it holds the mass p.

        Args:
            p: The probability inside the region, between 0 and 1.

        Returns:
            The low and high ends of up to k disjoint intervals, (n, k, 2[, D]), padded with NaN.
            An arc that crosses 0 has `low > high`.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(bias=False), bm.Gaussian(2), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([0, 1, 2, 9, 0, 0], [1])  # 0.27 N(2, 1) + 0.73 N(9, 1)
            >>> density.hdr(0.9).round(1)
            array([[[ 0.7,  3.3],
                    [ 7.1, 10.9]]])
        """
        check_probability("p", p)
        return np.concatenate(widen(list(self.chunks.each(lambda mixture: mixture.hdr(p)))))

    def hdr_level(self, y: Any) -> Array:
        """The mass of the smallest highest-density region that holds y, joint for a vector.

        It is uniform over rows that are calibrated, so `hdr_level(y) <= p` has the mean p.

        Args:
            y: Real targets (n[, D]), or one for all rows.

        Returns:
            Probabilities (n,), from 512 quasi-random draws. Half of the mass that ties counts.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([1, 0, 0, 0], [0, 5])  # N(0, 1) and N(5, 1)
            >>> density.hdr_level([1, 7.5]).round(2)
            array([0.68, 0.99])
        """
        y = self.chunks.targets(y)
        return self.chunks.map(lambda mixture, y: mixture.hdr_level(y), y, extra_floats=20_000)

    def span(self) -> tuple[Any, Any]:
        """One range for plotting all the rows.

        Returns:
            `low, high`, numbers or (D,), that hold at least 99.8% of every row's mass. For an
            angle, 0 and the period.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([1, 0, 0, 0], [0, 5])  # N(0, 1) and N(5, 1)
            >>> [round(float(end), 2) for end in density.span()]
            [-3.09, 8.09]
        """
        ends = self.chunks.map(lambda mixture: mixture.span())
        return ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)

    def mean(self) -> Array:
        """The predictive mean, E[Y | x]. Between two modes it may be an unlikely value.

        Returns:
            (n[, D]). On a circle, the mean direction: the argument of E[exp(iY)], Y in radians.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(bias=False), bm.Gaussian(2), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([0, 1, 2, 9, 0, 0], [1])  # 0.27 N(2, 1) + 0.73 N(9, 1)
            >>> density.mean().round(2)
            array([7.12])
        """
        return self._moments[:, 0].copy()

    def std(self) -> Array:
        """The predictive standard deviation, from the noise and the weights together.

        Returns:
            (n[, D]). On a circle, sqrt(-2 log |E[exp(iY)]|), converted to the target's units.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(bias=False), bm.Gaussian(2), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([0, 1, 2, 9, 0, 0], [1])  # 0.27 N(2, 1) + 0.73 N(9, 1)
            >>> density.std().round(2)
            array([3.26])
        """
        return self._moments[:, 1].copy()

    @cached_property
    def _moments(self) -> Array:
        """Together, since under a map they come from one quadrature."""
        return self.chunks.map(lambda mixture: np.stack([mixture.mean(), mixture.std()], axis=1))

    def variance_split(self) -> VarianceSplit:
        """Split `std()**2` by the law of total variance over the weights w.

            Var[Y | x] = E_w Var[Y | x, w] + Var_w E[Y | x, w]

        Returns:
            `noise, weights`, each (n[, D]). `weights` is the second term, which more data would
            shrink. `noise` is the rest, and at least 0.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> draws = [[0, -2, 0, 0], [0, 2, 0, 0]]  # of the weights, for N(-2, 1) and N(2, 1)
            >>> problem.predict(draws, [0]).variance_split()
            VarianceSplit(noise=array([1.]), weights=array([4.]))
        """
        total = self.std() ** 2
        scatter = self.chunks.example.scatter
        weights = self.chunks.join(scatter(self.source.draw_means(r)) for r in self.chunks.rows())
        return VarianceSplit(np.maximum(total - weights, 0.0), weights)

    def modes(self, k: int = 1) -> Array:
        """The highest local maxima of the density, or the likeliest classes.

        Where kernels fade, a maximum under a millionth of the highest does not count.

        Args:
            k: How many to look for.

        Returns:
            Their places (n, k[, D]), highest first, and NaN where a row has fewer.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(bias=False), bm.Gaussian(2), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([0, 1, 2, 9, 0, 0], [1])  # 0.27 N(2, 1) + 0.73 N(9, 1)
            >>> density.modes(3).round(2)
            array([[ 9.,  2., nan]])
        """
        check_count("k", k)
        self._check_size("k", k * self.n_targets)
        return self.chunks.map(lambda mixture: mixture.modes_above(k, self.source.faintest_mode))

    def dominant(self) -> Array:
        """The centre of the kernel with the largest mixing coefficient (Bishop 1994).

        Where members or draws disagree, it is the one of their answers with the highest density.

        Returns:
            (n[, D]). For classes, the likeliest label.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(bias=False), bm.Gaussian(2), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([0, 1, 2, 9, 0, 0], [1])  # 0.27 N(2, 1) + 0.73 N(9, 1)
            >>> density.dominant()
            array([9.])
        """
        return self.chunks.join(map(self.source.dominant, self.chunks.rows()))

    def mixing(self) -> Array:
        """The mixing coefficients, averaged over the posterior, or the class probabilities.

        Adaptive kernels may swap roles between members or draws. Where they can, each draw's
        coefficients are sorted from large to small before they are averaged.

        Returns:
            (n, kernels), each row summing to 1. For classes the columns follow `classes`.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(bias=False), bm.Gaussian(2), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([0, 1, 2, 9, 0, 0], [1])  # 0.27 N(2, 1) + 0.73 N(9, 1)
            >>> density.mixing().round(2)
            array([[0.27, 0.73]])
        """
        return self.chunks.join(map(self.source.mixing, self.chunks.rows()))

    def components(self) -> Components:
        """A small mixture of normals for each row, to store or to pass to other programs.

        It is within 0.005 of the row's density in total variation, and has each tail's probability
        within a factor of 2, down to 1e-7. The target must be one real number.

        Returns:
            `weights, locations, scales`, each (n, k), and the `transform` that they are under.

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> draws = [[0, 3 * (draw % 2), 0, 0] for draw in range(100)]  # N(0, 1) and N(3, 1)
            >>> small = problem.predict(draws, [0]).components()
            >>> small.weights.round(1), abs(small.locations - 1.5).round(1)
            (array([[0.5, 0.5]]), array([[1.5, 1.5]]))
        """
        if self.chunks.event_shape or not self.transforms:
            raise ValueError(
                "components needs one real target, and this density is of a vector, an angle or "
                "classes. For one target of a vector, take density.marginal(j)."
            )
        parts = list(self.chunks.each(small_mixture))
        self._check_size("components", 3 * max(part.shape[1] for part in parts))
        weights, *others = np.concatenate(widen(parts)).transpose(2, 0, 1)
        if (lost := np.isnan(weights[:, 0])).any():
            raise ValueError(
                f"No {MOST_COMPONENTS} normals come near enough to the density in "
                f"{name_rows(lost)}. Store its pdf_grid or ppf instead."
            )
        locations, scales = (np.where(np.isnan(array), array[:, :1], array) for array in others)
        return Components(np.nan_to_num(weights), locations, scales, self.transforms[0])

    def sample(self, size: int = 1, *, seed: int = 0) -> Array:
        """Draw targets, independently for each row.

        Args:
            size: How many for each row.
            seed: The same seed gives the same draws.

        Returns:
            (size, n[, D]).

        Example:
            >>> import bayesmdn as bm
            >>> model = bm.MDN(bm.Linear(), bm.Gaussian(1), standardise=False)
            >>> problem = model.bind(*bm.datasets.s_curve())
            >>> density = problem.predict([1, 0, 0, 0], [0, 5])  # N(0, 1) and N(5, 1)
            >>> density.sample(1000, seed=1).shape
            (1000, 2)
        """
        check_count("size", size)
        check_seed(seed)
        self._check_size("size", size * self.n_targets)
        rng = np.random.default_rng(seed)
        extra = size * (self.n_targets + 2) ** 2
        draws = self.chunks.map(lambda m: m.sample(size, rng).swapaxes(0, 1), extra_floats=extra)
        return draws.swapaxes(0, 1)

    def _check_size(self, name: str, per_row: int) -> None:
        if len(self) * int(per_row) > MAX_VALUES:
            raise ValueError(
                f"{name} asks for {per_row:,} values for each of {len(self):,} rows, past the "
                f"limit of {MAX_VALUES:,} in all; ask for fewer, or work through density[rows]."
            )
