"""Events and spans as JSON Lines."""

import json
import os
from datetime import datetime
from pathlib import Path

from kinact.errors import KinactError
from kinact.events import Event, GestureUpdate, Origin, Reading
from kinact.outputs.output import Output, get_end_time

_LINE_PREFIX = b'{"source": '


def format_event_line(event: Event | GestureUpdate, origin: Origin, **extra_fields: str | float) -> str:
    """Return one JSON object, in ASCII so that it is valid in any console encoding.

    Parameters
    ----------
    event
        Gives the body, label, confidence and time.
    origin
        Gives the source and, for a dataset, the item.
    **extra_fields
        Further keys, which come last.
    """
    fields = {
        "source": origin.source,
        **({} if origin.item is None else {"item": origin.item}),
        "body": event.body,
        "label": event.label,
        "confidence": round(event.confidence, 4),
        "time": round(event.time, 6),
    }
    return json.dumps(fields | extra_fields)


def format_span_line(update: GestureUpdate, origin: Origin) -> str:
    """Return the JSON object of a finished gesture.

    Parameters
    ----------
    update
        The gesture's last update.
    origin
        Gives the source and, for a dataset, the item.
    """
    start, end = round(update.start, 6), round(get_end_time(update), 6)
    return format_event_line(update, origin, start=start, end=end, count=update.count)


class JsonLog(Output):
    """Appends each event to a JSON Lines file, with the date and time.

    Parameters
    ----------
    path
        The file. If it exists, it must be empty or such a log.
    """

    def __init__(self, path: Path) -> None:
        self.name = f"The log {path}"
        self._path = path
        if path.is_fifo():  # opening a FIFO blocks until it has a reader
            raise KinactError(f"The log {path} is a pipe. Name a file, or pipe what `kinact detect` prints.")
        self._append_text("")

    def send(self, reading: Reading) -> None:
        """Append a line for each event of `reading`."""
        for event in reading.events:
            timestamp = datetime.now().astimezone().isoformat(timespec="milliseconds")
            self._append_text(format_event_line(event, reading.origin, at=timestamp) + "\n")

    def _append_text(self, text: str) -> None:
        """Reopen the file for each write, so that it can be rotated or truncated during a run."""
        try:
            if self._has_truncated_last_line():
                text = "\n" + text
            with self._path.open("ab") as file:
                file.write(text.encode())
        except OSError as error:
            raise KinactError(
                f"Cannot write the log {self._path}: {error.strerror or error}. "
                "Check that the directory exists, is writable and has free space."
            ) from error

    def _has_truncated_last_line(self) -> bool:
        """Return whether the log lacks its final newline, and raise if the file is not a log."""
        if not self._path.is_file() or not self._path.stat().st_size:
            return False
        with self._path.open("rb") as file:
            if file.read(len(_LINE_PREFIX)) != _LINE_PREFIX:
                raise KinactError(f"{self._path} exists and is not a Kinact log. Log to another file.")
            file.seek(-1, os.SEEK_END)
            return file.read() != b"\n"
