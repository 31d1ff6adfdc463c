"""From --model and --period to a model."""

from dataclasses import replace
from pathlib import Path

from bayesmdn._core.arguments import check_positive
from bayesmdn.descriptions import model_files, named_model, read_model
from bayesmdn.kernels.circular import CircularFamily
from bayesmdn.model import MDN
from bayesmdn.model.summary import brief


def model_name(given: str | None, period: float | None) -> str:
    return given or ("auto" if period is None else "von-mises")


def choose_model(name: str, period: float | None = None) -> MDN:
    """A named model or a TOML file's, on a circle of `period` if that is given."""
    is_file = name not in model_files() and (Path(name).suffix != "" or Path(name).is_file())
    model = read_model(Path(name))[0] if is_file else named_model(name)
    if period is None:
        return model
    check_positive("--period", period)
    kernels = model.kernels or named_model("von-mises").kernels
    if not isinstance(kernels, CircularFamily):
        raise ValueError(
            f"--period needs circular kernels, but the model {name} has {brief(kernels)}. "
            "Leave out --model, or use fixed-von-mises or von-mises."
        )
    return replace(model, kernels=replace(kernels, period=period))  # type: ignore[type-var]
