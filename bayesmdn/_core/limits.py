"""Sizes past which a model is refused before anything is allocated."""

MAX_KERNELS = 1_000
MAX_TARGETS = 20
MAX_OUTPUTS = 3_000
MAX_UNITS = 10_000
MAX_WEIGHTS = 100_000
MAX_DENSE_WEIGHTS = 10_000
MAX_CLASSES_TIMES_WEIGHTS = 50_000_000
MAX_MEMBERS = 256
MAX_STORED_NUMBERS = 500_000_000

THREADED_WEIGHTS = 1500  # below this, BLAS threads cost more than they save


def check_weight_count(n_weights: int) -> None:
    """Refuse a model for which a sketch of the curvature could have too few rows."""
    if n_weights > MAX_WEIGHTS:
        raise ValueError(
            f"The model has at least {n_weights:,} weights; the limit is {MAX_WEIGHTS:,}. "
            "Use fewer kernels, centres or hidden units."
        )


def check_stored_draws(draws: int, n_weights: int) -> None:
    """Refuse more draws than can be held."""
    if draws * n_weights > MAX_STORED_NUMBERS:
        raise ValueError(
            f"{draws:,} draws of {n_weights:,} weights would need {8e-9 * draws * n_weights:,.0f} "
            f"GB; the limit is {8e-9 * MAX_STORED_NUMBERS:.0f} GB. Ask for fewer draws."
        )


def check_dense(n_weights: int, what: str) -> None:
    """Refuse `what`, which needs a weights × weights matrix and the copies that factorise it."""
    if n_weights > MAX_DENSE_WEIGHTS:
        raise ValueError(
            f"{what} needs a matrix over all {n_weights:,} weights, about "
            f"{6 * 8e-9 * n_weights**2:,.0f} GB with its working copies; the limit is "
            f"{MAX_DENSE_WEIGHTS:,} weights. Use fewer kernels, centres or hidden units."
        )
