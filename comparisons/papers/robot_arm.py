"""Fixed against adaptive kernels on Bishop's robot arm (Hjorth 1999, section 5.2)."""

from functools import partial
from typing import Any

import numpy as np

import bayesmdn as bm
from bayesmdn.plots.style import BLUE, FAINT
from comparisons.papers.shared import at_map, panels, publish, resized, save
from comparisons.tools import cached, parser

NOISE = 0.005  # without any, no likelihood is the best
MODELS = {
    "Least squares": resized("hjorth-regression", 10),
    "Fixed, 5 × 5": resized("hjorth-arm-fixed", 10, 5),
    "Fixed, 10 × 10": resized("hjorth-arm-fixed", 10, 10),
    "Fixed, 14 × 14": resized("hjorth-arm-fixed", 10, 14),
    "Adaptive, 2": resized("hjorth-arm-adaptive", 10, 2),
}


def tip(angles: np.ndarray) -> np.ndarray:
    position = 0.8 * np.exp(1j * angles[:, 0]) - 0.2 * np.exp(1j * angles.sum(axis=1))
    return np.column_stack([position.real, position.imag])


def measure(model: bm.MDN) -> dict[str, Any]:
    X, angles = bm.datasets.robot_arm(1000, seed=1, noise=NOISE)
    rows = bm.datasets.robot_arm(1000, noise=NOISE)
    fit = bm.fit_evidence(model, *rows, update="mackay", n_members=1, refine=0)
    density = at_map(fit, X)
    return {
        "weights": fit.problem.n_weights,
        "nll": -density.logpdf(angles).mean(),
        "wanted": X,
        "reached": tip(density.modes(1)[:, 0]),
        "seconds": fit.seconds,
    }


def main() -> None:
    cache, table = parser(__doc__).parse_args().cache, []
    results = {
        name: cached(cache, f"arm-{i}", partial(measure, model))
        for i, (name, model) in enumerate(MODELS.items())
    }
    for name, result in results.items():
        misses = np.linalg.norm(result["reached"] - result["wanted"], axis=1)
        table.append(
            {"Kernels": name, "Weights": result["weights"], "Test NLL": result["nll"]}
            | {"RMS miss": np.sqrt(np.mean(misses**2)), "CPU s": f"{result['seconds']:.1f}"}
        )
    publish("arm", table)
    figure, axes = panels(1, 3, 3.2, sharex=True, sharey=True)
    for ax, name in zip(axes, ("Least squares", "Fixed, 10 × 10", "Adaptive, 2"), strict=True):
        ends = np.stack([results[name]["wanted"], results[name]["reached"]])[:, :400]
        ax.plot(*ends[0].T, ".", color=FAINT, markersize=4)
        ax.plot(ends[..., 0], ends[..., 1], color=BLUE, linewidth=0.8)
        ax.set(title=name, aspect="equal", xlabel="x₁")
    axes[0].set_ylabel("x₂")
    save(figure, "robot-arm")


if __name__ == "__main__":
    main()
