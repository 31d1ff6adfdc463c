import json
from pathlib import Path

import numpy as np


def netlab(name):
    """One of Netlab's files, with its lists as arrays."""
    text = (Path(__file__).parent / f"netlab_{name}.json").read_text()
    return json.loads(
        text,
        object_hook=lambda d: {k: np.array(v) if isinstance(v, list) else v for k, v in d.items()},
    )
