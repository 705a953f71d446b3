"""The disk cache of the poses estimated from video files. It stores no images."""

import hashlib
import logging
import os
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import platformdirs

from kinact.errors import KinactError
from kinact.utils.cache import cache_by_file_status
from kinact.utils.files import atomic_write

CACHE_VARIABLE = "KINACT_CACHE"
MAX_CACHE_BYTES = 2**30  # about 20 hours of video at 30 frames a second


def get_cache_directory() -> Path:
    """Return the directory that `KINACT_CACHE` names, or else the user's cache directory for Kinact."""
    default_directory = platformdirs.user_cache_path("kinact", appauthor=False)
    return Path(os.environ.get(CACHE_VARIABLE) or default_directory).expanduser()


def compute_entry_path(input_paths: Iterable[Path]) -> Path:
    """Return the cache file for a result that depends on the content of `input_paths` and on this package."""
    key = hashlib.sha256(_compute_source_digest() + b"".join(map(_compute_file_digest, input_paths)))
    return get_cache_directory() / "poses" / f"{key.hexdigest()}.npz"


def load_entry(path: Path, names: Iterable[str]) -> dict[str, NDArray[Any]] | None:
    """Return the arrays called `names` from the cache file `path`, or None if it is missing or damaged."""
    try:
        with path.open("rb") as file, np.load(file) as entry:
            arrays = {name: entry[name] for name in names}
    except OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile:
        return None
    with suppress(OSError):
        os.utime(path)  # marks the entry as recently used
    return arrays


def store_entry(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write `arrays` to the cache file `path`, and evict old entries. A failure only logs a warning."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_write(path) as file:
            np.savez(file, **arrays)
    except OSError, KinactError:
        _warn_unwritable(path.parent)
        return
    with suppress(OSError):  # another process is evicting
        _evict_entries(path.parent)


def _evict_entries(directory: Path) -> None:
    """Delete the least recently used entries beyond `MAX_CACHE_BYTES`."""
    statuses = {path: path.stat() for path in directory.glob("?" * 64 + ".npz")}
    byte_count = 0
    for path in sorted(statuses, key=lambda path: statuses[path].st_mtime_ns, reverse=True):
        byte_count += statuses[path].st_size
        if byte_count > MAX_CACHE_BYTES:
            path.unlink()


@cache
def _warn_unwritable(directory: Path) -> None:
    logging.getLogger(__name__).warning(
        "Cannot write to %s, so poses will be estimated again next time. Set %s to a writable directory.",
        directory,
        CACHE_VARIABLE,
    )


@cache_by_file_status
def _compute_file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@cache
def _compute_source_digest() -> bytes:
    """Hash this package's modules, so that any change to the estimation invalidates the cache."""
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).digest()
