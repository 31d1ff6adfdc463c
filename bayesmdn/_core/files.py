"""Writing files so that a failure harms nothing."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bayesmdn._core.types import PathLike


def check_writable(path: PathLike, *, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse a path that cannot be written or is one of `inputs`. Call it before long work."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"path must be a file name; got {path!r:.60}.")
    target = Path(path)
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        raise ValueError(f"Cannot write {path}: it is a folder. Give a file name.")
    if target.exists():
        if any(name and os.path.exists(name) and target.samefile(name) for name in inputs):
            raise ValueError(f"Cannot write {path}: it is also an input. Choose another name.")
        if not os.access(target, os.W_OK):
            raise ValueError(f"Cannot write {path}: it is read-only. Choose another name.")
        if not target.is_file():
            return
    folder = target.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"Cannot write {path}: the folder {folder} does not exist. Create it.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise ValueError(f"Cannot write {path}: the folder is read-only. Choose another.")


@contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block ends without an error."""
    check_writable(path)
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a pipe or a device is written to, never replaced
        return
    target = Path(path).resolve()
    # In a folder of its own the file keeps its name and gets ordinary permissions.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".bayesmdn-") as folder:
        temporary = Path(folder, target.name)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
