"""What the summaries of all fits share."""

from dataclasses import MISSING, fields, is_dataclass
from typing import Any

import pandas as pd

from bayesmdn.model.problem import Problem
from bayesmdn.targets.kinds import by_column
from bayesmdn.targets.settling import describe


class Summary(str):
    """Text that shows as it is in a console or a notebook."""

    def __repr__(self) -> str:
        return str(self)


def brief(description: Any) -> str:
    """The call that makes a description, with its default arguments left out."""
    if isinstance(description, tuple) and all(map(is_dataclass, description)):
        return f"[{', '.join(map(brief, description))}]"
    if not is_dataclass(description):
        return repr(description)
    arguments = []
    for field in fields(description):
        value = getattr(description, field.name)
        if field.default is MISSING or (field.name == "n" and value is not None):
            arguments.append(brief(value))
        elif value != field.default:
            arguments.append(f"{field.name}={brief(value)}")
    return f"{type(description).__name__}({', '.join(arguments)})"


def describe_targets(problem: Problem) -> list[str]:
    """A line for each real target's kind."""
    names, transforms = problem.settled.target_names, problem.settled.transforms
    each = zip(by_column(problem.model.target, names), transforms, names)
    return [describe(kind, transform, name) for kind, transform, name in each if kind]


def describe_problem(title: str, problem: Problem) -> list[str]:
    settled = problem.settled
    lines = [
        f"{title} of {brief(problem.model)}",
        f"{', '.join(settled.target_names)} from {len(settled.encoder.columns)} input(s); "
        f"{settled.n_rows:,} rows, {problem.n_weights:,} weights",
    ]
    lines += describe_targets(problem)
    if losses := ", ".join(f"{loss:.3f} with {count}" for count, loss in settled.trials):
        chosen = f"{problem.kernels.n_kernels} kernel(s) chosen by trial fits"
        lines.append(f"{chosen}; their expected loss in nats a row: {losses}")
    return [*lines, *settled.encoder.notes]


def table_text(table: pd.DataFrame) -> str:
    return str(table.to_string(float_format="{:.4g}".format))
