"""Warnings: the notes of a recording that report a repair or dropped data."""

from kinact.skeleton import Recording

WARNING_PREFIX = "Warning: "


def format_warning(message: str) -> str:
    """Return a note that `get_warnings` selects.

    Parameters
    ----------
    message
        What the reader repaired or dropped.
    """
    return WARNING_PREFIX + message


def get_warnings(recording: Recording) -> list[str]:
    """Return the notes that every command must show. Each starts with `WARNING_PREFIX`.

    Parameters
    ----------
    recording
        A recording that `read` returned.
    """
    return [note for note in recording.notes if note.startswith(WARNING_PREFIX)]
