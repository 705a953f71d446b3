"""Quality checks of takes. Each warning tells the user what to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kinact.errors import KinactError
from kinact.formats import LabelRow
from kinact.skeleton import BACKGROUND_LABEL, TRACKED, Recording, Span
from kinact.skeleton.activity import get_span_interval
from kinact.skeleton.standard import (
    STANDARD,
    compute_facing_rotation,
    compute_joint_positions,
    compute_lateral_axis,
    get_bone_matrix,
)
from kinact.utils.arrays import FloatArray
from kinact.utils.cache import FileStatus, get_file_status
from kinact_recorder.capture.motion import RATE_HZ, MotionProfile
from kinact_recorder.library.library import Library
from kinact_recorder.library.store import TakeKey, get_take_key

NO_BODY_WARNING = "Nobody was in view. Stand where the sensor sees you."
TRACKING_GAP_WARNING = "The sensor lost you. Stay in view."
POOR_TRACKING_WARNING = "Poor tracking. Face the sensor, with nothing in front of you."
TOO_LONG_WARNING = "Too long. Keep to about 4 s, and stand still before and after."
OUTLIER_WARNING = "Unlike the other takes. Play it, and delete it if it went wrong."

MAX_GESTURE_SECONDS = 6.5
MAX_GAP_SECONDS = 0.3
MIN_TRACKED_FRACTION = 0.75
TRAJECTORY_LENGTH = 24
MAX_RELATIVE_DISTANCE = 0.6  # to the nearest other take, relative to the amplitude of the two
MIN_AMPLITUDE_METRES = 0.1

# Legs are excluded, because a desk or a chair hides them in usable takes.
_REQUIRED_JOINTS = [joint for joint in STANDARD.joints if not joint.startswith(("Hip", "Knee", "Ankle"))]


@dataclass(frozen=True, eq=False)
class TakeSummary:
    """What is needed to compare a take with others.

    Parameters
    ----------
    warning
        The take's own defect, if it has one.
    trajectory
        The movement on the standard body, shape (TRAJECTORY_LENGTH, 15, 3). None if there is no body.
    """

    warning: str | None
    trajectory: FloatArray | None = None


class TakeChecker:
    """Checks a library's takes, and caches the summary of each.

    Parameters
    ----------
    library
        The library that holds the takes.
    """

    def __init__(self, library: Library) -> None:
        self._library = library
        self._summaries: dict[tuple[TakeKey, FileStatus | None], TakeSummary] = {}

    def check_takes(self, takes: Sequence[LabelRow]) -> dict[TakeKey, str]:
        """Return the warning of each take that has one.

        Parameters
        ----------
        takes
            One or more takes of one label, oldest first.
        """
        summaries, label = tuple(map(self._get_summary, takes)), takes[0].label
        if label == BACKGROUND_LABEL:  # it may have any length and any content
            warnings = tuple(each.warning if each.trajectory is None else None for each in summaries)
        else:
            warnings = compare_takes(summaries, self._library.is_either_side(label))
        return {get_take_key(take): warning for take, warning in zip(takes, warnings, strict=True) if warning}

    def _get_summary(self, take: LabelRow) -> TakeSummary:
        try:
            file = self._library.get_index().resolve_file(take.file)
            key = get_take_key(take), get_file_status(file) if file else None
            if key not in self._summaries:
                loaded = self._library.load_take(take)
                self._summaries[key] = summarize_take(loaded.track, loaded.span)
        except KinactError as error:
            return TakeSummary(str(error))
        return self._summaries[key]


def summarize_take(track: Recording, span: Span) -> TakeSummary:
    """Check one take's tracking and length, and compute its trajectory.

    Parameters
    ----------
    track
        A recording of one body.
    span
        The take's interval.
    """
    clip = track.between(*get_span_interval(span, track.duration))
    profile = MotionProfile.from_track(clip)
    if profile is None:
        return TakeSummary(NO_BODY_WARNING)
    required = [track.layout.index(joint) for joint in _REQUIRED_JOINTS if joint in track.layout]
    warning = None
    if np.diff(clip.row_times, prepend=0, append=clip.duration).max() > MAX_GAP_SECONDS:
        warning = TRACKING_GAP_WARNING
    elif required and (clip.states[:, required] == TRACKED).mean() < MIN_TRACKED_FRACTION:
        warning = POOR_TRACKING_WARNING
    elif len(profile.times) > MAX_GESTURE_SECONDS * RATE_HZ:
        warning = TOO_LONG_WARNING
    return TakeSummary(warning, _compute_trajectory(profile))


@lru_cache(maxsize=256)
def compare_takes(summaries: tuple[TakeSummary, ...], is_either_side: bool = False) -> tuple[str | None, ...]:
    """Return each take's own warning, or `OUTLIER_WARNING` if it resembles no other take.

    Parameters
    ----------
    summaries
        The takes of one gesture, oldest first.
    is_either_side
        Whether a take's mirror image counts as similar.
    """
    warnings = [summary.warning for summary in summaries]
    indices = [index for index, summary in enumerate(summaries) if summary.trajectory is not None]
    if len(indices) < 2:
        return tuple(warnings)
    trajectories = np.array([summaries[index].trajectory for index in indices])
    distances = compute_trajectory_distances(trajectories, trajectories)
    if is_either_side:
        mirrored = trajectories[:, :, STANDARD.mirror] * (-1, 1, 1)
        distances = np.minimum(distances, compute_trajectory_distances(trajectories, mirrored))
    np.fill_diagonal(distances, np.inf)
    is_outlier = distances.min(axis=1) > MAX_RELATIVE_DISTANCE
    if is_outlier.all():
        is_outlier[0] = False  # without a majority, the first take is the reference
    for index in np.array(indices)[is_outlier]:
        warnings[index] = warnings[index] or OUTLIER_WARNING
    return tuple(warnings)


def compute_trajectory_distances(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return time-warped distances relative to the movements' amplitudes, shape (m, n).

    Parameters
    ----------
    first, second
        Trajectories, shapes (m, TRAJECTORY_LENGTH, 15, 3) and (n, TRAJECTORY_LENGTH, 15, 3).
    """
    first, second = (each.reshape(len(each), TRAJECTORY_LENGTH, -1) for each in (first, second))
    second_poses = second.reshape(-1, second.shape[-1])
    distances = np.empty((len(first), len(second)))
    for index, poses in enumerate(first):
        # Not `cdist`: importing SciPy would freeze the window for 0.5 s in the middle of a series.
        squares = (poses**2).sum(axis=1)[:, None] + (second_poses**2).sum(axis=1) - 2 * poses @ second_poses.T
        costs = np.sqrt(np.maximum(squares, 0)).reshape(TRAJECTORY_LENGTH, len(second), -1)
        distances[index] = _compute_dtw_costs(costs)
    amplitudes = [np.linalg.norm(each - each[:, :1], axis=2).mean(axis=1) for each in (first, second)]
    relative: FloatArray = distances / np.maximum(np.add.outer(*amplitudes) / 2, MIN_AMPLITUDE_METRES)
    return relative


def _compute_dtw_costs(costs: FloatArray) -> FloatArray:
    """Return the dynamic time warping cost per step of a batch, (length, batch, length) -> (batch,)."""
    totals = np.cumsum(costs[0], axis=1)
    for row in costs[1:]:
        totals[:, 1:] = np.minimum(totals[:, 1:], totals[:, :-1])
        row_sums = np.cumsum(row, axis=1)
        totals = row_sums + np.minimum.accumulate(totals + row - row_sums, axis=1)
    means: FloatArray = totals[:, -1] / len(costs)
    return means


def _compute_trajectory(profile: MotionProfile) -> FloatArray:
    indices = np.linspace(0, len(profile.times) - 1, TRAJECTORY_LENGTH).round().astype(int)
    bones = get_bone_matrix(STANDARD) @ profile.joints[indices]
    directions = bones / (np.linalg.norm(bones, axis=-1, keepdims=True) + 1e-9)
    rotation = compute_facing_rotation(compute_lateral_axis(directions).mean(axis=0))
    return compute_joint_positions(directions @ rotation)
