"""Cutting a labelled recording into takes, one per performance, and stretches of background."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kinact.errors import KinactError
from kinact.features.limbs import LIMBS, mirror_poses
from kinact.features.posture import HIP_HEIGHT_GAIN, compute_limb_extents, compute_postures
from kinact.skeleton import BACKGROUND_LABEL, INFERRED, TRACKED, Recording, Span
from kinact.skeleton.resampling import TICKS_PER_SECOND
from kinact.skeleton.standard import compute_facing_rotation, compute_lateral_axis
from kinact.training.poses import PoseSequence, iter_pose_sequences
from kinact.training.segmentation import (
    STILL_METRES,
    Segment,
    find_point_segment,
    find_segments,
    is_neutral,
)
from kinact.utils.arrays import BoolArray, FloatArray

CONTEXT_TICKS = TICKS_PER_SECOND  # retained before and after a performance
MAX_STROKE_TICKS = 10 * TICKS_PER_SECOND  # of a longer movement, only the end is learnt
_POINT_CONTEXT_TICKS = 40
_BACKGROUND_MARGIN_TICKS = 5
_MIN_TAKE_TICKS, _MIN_BACKGROUND_TICKS = 3, 12
_MIN_HIDDEN_EXTENT_METRES = 0.3
_MIN_CROUCH_METRES = 0.18


class UnlearnableGestureError(KinactError):
    """Some gestures have no usable take.

    Parameters
    ----------
    message
        Names the gestures and the cause.
    labels
        The gestures.
    """

    def __init__(self, message: str, labels: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.labels = tuple(labels)


@dataclass(frozen=True, eq=False)
class Take:
    """One performance of a gesture.

    Parameters
    ----------
    label
        Name of the gesture.
    poses
        Shape (ticks, POSE_ROWS, 3), facing the sensor, with up to `CONTEXT_TICKS` on each side.
    segment
        Where in `poses` the performance is.
    span
        The label that it comes from.
    start_seconds, end_seconds
        Where in its recording the performance is.
    is_in_sequence
        Whether its recording also has labels of other gestures.
    """

    label: str
    poses: FloatArray
    segment: Segment
    span: Span
    start_seconds: float
    end_seconds: float
    is_in_sequence: bool

    def create_mirror_image(self) -> Take:
        """Return the same performance made with the other side of the body."""
        return replace(self, poses=mirror_poses(self.poses))


@dataclass(eq=False)
class CutRecording:
    """The result of `cut_takes`.

    Parameters
    ----------
    takes
        The performances.
    background
        Poses (ticks, POSE_ROWS, 3) during which no gesture is labelled.
    rejected
        Each span that gave no take, with the reason.
    """

    takes: list[Take] = field(default_factory=list)
    background: list[FloatArray] = field(default_factory=list)
    rejected: list[tuple[Span, str]] = field(default_factory=list)

    def extend(self, other: CutRecording) -> None:
        """Append the contents of `other`."""
        self.takes += other.takes
        self.background += other.background
        self.rejected += other.rejected


def cut_takes(track: Recording, spans: Sequence[Span]) -> CutRecording:
    """Cut a recording at its labels.

    Parameters
    ----------
    track
        A one-body recording.
    spans
        Its labels: action points, intervals or the whole file.
    """
    result = CutRecording()
    sequences = list(iter_pose_sequences(track))
    marks: list[list[tuple[int, int, Span]]] = [[] for _ in sequences]
    for span in spans:
        if span.label == BACKGROUND_LABEL:
            continue
        start, end = _get_limits(span)
        overlaps = [min(end, times[-1]) - max(start, times[0]) for times, _ in sequences]
        if max(overlaps, default=-np.inf) < -2 / TICKS_PER_SECOND:
            result.rejected.append((span, "nobody is in view"))
            continue
        index = int(np.argmax(overlaps))
        times = sequences[index].times
        first, last = np.minimum(times.searchsorted((start - 1e-3, end - 1e-3)), len(times) - 1).tolist()
        marks[index].append((first, last, span))
    has_whole_file_take = any(span.start is None and span.label != BACKGROUND_LABEL for span in spans)
    for sequence, own_marks in zip(sequences, marks, strict=True):
        is_background = _cut_sequence(track, sequence, sorted(own_marks, key=lambda mark: mark[:2]), result)
        if not has_whole_file_take:
            edges = np.flatnonzero(np.diff(is_background, prepend=False, append=False)).reshape(-1, 2)
            result.background += [sequence.poses[a:b] for a, b in edges if b - a >= _MIN_BACKGROUND_TICKS]
    return result


def is_action_point(span: Span) -> bool:
    """Return whether `span` marks an instant, and not an interval or a whole file."""
    return span.start is not None and span.start == span.end


def _get_limits(span: Span) -> tuple[float, float]:
    return -np.inf if span.start is None else span.start, np.inf if span.end is None else span.end


def _cut_sequence(
    track: Recording, sequence: PoseSequence, marks: list[tuple[int, int, Span]], result: CutRecording
) -> BoolArray:
    """Add the takes at `marks` to `result`, and return which ticks are background."""
    is_background = np.ones(len(sequence.times), bool)
    postures = compute_postures(sequence.poses) if marks else sequence.poses
    # Among other gestures, an interval delimits one performance. Alone, it may cover several.
    may_repeat = len({span.label for *_, span in marks}) == 1
    for index, (first, last, span) in enumerate(marks):
        if is_action_point(span):
            earliest = (marks[index - 1][1] + first) // 2 if index else 0
            latest = (marks[index + 1][0] + last) // 2 if index + 1 < len(marks) else len(postures) - 1
            first = min(max(earliest, first - _POINT_CONTEXT_TICKS), first)
            segments = [find_point_segment(postures, first, last, min(latest, last + _POINT_CONTEXT_TICKS))]
            first, last = segments[0].start, segments[0].end
        else:
            segments = (
                find_segments(postures, first, last, may_repeat) if last - first >= _MIN_TAKE_TICKS else []
            )
        is_background[max(first - _BACKGROUND_MARGIN_TICKS, 0) : last + _BACKGROUND_MARGIN_TICKS] = False
        segments = [segment for segment in segments if segment.commit - segment.start >= 2]
        if not segments:
            result.rejected.append(
                (span, f"the body is in view for under {_MIN_TAKE_TICKS / TICKS_PER_SECOND} s")
            )
        elif reason := _find_rejection_reason(
            track, float(sequence.times[first]), float(sequence.times[last]), postures[first : last + 1]
        ):
            result.rejected.append((span, reason))
        else:
            result.takes += _iter_takes(span, sequence, segments, not may_repeat)
    return is_background


def _iter_takes(
    span: Span, sequence: PoseSequence, segments: list[Segment], is_in_sequence: bool
) -> Iterator[Take]:
    for segment in segments:
        segment = segment._replace(start=max(segment.start, segment.commit - MAX_STROKE_TICKS))
        offset = max(segment.start - CONTEXT_TICKS, 0)
        stroke = sequence.poses[segment.start : segment.commit + 1, :-1]
        rotation = compute_facing_rotation(compute_lateral_axis(stroke).mean(axis=0)).astype(np.float32)
        poses = sequence.poses[offset : segment.end + 1 + CONTEXT_TICKS] @ rotation
        start, end = sequence.times[[segment.start, segment.end]].tolist()
        yield Take(span.label, poses, segment.shift(-offset), span, start, end, is_in_sequence)


def _find_rejection_reason(track: Recording, start: float, end: float, postures: FloatArray) -> str | None:
    """Return why the take from `start` to `end` seconds shows no gesture, or None if it shows one."""
    extents = compute_limb_extents(postures)
    is_idle = extents.max() < 2 * STILL_METRES and is_neutral(np.median(postures, axis=0))
    clip = track.between(start, end)
    if (clip.states == INFERRED).mean() > 0.02:
        trusting = replace(clip, states=np.where(clip.states == INFERRED, TRACKED, clip.states))
        for _, poses in iter_pose_sequences(trusting):
            hidden = compute_limb_extents(compute_postures(poses))
            if hidden.max() > max(2.5 * float(extents.max()), _MIN_HIDDEN_EXTENT_METRES):
                return f"the joints that move ({LIMBS[hidden.argmax()]}) are not tracked"
    untracked = [
        part
        for part, joints in clip.layout.parts.items()
        if part != "spine" and joints and (clip.states[:, joints] == TRACKED).mean() < 0.6
    ]
    hip_heights = postures[:, -1, 1] / HIP_HEIGHT_GAIN
    is_crouching = min(hip_heights[0], hip_heights[-1]) - hip_heights.min() > _MIN_CROUCH_METRES
    if is_crouching and sum("leg" in part for part in untracked) == 2:
        return "the hips go down and up, but the legs are not tracked"
    if untracked and (is_idle or extents.max() < 0.02):
        return f"no tracked joint moves, and these are not tracked: {', '.join(untracked)}"
    if is_idle and extents.max() < STILL_METRES:
        return "the performer only stands still"
    return None
