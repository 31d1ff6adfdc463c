"""The curvature of the error in the weights: as a whole matrix, or as a random sketch."""
