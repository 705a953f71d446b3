"""The smoothed movement of one body, from which trimming, the take checks and the cues are computed."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kinact.skeleton import TRACKED, Layout, Recording
from kinact.skeleton.recording import has_valid_position
from kinact.skeleton.standard import (
    BONE_METRES,
    REST_DIRECTIONS,
    STANDARD,
    get_bone_matrix,
    get_landmark_weights,
)
from kinact.utils.arrays import FloatArray

RATE_HZ = 30
SPEED_RADIUS_SAMPLES = 3  # the half-width of the central difference
SMOOTHING_SAMPLES = 5  # the width of a trimmed-mean filter
FASTEST_JOINT_COUNT = 2
MIN_TRACKED_FRACTION = 0.5  # a joint tracked less often is mostly inferred, and its jitter is ignored


@dataclass(frozen=True, eq=False)
class MotionProfile:
    """One body's joints, smoothed and resampled at `RATE_HZ`.

    Parameters
    ----------
    times
        Seconds in the recording, shape (sample_count,).
    joints
        Metres, in the order of `STANDARD`, shape (sample_count, 15, 3). Zero for an untracked joint.
    """

    times: FloatArray
    joints: FloatArray

    @classmethod
    def from_track(cls, track: Recording) -> Self | None:
        """Return the profile of `track`, a one-body recording, or None if it has too few frames."""
        row_times = track.row_times
        is_increasing = np.diff(np.maximum.accumulate(row_times), prepend=-np.inf) > 0
        if is_increasing.sum() < SMOOTHING_SAMPLES:
            return None
        row_times, positions = row_times[is_increasing], track.positions[is_increasing]
        weights = _get_standard_weights(track.layout)
        is_valid = ~has_valid_position(positions) @ weights.T == 0
        tracked_fractions = ((track.states[is_increasing] == TRACKED) @ weights.T).mean(axis=0)
        points = weights @ positions
        sample_count = min(int((row_times[-1] - row_times[0]) * RATE_HZ) + 1, len(row_times) * RATE_HZ)
        times = row_times[0] + np.arange(sample_count) / RATE_HZ
        joints = np.zeros((sample_count, len(STANDARD), 3))
        for joint in np.flatnonzero((tracked_fractions >= MIN_TRACKED_FRACTION) & is_valid.any(axis=0)):
            rows = is_valid[:, joint]
            for axis in range(3):
                joints[:, joint, axis] = np.interp(times, row_times[rows], points[rows, joint, axis])
        padded = np.pad(joints, ((SMOOTHING_SAMPLES // 2,) * 2, (0, 0), (0, 0)), mode="edge")
        windows = np.sort(sliding_window_view(padded, SMOOTHING_SAMPLES, axis=0))
        return cls(times, windows[..., 1:-1].mean(axis=-1))

    @cached_property
    def speed(self) -> FloatArray:
        """The speed of the fastest joints in metres per second, shape (sample_count,)."""
        padded = np.pad(self.joints, ((SPEED_RADIUS_SAMPLES,) * 2, (0, 0), (0, 0)), mode="edge")
        width = 2 * SPEED_RADIUS_SAMPLES
        return _average_largest_norms(padded[width:] - padded[:-width]) * RATE_HZ / width

    @cached_property
    def rest_deviation(self) -> FloatArray:
        """The bones' total vertical deviation from relaxed standing in metres, shape (sample_count,)."""
        bone_matrix = get_bone_matrix(STANDARD)
        is_tracked = (bone_matrix != 0) @ ~self.joints.any(axis=(0, 2)) == 0
        bones = (bone_matrix @ self.joints)[:, is_tracked]
        slopes = bones[..., 1] / (np.linalg.norm(bones, axis=-1) + 1e-9)
        deviation: FloatArray = np.abs(slopes - REST_DIRECTIONS[is_tracked, 1]) @ BONE_METRES[is_tracked]
        return deviation

    def compute_pose_distances(self, reference_index: int) -> FloatArray:
        """Return the distance in metres from each pose to a reference pose, ignoring the floor position.

        Parameters
        ----------
        reference_index
            The sample of the reference pose.
        """
        hips = self.joints[:, [STANDARD.index("HipLeft"), STANDARD.index("HipRight")]].mean(axis=1)
        poses = np.where(self.joints != 0, self.joints - (hips * (1, 0, 1))[:, None], 0)
        return _average_largest_norms(poses - poses[reference_index])


def _average_largest_norms(displacements: FloatArray) -> FloatArray:
    norms = np.sort(np.linalg.norm(displacements, axis=-1))
    means: FloatArray = norms[:, -FASTEST_JOINT_COUNT:].mean(axis=1)
    return means


@lru_cache(maxsize=8)
def _get_standard_weights(layout: Layout) -> FloatArray:
    return np.array([get_landmark_weights(layout, joint) for joint in STANDARD.joints])
