"""Every network and kernel family, with small data for each."""

import numpy as np

import bayesmdn as bm

NETWORKS = {
    "linear": bm.Linear(),
    "linear-no-bias": bm.Linear(bias=False),
    "linear-squashed": bm.Linear(output="tanh"),
    "rbf": bm.RBF(3),
    "thin-plate": bm.RBF(3, basis="thin-plate", skip=False),
    "moving-rbf": bm.RBF(3, learn_centres=True),
    "moving-thin-plate": bm.RBF(2, basis="thin-plate", learn_centres=True, skip=False),
    "mlp": bm.MLP(3),
    "deep-mlp": bm.MLP((3, 2), activation="sigmoid", skip=True, output="sigmoid"),
    "blend": bm.classical.Blend(2),
    "heads": bm.Heads(mixing=bm.Linear(), mean=bm.MLP(2), scale=bm.RBF(2)),
}

# Each family with the kind of target that it takes.
KERNELS = {
    "fixed": (bm.FixedGaussian(4), "real"),
    "fixed-grid": (bm.FixedGaussian(3), "pair"),
    "fixed-circle": (bm.FixedVonMises(5, period=360), "degrees"),
    "classes": (bm.Categorical(), "labels"),
    "one-gaussian": (bm.Gaussian(1), "real"),
    "gaussian": (bm.Gaussian(3), "rounded"),
    "constant-scale": (bm.Gaussian(2, scale="constant"), "real"),
    "tree": (bm.Gaussian(4, gate=(2, 2), scale="shared"), "real"),
    "spherical": (bm.Gaussian(2), "pair"),
    "diagonal": (bm.Gaussian(2, covariance="diagonal"), "pair"),
    "full": (bm.Gaussian(2, covariance="full"), "triple"),
    "shared-full": (bm.Gaussian(2, covariance="full", scale="shared"), "pair"),
    "von-mises": (bm.VonMises(2, period=360), "degrees"),
    "student-t": (bm.StudentT(2, df=3.5), "rounded"),
    "truncated": (bm.Gaussian(2), "box"),
    "counts": (bm.Gaussian(2), "counts"),
    "days": (bm.Gaussian(2), "days"),
    "fixed-days": (bm.FixedGaussian(5), "days"),
    "zeros": (bm.Gaussian(3), "zeros"),
    "proportions": (bm.Gaussian(2), "proportions"),
    "cells": (bm.Gaussian(2, scale="shared"), "halves"),
    "censored": (bm.Gaussian(2), "censored"),
    "student-t-censored": (bm.StudentT(2, df=3.5), "censored"),
    "fixed-zeros": (bm.FixedGaussian(6), "zeros"),
    "fixed-censored": (bm.FixedGaussian(4), "censored"),
    "mapped-vector": (bm.Gaussian(2, covariance="full"), "mapped-triple"),
}

# What is stated of the kinds that are not plain.
TARGETS = {
    "box": bm.Bounded(0, 1, map="identity", step=0),
    "counts": bm.Count(map="sqrt"),
    "days": bm.Count(map="cbrt"),
    "zeros": bm.Bounded(0, map="log", step=0),
    "proportions": bm.Bounded(0, 1, map="probit", step=0),
    "halves": bm.Real(map="asinh", step=0.5),
    "censored": bm.Bounded(0, map="cbrt", step=0),
    "mapped-triple": [bm.Bounded(high=0), bm.Bounded(0, 1, map="softplus"), bm.Real(map="asinh")],
}


def data(kind, n=24, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2))
    noisy = X @ rng.normal(size=(2, 3)) + 0.5 * rng.normal(size=(n, 3))
    share, amount = 1 / (1 + np.exp(-noisy[:, 0])), np.exp(noisy[:, 0] / noisy[:, 0].std())
    # In turn: exact, open above, open below, and between two ends.
    lower, upper = np.resize([[1, 1], [0.7, np.inf], [-np.inf, 1.2], [0.8, 1.1]], (n, 2)).T
    y = {
        "box": share,
        "counts": np.floor(2 * amount),
        "days": np.ceil(30 * amount),
        "zeros": np.where(np.arange(n) % 3, amount, 0),
        "proportions": np.where(np.arange(n) % 4, share, 1),
        "halves": np.round(2 * noisy[:, 0]) / 2,
        "censored": bm.Censored(lower * amount, upper * amount),
        "mapped-triple": np.column_stack([-np.exp(noisy[:, 1]), share, noisy[:, 2] ** 3]),
        "real": 3 * noisy[:, 0] + 5,
        "rounded": np.round(12 * noisy[:, 0] / noisy[:, 0].std()),
        "pair": noisy[:, :2] * [1, 4],
        "triple": noisy,
        "degrees": np.degrees(noisy[:, 0]) % 360,
        "labels": np.array(["a", "b", "c"])[noisy[:, 0].argsort().argsort() % 3],
    }[kind]
    return X, y


def problem(network, kernels, *, prior=None, weighted=False):
    family, kind = KERNELS[kernels]
    X, y = data(kind)
    weight = np.random.default_rng(1).uniform(0.5, 2, len(X)) if weighted else None
    model = bm.MDN(NETWORKS[network], family, prior, target=TARGETS.get(kind, bm.Real()))
    return model.bind(X, y, sample_weight=weight), X, y


def random_weights(problem, seed=0, sd=0.5):
    sd /= max(1, np.abs(problem.likelihood.features).max() / 5)  # thin plates grow large
    return sd * np.random.default_rng(seed).normal(size=problem.n_weights)


def differences(function, w, step=1e-6):
    """Central differences; the first axis runs over w."""
    return np.array([function(w + h) - function(w - h) for h in step * np.eye(len(w))]) / (2 * step)
