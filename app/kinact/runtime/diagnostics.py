"""Destinations of Kinact's log records: standard error, and a rotating file."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from copy import copy
from pathlib import Path
lazy from logging.handlers import RotatingFileHandler

lazy from platformdirs import user_log_path

from kinact.errors import KinactError

MAX_LOG_BYTES = 1_000_000
LOG_BACKUP_COUNT = 4
MAX_REPEATS_PER_HOUR = 5
_logger = logging.getLogger("kinact")


class _RepeatFilter(logging.Filter):
    """Limits identical records, since an error that recurs at every frame would overwrite the log."""

    def __init__(self) -> None:
        super().__init__()
        self._hour = 0.0
        self._counts: Counter[tuple[str, str]] = Counter()

    def filter(self, record: logging.LogRecord) -> bool | logging.LogRecord:
        if not 0 <= record.created / 3600 - self._hour < 1:
            self._hour = record.created / 3600
            self._counts.clear()
        key = record.getMessage(), str(record.exc_info[1]) if record.exc_info else ""
        self._counts[key] += 1
        if self._counts[key] != MAX_REPEATS_PER_HOUR:
            return self._counts[key] < MAX_REPEATS_PER_HOUR
        record = copy(record)  # other handlers receive the original
        record.msg, record.args = f"{key[0]} (Further repeats are omitted for up to an hour.)", None
        return record


@contextmanager
def log_to_stderr() -> Iterator[None]:
    """Print warnings on standard error, and debug records too after `enable_tracebacks`."""
    handler = logging.StreamHandler()
    handler.set_name("stderr")
    handler.setLevel(logging.WARNING)
    with _attach_handler(handler):
        yield


def enable_tracebacks() -> None:
    """Make the handler of `log_to_stderr` print debug records, which carry the tracebacks."""
    if handler := logging.getHandlerByName("stderr"):
        handler.setLevel(logging.DEBUG)


def get_default_log_path() -> Path:
    """Return the path of the diagnostic log in the user's log directory."""
    return user_log_path("kinact", appauthor=False) / "kinact.log"


@contextmanager
def log_to_file(path: Path) -> Iterator[None]:
    """Write every record, and any exception that ends the block, to a rotating file.

    Parameters
    ----------
    path
        The file. Missing directories are created. An existing file must be a diagnostic log.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not _is_diagnostic_log(path):
            raise KinactError(f"{path} exists and is not a diagnostic log of Kinact. Name another file.")
        handler = RotatingFileHandler(path, maxBytes=MAX_LOG_BYTES, backupCount=LOG_BACKUP_COUNT)
    except OSError as error:
        raise KinactError(f"Cannot write the diagnostic log {path}: {error.strerror or error}.") from error
    handler.setFormatter(logging.Formatter("kinact %(asctime)s %(levelname)s %(message)s"))
    with _attach_handler(handler):
        try:
            yield
        except Exception as error:
            _logger.info("Stopped by an error: %s", error, exc_info=not isinstance(error, KinactError))
            raise
        _logger.info("Stopped")


def _is_diagnostic_log(path: Path) -> bool:
    """Return whether rotation, which eventually deletes the file, loses nothing but log records."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(9) in (b"", b"kinact 20")


@contextmanager
def _attach_handler(handler: logging.Handler) -> Iterator[None]:
    _logger.setLevel(logging.DEBUG)
    handler.addFilter(_RepeatFilter())
    _logger.addHandler(handler)
    with closing(handler):
        try:
            yield
        finally:
            _logger.removeHandler(handler)
