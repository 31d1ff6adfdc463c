"""Telling the user how long work is going."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Report = Callable[[str, int, int], None]  # the stage, steps done, steps in all


@contextmanager
def reporting(progress: Any) -> Iterator[Report]:
    """`progress` is None or False for silence, True for bars on standard error, or a function."""
    if callable(progress):
        yield progress
    elif progress is None or progress is False:
        yield lambda stage, done, total: None
    elif progress is True:
        from rich.console import Console
        from rich.progress import Progress, TaskID, TimeElapsedColumn

        columns = *Progress.get_default_columns()[:3], TimeElapsedColumn()
        tasks: dict[str, TaskID] = {}
        with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bars:

            def draw(stage: str, done: int, total: int) -> None:
                if stage not in tasks:
                    tasks[stage] = bars.add_task(stage)
                bars.update(tasks[stage], completed=done, total=total)

            yield draw
    else:
        raise ValueError(
            f"progress must be None, True, False or a function (stage, done, total); "
            f"got {progress!r}."
        )
