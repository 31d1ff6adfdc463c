"""Scores of predictive densities, and comparisons between them."""
