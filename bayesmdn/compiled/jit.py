"""How functions are compiled, and kept on disk."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import event
from numba.extending import register_jitable

jit = njit(nogil=True, error_model="numpy")

# For functions that allocate nothing. Counting references to their arrays would cost more than
# their arithmetic.
INNER = {"_nrt": False, "error_model": "numpy"}
inner = register_jitable(**INNER)
inlined = register_jitable(**INNER, forceinline=True)

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


class _Notice(event.Listener):
    """Explains the pause, once, when an entry point is not in the cache."""

    def __init__(self) -> None:
        self.entry_points: list[Any] = []
        self.is_given = False

    def on_start(self, started: Any) -> None:
        if not self.is_given and started.data["dispatcher"] in self.entry_points:
            self.is_given = True
            print("Compiling for this kind of model; later runs skip this.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


_notice = _Notice()
event.register("numba:compile", _notice)


def cached(function: Callable[..., Any]) -> Any:
    """Compile an entry point at its first call, and keep the result on disk."""
    # Numba watches only the function's own file, and would go on serving stale callees.
    function.__qualname__ += "_" + hashlib.sha256(_SOURCES).hexdigest()[:12]
    dispatcher = jit(function)
    with suppress(RuntimeError):  # neither the install nor the user's cache folder is writable
        dispatcher.enable_caching()
    _notice.entry_points.append(dispatcher)
    return dispatcher
