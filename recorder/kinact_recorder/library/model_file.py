"""The library's model file. The recorder replaces only the models that it saved itself."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from kinact.errors import KinactError
from kinact.formats.datasets.settings import LibrarySettings, read_settings
from kinact.recognition.model import Model
from kinact.utils.files import atomic_write, create_temporary_path
from kinact_recorder.library.store import Store

MODEL_FILE = "model.joblib"
ALTERNATIVE_MODEL_FILE = "model-recorded.joblib"  # used while MODEL_FILE is another program's
CHECKSUM_COUNT = 4  # the older ones cover a kill between storing a checksum and replacing the file


class _Origin(Enum):
    MISSING = auto()
    RECORDER = auto()
    EXTERNAL = auto()  # such as `kinact train --background`
    UNKNOWN = auto()  # model format 1, which either could have written
    UNREADABLE = auto()


@dataclass(frozen=True)
class SaveResult:
    """The outcome of `ModelFile.save`.

    Parameters
    ----------
    path
        The file that holds the model, or None if it was not saved.
    message
        What happened to a model that the recorder did not save, or an empty string.
    """

    path: Path | None
    message: str = ""


class ModelFile:
    """Loads and saves the model of one library.

    Parameters
    ----------
    store
        The library's files.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self.path = store.directory / MODEL_FILE
        self._alternative_path = store.directory / ALTERNATIVE_MODEL_FILE

    def find_latest(self) -> tuple[Path, Model] | None:
        """Return the recorder's latest model and its path, or else any readable model.joblib."""
        use_alternative = (
            self._alternative_path.exists() and self._get_origin(self.path) is not _Origin.RECORDER
        )
        for path in (self._alternative_path, self.path) if use_alternative else (self.path,):
            with suppress(KinactError):
                return path, Model.load(path)
        return None

    def save(self, model: Model, has_changed: bool) -> SaveResult:
        """Save `model` without losing a model that the recorder did not save.

        Parameters
        ----------
        model
            The model of the library's current takes and settings.
        has_changed
            Whether the user has changed the library since opening it. If not, nothing is written beside
            or in place of a readable model that the recorder did not save.
        """
        with self._store.lock():
            path, origin, message = self.path, self._get_origin(self.path), ""
            is_foreign = origin in (_Origin.EXTERNAL, _Origin.UNKNOWN)
            if is_foreign and not has_changed and not self._alternative_path.exists():
                return SaveResult(None, f"{MODEL_FILE} was trained elsewhere, and is left unchanged.")
            if origin is _Origin.EXTERNAL:
                path, origin = self._alternative_path, self._get_origin(self._alternative_path)
                message = (
                    f"{MODEL_FILE} was trained elsewhere, and is left unchanged. This window's model is "
                    f"{ALTERNATIVE_MODEL_FILE}. Rename or delete {MODEL_FILE} to have it saved there."
                )
            if origin not in (_Origin.MISSING, _Origin.RECORDER):
                backup = self._store.move_to_trash(path).relative_to(self._store.directory)
                message = f"{message} The previous {path.name} is now {backup.as_posix()}.".strip()
            self._write(model, path)
            if path == self.path and self._get_origin(self._alternative_path) is _Origin.RECORDER:
                self._alternative_path.unlink()
        return SaveResult(path, message)

    def discard(self) -> None:
        """Move the recorder's own models to the trash."""
        for path in (self.path, self._alternative_path):
            if self._get_origin(path) is _Origin.RECORDER:
                self._store.move_to_trash(path)

    def _write(self, model: Model, path: Path) -> None:
        """Store the checksum before the model, so that a kill leaves no model without one."""
        temporary = create_temporary_path(path.parent)
        try:
            model.save(temporary)
            content = temporary.read_bytes()
        finally:
            temporary.unlink(missing_ok=True)
        if path.exists() and path.read_bytes() == content:
            return
        checksum = hashlib.sha256(content).hexdigest()

        def add_checksum(settings: LibrarySettings) -> LibrarySettings:
            return replace(settings, model_checksums=(checksum, *settings.model_checksums)[:CHECKSUM_COUNT])

        self._store.update_settings(add_checksum)
        with atomic_write(path) as file:
            file.write(content)

    def _get_origin(self, path: Path) -> _Origin:
        if not path.exists():
            return _Origin.MISSING
        settings = read_settings(self._store.directory) or LibrarySettings()
        try:
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() in settings.model_checksums:
                    return _Origin.RECORDER
            return _Origin.EXTERNAL if Model.load(path).training_sources else _Origin.UNKNOWN
        except KinactError, OSError:
            return _Origin.UNREADABLE
