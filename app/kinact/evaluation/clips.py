"""A dataset's clips: listed without loading, then cut from their recordings in parallel."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from kinact.errors import KinactError
from kinact.formats import Dataset, Item, get_warnings
from kinact.formats.datasets.item import Skipped
from kinact.formats.datasets.validation import describe_span
from kinact.skeleton import BACKGROUND_LABEL, Recording, Span
from kinact.training.performer import select_performers
from kinact.utils.console import ProgressCallback

BEFORE_POINT_SECONDS, AFTER_POINT_SECONDS = 1.5, 1.0
UNLABELLED_SPAN = Span("")
_ROUNDING_SECONDS = 1e-6


@dataclass(frozen=True, eq=False)
class Clip:
    """One action in a recording.

    Parameters
    ----------
    item
        The recording.
    span
        One of `item.spans`, or `UNLABELLED_SPAN` for a whole recording without a label.
    """

    item: Item
    span: Span

    @property
    def name(self) -> str:
        """The item's name, with the start time if the clip is a part of it."""
        return self.item.name if self.span.start is None else f"{self.item.name} at {self.span.start:.1f} s"

    @property
    def is_point(self) -> bool:
        """Whether the label is an action point."""
        return self.span.start is not None and self.span.start == self.span.end

    def cut(self, recording: Recording) -> Recording:
        """Return this clip's part of `recording`. An action point selects the seconds around it."""
        start, end = self.span.start, self.span.end
        if start is not None and end is not None:
            if self.is_point:
                start, end = start - BEFORE_POINT_SECONDS, end + AFTER_POINT_SECONDS
            recording = recording.between(start - _ROUNDING_SECONDS, end + _ROUNDING_SECONDS)
        return replace(recording, name=self.name)

    def to_record(self) -> dict[str, str | float | None]:
        """Return the values that identify the clip in JSON and CSV output."""
        return {
            "name": self.name,
            "path": str(self.item.path),
            "subject": self.item.subject,
            "camera": self.item.camera,
            "start": self.span.start,
            "end": self.span.end,
            "label": self.span.label or None,
        }


@dataclass
class JobLog:
    """The messages that accompany a job's result.

    Parameters
    ----------
    skipped
        A (name, reason) for each file, row or clip that is not used.
    notes
        Sentences, such as a reader's warnings.
    """

    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def to_record(self) -> dict[str, Any]:
        """Return the `skipped` and `notes` of JSON output."""
        return {
            "skipped": [{"name": name, "why": reason} for name, reason in self.skipped],
            "notes": self.notes,
        }


def list_clips(dataset: Dataset, log: JobLog | None = None) -> list[Clip]:
    """Return every labelled action, without loading any.

    Parameters
    ----------
    dataset
        The recordings and their labels.
    log
        Receives the dataset's own notes and skipped files, the unlabelled files, and the count of
        background spans, none of which are clips.
    """
    clips = [Clip(item, span) for item in dataset.items for span in item.spans]
    actions = [clip for clip in clips if clip.span.label != BACKGROUND_LABEL]
    if log is not None:
        log.skipped += (
            *dataset.skipped,
            *((i.name, "it has no label") for i in dataset.items if not i.spans),
        )
        log.notes += dataset.notes
        if background_count := len(clips) - len(actions):
            log.notes.append(
                f"Background labels ('{BACKGROUND_LABEL}') are not used as clips: {background_count:,}."
            )
    return actions


def map_clips[T](
    clips: Sequence[Clip],
    function: Callable[[Recording], T],
    log: JobLog,
    progress: ProgressCallback | None = None,
) -> Iterator[tuple[Clip, T]]:
    """Yield each usable clip with its result, in order. Files are distributed by joblib, and read once.

    Parameters
    ----------
    clips
        The clips. Those of one item should be consecutive.
    function
        Receives the performer's part of the recording. It may raise `KinactError`.
    log
        Receives the clips that fail, and the readers' warnings.
    progress
        Called after each file, with the number of clips processed and their total.
    """
    files = [list(file_clips) for _, file_clips in groupby(clips, key=lambda clip: id(clip.item))]
    outcomes = Parallel(return_as="generator")(delayed(_process_file)(file, function) for file in files)
    completed_count = 0
    for file_clips, (results, warnings) in zip(files, outcomes, strict=True):
        log.notes += (f"{file_clips[0].item.name}: {warning}" for warning in warnings)
        for clip, result in zip(file_clips, results, strict=True):
            if isinstance(result, KinactError):
                log.skipped.append((clip.name, str(result)))
            else:
                yield clip, result
        completed_count += len(file_clips)
        if progress:
            progress(completed_count, len(clips))


def _process_file[T](
    clips: Sequence[Clip], function: Callable[[Recording], T]
) -> tuple[list[T | KinactError], list[str]]:
    """Return each clip's result or error, and the reader's warnings."""
    # An error is copied without its traceback, which would keep the whole recording in memory.
    item = clips[0].item
    try:
        recording = item.load()
        tracks, skipped = _select_tracks(item, recording)
    except KinactError as error:
        return [KinactError(str(error))] * len(clips), []
    reasons = dict(skipped)
    results: list[T | KinactError] = []
    for clip in clips:
        try:
            if reason := reasons.get(describe_span(item, clip.span)) if clip.span not in tracks else None:
                raise KinactError(reason)
            results.append(function(clip.cut(tracks.get(clip.span, recording))))
        except KinactError as error:
            results.append(KinactError(str(error)))
    return results, get_warnings(recording)


def _select_tracks(item: Item, recording: Recording) -> tuple[dict[Span, Recording], Iterable[Skipped]]:
    """Return the performer of each labelled span, and a (name, reason) for each span without one."""
    if _is_ntu_file(item.path) and all(span.body is None for span in item.spans):
        return {}, ()  # NTU has two-person actions and false bodies; the descriptors use who moves most
    selection = select_performers(item, recording)
    return {span: track.recording for track in selection.tracks for span in track.spans}, selection.skipped


def _is_ntu_file(path: Path) -> bool:
    return path.suffix.lower() == ".skeleton"
