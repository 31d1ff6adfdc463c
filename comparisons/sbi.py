"""`MDN()` as a posterior estimator, on three tasks of Lueckmann et al. (2021).

The observations and reference draws are read from the wheel of their package, sbibm 1.1.0, which
need not be installed.
"""

import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neural_network import MLPClassifier

import bayesmdn as bm
from comparisons.tools import cached, markdown, parser, write_section

REFERENCE_DRAWS, OBSERVATIONS = 10_000, 10


def two_moons(theta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    angle = rng.uniform(-np.pi / 2, np.pi / 2, len(theta))
    arc = rng.normal(0.1, 0.01, len(theta)) * np.exp(1j * angle) + 0.25
    along, across = np.array([[1, 1], [-1, 1]]) @ theta.T / np.sqrt(2)
    return np.column_stack([arc.real - np.abs(along), arc.imag + across])


def gaussian_mixture(theta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.normal(theta, rng.choice([1.0, 0.1], (len(theta), 1)))


def slcp(theta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Four points from a Gaussian in the plane, whose five parameters theta sets."""
    first, other = rng.normal(size=(2, 4, len(theta)))
    correlation = np.tanh(theta[:, 4])
    second = correlation * first + np.sqrt(1 - correlation**2) * other
    points = theta[:, :2] + theta[:, 2:4] ** 2 * np.stack([first, second], axis=2)
    return np.hstack(list(points))


class Task(NamedTuple):
    simulate: Callable[[np.ndarray, np.random.Generator], np.ndarray]
    n_parameters: int
    bound: float  # the prior is uniform within this of zero
    simulations: int
    npe: float  # the published C2ST of neural posterior estimation with 10,000 simulations


TASKS = {
    "two_moons": Task(two_moons, 2, 1.0, 1000, 0.606),
    "gaussian_mixture": Task(gaussian_mixture, 2, 10.0, 1000, 0.615),
    "slcp": Task(slcp, 5, 3.0, 10_000, 0.901),
}


def read(wheel: Path, name: str, observation: int, file: str) -> np.ndarray:
    path = f"sbibm/tasks/{name}/files/num_observation_{observation}/{file}"
    with zipfile.ZipFile(wheel) as archive, archive.open(path) as stream:
        return pd.read_csv(stream, compression="bz2" if file.endswith("bz2") else None).to_numpy()


def c2st(reference: np.ndarray, draws: np.ndarray) -> float:
    """A classifier's held-out accuracy at telling the two apart, with sbibm's settings."""
    points = (np.vstack([reference, draws]) - reference.mean(0)) / reference.std(0, ddof=1)
    labels = np.repeat([0, 1], [len(reference), len(draws)])
    classifier = MLPClassifier((10 * points.shape[1],) * 2, max_iter=10_000, random_state=1)
    folds = KFold(5, shuffle=True, random_state=1)
    return cross_val_score(classifier, points, labels, cv=folds).mean()


def fitted(task: Task) -> tuple[bm.EvidenceFit, float]:
    """With its CPU seconds."""
    rng = np.random.default_rng(0)
    theta = rng.uniform(-task.bound, task.bound, (task.simulations, task.n_parameters))
    model, x = bm.MDN(target=bm.Bounded(-task.bound, task.bound)), task.simulate(theta, rng)
    began = time.process_time()
    return bm.fit_evidence(model, x, theta), time.process_time() - began


def score(wheel: Path, name: str, fit: bm.EvidenceFit, number: int) -> float:
    density = fit.predict(read(wheel, name, number, "observation.csv"))
    reference = read(wheel, name, number, "reference_posterior_samples.csv.bz2")
    return c2st(reference, density.sample(REFERENCE_DRAWS, seed=number)[:, 0])


def measure(wheel: Path, name: str, observations: int, cache: Path | None) -> dict:
    task = TASKS[name]
    fit, seconds = cached(cache, f"sbi-fit-{name}", partial(fitted, task))
    scores = [
        cached(cache, f"sbi-c2st-{name}-{number}", partial(score, wheel, name, fit, number))
        for number in range(1, observations + 1)
    ]
    return {
        "task": name,
        "simulations": f"{task.simulations:,}",
        "observations": observations,
        "C2ST": np.mean(scores),
        "range": f"{min(scores):.2f} to {max(scores):.2f}",
        "NPE, 10,000 simulations": task.npe,
        "fit, s": round(seconds),
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("wheel", type=Path, help="from `pip download --no-deps sbibm==1.1.0`")
    arguments.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    arguments.add_argument("--observations", type=int, default=OBSERVATIONS)
    options = arguments.parse_args()
    rows = [measure(options.wheel, n, options.observations, options.cache) for n in options.tasks]
    write_section("benchmarks.md", "sbi", markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
