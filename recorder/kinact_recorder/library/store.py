"""Crash-safe changes to a library's files.

labels.csv is the only index. A take's file exists before labels.csv names it, and moves to the trash only
after labels.csv has stopped naming it. Every change is made under a lock, to the current content of the
files, so edits by hand or by another process are preserved.
"""

import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from kinact.errors import KinactError
from kinact.formats import LABELS_FILE, LabelRow, write_csv
from kinact.formats.datasets.labels import LabelsTable, Record
from kinact.formats.datasets.settings import TRASH_DIRECTORY, LibrarySettings, read_settings, write_settings
from kinact.skeleton import Recording
from kinact.utils.files import remove_partial_files
from kinact.utils.paths import find_entry, resolve_file_reference

TAKES_DIRECTORY = "takes"
LOCK_TIMEOUT_SECONDS = 3.0

type TakeKey = tuple[str, str, float | None, float | None, int | None]


class EditConflictError(KinactError):
    """The row to edit is no longer in labels.csv."""


def get_take_key(take: LabelRow) -> TakeKey:
    """Return the values that identify `take`, whatever happens to its other columns."""
    start, end = (None if time is None else round(time, 3) for time in (take.start, take.end))
    return take.file, take.label, start, end, take.body


@dataclass(frozen=True)
class Edit:
    """The addition, removal or modification of one row.

    Parameters
    ----------
    before
        The row to remove or modify. None for an addition.
    after
        The new row. None for a removal.
    index
        For an addition, the index in `LabelsTable.records`. None appends.
    original
        For an undo, the table's header and the record to restore verbatim if the header is the same.
    """

    before: LabelRow | None
    after: LabelRow | None
    index: int | None = None
    original: tuple[Sequence[str], Record] | None = None


class Store:
    """The files of one library.

    Parameters
    ----------
    directory
        The library's directory, which must exist.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._trash = directory / TRASH_DIRECTORY
        self._lock = FileLock(directory / ".lock", timeout=LOCK_TIMEOUT_SECONDS)

    @property
    def labels_path(self) -> Path:
        """The path of labels.csv, which may not exist yet."""
        return _get_labels_path(self.directory)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Exclude other processes, and convert an `OSError` to a `KinactError`. It is reentrant."""
        try:
            with self._lock:
                yield
        except Timeout as error:
            raise KinactError(f"Another Kinact process has locked {self.directory}. Try again.") from error
        except OSError as error:
            raise KinactError(
                f"Cannot change {self.directory}: {error.strerror or error}. "
                "Check that the directory is writable and not full."
            ) from error

    def read_rows(self) -> list[LabelRow]:
        """Return the rows of labels.csv."""
        return _read_table(self.directory).rows

    def get_path(self, take: LabelRow) -> Path:
        """Return the path of `take`'s file, which may not exist."""
        path = resolve_file_reference(self.directory, take.file) or self.directory / take.file
        return Path(os.path.normpath(path))

    def write_take(self, recording: Recording) -> str:
        """Save `recording` under a generated name, and return its path relative to the library."""
        file = f"{TAKES_DIRECTORY}/{_generate_filename('.csv')}"
        with self.lock():
            (self.directory / TAKES_DIRECTORY).mkdir(exist_ok=True)
            write_csv(recording, self.directory / file)
        return file

    def update_settings(self, update: Callable[[LibrarySettings], LibrarySettings]) -> LibrarySettings:
        """Replace the stored settings with the result of `update`, and return it."""
        with self.lock():
            stored = read_settings(self.directory)
            if (settings := update(stored or LibrarySettings())) != stored:
                write_settings(settings, self.directory)
        return settings

    def apply_edits(self, edits: Sequence[Edit]) -> list[Edit]:
        """Apply all of `edits` or none, and return the edits that undo them."""
        with self.lock():
            table = _read_table(self.directory)
            inverse = _edit_table(table, edits)
            restored = [edit.after for edit in edits if edit.after and edit.original and not edit.before]
            removed = [edit.after for edit in inverse if edit.after and not edit.before]
            for take in restored:
                _move_take(take, self._trash, self.directory)
            if removed:
                self._trash.mkdir(exist_ok=True)
                trash = _read_table(self._trash)
                trash.records += [trash.create_record(take) for take in removed]
                trash.write()
            table.write()
            # The change is committed. A failure to update the trash loses nothing.
            with suppress(OSError, KinactError):
                self._update_trash(table.rows, restored, removed)
        return inverse

    def move_to_trash(self, path: Path) -> Path:
        """Move `path`, a file that is not a take, to the trash under a new name, and return that."""
        with self.lock():
            self._trash.mkdir(exist_ok=True)
            return path.rename(self._trash / f"{path.stem}-{_generate_filename(path.suffix)}")

    def remove_partial_files(self) -> None:
        """Delete the temporary files of killed processes."""
        for directory in (self.directory, self.directory / TAKES_DIRECTORY, self._trash):
            remove_partial_files(directory)

    def _update_trash(
        self, rows: Sequence[LabelRow], restored: Sequence[LabelRow], removed: Sequence[LabelRow]
    ) -> None:
        if removed:
            used_paths = {self.get_path(row) for row in rows if row.label}
            for take in removed:
                if self.get_path(take) not in used_paths:
                    _move_take(take, self.directory, self._trash)
        if restored and self._trash.exists():
            keys, trash = set(map(get_take_key, restored)), _read_table(self._trash)
            trash.records = [
                each for each in trash.records if not each.row or get_take_key(each.row) not in keys
            ]
            trash.write()


