"""Writing a summary without losing an earlier one."""

import logging
import tempfile
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from kinact.errors import KinactError
from kinact.outputs.summary.render import CSV_COLUMNS, render_csv, render_html
from kinact.outputs.summary.sets import Summary
from kinact.utils.files import atomic_write
from kinact.utils.names import normalize_keyword

_RENDERERS: dict[str, Callable[[Summary], bytes]] = {".html": render_html, ".csv": render_csv}
SUMMARY_SUFFIXES = tuple(_RENDERERS)
# As keywords, these also match a table that a spreadsheet saved again with other separators or quotes.
_SIGNATURES = ("".join(CSV_COLUMNS[:4]), 'name="generator" content="Kinact summary"')
_logger = logging.getLogger(__name__)


def check_summary_path(path: Path) -> None:
    """Raise a `KinactError` unless a summary can be written to `path`.

    Parameters
    ----------
    path
        A `.csv` or `.html` file in a writable directory. If it exists, it must be empty or a summary.
    """
    if path.suffix.lower() not in SUMMARY_SUFFIXES:
        raise KinactError(f"The summary {path} has the suffix {path.suffix!r}; expected .csv or .html.")
    try:
        with suppress(FileNotFoundError):
            if path.stat() and not _is_summary_or_empty(path):
                raise KinactError(f"{path} exists and is not a Kinact summary. Name another file.")
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise KinactError(
            f"Cannot write the summary {path}: {error.strerror or error}. "
            "Check that the directory exists and is writable."
        ) from error


def write_summary(summary: Summary, path: Path) -> Path:
    """Write a summary atomically, and return the path that it has.

    Parameters
    ----------
    summary
        The sets to write.
    path
        As in `check_summary_path`. An earlier summary there is renamed to include its date and time. If it
        cannot be renamed, as when a spreadsheet on Windows has it open, the new one gets a dated name.
    """
    check_summary_path(path)
    content = _RENDERERS[path.suffix.lower()](summary)
    if path.exists() and (status := path.stat()).st_size:
        backup_path = _find_dated_path(path, datetime.fromtimestamp(status.st_mtime))
        try:
            path.rename(backup_path)
            _logger.warning("Renamed the earlier summary to %s.", backup_path)
        except OSError as error:
            _logger.warning("Cannot rename the earlier summary %s: %s.", path, error.strerror)
            path = _find_dated_path(path, datetime.now())
    with atomic_write(path) as file:
        file.write(content)
    if summary.omitted_count:
        _logger.warning("%s omits the earliest %d repetitions.", path, summary.omitted_count)
    return path


def _is_summary_or_empty(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open(errors="replace") as file:
        text = file.read(200)
    return not text or any(normalize_keyword(each) in normalize_keyword(text) for each in _SIGNATURES)


def _find_dated_path(path: Path, timestamp: datetime) -> Path:
    stem = f"{path.stem}-{timestamp:%Y-%m-%d-%H%M%S}"
    candidates = (path.with_stem(stem if number == 1 else f"{stem}-{number}") for number in count(1))
    return next(candidate for candidate in candidates if not candidate.exists())
