"""Atomic writes: a killed process or a full disk leaves either the old content or the new."""

import os
import re
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

lazy import psutil

from kinact.errors import KinactError

RETRY_COUNT, RETRY_SECONDS = 20, 0.025
STALE_SECONDS = 600  # no write pauses for this long, so the process id of an older file has been reused
_TEMPORARY_NAME = re.compile(r"\.([0-9a-f]{8})[0-9a-f]{24}\.partial")  # it starts with the process id
_cleaned_directories: set[Path] = set()


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` if the block completes.

    An existing file's permissions are preserved, and a symbolic link's target is replaced. The first
    write of a process to a directory removes the stale temporary files there.

    Parameters
    ----------
    path
        The file to create or replace.
    """
    target = Path(os.path.realpath(path))
    temporary = create_temporary_path(target.parent)
    if target.parent not in _cleaned_directories:
        _cleaned_directories.add(target.parent)
        remove_partial_files(target.parent)
    try:
        with temporary.open("xb") as file:
            _copy_permissions(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace_with_retries(temporary, target)
    except OSError as error:
        raise KinactError(
            f"Cannot write {path}: {error.strerror or error}. Check that the directory exists, is writable "
            "and is not full, and that no program has the file open."
        ) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def create_temporary_path(directory: Path) -> Path:
    """Return an unused path that `remove_partial_files` deletes once this process has ended.

    Parameters
    ----------
    directory
        The parent of the path.
    """
    return directory / f".{os.getpid():08x}{uuid.uuid4().hex[:24]}.partial"


def remove_partial_files(directory: Path) -> None:
    """Delete the temporary files of processes that were killed while writing. Errors are ignored.

    Parameters
    ----------
    directory
        The directory. Its subdirectories are not searched.
    """
    for path in directory.glob(".*.partial"):
        with suppress(OSError):
            if (match := _TEMPORARY_NAME.fullmatch(path.name)) and (
                int(match[1], 16) not in psutil.pids() or time.time() - path.stat().st_mtime > STALE_SECONDS
            ):
                path.unlink()


def _copy_permissions(source: Path, destination: Path) -> None:
    with suppress(OSError):  # `source` is new, or the file system has no permissions
        status = source.stat()
        destination.chmod(stat.S_IMODE(status.st_mode))
        if hasattr(os, "chown"):
            os.chown(destination, -1, status.st_gid)


def _replace_with_retries(source: Path, destination: Path) -> None:
    """Retry on `PermissionError`, which Windows raises while another process is reading `destination`."""
    for _ in range(RETRY_COUNT):
        with suppress(PermissionError):
            source.replace(destination)
            return
        time.sleep(RETRY_SECONDS)
    source.replace(destination)
