"""Other estimators of a conditional density, and their results on the benchmark's splits.

`results.csv` is written by `python -m comparisons.peers`. `published.csv` holds figures of Kelen et
al. (ICLR 2025), from their repository proto-n/torch-naut, for the methods that are best on some
UCI set. Every NLL is a mean over test rows, in nats and in the target's units; for a direction,
per radian.
"""

from pathlib import Path

RESULTS = Path(__file__).with_name("results.csv")
PUBLISHED = Path(__file__).with_name("published.csv")
CPU_LIMIT = 90  # seconds, after which a fit is given up
