"""How near each output comes to converged NUTS on the S-curve, over three data sets."""

from functools import partial
from pathlib import Path

import pandas as pd

import bayesmdn as bm
from bayesmdn.datasets import s_curve
from comparisons import swapping
from comparisons.tools import cached, markdown, parser, write_section

# Each model with its sampler's options; the chains grow by `draws` until they converge.
MODELS = {
    "smooth": (bm.MDN(bm.RBF(10), bm.FixedGaussian(30)), {"draws": 800}),
    "single": (bm.MDN(bm.RBF(10), bm.FixedGaussian(30), "single"), {"draws": 400}),
    "mlp": (bm.MDN(bm.MLP(8), bm.Gaussian(3)), {"draws": 250, "tune": 150, "max_depth": 9}),
}
LABELS = {
    "smooth": "`RBF(10)`, `FixedGaussian(30)`, smooth prior",
    "single": 'the same with `prior="single"`',
    "mlp": "`MLP(8)`, `Gaussian(3)`",
}
DATA_SETS = range(3)
MOST_DRAWS = 1200  # in each chain
X_TEST, Y_TEST = s_curve(20_000, seed=1000)


def reference(name: str, seed: int, cache: Path | None) -> bm.MCMCFit:
    model, options = MODELS[name]
    common = {"cores": 1, "checkpoint": cache and cache / f"{name}-{seed}"}
    fit = bm.fit_mcmc(model, *s_curve(300, seed=seed), **options, **common)
    while not fit.converged and len(fit.draws) < MOST_DRAWS:
        fit = fit.extend(options["draws"], **common)
    print(name, seed, repr(fit), fit.diagnostics.problems, flush=True)
    return fit


def measure(sampled: bm.MCMCFit) -> dict:
    fit = bm.fit_evidence(sampled.problem)
    found = bm.compare(fit, sampled, X_TEST, Y_TEST, max_rows=300)
    by_mackay = bm.fit_evidence(sampled.problem, update="mackay", refine=0, n_members=1)
    return {
        "predictive": found.predictive,
        "alphas": found.alphas.assign(mackay=pd.Series(by_mackay.alpha)),
        "error": found.reference_error,
    }


def outputs_table(results: dict[str, list[dict]]) -> pd.DataFrame:
    rows = []
    for name, each in results.items():
        for method in ("map", "probit", "laplace", "moderated"):
            found = pd.DataFrame([result["predictive"].loc[method] for result in each])
            rows.append(
                {
                    "model": LABELS[name] if method == "map" else "",
                    "output": f"`{method}`",
                    "TV": found["tv"].mean(),
                    "NLL": found["nll"].mean(),
                    "NLL − NUTS's": found["nll_difference"].mean(),
                    "weight variance / NUTS's": f"{found['weight_variance_ratio'].mean():.2f}",
                    "verdicts": ", ".join(found["verdict"]),
                }
            )
    return pd.DataFrame(rows)


def diagnostics_row(sampler: str, fit: bm.MCMCFit) -> dict:
    found = fit.diagnostics
    return {
        "sampler": sampler,
        "draws": found.n_draws,
        "largest R-hat": found.rhat,
        "smallest ESS": round(found.ess),
        "divergences": found.divergences,
        "converged": "yes" if fit.converged else "no",
    }


def one_case(name: str, seed: int, cache: Path | None) -> dict:
    """Where NUTS has not converged, the second sampler is the reference. A row describes each."""
    key = f"{name}-{seed}"
    fits = {"NUTS": cached(cache, f"nuts-{key}", lambda: reference(name, seed, cache))}
    if swapping.applies(fits["NUTS"].problem):
        resample = partial(swapping.resample, fits["NUTS"], 600, 3000)
        fits["HMC and swaps"] = cached(cache, f"swaps-{key}", resample)
    found = {
        sampler: cached(cache, f"gap-{key}-{sampler}", partial(measure, fit))
        for sampler, fit in fits.items()
    }
    rows = [
        {
            "model": LABELS[name] if seed == 0 and sampler == "NUTS" else "",
            "data set": seed,
            **diagnostics_row(sampler, fit),
            "Monte Carlo TV": found[sampler]["error"],
            "`moderated` TV": found[sampler]["predictive"].loc["moderated", "tv"],
        }
        for sampler, fit in fits.items()
    ]
    chosen = next((sampler for sampler, fit in fits.items() if fit.converged), "NUTS")
    return {**found[chosen], "references": rows}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=MODELS, help="fill the cache for one model and stop")
    options = arguments.parse_args()
    names = [options.only] if options.only else MODELS
    results = {name: [one_case(name, seed, options.cache) for seed in DATA_SETS] for name in names}
    references = [row for each in results.values() for case in each for row in case["references"]]
    if options.only:
        print(markdown(outputs_table(results)))
        return
    write_section("agreement.md", "outputs", markdown(outputs_table(results)))
    write_section("agreement.md", "references", markdown(pd.DataFrame(references)))
    alphas = pd.concat([result["alphas"] for result in results["single"]]).assign(seed=DATA_SETS)
    columns = {"seed": "data set", "mackay": "`mackay`", "evidence": "`exact`, the default"}
    columns |= {"reference_low": "NUTS 5%", "reference_high": "NUTS 95%"}
    write_section("agreement.md", "alphas", markdown(alphas[list(columns)].rename(columns=columns)))


if __name__ == "__main__":
    main()
