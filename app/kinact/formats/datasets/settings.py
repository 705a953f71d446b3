"""library.json: the format version and the settings of a library of recorded takes."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import msgspec

from kinact.errors import KinactError
from kinact.formats.text.tables import read_text
from kinact.utils.files import atomic_write

LIBRARY_FILE, TRASH_DIRECTORY = "library.json", "trash"
FORMAT_VERSION = 2

# The stored keys, their attributes and their types. Format 1 has only the first two.
_SCHEMA: dict[str, tuple[str, Any]] = {
    "sensitivity": ("sensitivity", float),
    "beside_shipped": ("beside_shipped", bool),
    "shipped_model": ("shipped_model", str),
    "labels": ("label_order", tuple[str, ...]),
    "model_checksums": ("model_checksums", tuple[str, ...]),
}


@dataclass(frozen=True)
class LibrarySettings:
    """The content of library.json.

    Parameters
    ----------
    sensitivity
        The model's sensitivity, from 0 to 1.
    beside_shipped
        Whether the model includes the gestures of `shipped_model`.
    shipped_model
        The name of a shipped model.
    label_order
        Every label that the model has had, in order. A label that returns regains its position.
    model_checksums
        The SHA-256 digests of the latest models that the recorder saved. It replaces no other.
    """

    sensitivity: float = 0.5
    beside_shipped: bool = False
    shipped_model: str = "default"
    label_order: tuple[str, ...] = ()
    model_checksums: tuple[str, ...] = ()


def read_settings(directory: Path) -> LibrarySettings | None:
    """Return a library's settings, or None if it has no library.json.

    Parameters
    ----------
    directory
        The library.
    """
    path = directory / LIBRARY_FILE
    if not path.exists():
        return None
    try:
        stored = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise _create_error(path, f"it is not valid JSON ({error})") from error
    if not isinstance(stored, dict) or "version" not in stored:
        raise _create_error(path, "it has no version")
    if (version := _convert_value(path, "version", stored["version"], int)) > FORMAT_VERSION:
        raise KinactError(
            f"{directory} has library format {version}, from a newer version of Kinact. "
            "Upgrade Kinact to open it."
        )
    values = {
        attribute: _convert_value(path, key, stored[key], value_type)
        for key, (attribute, value_type) in _SCHEMA.items()
        if stored.get(key) is not None
    }
    if math.isnan(sensitivity := values.get("sensitivity", LibrarySettings.sensitivity)):
        raise _create_error(path, "sensitivity is NaN; expected a number from 0 to 1")
    values["sensitivity"] = min(max(sensitivity, 0.0), 1.0)
    return LibrarySettings(**values)


def write_settings(settings: LibrarySettings, directory: Path) -> None:
    """Write library.json atomically, in the current format.

    Parameters
    ----------
    settings
        The content.
    directory
        The library.
    """
    stored = {key: getattr(settings, attribute) for key, (attribute, _) in _SCHEMA.items()}
    text = json.dumps({"version": FORMAT_VERSION} | stored, indent=2, ensure_ascii=False)
    with atomic_write(directory / LIBRARY_FILE) as file:
        file.write(f"{text}\n".encode(errors="backslashreplace"))


def _convert_value(path: Path, key: str, value: object, value_type: Any) -> Any:
    try:
        return msgspec.convert(value, value_type, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise _create_error(path, f"{key} is {json.dumps(value)[:40]} ({error})") from error


def _create_error(path: Path, reason: str) -> KinactError:
    return KinactError(f"{path}: {reason}. Correct it, or delete it: it holds settings, and no takes.")
