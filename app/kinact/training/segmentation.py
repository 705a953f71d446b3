"""Locating the gesture inside a take: its movement, its repetitions, its hold and its commit point.

All positions are tick indices into the postures of `compute_postures`, and ranges include both ends.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kinact.features.posture import POINT_NAMES, WRIST_POINTS, compute_distances, compute_limb_distances
from kinact.utils.arrays import BoolArray, FloatArray

STILL_METRES = 0.09  # a take with less movement is a static pose
MIN_HOLD_TICKS = 18
HOLD_COMMIT_TICKS = 9  # a hold is recognised this long after the pose is reached
_HANGING_WRIST_METRES = -0.38  # below the shoulder
_UPRIGHT_HEAD_METRES, _STANDING_ANKLE_METRES = 0.65, -0.7  # above the mid-hip
_ANKLE_POINTS = [POINT_NAMES.index(name) for name in ("AnkleLeft", "AnkleRight")]
_ACTIVE_FRACTION, _REST_FRACTION = 0.35, 0.1  # of the largest distance from the rest posture
_RETURN_FRACTION = 0.25
_COMMIT_FRACTION = 0.87
_PAUSE_TICKS, _MIN_POINT_STROKE_TICKS = 4, 6
_POINT_COMMIT_TICKS = 3  # after an action point: what follows it tells apart gestures that begin alike
_HOLD_FRACTION = 0.1
_MIN_REPETITION_TICKS, _MIN_PAUSE_TICKS, _MAX_PAUSE_TICKS = 16, 6, 22
_MAX_REFERENCE_RUNS = 32  # keeps the comparison of repetitions linear in their number
_MAX_REPETITION_DIFFERENCE = 0.3  # mean distance, as a fraction of the range of motion


class Segment(NamedTuple):
    """One performance of a gesture.

    Parameters
    ----------
    start, end
        First and last tick of the movement.
    commit
        Tick at which the gesture has been made; the rest is the return or the hold.
    hold_start, hold_end
        The ticks during which the pose is held, or None.
    """

    start: int
    commit: int
    end: int
    hold_start: int | None = None
    hold_end: int | None = None

    def shift(self, offset: int) -> Segment:
        """Return the segment with `offset` added to every tick."""
        hold = (None if tick is None else tick + offset for tick in (self.hold_start, self.hold_end))
        return Segment(self.start + offset, self.commit + offset, self.end + offset, *hold)


def is_neutral(posture: FloatArray) -> bool:
    """Return whether `posture` (10, 3) is an upright stance with hanging arms."""
    arms_hang = (posture[WRIST_POINTS, 1] < _HANGING_WRIST_METRES).all()
    is_upright = posture[POINT_NAMES.index("Head"), 1] > _UPRIGHT_HEAD_METRES
    return bool(arms_hang and is_upright and (posture[_ANKLE_POINTS, 1] < _STANDING_ANKLE_METRES).all())


def find_segments(postures: FloatArray, start: int, end: int, may_repeat: bool = True) -> list[Segment]:
    """Return one segment per repetition in the labelled ticks `start` to `end`, without idle time.

    If `may_repeat` is false, the ticks are one performance even if its movement repeats.
    """
    if not may_repeat:
        return [_describe_movement(postures, start, end)]
    start += _count_lead_in_ticks(postures[start : end + 1])
    return [
        _describe_movement(postures, start + first, start + last)
        for first, last in _split_repetitions(postures[start : end + 1])
    ]


def find_point_segment(postures: FloatArray, first: int, point: int, last: int) -> Segment:
    """Return the movement around the action point `point`, within the ticks `first` to `last`."""
    distances = compute_distances(postures[first : last + 1], postures[point])
    before, after = distances[point - first :: -1], distances[point - first :]
    start = point - int(np.argmax(before >= (1 - _REST_FRACTION) * before.max()))
    end = point + int(np.argmax(after >= (1 - _REST_FRACTION) * after.max()))
    commit = min(point + _POINT_COMMIT_TICKS, last)
    # Earlier strokes belong to the gesture if a pause precedes them, and none follows them.
    if start - first > _PAUSE_TICKS:
        moved = compute_distances(
            postures[first + _PAUSE_TICKS : start + 1], postures[first : start + 1 - _PAUSE_TICKS]
        )
        pauses = np.flatnonzero(moved < _REST_FRACTION * before.max())
        start = first + _PAUSE_TICKS + int(pauses[-1]) if len(pauses) else start
    return Segment(max(first, min(start - 1, point - _MIN_POINT_STROKE_TICKS)), commit, max(end, commit))


def _count_lead_in_ticks(postures: FloatArray) -> int:
    """Return the length of an initial lowering of both arms, as from a calibration pose, or 0."""
    distances = compute_limb_distances(postures, postures[-1])[:, :2]
    if not is_neutral(postures[-1]) or distances[0].min() < 0.3:
        return 0
    distances = distances.min(axis=1)
    arrival = _descend(distances, int(np.argmax(distances < 0.4 * distances[0])), 1, 0.08)
    is_direct = distances[: arrival + 1].max() < 1.3 * distances[0]
    remaining = compute_distances(postures[arrival:], postures[-1])
    return arrival if is_direct and remaining[len(remaining) // 6 :].max() > 2 * STILL_METRES else 0


def _descend(distances: FloatArray, index: int, step: int, floor: float) -> int:
    """Follow `distances` downhill from `index` in direction `step`, to `floor` or a local minimum."""
    while 0 <= index + step < len(distances) and floor < distances[index] > distances[index + step]:
        index += step
    return index


def _find_runs(mask: BoolArray) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return [(first, stop - 1) for first, stop in zip(edges[::2], edges[1::2], strict=True)]


def _split_repetitions(postures: FloatArray) -> list[tuple[int, int]]:
    """Return the ranges of similar excursions from the first posture, or else one range for the take."""
    distances = compute_distances(postures, postures[0])
    extent = float(distances.max())
    runs = [
        (first, last)
        for first, last in _find_runs(distances > _RETURN_FRACTION * extent)
        if distances[first : last + 1].max() > 2 * _RETURN_FRACTION * extent
    ]
    if len(runs) < 2 or extent < 2 * STILL_METRES:
        return [(0, len(postures) - 1)]
    cuts = [0, *(a + int(distances[a:b].argmin()) for (_, a), (b, _) in pairwise(runs)), len(postures) - 1]
    pieces = list(pairwise(cuts))
    pauses = np.array([b - a - 1 for (_, a), (b, _) in pairwise(runs)])
    paths = np.array([postures[np.linspace(*run, 12).round().astype(int)] for run in runs])
    differences = compute_distances(paths[:: 1 + len(paths) // _MAX_REFERENCE_RUNS, None], paths).mean(axis=2)
    is_similar = differences[differences.sum(axis=1).argmin()] < _MAX_REPETITION_DIFFERENCE * extent
    period = (runs[-1][0] - runs[0][0]) / (len(runs) - 1)
    # Fast cycles without a pause, as in marching or knocking, are one gesture.
    is_separate = period >= _MIN_REPETITION_TICKS or pauses.min() >= _MIN_PAUSE_TICKS
    if is_separate and is_similar.sum() > max(1, len(runs) / 2):
        return [piece for piece, keep in zip(pieces, is_similar, strict=True) if keep]
    # Movement on the other side of a long pause is not part of the gesture.
    groups = pairwise(
        [0, *(cuts[index + 1] for index in np.flatnonzero(pauses > _MAX_PAUSE_TICKS)), cuts[-1]]
    )
    return [max(groups, key=lambda group: distances[group[0] : group[1] + 1].max())]


def _describe_movement(postures: FloatArray, first: int, last: int) -> Segment:
    clip = postures[first : last + 1]
    from_first, from_last = compute_distances(clip, clip[0]), compute_distances(clip, clip[-1])
    extent = float(from_first.max())
    if extent < STILL_METRES:
        if last - first < MIN_HOLD_TICKS or is_neutral(clip[0]):
            return Segment(first, last, last)
        return Segment(first, first + HOLD_COMMIT_TICKS, last, first, last)
    start = _descend(
        from_first, int(np.argmax(from_first > _ACTIVE_FRACTION * extent)), -1, _REST_FRACTION * extent
    )
    last_active = int(np.flatnonzero(from_last >= _ACTIVE_FRACTION * from_last.max())[-1])
    end = max(_descend(from_last, last_active, 1, _REST_FRACTION * float(from_last.max())), start + 1)
    if hold := _find_hold(clip, from_first):
        commit = hold[0] + HOLD_COMMIT_TICKS
        return Segment(start, commit, max(end, hold[1]), *hold).shift(first)
    commit = end
    if from_first[-1] < 0.5 * extent:  # the movement returns to where it began
        commit = int(np.flatnonzero(from_last >= _COMMIT_FRACTION * from_last.max())[-1])
    return Segment(first + start, first + min(max(commit, start + 3), end), first + end)


def _find_hold(clip: FloatArray, from_first: FloatArray) -> tuple[int, int] | None:
    """Return the longest stay in one posture far from the first, if it lasts `MIN_HOLD_TICKS`."""
    extent = float(from_first.max())
    far_ticks = np.flatnonzero(from_first > 0.7 * extent)
    if len(far_ticks) < MIN_HOLD_TICKS:
        return None
    posture = np.median(clip[far_ticks], axis=0)
    runs = _find_runs(compute_distances(clip, posture) < max(0.05, _HOLD_FRACTION * extent))
    first, last = max(runs, key=lambda run: run[1] - run[0], default=(0, 0))
    return (first, last) if last - first >= MIN_HOLD_TICKS and not is_neutral(posture) else None
