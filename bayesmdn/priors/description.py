"""The user's description of a prior."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

from bayesmdn._core.arguments import check_choice, check_positive
from bayesmdn.priors.hyperpriors import Hyperprior, LogNormal

SCHEMES = ("single", "per-kernel", "smooth", "per-output", "per-unit", "ard")


@dataclass(frozen=True)
class Prior:
    """Which weights share an alpha, and what is believed of the alphas.

    `classes` is "auto", one of "single", "per-kernel", "smooth", "per-output", "per-unit" and
    "ard", or a tuple of those; where classes overlap their precisions add. A number in `alpha`
    fixes every alpha, and a dict fixes those that it names. `hyperprior=None` is flat in log
    alpha, for the evidence engine alone. `bias_precision` is the fixed precision of the biases.
    """

    classes: str | tuple[str, ...] = "auto"
    _: KW_ONLY
    alpha: float | Mapping[str, float] | None = field(default=None, hash=False)
    hyperprior: Hyperprior | None = LogNormal(0.0, 4.0)
    bias_precision: float = 0.01

    def __post_init__(self) -> None:
        if isinstance(self.classes, list):
            object.__setattr__(self, "classes", tuple(self.classes))
        if self.classes != "auto":
            for scheme in self.schemes or (self.classes,):
                check_choice("classes", scheme, SCHEMES)
        if {"smooth", "per-kernel"} <= set(self.schemes):
            raise ValueError(
                "classes cannot combine 'smooth', which ties neighbouring kernels together, with "
                "'per-kernel', which gives each its own scale. Choose one of them."
            )
        if isinstance(self.alpha, Mapping):
            fixed = {key: check_positive(f"alpha[{key!r}]", a) for key, a in self.alpha.items()}
            object.__setattr__(self, "alpha", fixed)
        elif self.alpha is not None:
            object.__setattr__(self, "alpha", check_positive("alpha", self.alpha))
        if not (self.hyperprior is None or isinstance(self.hyperprior, Hyperprior)):
            raise ValueError(
                "hyperprior must be LogNormal(mu, sigma), Gamma(shape, rate) or None; "
                f"got {self.hyperprior!r}."
            )
        check_positive("bias_precision", self.bias_precision)

    @property
    def schemes(self) -> tuple[str, ...]:
        return self.classes if isinstance(self.classes, tuple) else (self.classes,)
