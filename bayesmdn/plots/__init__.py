"""Plots. Each takes `ax=None`, draws on it or on a new figure, and returns the Matplotlib axes."""

__all__: list[str] = []
