"""Validation and display of gesture names."""

import unicodedata
from collections.abc import Iterable

from kinact.errors import KinactError
from kinact.skeleton import BACKGROUND_LABEL
from kinact.utils.names import normalize_name

MAX_NAME_LENGTH = 60
_CONTROL_CATEGORIES = {"Cc", "Cs", "Zl", "Zp"}


def validate_name(raw_text: str, existing_labels: Iterable[str]) -> str:
    """Return `raw_text` without surrounding whitespace, or raise a `KinactError` with the reason.

    Parameters
    ----------
    raw_text
        The name as typed.
    existing_labels
        The library's gestures. The name may equal one, but not differ from one only in case or spacing.
    """
    name = raw_text.strip()
    categories = {unicodedata.category(character) for character in name}
    if categories <= {"Cf", "Zs"}:
        raise KinactError("Type a name for the gesture first.")
    if categories & _CONTROL_CATEGORIES or "\ufffd" in name:
        raise KinactError("A name cannot contain tabs, line breaks, other control characters or U+FFFD.")
    if len(name) > MAX_NAME_LENGTH:
        raise KinactError(f"The name has {len(name)} characters. Use at most {MAX_NAME_LENGTH}.")
    if normalize_name(name) == BACKGROUND_LABEL:
        raise KinactError(f"“{name}” is reserved for movement that is not a gesture. Choose another name.")
    conflicts = [label for label in existing_labels if normalize_name(label) == normalize_name(name)]
    if conflicts and name not in conflicts:
        raise KinactError(
            f"“{name}” differs from “{conflicts[0]}” only in letter case or spacing. "
            "Type that name to add takes to it, or choose another."
        )
    return name


def get_display_name(label: str) -> str:
    """Return `label`, or the window's name for the background label."""
    return "Not a gesture" if label == BACKGROUND_LABEL else label


def format_count(count: int, noun: str) -> str:
    """Return `count` and `noun`, in the plural unless `count` is 1."""
    return f"{count} {noun}{'s' * (count != 1)}"
