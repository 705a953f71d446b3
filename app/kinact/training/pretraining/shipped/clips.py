"""The recordings that the shipped models learn from, as labelled pose sequences."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinact.features.limbs import mirror_poses
from kinact.formats import Item, read_dataset
from kinact.recognition.provenance import compute_fingerprint
from kinact.skeleton import Recording, Span
from kinact.skeleton.standard import compute_facing_rotation, compute_lateral_axis
from kinact.training.poses import iter_pose_sequences
from kinact.utils.arrays import FloatArray
from kinact.utils.names import get_natural_sort_key

DATASETS = (
    *("kinder-gator", "msrc12", "msr-action3d", "utkinect", "florence3d", "signs"),
    *("everyday", "boxing", "rehab", "ui-prmd", "cmu-mocap", "cmu-more"),
)
FOLD_COUNT = 4
_MIN_TICKS = 10
_OPPOSITE_LABELS = {"swipe-left": "swipe-right", "swipe-right": "swipe-left"}


class Mark(NamedTuple):
    """One performance of a gesture. Times are in ticks from the start of its clip.

    Parameters
    ----------
    label
        Name of the gesture.
    start, end
        The movement's extent.
    action_point
        When the event is due.
    slack
        How much earlier an event is still acceptable.
    """

    label: str
    start: float
    action_point: float
    end: float
    slack: float = 2.0


class Ambiguity(NamedTuple):
    """The ticks from `start` to `end`, which are neither an example nor a counter-example of `label`."""

    label: str
    start: float = -np.inf
    end: float = np.inf


@dataclass(frozen=True, eq=False)
class Clip:
    """One body's uninterrupted movement.

    Parameters
    ----------
    poses
        Bone directions, then the mid-hip's step, facing the sensor on average; shape (ticks, bones + 1, 3).
    marks, ambiguities
        The model's gestures in it. Every other tick is background.
    dataset, subject, fingerprint
        Where it comes from; empty if it is synthetic.
    spans
        The dataset's own labels, with times in ticks.
    times
        Each tick's time in the recording, in seconds.
    """

    poses: FloatArray
    marks: tuple[Mark, ...] = ()
    ambiguities: tuple[Ambiguity, ...] = ()
    dataset: str = ""
    subject: str = ""
    fingerprint: bytes = b""
    spans: tuple[Span, ...] = ()
    times: FloatArray = field(default_factory=lambda: np.empty(0))

    @property
    def action(self) -> str:
        """The dataset's first label."""
        return self.spans[0].label if self.spans else ""

    def mirror(self, labels: Iterable[str]) -> Clip:
        """Return the mirror image, with the marks of `labels` only. A swipe changes its direction."""
        marks = (each._replace(label=_OPPOSITE_LABELS.get(each.label, each.label)) for each in self.marks)
        return replace(
            self,
            poses=mirror_poses(self.poses).astype(np.float32),
            marks=tuple(mark for mark in marks if mark.label in labels),
            ambiguities=tuple(
                each._replace(label=_OPPOSITE_LABELS.get(each.label, each.label)) for each in self.ambiguities
            ),
        )


def iter_clips(dataset: str, item: Item, recording: Recording) -> Iterator[Clip]:
    """Yield the clips of the main body of `recording`, which is `item` of the dataset named `dataset`."""
    for times, poses in iter_pose_sequences(recording.main_body()):
        if len(times) >= _MIN_TICKS:
            spans = tuple(_convert_spans_to_ticks(item.spans, times))
            rotation = compute_facing_rotation(compute_lateral_axis(poses[:, :-1]).mean(axis=0))
            facing = (poses @ rotation).astype(np.float32)
            yield Clip(
                facing, (), (), dataset, item.subject or "", compute_fingerprint(recording), spans, times
            )


def _convert_spans_to_ticks(spans: Iterable[Span], times: FloatArray) -> Iterator[Span]:
    for span in spans:
        if span.start is None or span.end is None:
            yield Span(span.label, 0, len(times) - 1)
        elif span.end >= times[0] and span.start <= times[-1]:
            start, end = np.interp((span.start, span.end), times, np.arange(len(times))).tolist()
            yield Span(span.label, start, end)


def list_items(directory: Path, fold: int | None, *, is_held_out: bool) -> list[tuple[str, Item]]:
    """Return the dataset name and item of the training or held-out recordings.

    Parameters
    ----------
    directory
        Holds a subdirectory for each of `DATASETS`.
    fold
        Below `FOLD_COUNT`: every fourth subject of each dataset, from this index, is held out.
        With None, nobody is.
    is_held_out
        Which side of the split to return.
    """
    items = []
    for name in DATASETS:
        dataset = read_dataset(directory / name)
        subjects = sorted({item.subject or "" for item in dataset.items}, key=get_natural_sort_key)
        held_out = () if fold is None else subjects[fold::FOLD_COUNT]
        items += [(name, item) for item in dataset.items if ((item.subject or "") in held_out) == is_held_out]
    return items
