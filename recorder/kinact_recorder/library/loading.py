"""Cached loading of takes. Every change to a library trains on, checks and reviews all of them."""

from dataclasses import dataclass, replace
from pathlib import Path

from kinact.errors import KinactError
from kinact.formats import Item, LabelRow
from kinact.formats.datasets.labelled import LabelsIndex
from kinact.skeleton import Recording, Span
from kinact.training.performer import select_performers
from kinact.utils.cache import cache_by_file_status, get_file_status
from kinact_recorder.library.store import get_take_key

MAX_SHORT_FILE_BYTES = 600_000  # a take of 25 s
MAX_SHORT_FILE_COUNT, MAX_LONG_FILE_COUNT = 2500, 16  # these bound the cache's memory


def _read_item(path: Path, item: Item) -> Recording:
    return item.load()


_read_short_item = cache_by_file_status(_read_item, MAX_SHORT_FILE_COUNT)
_read_long_item = cache_by_file_status(_read_item, MAX_LONG_FILE_COUNT)


@dataclass(frozen=True)
class CachedItem(Item):
    """An item whose `load` returns the same object until its file changes."""

    @classmethod
    def from_item(cls, item: Item) -> CachedItem:
        """Copy `item`."""
        return cls(**vars(item))

    def load(self) -> Recording:
        """Return the recording, reading it only if it is not cached."""
        status = get_file_status(self.path)
        read = _read_long_item if status and status[-1] > MAX_SHORT_FILE_BYTES else _read_short_item
        return read(self.path, Item(self.path.name, self.path, options=self.options, body=self.body))


@dataclass(frozen=True, eq=False)
class LoadedTake:
    """A take's data.

    Parameters
    ----------
    track
        The performer, throughout the take's file.
    span
        The take, in seconds from the file's first frame.
    """

    track: Recording
    span: Span


def load_take(index: LabelsIndex, take: LabelRow) -> LoadedTake:
    """Read a take's file, and select its performer as training does.

    Parameters
    ----------
    index
        The library's labels.csv.
    take
        One of its rows.
    """
    file = index.resolve_file(take.file)
    if file is None:
        raise KinactError(f"There is no file {take.file}. Restore it, or delete the take.")
    keys = list(map(get_take_key, index.rows_by_file.get(file, ())))
    if get_take_key(take) not in keys:
        raise KinactError(f"The row of {take.file} was changed outside this window.")
    span = index.resolve_spans(file)[keys.index(get_take_key(take))]
    item = CachedItem.from_item(index.build_item(file))
    recording = item.load()
    if len(recording.bodies) < 2:
        return LoadedTake(recording, span)
    # The other labels' takes do not affect the selection.
    spans = tuple(other for other in item.spans if other.label == span.label)
    selection = select_performers(replace(item, spans=spans, excluded_spans=()), recording)
    for track in selection.tracks:
        if span in track.spans:
            return LoadedTake(track.recording, span)
    raise KinactError(f"{take.file}: the performer is not in view during the take. Correct its times.")
