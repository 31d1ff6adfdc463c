"""`MDN()` beside the peers: test NLL, coverage, and the mean and spread, on fixed splits."""

import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bayesmdn as bm
from bayesmdn.comparison.scores import covered, crps
from bayesmdn.datasets import s_curve
from bayesmdn.parallel import run_each, use_workers
from comparisons.data import load
from comparisons.peers import RESULTS
from comparisons.tools import cached, markdown, parser, with_workers, write_section

SETS = "mcycle lane2 lane3 maxtemp yacht energy concrete kin8nm power photoz-sdss".split()  # noqa: SIM905
WIND = {
    "`MDN(kernels=VonMises(period=360))`": ("wind-jfk", bm.VonMises(period=360)),
    "`MDN(kernels=FixedVonMises(36, period=360))`": ("wind-jfk", bm.FixedVonMises(36, period=360)),
    "`MDN()`": ("wind-jfk-2d", None),
    '`MDN(kernels=Gaussian(covariance="diagonal"))`': (
        "wind-jfk-2d",
        bm.Gaussian(covariance="diagonal"),
    ),
}


def measure(folder: Path, name: str, split: int, kernels: object) -> dict:
    warnings.simplefilter("ignore", bm.DataWarning)
    X, y, X_test, y_test = load(folder, name, split)
    began = time.process_time()
    fit = bm.fit_evidence(bm.MDN(kernels=kernels), X, y)
    seconds, density = time.process_time() - began, fit.predict(X_test)
    per_radian = np.log(density.period / (2 * np.pi)) if density.period else 0
    is_plain = density.n_targets == 1 and not density.period
    return {
        "dataset": name,
        "kernels": fit.problem.kernels.n_kernels,
        "layers": len(getattr(fit.problem.model.network, "layers", ())),
        "converged": fit.converged,
        "squared error": np.mean((density.mean() - y_test) ** 2) if is_plain else np.nan,
        "variance": np.mean(density.std() ** 2),
        "split": split,
        "rows": len(X),
        "nll": -density.logpdf(y_test).mean() - per_radian,
        "crps": crps(density, y_test).mean() if is_plain else np.nan,
        "covered": covered(density, y_test, 0.9).mean() * len(y_test),
        "tested": len(y_test),
        "seconds": seconds,
    }


def over_splits(
    options, name: str, kernels: object = None, key: str = "", splits: int | None = None
) -> pd.DataFrame:
    tasks = [
        partial(
            cached,
            options.cache,
            f"{name}{key}-{split}",
            partial(measure, options.data, name, split, kernels),
        )
        for split in range(splits or options.splits)
    ]
    with use_workers(options.scheduler, options.jobs):
        found = pd.DataFrame(run_each(tasks, None)).set_index("split")
    state = f"{found['seconds'].mean():.1f} s, {found['converged'].sum()} converged"
    print(name, key, found["nll"].round(3).tolist(), state, flush=True)
    return found


def difference(ours: pd.Series, theirs: pd.Series) -> str:
    """The mean over splits, with its standard error if there are several."""
    ahead = ours - theirs
    error = f" ± {ahead.sem():.3f}" if len(ahead) > 1 else ""
    return f"{ahead.mean():+.3f}{error}".replace("-", "−")


def default_table(options, peers: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name in SETS:
        ours = over_splits(options, name)
        theirs = peers.loc[name, "mdn-ens5"]["nll"][ours.index]
        rows.append(
            {
                "data": name,
                "rows": ours["rows"].iloc[0],
                "`MDN()`": ours["nll"].mean(),
                "ensemble": theirs.mean(),
                "difference": difference(ours["nll"], theirs),
                "90% coverage": f"{ours['covered'].sum() / ours['tested'].sum():.1%}",
                "RMSE of `mean()`": f"{ours['squared error'].mean() ** 0.5:.3g}",
                "RMS of `std()`": f"{ours['variance'].mean() ** 0.5:.3g}",
                **{
                    part: ", ".join(map(str, sorted(set(ours[part]))))
                    for part in ("layers", "kernels")
                },
                "test rows": ours["tested"].sum(),
            }
        )
    return pd.DataFrame(rows)


def wind_table(options, peers: pd.DataFrame) -> pd.DataFrame:
    found = {
        (name, label): over_splits(options, name, kernels, f"-{i}")["nll"]
        for i, (label, (name, kernels)) in enumerate(WIND.items())
    }
    found["wind-jfk", "ensemble of five von Mises MDNs"] = peers.loc["wind-jfk", "vm-mdn-ens5"][
        "nll"
    ]
    rows = [
        (*key, nll.iloc[: options.splits].mean())
        for key, nll in sorted(found.items(), key=lambda item: item[0][0])
    ]
    return pd.DataFrame(rows, columns=["data", "model", "NLL"])


def noise_inputs(seed: int) -> dict:
    """The S-curve with and without five inputs of pure noise."""
    (X, y), (X_test, y_test) = s_curve(300, seed=seed), s_curve(5000, seed=1000)
    noise = np.random.default_rng(100 + seed).normal(size=(5300, 5))
    plain, noisy = (
        bm.fit_evidence(bm.MDN(), inputs, y) for inputs in (X, np.hstack([X, noise[:300]]))
    )
    return {
        "data set": seed,
        "NLL": -plain.predict(X_test).logpdf(y_test).mean(),
        "with noise inputs": -noisy.predict(np.hstack([X_test, noise[300:]])).logpdf(y_test).mean(),
        "real input's rank": noisy.relevance.index.get_loc("x0") + 1,
        "largest relevance of noise": noisy.relevance.drop("x0").max(),
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("data", type=Path, help="the folder of benchmark data")
    arguments.add_argument("--splits", type=int, default=5)
    options = with_workers(arguments).parse_args()
    peers = pd.read_csv(RESULTS).set_index(["dataset", "peer", "split"]).sort_index()
    ard = [cached(options.cache, f"noise-{s}", lambda s=s: noise_inputs(s)) for s in range(3)]
    write_section("accuracy.md", "relevance", markdown(pd.DataFrame(ard)))
    write_section("accuracy.md", "default", markdown(default_table(options, peers)))
    write_section("accuracy.md", "wind", markdown(wind_table(options, peers)))


if __name__ == "__main__":
    main()
