"""Plain lines for the terminal, and the exit codes."""

import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import typer

from bayesmdn.posterior import Fit

BAD_INPUT = 2  # as for a mistyped option
VERDICT_FELL_SHORT = 3
INTERRUPTED, TERMINATED = 130, 143

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _printable(text: str) -> str:
    """A column's name must not be able to move the cursor or change colours."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def show(text: str) -> None:
    """A result, on standard output."""
    print(_printable(text), flush=True)


def show_table(table: pd.DataFrame) -> None:
    show(table.to_string(float_format="{:.4f}".format, na_rep=""))


def tell(text: str) -> None:
    """A message, on standard error."""
    print(_printable(text), file=sys.stderr, flush=True)


def exit_if_interrupted(fit: Fit) -> None:
    """Interrupted chains return what they have; once that is written, the command must end."""
    if fit.stop_reason == "interrupted":
        tell("Interrupted; what was written rests on the draws made so far.")
        raise typer.Exit(INTERRUPTED)


@contextmanager
def tidy_when_terminated() -> Iterator[None]:
    """Let `kill` and a job's time limit unwind the block, which removes its unfinished files."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda *_: sys.exit(TERMINATED))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def show_warning(message: Warning | str, *source: Any, **more: Any) -> None:
    """In place of `warnings.showwarning`, without the line of code that warned."""
    tell(f"Warning: {message}")
