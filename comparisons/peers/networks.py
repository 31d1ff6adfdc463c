"""Mixture density networks in PyTorch, trained by Adam and stopped early."""

import copy
import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from comparisons.peers.base import LogDensity, holdout

UNITS, KERNELS, MOST_STEPS = 50, 5, 20_000
LEAST_SD, MOST_KAPPA = 1e-3, 500
LOG_2PI = math.log(2 * math.pi)

_tensor = partial(torch.as_tensor, dtype=torch.float32)


def _gaussians(outputs: Tensor, y: Tensor) -> Tensor:
    logit, mean, log_sd = outputs.chunk(3, dim=1)
    sd = log_sd.exp() + LEAST_SD
    kernel = -0.5 * ((y[:, None] - mean) / sd) ** 2 - sd.log() - 0.5 * LOG_2PI
    return torch.logsumexp(logit.log_softmax(1) + kernel, 1)


def _von_mises(outputs: Tensor, y: Tensor) -> Tensor:
    logit, cosine, sine, log_kappa = outputs.chunk(4, dim=1)
    kappa = log_kappa.clamp(max=math.log(MOST_KAPPA)).exp()
    kernel = kappa * (torch.cos(y[:, None] - torch.atan2(sine, cosine)) - 1)
    kernel = kernel - torch.special.i0e(kappa).log() - LOG_2PI
    return torch.logsumexp(logit.log_softmax(1) + kernel, 1)


def _train(
    mixture: Callable[[Tensor, Tensor], Tensor],
    outputs_per_kernel: int,
    X: np.ndarray,
    y: np.ndarray,
    seed: int,
) -> LogDensity:
    """The rate starts at 0.01 and halves on plateaus. The best epoch's weights are kept."""
    torch.manual_seed(seed)
    train, validation = holdout(len(y), seed)
    X_train, y_train = _tensor(X[train]), _tensor(y[train])
    X_validation, y_validation = _tensor(X[validation]), _tensor(y[validation])
    network = nn.Sequential(
        nn.Linear(X.shape[1], UNITS), nn.Tanh(), nn.Linear(UNITS, KERNELS * outputs_per_kernel)
    )
    batch = 64 if len(train) < 2000 else 256
    steps = math.ceil(len(train) / batch)
    patience = max(50, 1000 // steps)  # in epochs
    adam = torch.optim.Adam(network.parameters(), lr=0.01, fused=True)
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
        adam, factor=0.5, patience=patience // 3, threshold_mode="abs", min_lr=1e-4
    )
    lowest, best_epoch, best = math.inf, 0, None
    for epoch in range(MOST_STEPS // steps):
        for rows in torch.randperm(len(train)).split(batch):
            adam.zero_grad()
            (-mixture(network(X_train[rows]), y_train[rows]).mean()).backward()
            adam.step()
        with torch.no_grad():
            loss = -mixture(network(X_validation), y_validation).mean().item()
        plateau.step(loss)
        if loss < lowest - 1e-4:
            lowest, best_epoch, best = loss, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch > patience:
            break
    network.load_state_dict(best)
    return lambda X, y: mixture(network(_tensor(X)), _tensor(y)).detach().double().numpy()


gaussian_mdn = partial(_train, _gaussians, 3)
von_mises_mdn = partial(_train, _von_mises, 4)
