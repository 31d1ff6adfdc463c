"""Model descriptions as plain dicts and TOML, and the named models.

A description is a table of its dataclass's fields, with the class's name under `type`.
"""

import difflib
import tomllib
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_type_hints

import numpy as np
import tomli_w

from bayesmdn import kernels, networks, priors, targets
from bayesmdn.model import MDN

NONE = "none"  # TOML has no null

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the checkout's models/ inside the package.
MODELS = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


@cache
def registry() -> dict[str, type]:
    """The types that a description may name: the dataclasses that these packages export."""
    exported = [getattr(p, name) for p in (networks, kernels, priors) for name in p.__all__]
    exported += [targets.Real, targets.Bounded, targets.Count]
    return {
        kind.__name__: kind for kind in exported if isinstance(kind, type) and is_dataclass(kind)
    }


def to_dict(model: MDN) -> dict[str, Any]:
    """Every field, defaults included, so that the meaning outlives a change of default."""
    if not isinstance(model, MDN):
        raise ValueError(f"model must be an MDN, such as MDN(); got {model!r}.")
    return _table(model)


def from_dict(table: Mapping[str, Any]) -> MDN:
    """The inverse of `to_dict`. Fields that are left out take their defaults."""
    if not isinstance(table, Mapping):
        raise ValueError(f"A model must be a table of its settings; got {table!r:.60}.")
    return _build(MDN, table, "")


def to_toml(model: MDN, description: str = "") -> str:
    """The text of a model file."""
    return tomli_w.dumps(({"description": description} if description else {}) | to_dict(model))


def from_toml(text: str) -> tuple[MDN, str]:
    """The model in a file's text, and its one-line description."""
    table = tomllib.loads(text)
    description = str(table.pop("description", ""))
    return from_dict(table), description


def read_model(path: Path) -> tuple[MDN, str]:
    """`from_toml` of a file, which any error names."""
    try:
        return from_toml(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ValueError(f"Cannot read the model {path}: {error.strerror}.") from error
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise ValueError(f"The model {path} is not TOML in UTF-8: {error}.") from error
    except ValueError as error:
        raise ValueError(f"In the model {path}: {error}") from error


def model_files() -> dict[str, Path]:
    """The named models' files, by name."""
    return dict(sorted((path.stem, path) for path in MODELS.glob("*.toml")))


def named_models() -> dict[str, str]:
    """Each name that `named_model` takes, with a one-line description."""
    return {name: read_model(path)[1] for name, path in model_files().items()}


def named_model(name: str) -> MDN:
    """One of the models that come with the package."""
    files = model_files()
    if not isinstance(name, str) or name not in files:
        raise ValueError(
            f"There is no model named {name!r}.{_hint(name, files)} "
            f"The names are {', '.join(files)}."
        )
    return read_model(files[name])[0]


def _table(description: Any) -> dict[str, Any]:
    values = ((field, getattr(description, field.name)) for field in fields(description))
    return {
        field.name: _plain(value)
        for field, value in values
        if value is not None or field.default is not None
    }


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        name = type(value).__name__
        if registry().get(name) is not type(value):
            raise ValueError(f"{name} is not one of bayesmdn's own types, so no file can hold it.")
        return {"type": name, **_table(value)}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    return NONE if value is None else value


def _build(kind: Any, table: Mapping[str, Any], path: str) -> Any:
    """`path` is the dotted name of the table, empty for the model itself."""
    place, names = f"[{path}] " if path else "", [field.name for field in fields(kind)]
    for key in table:
        if key not in names:
            raise ValueError(
                f"{place}{kind.__name__} has no setting {key!r}.{_hint(key, names)} "
                f"Its settings are: {', '.join(names) or 'none'}."
            )
    for field in fields(kind):
        if field.default is MISSING is field.default_factory and field.name not in table:
            raise ValueError(f"{place}{kind.__name__} needs the setting {field.name!r}.")
    hints = get_type_hints(kind)
    arguments = {
        key: _value(value, get_args(hints[key]) or (hints[key],), f"{path}.{key}".lstrip("."))
        for key, value in table.items()
    }
    try:
        return kind(**arguments)
    except ValueError as error:
        raise ValueError(f"{place}{error}") from error


def _value(value: Any, allowed: tuple[Any, ...], path: str) -> Any:
    """`allowed` holds the alternatives in the field's annotation."""
    of_items = (targets.Target, NoneType) if targets.Target in allowed else ()
    if isinstance(value, list):
        return tuple(_value(item, of_items, path) for item in value)
    if of_items and isinstance(value, Mapping) and not isinstance(value.get("type", {}), str):
        return {name: _value(item, of_items, f"{path}.{name}") for name, item in value.items()}
    if value == NONE and NoneType in allowed:
        return None
    kinds = {name: k for name, k in registry().items() if any(a in k.__mro__ for a in allowed)}
    if not kinds or value is None or (isinstance(value, str) and str in allowed):
        return value
    if not isinstance(value, Mapping):
        raise ValueError(
            f"{path} must be a table such as {{ type = {next(iter(kinds))!r}, ... }}; "
            f"got {value!r}."
        )
    settings = dict(value)
    name = settings.pop("type", next(iter(kinds)) if len(kinds) == 1 else None)
    if not isinstance(name, str) or name not in kinds:
        raise ValueError(
            f"[{path}] type must be one of {', '.join(kinds)}; got {name!r}.{_hint(name, kinds)}"
        )
    return _build(kinds[name], settings, path)


def _hint(word: Any, choices: Any) -> str:
    folded = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(str(word).lower(), folded, n=1)
    return f" Did you mean {folded[close[0]]!r}?" if close else ""
