"""Where the evidence fit's error on the S-curve comes from."""

from functools import partial

import pandas as pd

import bayesmdn as bm
from bayesmdn import plots
from bayesmdn.comparison.checks import Diagnosis
from comparisons.checks.figures import PAGE, panels
from comparisons.tools import cached, markdown, parser, write_section

CURVES = {"smooth": "smoothness", "single": "weights"}  # the class shown for each prior


def run(prior: str) -> Diagnosis:
    X, y = bm.datasets.s_curve(300, seed=0)
    fit = bm.fit_evidence(bm.MDN(bm.RBF(10), bm.FixedGaussian(30), prior, target=bm.Real()), X, y)
    reference = bm.fit_mcmc(fit.problem, draws=250, cores=1, guide=fit)
    X_test = bm.datasets.s_curve(400, seed=100)[0]
    return bm.diagnose(
        fit, reference, X_test, classes=[CURVES[prior]], chains=2, draws=250, tune=100, cores=1
    )


def main() -> None:
    cache = parser(__doc__).parse_args().cache
    results = {prior: cached(cache, f"diagnosis {prior}", partial(run, prior)) for prior in CURVES}
    with panels("diagnosis", 2, 3, (13, 7)) as axes:
        for (profiles, whitened, curve), (prior, found) in zip(axes, results.items()):
            plots.plot_profiles(found, ax=profiles)
            plots.plot_whitened(found, ax=whitened).set_title(f'prior="{prior}"')
            plots.plot_evidence_curve(found, ax=curve)
    errors = pd.concat({prior: found.errors for prior, found in results.items()}, names=["prior"])
    for prior, found in results.items():
        print(prior, *found.notes, sep="\n- ")
    write_section(PAGE, "errors", markdown(errors.reset_index()))
    gamma = pd.concat({prior: found.gamma for prior, found in results.items()}, names=["prior"])
    write_section(PAGE, "gamma", markdown(gamma.reset_index(), digits=1))


if __name__ == "__main__":
    main()
