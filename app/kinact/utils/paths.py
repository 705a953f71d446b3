"""Case-insensitive lookup of files whose names were typed by a user or copied from Windows."""

import os
from pathlib import Path

from kinact.utils.cache import cache_by_file_status
from kinact.utils.names import normalize_name


@cache_by_file_status
def _index_directory(directory: Path) -> dict[str, list[str]]:
    """Return the entries by normalised name, and by normalised stem followed by a dot."""
    entries: dict[str, list[str]] = {}
    for name in os.listdir(directory):  # noqa: PTH208 - far faster
        for key in (normalize_name(name), normalize_name(name).rpartition(".")[0] + "."):
            entries.setdefault(key, []).append(name)
    return entries


def find_entry(directory: Path, name: str) -> Path | None:
    """Return the entry that has a name in any letter case, or None unless there is exactly one.

    Parameters
    ----------
    directory
        The directory to search.
    name
        The entry's name. One that ends in a dot, such as `take.`, matches any suffix.
    """
    try:
        if not name.endswith(".") and (directory / name).exists():
            return directory / name
        matches = _index_directory(directory).get(normalize_name(name), [])
    except OSError, ValueError:
        return None
    return directory / matches[0] if len(matches) == 1 else None


def resolve_file_reference(directory: Path, raw_text: str) -> Path | None:
    """Return the existing file that a table's cell names, or None.

    Parameters
    ----------
    directory
        The base of relative paths.
    raw_text
        A path with either kind of slash, in any letter case, with or without its suffix.
    """
    relative = Path(raw_text.replace("\\", "/"))
    if relative.anchor.startswith(("//", "\\\\")) and relative.anchor != directory.absolute().anchor:
        return None  # accessing a UNC path makes Windows authenticate to that host
    path: Path | None = directory
    for part in relative.parts:
        if path is not None:
            path = path / part if part in ("..", relative.anchor) else _find_entry_with_any_suffix(path, part)
    return path if path is not None and path.is_file() else None


def _find_entry_with_any_suffix(directory: Path, name: str) -> Path | None:
    return find_entry(directory, name) or find_entry(directory, name + ".")
