"""A library of takes: a dataset directory, with edits that can be undone."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kinact.errors import KinactError
from kinact.formats import LabelRow, read_dataset
from kinact.formats.datasets.columns import CLOCK_COLUMN, DELETED_COLUMN, EITHER_SIDE_COLUMN
from kinact.formats.datasets.item import CLASS_DIRECTORIES
from kinact.formats.datasets.labelled import LabelsIndex
from kinact.formats.datasets.settings import LIBRARY_FILE, LibrarySettings, read_settings
from kinact.formats.datasets.timing import ELAPSED_CLOCK
from kinact.recognition.model import SHIPPED_MODEL_NAMES
from kinact.skeleton import BACKGROUND_LABEL, Recording
from kinact.utils.cache import FileStatus, cache_by_file_status, get_file_status
from kinact_recorder.library.loading import LoadedTake, load_take
from kinact_recorder.library.model_file import ModelFile
from kinact_recorder.library.names import get_display_name, validate_name
from kinact_recorder.library.store import Edit, EditConflictError, Store, get_take_key

MIN_TRIM_SECONDS = 0.1


@dataclass(frozen=True)
class Change:
    """A step of the undo or redo history: a description for the user, and the edits that reverse it."""

    description: str
    edits: Sequence[Edit]


class Library:
    """The takes and settings in a directory. A take is a row of its labels.csv.

    Parameters
    ----------
    directory
        An existing library, a directory with a labels.csv, or a new directory.

    Attributes
    ----------
    gestures : dict of str to list of LabelRow
        The takes by label, oldest first, including the background. It is replaced, never modified.
    """

    def __init__(self, directory: Path) -> None:
        try:
            directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise KinactError(
                f"Cannot use {directory} as a library: {error.strerror}. "
                "Give a directory for the takes first, and the source after it."
            ) from error
        self.directory, self.store = directory, Store(directory)
        self.model_file = ModelFile(self.store)
        settings = read_settings(directory)
        if settings is None and not self.store.labels_path.exists():
            _check_not_dataset(directory)
        self.settings = settings or LibrarySettings()
        if self.settings.shipped_model not in SHIPPED_MODEL_NAMES:
            raise KinactError(
                f"{directory / LIBRARY_FILE}: shipped_model is {self.settings.shipped_model[:40]!r}; "
                f"expected {' or '.join(SHIPPED_MODEL_NAMES)}."
            )
        self.gestures: dict[str, list[LabelRow]] = {}
        self.undo_stack: list[Change] = []
        self.redo_stack: list[Change] = []
        self._labels_status: FileStatus | None = None
        self._read_index = cache_by_file_status(LabelsIndex, max_entries=1)
        self.store.remove_partial_files()
        self.refresh()

    @property
    def takes(self) -> list[LabelRow]:
        """All takes, grouped by label."""
        return [take for takes in self.gestures.values() for take in takes]

    @property
    def labels(self) -> list[str]:
        """The gestures, without the background."""
        return [label for label in self.gestures if label != BACKGROUND_LABEL]

    def refresh(self) -> None:
        """Read labels.csv again if it has changed."""
        status = get_file_status(self.store.labels_path)
        if status != self._labels_status:
            self._labels_status = status  # so that an invalid file raises only once
            self._read_gestures()

    def get_index(self) -> LabelsIndex:
        """Return the index of the current labels.csv, which must exist."""
        return self._read_index(self.store.labels_path)

    def compute_label_order(self) -> tuple[str, ...]:
        """Return the stored label order, or else the existing model's, followed by the new gestures."""
        order = (read_settings(self.directory) or self.settings).label_order
        if not order and (latest := self.model_file.find_latest()):
            order = latest[1].labels
        return tuple(dict.fromkeys((*order, *self.labels)))

    def load_take(self, take: LabelRow) -> LoadedTake:
        """Return the performer's whole recording, and the interval of `take` in it."""
        return load_take(self.get_index(), take)

    def is_either_side(self, label: str) -> bool:
        """Return whether the gesture `label` may be performed with the left or the right side."""
        return any(take.either_side for take in self.gestures.get(label, ()))

    def validate_label(self, raw_text: str) -> str:
        """Return `raw_text` as the label of an existing or a new gesture, or raise a `KinactError`."""
        is_known = raw_text == BACKGROUND_LABEL or raw_text in self.gestures
        return raw_text if is_known else validate_name(raw_text, self.labels)

    def add_take(
        self,
        label: str,
        recording: Recording,
        trim: tuple[float, float] | None = None,
        extra: Mapping[str, str] = frozendict(),
    ) -> LabelRow:
        """Save a recording as a new take, and return its row.

        Parameters
        ----------
        label
            The gesture's name as typed, or `BACKGROUND_LABEL`.
        recording
            The performer alone. Its tracking id is written to the body column.
        trim
            The gesture's start and end in seconds, or None for the whole recording.
        extra
            Further cells, by column name.
        """
        label = self.validate_label(label)
        start, end = (round(time, 3) for time in trim) if trim else (None, None)
        self.update_settings()  # creates library.json, which marks the directory as a library
        file = self.store.write_take(replace(recording, clock_origin=0.0))
        body = recording.bodies[0] if len(recording.bodies) == 1 else None
        take = self._assign_label(LabelRow(file, label, None, start, end, dict(extra), body), label)
        self._commit(f"new take of “{get_display_name(label)}”", [Edit(None, take)])
        return take

    def trim_take(self, take: LabelRow, start: float, end: float) -> LabelRow:
        """Set a take's interval, and return its new row.

        Parameters
        ----------
        take
            The current row.
        start, end
            Seconds from the file's first frame.
        """
        if end - start < MIN_TRIM_SECONDS:
            raise KinactError(f"A take must last at least {MIN_TRIM_SECONDS} s.")
        loaded, extra = self.load_take(take), take.extra
        if loaded.track.clock_origin and (take.is_in_frames or take.start is None):
            extra = extra | {CLOCK_COLUMN: ELAPSED_CLOCK}
        elif loaded.track.clock_origin and take.start is not None and loaded.span.start is not None:
            # Stay on the row's clock, and on frame times, from which that clock may have been inferred.
            times, offset = loaded.track.times, take.start - loaded.span.start
            start, end = (float(times[abs(times - time).argmin()]) + offset for time in (start, end))
        trimmed = replace(take, start=round(start, 3), end=round(end, 3), is_in_frames=False, extra=extra)
        self._commit("trim", [Edit(take, trimmed)])
        return trimmed

    def relabel_takes(self, takes: Sequence[LabelRow], label: str) -> None:
        """Move `takes` to the existing or new gesture `label`."""
        label = self.validate_label(label)
        edits = [Edit(take, self._assign_label(take, label)) for take in takes if take.label != label]
        self._commit(f"move to “{get_display_name(label)}”", edits)

    def rename_gesture(self, label: str, raw_text: str) -> str:
        """Rename `label` to `raw_text`, and return the new label. An existing name merges the two."""
        name = validate_name(raw_text, (other for other in self.labels if other != label))
        if name == label:
            return name
        if name not in self.gestures:
            # The old name stays in the order, for an undo.
            order = [other for other in self.compute_label_order() if other != name]
            order.insert(order.index(label) + 1 if label in order else len(order), name)
            self.update_settings(label_order=tuple(order))
        edits = [Edit(take, self._assign_label(take, name)) for take in self.gestures.get(label, ())]
        self._commit(f"rename of “{get_display_name(label)}”", edits)
        return name

    def set_either_side(self, label: str, is_either_side: bool) -> None:
        """Set whether the gesture `label` may be performed with the left or the right side."""
        edits = [Edit(take, _set_either_side(take, is_either_side)) for take in self.gestures.get(label, ())]
        self._commit(f"“either side” for “{label}”", edits)

    def delete_takes(self, takes: Sequence[LabelRow]) -> None:
        """Move `takes` to the trash.

        A take whose file holds other takes keeps its row, without a label. Otherwise its interval would
        be learnt as background.
        """
        self.refresh()
        keys = set(map(get_take_key, takes))
        used_paths = {self.store.get_path(take) for take in self.takes if get_take_key(take) not in keys}
        edits = [
            Edit(take, replace(take, label="", extra=take.extra | {DELETED_COLUMN: take.label}))
            if take.start is not None and self.store.get_path(take) in used_paths
            else Edit(take, None)
            for take in takes
        ]
        self._commit("delete", edits)

    def undo(self) -> None:
        """Reverse the latest change, if there is one."""
        self._apply_latest(self.undo_stack, self.redo_stack)

    def redo(self) -> None:
        """Repeat the latest change that was undone, if there is one."""
        self._apply_latest(self.redo_stack, self.undo_stack)

    def update_settings(self, **changes: Any) -> None:
        """Store `changes`, which are attributes of `LibrarySettings`, and leave the others as stored."""
        self.settings = replace(self.settings, **changes)  # a read-only library keeps them in memory
        self.store.update_settings(lambda stored: replace(stored, **changes))

    def _read_gestures(self) -> None:
        gestures: dict[str, list[LabelRow]] = {}
        for take in self.store.read_rows():
            if take.label:
                gestures.setdefault(take.label, []).append(take)
        self.gestures = gestures

    def _assign_label(self, take: LabelRow, label: str) -> LabelRow:
        """Return `take` under `label`, with that gesture's "either side" if it exists."""
        moved = replace(take, label=label)
        return _set_either_side(moved, self.is_either_side(label)) if label in self.gestures else moved

    def _commit(self, description: str, edits: Sequence[Edit]) -> None:
        if edits:
            self.undo_stack.append(Change(description, self._apply_edits(edits)))
            self.redo_stack.clear()

    def _apply_latest(self, source: list[Change], destination: list[Change]) -> None:
        if source:
            change = source[-1]
            try:
                destination.append(Change(change.description, self._apply_edits(change.edits)))
            except EditConflictError:
                source.pop()  # it can never be applied, and must not block the earlier steps
                raise
            source.pop()

    def _apply_edits(self, edits: Sequence[Edit]) -> list[Edit]:
        inverse = self.store.apply_edits(edits)
        self._labels_status = get_file_status(self.store.labels_path)
        self._read_gestures()
        return inverse


def _check_not_dataset(directory: Path) -> None:
    """Refuse a dataset without a labels.csv: a new one would hide its labels."""
    dataset = None
    with suppress(KinactError):
        dataset = read_dataset(directory)
    # A single subdirectory of recordings is more likely to be source material than a class.
    if dataset and len(dataset.labels) > (dataset.kind == CLASS_DIRECTORIES):
        raise KinactError(
            f"{directory} holds a dataset ({dataset.kind}), whose labels a library would hide. Give a new "
            f'directory, and the dataset as the source: kinact record my-gestures "{directory}"'
        )


def _set_either_side(take: LabelRow, is_either_side: bool) -> LabelRow:
    extra = {column: cell for column, cell in take.extra.items() if column != EITHER_SIDE_COLUMN}
    return replace(take, extra=extra | {EITHER_SIDE_COLUMN: "yes"} if is_either_side else extra)