def _move_take(take: LabelRow, source_directory: Path, target_directory: Path) -> None:
    """Move a take's file, unless that would overwrite a file or involve one outside the directories."""
    source, target = source_directory / take.file, target_directory / take.file
    pairs = (source, source_directory), (target, target_directory)
    is_inside = all(path.resolve().is_relative_to(directory.resolve()) for path, directory in pairs)
    if is_inside and source.is_file() and not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)


def _generate_filename(suffix: str) -> str:
    return f"{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}{suffix}"


def _get_labels_path(directory: Path) -> Path:
    return find_entry(directory, LABELS_FILE) or directory / LABELS_FILE


def _read_table(directory: Path) -> LabelsTable:
    path = _get_labels_path(directory)
    return LabelsTable.read(path) if path.exists() else LabelsTable(path)


def _edit_table(table: LabelsTable, edits: Sequence[Edit]) -> list[Edit]:
    """Apply `edits` to `table`, and return the edits that undo them."""
    records = table.records
    keys = [record.row and get_take_key(record.row) for record in records]
    inverse = []
    for edit in edits:
        index = len(records) if edit.index is None else edit.index
        current, original = None, None
        if edit.before is not None:
            if get_take_key(edit.before) not in keys:
                raise EditConflictError(
                    f"The row of {edit.before.file} was changed outside this window, so nothing was done."
                )
            index = keys.index(get_take_key(edit.before))
            current = records.pop(index)
            del keys[index]
            original = table.header, current
        row = edit.after
        if row is not None:
            if current and current.row and edit.before:
                row = _merge_change(current.row, edit.before, row)
            if edit.original and edit.original[0] == table.header and edit.original[1].row == row:
                record = edit.original[1]
            else:
                record = table.create_record(row, current)
            records.insert(index, record)
            keys.insert(index, get_take_key(row))
        inverse.append(Edit(row, current.row if current else None, index, original))
    return inverse[::-1]


def _merge_change(current: LabelRow, before: LabelRow, after: LabelRow) -> LabelRow:
    """Return `current` with the label, the times and the changed extra cells of `after`."""
    changes = {
        name: after.extra.get(name, "")
        for name in before.extra | after.extra
        if before.extra.get(name) != after.extra.get(name)
    }
    extra = {name: cell for name, cell in (current.extra | changes).items() if cell}
    return replace(
        current,
        label=after.label,
        start=after.start,
        end=after.end,
        is_in_frames=after.is_in_frames,
        extra=extra,
    )
