"""How one person moves during a labelled span: evidence for who performs it, and on which clock."""

import numpy as np

from kinact.skeleton.recording import Recording, has_valid_position
from kinact.skeleton.span import Span
from kinact.skeleton.standard import REST_DIRECTIONS, compute_joint_positions, get_bone_matrix
from kinact.utils.arrays import FloatArray

BEFORE_POINT_SECONDS, AFTER_POINT_SECONDS = 1.0, 0.5  # the movement that an action point marks
SAMPLE_COUNT = 16  # poses per span
REST_POSE = compute_joint_positions(REST_DIRECTIONS)


def get_span_interval(span: Span, duration: float) -> tuple[float, float]:
    """Return the start and end of a span's movement in seconds, widening an action point.

    Parameters
    ----------
    span
        An interval, an action point or a whole recording.
    duration
        The recording's length in seconds, to which the result is clipped.
    """
    if span.start is None or span.end is None:
        return 0.0, duration
    start, end = span.start, span.end
    if start == end:
        start, end = start - BEFORE_POINT_SECONDS, end + AFTER_POINT_SECONDS
    return min(max(start, 0.0), duration), min(max(end, 0.0), duration)


class PoseSeries:
    """One person's poses on the standard body, relative to their median pose.

    Parameters
    ----------
    track
        A recording of one body, with at least one row.

    Attributes
    ----------
    median_pose : FloatArray
        Metres from the rest pose, shape (15, 3). Add it to a sample to make that relative to the rest pose.
    """

    def __init__(self, track: Recording) -> None:
        bone_matrix = get_bone_matrix(track.layout)
        bones = bone_matrix @ track.positions
        lengths = np.linalg.norm(bones, axis=-1, keepdims=True)
        is_missing = ~has_valid_position(track.positions) @ (bone_matrix != 0).T
        directions = np.where(
            is_missing[..., None] | (lengths == 0), REST_DIRECTIONS, bones / (lengths + 1e-9)
        )
        poses = compute_joint_positions(directions) - REST_POSE
        self._times = np.maximum.accumulate(track.row_times)
        self.median_pose: FloatArray = np.median(poses, axis=0)
        self._poses = poses - self.median_pose

    def sample_poses(self, start: float, end: float) -> FloatArray:
        """Return evenly spaced poses in metres, shape (SAMPLE_COUNT, 15, 3).

        Parameters
        ----------
        start, end
            Seconds in the recording.
        """
        rows = self._times.searchsorted(np.linspace(start, end, SAMPLE_COUNT))
        neighbours = np.clip(rows + np.arange(-2, 3)[:, None], 0, len(self._times) - 1)
        poses: FloatArray = np.median(self._poses[neighbours], axis=0)  # rejects single-frame outliers
        return poses


def compute_movement_range(poses: FloatArray) -> float:
    """Return the extent in metres of the path of the joint that moves furthest.

    Parameters
    ----------
    poses
        Shape (sample_count, joint_count, 3), in metres.
    """
    return float(np.linalg.norm(np.ptp(poses, axis=0), axis=-1).max())
