"""The user's description of a prior."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

from bayesmdn._core.arguments import check_choice, check_positive
from bayesmdn.priors.hyperpriors import Hyperprior, LogNormal

SCHEMES = ("single", "per-kernel", "smooth", "per-output", "per-unit", "ard")


@dataclass(frozen=True)
class Prior:
    """A Gaussian prior on the weights, with one precision alpha for each class of them.

    For a plain class, the penalty is ½ α Σ w² over its weights. The engines infer each alpha
    that is not fixed. A scheme says which weights share one:

    | Scheme | One alpha for | Names of the classes |
    | --- | --- | --- |
    | `"single"` | All weights but the biases | `weights` |
    | `"per-output"` | The weights into each kind of output | `mixing`, `mean`, `mean skip`, ... |
    | `"per-kernel"` | The same, for each kernel apart | `kernel 0`, or `kernel 0 mean` |
    | `"per-unit"` | The weights out of each hidden unit or centre | `unit 0` |
    | `"ard"` | The weights out of each input column | `input NAME` |
    | `"smooth"` | Second differences across fixed kernels | `smoothness`, `skip smoothness` |

    "ard" is automatic relevance determination: the alpha of an input that does not matter grows,
    which switches it off. In an RBF network it sees only the skip weights. "per-unit" does the same
    for hidden units. "smooth" makes neighbouring `FixedGaussian` or `FixedVonMises` kernels take
    like weights; it also covers the output biases, as the class `bias smoothness`.

    Where classes overlap, their precisions add. Weights that no class bounds get a class by their
    role: `inputs`, `hidden`, `hidden biases`, `centres`, `weights` or `skip`.

    Args:
        classes: A scheme, or a tuple of them. "smooth" and "per-kernel" cannot be combined, as no
            one basis makes both diagonal. "auto" is "smooth" for fixed kernels; otherwise it is
            `("ard", "per-output")` for an MLP, and "per-output" for other networks.
        alpha: A number fixes every alpha, and a dict by class fixes those that it names.
        hyperprior: The prior on each free alpha: a `LogNormal` or a `Gamma`. None is flat in log
            alpha, which only the evidence engine accepts.
        bias_precision: The fixed precision of the output biases, and under "single" of the hidden
            ones too.

    Example:
        >>> import bayesmdn as bm
        >>> X, y = bm.datasets.s_curve(40)
        >>> prior = bm.Prior("per-output", alpha={"scale": 10.0})
        >>> fit = bm.fit_evidence(bm.MDN(bm.Linear(), bm.Gaussian(1), prior), X, y)
        >>> list(fit.alpha), fit.alpha["scale"]
        (['mean', 'scale'], 10.0)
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
