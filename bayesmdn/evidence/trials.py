"""Short fits by which a model's open choices are made."""

from dataclasses import replace

import numpy as np

from bayesmdn.evidence.member import fit_member
from bayesmdn.evidence.regimes import resolve
from bayesmdn.model import Problem
from bayesmdn.model.pilot import TRIAL_ROWS, Pilot

TRIAL_ROUNDS = 60
TRIAL_GAIN = 2e-3  # in nats a row: a round that gains less seldom changes a choice
COMMITTEE_NOISE = 0.5  # the share of one fit's noise that averaging several leaves


def trial(problem: Problem, attempt: int = 1) -> Pilot:
    """One fit to some rows, with the loss that it promises a committee fitted to all of them."""
    rows, seed = problem.rows, problem.settled.seed
    kept = np.sort(np.random.default_rng(seed).permutation(len(rows.x))[:TRIAL_ROWS])
    sample = problem.on_rows(kept)
    regime = replace(resolve(sample, max_rounds=TRIAL_ROUNDS, refine=0), least_gain=TRIAL_GAIN)
    member = fit_member(sample, regime, np.random.SeedSequence([seed, attempt]))
    noise_left = COMMITTEE_NOISE * sample.rows_counted / problem.rows_counted
    z = sample.network.outputs(member.laplace.mean, sample.likelihood.features)
    return Pilot(
        loss=member.expected_loss(noise_left) / sample.rows_counted,
        log_evidence=member.log_evidence / sample.rows_counted,
        gamma=float(member.history["gamma"][-1].sum()),
        latent=sample.kernels.mixture(z[:, None]),
    )
