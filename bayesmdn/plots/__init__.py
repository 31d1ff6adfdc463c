"""Plots. Each `plot_` function draws on `ax`, or on a new figure, and returns the axes."""

from bayesmdn.plots.agreement import plot_distances, plot_row_distances
from bayesmdn.plots.alphas import plot_alpha_posterior, plot_alphas
from bayesmdn.plots.calibration import plot_coverage, plot_pit
from bayesmdn.plots.checks import plot_prior_check, plot_ranks
from bayesmdn.plots.densities import plot_density
from bayesmdn.plots.evidence import (
    plot_alpha_history,
    plot_gamma_history,
    plot_relevance,
    plot_spectrum,
)
from bayesmdn.plots.joint import corner, plot_joint_density
from bayesmdn.plots.maps import plot_density_map
from bayesmdn.plots.posterior_shape import plot_evidence_curve, plot_profiles, plot_whitened
from bayesmdn.plots.sampler import plot_convergence, plot_trace

__all__ = [
    "corner",
    "plot_alpha_history",
    "plot_alpha_posterior",
    "plot_alphas",
    "plot_convergence",
    "plot_coverage",
    "plot_density",
    "plot_density_map",
    "plot_distances",
    "plot_evidence_curve",
    "plot_gamma_history",
    "plot_joint_density",
    "plot_pit",
    "plot_prior_check",
    "plot_profiles",
    "plot_ranks",
    "plot_relevance",
    "plot_row_distances",
    "plot_spectrum",
    "plot_trace",
    "plot_whitened",
]
