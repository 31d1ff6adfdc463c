"""The S-curve against data simulated from the default prior, and from one that is too stiff."""

import pandas as pd

import bayesmdn as bm
from bayesmdn import plots
from comparisons.checks.figures import PAGE, panels
from comparisons.tools import markdown, parser, write_section

PRIORS = {"default": None, "alpha=100": bm.Prior(alpha=100)}


def main() -> None:
    parser(__doc__).parse_args()
    X, y = bm.datasets.s_curve(300)
    checks = {
        name: bm.check_prior(
            bm.MDN(bm.RBF(10), bm.FixedGaussian(30), prior, target=bm.Real()), X, y
        )
        for name, prior in PRIORS.items()
    }
    with panels("prior", 1, 2, (9, 3.4)) as axes:
        for ax, (name, check) in zip(axes.flat, checks.items()):
            plots.plot_prior_check(check, ax=ax).set_title(name)
    table = pd.concat({name: check.table for name, check in checks.items()}, names=["prior"])
    write_section(PAGE, "prior", markdown(table.reset_index(), digits=2))


if __name__ == "__main__":
    main()
