"""The benchmarks' PyTorch side. It needs only torch and NumPy, and prints CPU seconds.

predict INPUTS ROWS   log densities from five untrained MDNs of the peers' size
hessian ARRAYS.npz    a fixed-kernel model's Hessian by autodiff, which it checks against ours
"""

import sys
import time

import numpy as np
import torch

torch.set_num_threads(1)


def predict(inputs: str, rows: str) -> float:
    layers = torch.nn
    members = [
        layers.Sequential(layers.Linear(int(inputs), 50), layers.Tanh(), layers.Linear(50, 15))
        for _ in range(5)
    ]
    X, y, times = torch.randn(int(rows), int(inputs)), torch.randn(int(rows), 1), []
    for _ in range(5):
        began, terms = time.process_time(), []
        with torch.no_grad():
            for member in members:
                logits, means, log_sds = member(X).split(5, dim=1)
                kernels = torch.distributions.Normal(means, log_sds.exp()).log_prob(y)
                terms.append(logits.log_softmax(1) + kernels)
            torch.cat(terms, 1).logsumexp(1)
        times.append(time.process_time() - began)
    return float(np.median(times))


def hessian(path: str) -> float:
    arrays = {name: torch.as_tensor(array) for name, array in np.load(path).items()}

    def error(w: torch.Tensor) -> torch.Tensor:
        z = w.reshape(len(arrays["densities"]), -1) @ arrays["features"]
        return -(z.softmax(0) * arrays["densities"]).sum(0).log().sum()

    torch.autograd.functional.hessian(lambda w: (w**2).sum(), torch.ones(2))  # its imports
    began = time.process_time()
    found = torch.autograd.functional.hessian(error, arrays["w"])
    seconds = time.process_time() - began
    np.testing.assert_allclose(found, arrays["hessian"], atol=1e-8)
    return seconds


if __name__ == "__main__":
    print({"predict": predict, "hessian": hessian}[sys.argv[1]](*sys.argv[2:]))
