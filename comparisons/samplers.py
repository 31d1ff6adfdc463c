"""The preconditioned sampler against the plain one, and the evidence engine against both."""

import time
from pathlib import Path

import numpy as np
import pandas as pd

import bayesmdn as bm
from bayesmdn.comparison.contrasts import reference_error
from bayesmdn.comparison.distances import distances
from bayesmdn.datasets import s_curve, wind_jfk
from comparisons import gap
from comparisons.tools import cached, markdown, parser, write_section

WANTED_ESS = 400
LABELS = {**gap.LABELS, "wind": "wind-jfk, `FixedVonMises(36, period=360)`"}
RUNS = {
    "smooth": {"chains": 4, "tune": 200, "draws": 800},
    "single": {"chains": 2, "tune": 100, "draws": 400},
    "wind": {"chains": 2, "tune": 150, "draws": 1000, "max_depth": 8},
}


def setting(name: str) -> tuple[bm.Problem, object]:
    """A problem, and inputs to compare predictions at."""
    if name == "wind":
        X, y = wind_jfk()
        return bm.MDN(kernels=bm.FixedVonMises(36, period=360)).bind(X, y), X.iloc[::20]
    return gap.MODELS[name][0].bind(*s_curve(300, seed=0)), gap.X_TEST[:100]


def sampled(name: str, precondition: bool, cache: Path | None) -> tuple[bm.MCMCFit, float]:
    """The fit and its CPU time, which for the preconditioned sampler includes its guide's."""

    def run() -> tuple[bm.MCMCFit, float]:
        problem, began = setting(name)[0], time.process_time()
        fit = bm.fit_mcmc(problem, precondition=precondition, cores=1, **RUNS[name])
        return fit, time.process_time() - began if precondition else fit.seconds

    return cached(cache, f"sampler-{name}-{precondition}", run)


def sampler_rows(name: str, cache: Path | None) -> list[dict]:
    (plain, plain_seconds), (fast, fast_seconds) = (sampled(name, p, cache) for p in (False, True))
    X = setting(name)[1]
    gain = fast.diagnostics.ess / fast_seconds / (plain.diagnostics.ess / plain_seconds)
    tv = distances(fast.predict(X), plain.predict(X)).tv.mean()
    noise = np.hypot(*(reference_error(fit, X, 0) for fit in (plain, fast)))
    rows = [
        {
            "problem": label,
            "sampler": sampler,
            "draws": fit.probes[..., 0].size,
            "gradients a draw": f"{fit.draws.statistics['n_steps'].mean():.0f}",
            "smallest ESS": f"{fit.diagnostics.ess:.0f}",
            "CPU s": f"{seconds:.0f}",
        }
        for label, sampler, fit, seconds in (
            (LABELS[name], "plain", plain, plain_seconds),
            ("", "preconditioned", fast, fast_seconds),
        )
    ]
    rows[1] |= {"gain": f"{gain:.1f} ×", "TV from plain": tv, "TV from noise alone": noise}
    return rows


def cost_row(name: str, cache: Path | None) -> dict:
    if name == "mlp":  # whose reference is plain already
        plain = cached(cache, "nuts-mlp-0", lambda: gap.reference("mlp", 0, cache))
    else:
        plain = sampled(name, False, cache)[0]
    began = time.process_time()
    fit = bm.fit_evidence(gap.MODELS[name][0], *s_curve(300, seed=0))
    fit.predict(gap.X_TEST).logpdf(gap.Y_TEST)
    seconds, needed = (
        time.process_time() - began,
        plain.seconds * WANTED_ESS / plain.diagnostics.ess,
    )
    return {
        "model": LABELS[name],
        "fit and prediction, CPU s": f"{seconds:.1f}",
        "plain NUTS, CPU s": f"{plain.seconds:.0f}",
        "its smallest ESS": f"{plain.diagnostics.ess:.0f}",
        f"scaled to an ESS of {WANTED_ESS}": f"{needed:.0f}",
        "ratio": f"1 / {needed / seconds:.0f}",
    }


def main() -> None:
    cache = parser(__doc__).parse_args().cache
    rows = [row for name in ("smooth", "wind") for row in sampler_rows(name, cache)]
    write_section("speed.md", "samplers", markdown(pd.DataFrame(rows)))
    write_section(
        "speed.md", "cost", markdown(pd.DataFrame([cost_row(n, cache) for n in gap.MODELS]))
    )


if __name__ == "__main__":
    main()
