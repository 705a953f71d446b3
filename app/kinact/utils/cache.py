"""Caching of values that are parsed from files."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import Path
from typing import Any, Concatenate, cast

type FileStatus = tuple[int, int, int, int]


def get_file_status(path: Path) -> FileStatus | None:
    """Return a value that changes whenever the file is modified or replaced. None if it is inaccessible.

    Parameters
    ----------
    path
        A file or a directory.
    """
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_mtime_ns, status.st_size


def cache_by_file_status[Parse: Callable[Concatenate[Path, ...], Any]](
    parse: Parse, max_entries: int = 8
) -> Parse:
    """Wrap `parse(path, *arguments)` so that it runs again only after the file has changed.

    Parameters
    ----------
    parse
        Takes a path, and any further hashable positional arguments.
    max_entries
        The number of results to retain. The least recently used is evicted.
    """
    cached_parse = lru_cache(max_entries)(lambda status, *arguments: parse(*arguments))

    def parse_once(path: Path, *arguments: Hashable) -> Any:
        status = get_file_status(path)
        # For an inaccessible file, `parse` raises the descriptive error.
        return parse(path, *arguments) if status is None else cached_parse(status, path, *arguments)

    return cast(Parse, parse_once)
