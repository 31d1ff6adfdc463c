"""From --model and the kind of target to a model."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from bayesmdn._core.arguments import check_positive
from bayesmdn.cli.options import panel
from bayesmdn.descriptions import model_files, named_model, read_model
from bayesmdn.kernels.circular import CircularFamily
from bayesmdn.model import MDN
from bayesmdn.model.summary import brief
from bayesmdn.targets import Bounded, Count, Real, Target

_option = panel("Kind of target (by default, read from the rows)")


@dataclass(frozen=True)
class Kind:
    """What the options state of every target."""

    bounds: Annotated[
        tuple[float, float] | None,
        _option("LOW HIGH", "Its least and greatest possible values, such as 0 inf."),
    ] = None
    count: Annotated[
        bool, _option(None, "Whole numbers: from 0, or within --bounds.", "--count")
    ] = False
    unbounded: Annotated[
        bool, _option(None, "Any real number, with nothing guessed.", "--unbounded")
    ] = False
    period: Annotated[float | None, _option("P", "An angle with this period: 360 for degrees.")] = (
        None
    )

    def __post_init__(self) -> None:
        if self.unbounded and self.bounds:
            raise ValueError("--bounds and --unbounded contradict each other; give one of them.")
        if self.target() and self.period is not None:
            raise ValueError("An angle (--period) takes no --bounds, --count or --unbounded.")

    def target(self) -> Target | None:
        if self.bounds is None:
            if self.count:
                return Count(low=None if self.unbounded else 0)
            return Real() if self.unbounded else None
        low, high = self.bounds
        try:
            return Count(high, low=low) if self.count else Bounded(low, high)
        except ValueError as error:
            raise ValueError(f"--bounds: {error}") from None

    def model(self, name: str) -> MDN:
        """The model of this name or file, for this kind of target in place of its own."""
        model, target = choose_model(name, self.period), self.target()
        if target and model.kernels and not model.kernels.real:
            raise ValueError(
                f"--bounds, --count and --unbounded describe real numbers, but the model {name} "
                f"has {brief(model.kernels)}."
            )
        return replace(model, target=target) if target else model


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
