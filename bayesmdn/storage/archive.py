"""A document of plain values and arrays as a ZIP file: one JSON member, and one NPY an array."""

import json
import math
import os
import zipfile
import zlib
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.lib import format as npy

from bayesmdn._core.files import atomic_write, check_writable
from bayesmdn._core.types import Array, PathLike

FORMAT, VERSION = "bayesmdn-fit", 2
HEADER = "fit.json"
ARRAY = "$array"  # the key of a reference to an array's member

MAX_UNPACKED_BYTES = 8 * 10**9
MAX_HEADER_BYTES = 10**8

_ZIP_START = b"PK\x03\x04"
_FOREIGN = "it is not a saved fit. Give a file that `bayesmdn fit` or bayesmdn.save wrote."
_DAMAGED = "it is truncated or damaged. Copy it again, or delete it and save the fit again."


class _RefusedError(Exception):
    """Why a file is not loaded, in words for the user."""


def check_replaceable(path: PathLike) -> None:
    """Refuse a path that cannot be written, or at which a fit would destroy something else."""
    check_writable(path)
    if not (os.path.isfile(path) and os.path.getsize(path)):
        return
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        if HEADER in archive.namelist():
            return
    raise ValueError(
        f"Cannot write {path}: it exists and is not a saved fit. Choose another name, or delete it."
    )


def write_archive(document: dict[str, Any], path: PathLike) -> None:
    check_replaceable(path)
    arrays: dict[str, Array] = {}

    def detach(value: Any, place: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[f"{place}.npy"] = value
            return {ARRAY: f"{place}.npy"}
        if isinstance(value, dict):
            return {k: detach(v, f"{place}/{k}".lstrip("/")) for k, v in value.items()}
        if isinstance(value, list | tuple):
            return [detach(item, f"{place}/{i}") for i, item in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value

    header = json.dumps({"format": FORMAT, "version": VERSION, **detach(document, "")}, indent=1)
    size = len(header) + sum(array.nbytes + 128 for array in arrays.values())
    if size > MAX_UNPACKED_BYTES:
        raise ValueError(
            f"The fit would take {size / 1e9:,.1f} GB, and a file is limited to "
            f"{MAX_UNPACKED_BYTES / 1e9:g} GB. Save a committee's members one by one, or use "
            "fewer weights or draws."
        )
    with atomic_write(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(HEADER), header)
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)


def read_archive(path: PathLike) -> dict[str, Any]:
    """The document, with its arrays in place of the references to them."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"path must be a file name; got {path!r:.60}.")
    try:
        with open(path, "rb") as file:
            if not _ZIP_START.startswith(file.read(len(_ZIP_START))):
                raise _RefusedError(_FOREIGN)
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
    except _RefusedError as error:
        raise ValueError(f"Cannot load {path}: {error}") from None
    except OSError as error:
        raise ValueError(f"Cannot load {path}: {error.strerror or error}.") from error
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError),
        *(KeyError, RuntimeError, TypeError, ValueError),
    ) as error:
        raise ValueError(f"Cannot load {path}: {_DAMAGED}") from error


def _read(archive: zipfile.ZipFile) -> dict[str, Any]:
    if HEADER not in archive.namelist():
        raise _RefusedError(_FOREIGN)
    # zipfile never yields more of a member than its declared size.
    _check_size("it", sum(info.file_size for info in archive.infolist()), MAX_UNPACKED_BYTES)
    _check_size(f"its {HEADER}", archive.getinfo(HEADER).file_size, MAX_HEADER_BYTES)
    text = archive.read(HEADER)
    header = json.loads(text)
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise _RefusedError(_FOREIGN)
    if header["version"] > VERSION:
        raise _RefusedError(
            f"it has format version {header['version']}, from a newer bayesmdn; this one reads "
            f"up to version {VERSION}. Upgrade bayesmdn."
        )
    arrays = {name: _read_array(archive, name) for name in archive.namelist() if name != HEADER}
    return json.loads(text, object_hook=lambda v: arrays[v[ARRAY]] if ARRAY in v else v)


def _check_size(subject: str, size: int, limit: int) -> None:
    if size > limit:
        raise _RefusedError(
            f"{subject} would unpack to {size / 1e9:,.2f} GB; the limit is {limit / 1e9:g} GB. "
            "bayesmdn writes no such file: save the fit again."
        )


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        # NumPy allocates whatever the shape says, so hold it to the size that was checked.
        npy.read_magic(member)
        shape, _, dtype = npy.read_array_header_1_0(member)
        if member.tell() + math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size:
            raise _RefusedError(_DAMAGED)
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)
