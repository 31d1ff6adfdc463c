"""How near each output comes to MCMC on the S-curve."""

from functools import partial
from pathlib import Path

import pandas as pd

import bayesmdn as bm
from bayesmdn.comparison.pooling import pool_chains
from bayesmdn.comparison.validation import CHAINS
from bayesmdn.comparison.verdicts import PRECISE, fault_of_chains
from bayesmdn.datasets import s_curve
from comparisons.tools import cached, markdown, parser, write_section

MODELS = {
    "smooth": bm.MDN(bm.RBF(10), bm.FixedGaussian(30)),
    "single": bm.MDN(bm.RBF(10), bm.FixedGaussian(30), "single"),
    "mlp": bm.MDN(bm.MLP(8), bm.Gaussian(3)),
}
LABELS = {
    "smooth": "`RBF(10)`, `FixedGaussian(30)`, smooth prior",
    "single": 'the same with `prior="single"`',
    "mlp": "`MLP(8)`, `Gaussian(3)`",
}
X_TEST, Y_TEST = s_curve(3000, seed=1000)
ROWS = 150  # at which densities are compared


def precise(chains: bm.MCMCFit) -> bool:
    """Whether any fit's verdict against these chains would be firm."""
    if fault_of_chains(chains):
        return False
    pool = pool_chains(chains, {}, X_TEST[:: len(X_TEST) // ROWS], 0)
    return pool.error <= PRECISE and not pool.drift


def reference(name: str, cache: Path | None) -> bm.MCMCFit:
    data = s_curve(300)
    sample = partial(
        bm.fit_mcmc, MODELS[name], *data, chains=CHAINS, until=precise, cores=1, budget=3600
    )
    return cached(cache, f"chains-{name}", sample)


def measure(name: str, cache: Path | None) -> dict:
    sampled = reference(name, cache)
    found = bm.compare(bm.fit_evidence(sampled.problem), sampled, X_TEST, Y_TEST, max_rows=ROWS)
    by_mackay = bm.fit_evidence(sampled.problem, update="mackay", refine=0, n_members=1)
    return {
        "predictive": found.predictive,
        "alphas": found.alphas.assign(mackay=pd.Series(by_mackay.alpha)),
    }


def outputs_table(results: dict[str, dict]) -> pd.DataFrame:
    rows = [
        {
            "model": LABELS[name] if method == "map" else "",
            "output": f"`{method}`",
            "TV": row["tv"],
            "NLL": row["nll"],
            "NLL − MCMC's": row["nll_difference"],
            "weight variance / MCMC's": f"{row['weight_variance_ratio']:.2f}",
            "verdict": row["verdict"],
        }
        for name, result in results.items()
        for method, row in result["predictive"].drop("reference").iterrows()
    ]
    return pd.DataFrame(rows)


def main() -> None:
    cache = parser(__doc__).parse_args().cache
    results = {name: cached(cache, f"gap-{name}", partial(measure, name, cache)) for name in MODELS}
    write_section("agreement.md", "outputs", markdown(outputs_table(results)))
    columns = {"mackay": "`mackay`", "evidence": "`exact`, the default"}
    columns |= {"reference_low": "MCMC 5%", "reference_high": "MCMC 95%", "settled": "settled"}
    alphas = results["single"]["alphas"][list(columns)].rename(columns=columns)
    write_section("agreement.md", "alphas", markdown(alphas))


if __name__ == "__main__":
    main()
