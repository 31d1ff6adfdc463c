"""The error and its gradient in one compiled pass over the rows. Every module here imports Numba.

The NumPy formulas in `kernels` and `networks` are the slow, obvious ones that it is tested against.
"""
