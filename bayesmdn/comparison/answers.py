"""The three plain answers that a comparison opens with."""

from typing import NamedTuple

import pandas as pd

from bayesmdn.comparison.suitability import FEWEST_ROWS, Suitability
from bayesmdn.comparison.verdicts import ADEQUATE, MARGINAL, grade

SUITS = {"yes": "Yes", "no": "No", "no gain": "It learns little", "unknown": "Not known"}
AGREES = {"adequate": "Yes", "marginal": "Roughly", "inadequate": "No", "inconclusive": "Not known"}


class Answer(NamedTuple):
    question: str
    short: str
    detail: str

    def __str__(self) -> str:
        return f"{self.question} {self.short}. {self.detail}"


def suits(found: Suitability | None) -> Answer:
    question = "Does the model suit the data?"
    if found is None:
        return Answer(question, SUITS["unknown"], "No held-out targets were given.")
    if found.answer == "unknown":
        detail = f"That takes at least {FEWEST_ROWS} held-out rows, and there are {found.rows}."
        return Answer(question, SUITS["unknown"], detail)
    calibration = "; ".join(found.faults) or "no fault of calibration shows"
    if not found.faults and found.coverage_90 is not None:
        calibration += f", and its 90% intervals hold {found.coverage_90:.0%} of the targets"
    detail = f"On {found.rows:,} held-out rows {calibration}."
    if found.gain is not None:
        detail += (
            f" It predicts {abs(found.gain):.2f} ± {found.gain_se:.2f} nats a row "
            f"{'better' if found.gain >= 0 else 'worse'} than a density that ignores the inputs."
        )
    return Answer(question, SUITS[found.answer], detail)


def agrees(label: str, row: pd.Series, fault: str | None) -> Answer:
    """`row` is the fit's in the comparison's table."""
    question, verdict = f"Does {label} agree with MCMC?", row["verdict"]
    if fault is not None:
        return Answer(question, AGREES[verdict], f"The verdict is {verdict}. {fault}")
    low, high = grade(row["tv_low"]), grade(row["tv_high"])
    border = "" if low == high else f", between {low} and {high}"
    if border and verdict != "inconclusive":
        border = f", on the border with {high if verdict == low else low}"
    detail = (
        f"The verdict is {verdict}{border}: their densities differ by {row['tv']:.3f} in total "
        f"variation (90% interval {row['tv_low']:.3f} to {row['tv_high']:.3f}). Up to {ADEQUATE} "
        f"is adequate, and up to {MARGINAL} marginal."
    )
    return Answer(question, AGREES[verdict], detail)


def take(label: str, verdict: str) -> Answer:
    question, own = "Which fit should you take?", label[0].upper() + label[1:]
    if verdict == "adequate":
        return Answer(question, own, "Sampling would change its predictions little.")
    if verdict == "inconclusive":
        return Answer(question, f"{own}, for now", "The chains do not yet give a firm verdict.")
    return Answer(
        question, "The MCMC fit", f"It samples the posterior that {label} only approximates."
    )
