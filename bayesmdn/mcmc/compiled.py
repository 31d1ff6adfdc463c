"""The gradient of the PyMC model itself, compiled by Numba.

On small adaptive models NumPy's time goes on calls, not arithmetic, and this is faster.
On fixed kernels and on many rows NumPy's vectorised exponentials win.
"""

import threading
import warnings
from typing import Any

from bayesmdn.arviz_compat import quiet_import
from bayesmdn.data.arguments import Array
from bayesmdn.mcmc.coordinates import NonCentred
from bayesmdn.mcmc.pymc_model import to_pymc
from bayesmdn.model import Problem
from bayesmdn.model.rows import digest

SMALL = 10_000  # rows times outputs
LONG = 1_500  # iterations over all chains; fewer do not repay a minute of compiling

# So that a worker compiles once for all its chains. A function's storage is not safe to share.
_latest = threading.local()


def pays(problem: Problem, iterations: int) -> bool:
    small = problem.settled.n_rows * problem.kernels.n_outputs <= SMALL
    return problem.family.adaptive and not problem.network.linear and small and iterations >= LONG


def _compile(problem: Problem) -> Any:
    with quiet_import():
        import pymc as pm
        import pytensor
        import pytensor.tensor as pt
        from pytensor.graph.replace import graph_replace

    model, count = to_pymc(problem), problem.n_weights
    position = pt.vector("position", shape=(count + len(problem.prior.free_names),))
    pieces = {"w_raw": position[:count], "log_alpha": position[count:]}
    values = {value: pieces[value.name] for value in model.value_vars}
    log_density = graph_replace(model.logp(), values)
    outputs = [log_density, pytensor.grad(log_density, position)]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*BLAS")  # Numba brings its own
        function = pm.compile([position], outputs, mode="NUMBA")
    function.trust_input = True
    return function


class Compiled(NonCentred):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        key = digest(problem.fingerprint, problem.model.prior)
        if getattr(_latest, "key", None) != key:
            _latest.function, _latest.key = _compile(problem), key
        self._function = _latest.function

    def log_density(self, position: Array) -> tuple[float, Array]:
        value, gradient = self._function(position)
        return float(value), gradient
