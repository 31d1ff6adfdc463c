"""Wind from a simulated scatterometer, after Hjorth (1999), section 4.2."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import bayesmdn as bm
from bayesmdn.descriptions import named_model
from bayesmdn.plots.style import BLUE, FAINT, GREEN, INK, ORANGE
from comparisons.papers.shared import at_map, panels, publish, resized, save
from comparisons.papers.wind_posterior import DIRECTIONS, bayes
from comparisons.tools import cached, parser

X, WIND = bm.datasets.scatterometer(3000, seed=0)
X_HELD, WIND_HELD = bm.datasets.scatterometer(1000, seed=1)
X_TEST, WIND_TEST = bm.datasets.scatterometer(5000, seed=2)
TRUTH = WIND_TEST["direction"].to_numpy()
SHOWN = 6  # test rows in the figure

# Tables 2 to 4: (centres, kernels) to the percentages for one and two solutions, for each seed.
PUBLISHED = {
    "early stopping": {
        (15, 36): [(48.8, 70.5)],
        (25, 36): [(53.6, 72.2)],
        (40, 36): [(52.8, 73.8)],
    },
    "gamma updates": {
        (15, 18): [(52.9, 70.8)],
        (15, 36): [(51.2, 71.9)],
        (25, 18): [(54.9, 70.9)],
        (25, 36): [(56.3, 72.2)],
    },
    "cheap updates": {
        (15, 18): [(48.1, 65.8), (47.6, 68.3)],
        (15, 36): [(49.3, 69.0), (49.6, 71.4)],
        (25, 18): [(53.8, 67.9), (55.0, 71.4)],
        (25, 36): [(56.8, 73.7), (55.6, 74.1)],
        (40, 18): [(56.3, 70.7), (55.6, 69.8)],
        (40, 36): [(56.2, 75.0), (56.1, 73.6)],
    },
}
UPDATES = {"gamma updates": ("mackay", 20), "cheap updates": ("cheap", 2)}

Result = dict[str, Any]


def of_direction(fit: Any, density: bm.Density) -> Result:
    return {
        "logpdf": density.logpdf(TRUTH),
        "modes": density.modes(2),
        "density": density[:SHOWN].pdf_grid(DIRECTIONS),
        "seconds": fit.seconds,
        "history": fit.history,
    }


def as_in_report(training: str, size: tuple[int, int], seed: int) -> Result:
    problem = resized("hjorth-wind", *size).bind(X, WIND["direction"], seed=seed)
    if training == "early stopping":
        start, held = bm.classical.irls_start(problem, alpha=0), (X_HELD, WIND_HELD["direction"])
        fit = bm.fit_ml(problem, start=start, validation=held)
    else:
        update, every = UPDATES[training]
        fit = bm.fit_evidence(
            problem,
            update=update,
            schedule="quasi-newton",
            update_every=every,
            max_rounds=2000 // every,
            start=bm.classical.irls_start(problem, alpha=0.001),
            start_alpha=0.001,
            refine=0,
        )
    return of_direction(fit, at_map(fit, X_TEST))


def smooth() -> Result:
    fit = bm.fit_evidence(named_model("hjorth-wind-smooth"), X, WIND["direction"], refine=0)
    return of_direction(fit, at_map(fit, X_TEST))


def adaptive() -> tuple[Result, Result]:
    """The member of highest evidence, and the committee."""
    fit = bm.fit_evidence(named_model("hjorth-wind-adaptive"), X, WIND["direction"], n_members=4)
    return tuple(of_direction(each, each.predict(X_TEST)) for each in (fit.members[0], fit))


def speed() -> Result:
    model = replace(
        named_model("hjorth-wind-adaptive"), kernels=bm.Gaussian(1, fade=False), target=bm.Real()
    )
    fit = bm.fit_evidence(model, X, WIND["speed"], n_members=1)
    return {"speed": fit.predict(X_TEST).mean(), "seconds": fit.seconds}


def vectors() -> Result:
    def components(speed: Any, direction: Any) -> np.ndarray:
        angle = np.radians(direction)
        return np.column_stack([speed * np.sin(angle), speed * np.cos(angle)])

    fit = bm.fit_evidence(named_model("hjorth-wind-uv"), X, components(*WIND.to_numpy().T))
    density, step = at_map(fit, X_TEST), 0.1
    # The direction's own density is the integral along its ray.
    ray = sum(s * density.pdf(components(s, TRUTH)) for s in np.arange(step, 30, step))
    modes = density.modes(2)
    return {
        "logpdf": np.log(np.radians(ray * step)),
        "modes": np.degrees(np.arctan2(modes[..., 0], modes[..., 1])),
        "speed": np.linalg.norm(modes[:, 0], axis=1),
        "seconds": fit.seconds,
    }


def scores(result: Result) -> np.ndarray:
    """The percentages within 20° for one and two solutions, and the NLL per radian."""
    near = np.abs((result["modes"] - TRUTH[:, None] + 180) % 360 - 180) <= 20
    nll = -result["logpdf"].mean() - np.log(180 / np.pi)
    return np.array([100 * near[:, 0].mean(), 100 * near.any(axis=1).mean(), nll])


def report_table(run: Callable[..., Result]) -> None:
    table = []
    for training, sizes in PUBLISHED.items():
        for size, published in sizes.items():
            results = [run(training, size, 2 + i) for i in range(len(published))]
            one, two, nll = np.mean([scores(result) for result in results], axis=0)
            table.append(
                {"Training": training, "Centres": size[0], "Kernels": size[1]}
                | {"Published, ERS-1": "{:.1f} / {:.1f}".format(*np.mean(published, axis=0))}
                | {"Ours, simulated": f"{one:.1f} / {two:.1f}", "NLL": nll}
                | {"CPU s": round(np.mean([result["seconds"] for result in results]))}
            )
    publish("wind-report", table, 2)


def further_table(results: dict[str, Result]) -> None:
    table = []
    for name, result in results.items():
        row = {"Model": name, "One solution": "", "Two solutions": "", "NLL": np.nan}
        if "modes" in result:
            one, two, nll = scores(result)
            row |= {"One solution": f"{one:.1f}", "Two solutions": f"{two:.1f}", "NLL": nll}
        errors = result.get("speed", np.nan) - WIND_TEST["speed"].to_numpy()
        row["Speed RMS error, m/s"] = np.sqrt(np.mean(errors**2))
        table.append(row | {"CPU s": round(result["seconds"]) if "seconds" in result else ""})
    publish("wind-further", table)


def draw(exact: Result, results: dict[str, Result]) -> None:
    figure, axes = panels(2, SHOWN // 2, 2.2, sharex=True)
    for row, ax in enumerate(axes.flat):
        ax.fill_between(DIRECTIONS, exact["density"][row], color=FAINT, label="exact posterior")
        for (name, result), colour in zip(results.items(), (ORANGE, GREEN, BLUE), strict=True):
            ax.plot(DIRECTIONS, result["density"][row], color=colour, linewidth=1, label=name)
        ax.axvline(TRUTH[row], color=INK, linestyle=":", linewidth=1, label="true direction")
        ax.set(title=f"Simulated, {WIND_TEST['speed'][row]:.0f} m/s", xticks=range(0, 361, 90))
    figure.supxlabel("direction, degrees", fontsize=9)
    figure.supylabel("density per degree", fontsize=9)
    handles = ax.get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=5, frameon=False)
    save(figure, "scatterometer")


def main() -> None:
    cache = parser(__doc__).parse_args().cache

    def run(training: str, size: tuple[int, int], seed: int) -> Result:
        key = f"wind-{training.split()[0]}-{size[0]}-{size[1]}-{seed}"
        return cached(cache, key, partial(as_in_report, training, size, seed))

    report_table(run)
    exact = cached(cache, "wind-bayes", partial(bayes, X_TEST, WIND_TEST))
    member, committee = cached(cache, "wind-adaptive", adaptive)
    fixed, smoothed = run("gamma updates", (25, 36), 2), cached(cache, "wind-smooth", smooth)
    further_table(
        {
            "Exact posterior": exact,
            "36 fixed kernels, gamma updates": fixed,
            "36 fixed kernels, smooth prior": smoothed,
            "4 adaptive von Mises kernels": member,
            "A committee of four of those": committee,
            "(u, v), 4 Gaussians, committee of four": cached(cache, "wind-vectors", vectors),
            "Speed alone, 1 Gaussian": cached(cache, "wind-speed", speed),
        }
    )
    draw(exact, {"fixed, one alpha": fixed, "fixed, smooth": smoothed, "adaptive": committee})


if __name__ == "__main__":
    main()
