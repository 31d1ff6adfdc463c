"""scikit-learn's nested parameters, such as `model__network__hidden`, on frozen descriptions."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from bayesmdn._core.arguments import check_choice


def split_nested(params: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The parameters with plain names; and the others, under the first word of their names."""
    plain: dict[str, Any] = {}
    nested: dict[str, dict[str, Any]] = {}
    for key, value in params.items():
        name, _, rest = key.partition("__")
        if rest:
            nested.setdefault(name, {})[rest] = value
        else:
            plain[name] = value
    return plain, nested


def changed(description: Any, params: Mapping[str, Any], path: str) -> Any:
    """A copy with these parameters. `path` is the description's own name, for errors."""
    if not is_dataclass(description) or isinstance(description, type):
        raise ValueError(
            f"{path}__{next(iter(params))} cannot be set, since {path} is {description!r}. "
            f"Give {path} itself too, in the estimator or in the search."
        )
    plain, nested = split_nested(params)
    for name in (*plain, *nested):
        check_choice(f"The word after {path}__", name, [each.name for each in fields(description)])
    for name, own in nested.items():
        plain[name] = changed(plain.get(name, getattr(description, name)), own, f"{path}__{name}")
    return replace(description, **plain)
