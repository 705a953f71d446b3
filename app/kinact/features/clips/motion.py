"""Normalisation of a clip for the sensor's position and tilt, and for the person's size and timing."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from kinact.features.clips.track import Track, extract_track, normalize_vectors
from kinact.skeleton import Layout, Recording
from kinact.skeleton.layout import SIDES
from kinact.skeleton.standard import (
    BONE_METRES,
    BONE_REFLECTION,
    BONES,
    MIRRORED_BONE_INDICES,
    REST_DIRECTIONS,
    STANDARD,
    compute_facing_rotation,
    compute_joint_positions,
    compute_lateral_axis,
    get_bone_matrix,
    get_landmark_weights,
)
from kinact.utils.arrays import FloatArray

SAMPLE_RATE_HZ = 10
MIN_SAMPLES, MAX_SAMPLES = 32, 256
MAX_GAP_SECONDS = 1.0
SMOOTHING_SAMPLES = 0.7
MAX_TILT_RADIANS = np.radians(35)
PATH_WEIGHT = 0.5  # the weight of distance moved in a clip's progress; time has the remainder

_UPRIGHT_WEIGHTS = np.array([(name == "torso") / 3 - name.endswith(("thigh", "shin")) / 6 for name in BONES])
_X_REFLECTION = np.array([-1.0, 1.0, 1.0])


@dataclass(frozen=True)
class ClipMotion:
    """A clip that is upright, of standard size, initially facing the sensor, and sampled evenly in progress.

    Parameters
    ----------
    joints
        Metres from the mid-hip on the standard body, shape (samples, 15, 3).
    directions
        Unit bone vectors, shape (samples, bones, 3).
    travel
        The mid-hip's offset in metres from its mean position, shape (samples, 3).
    seconds
        The clip's duration.
    """

    joints: FloatArray
    directions: FloatArray
    travel: FloatArray
    seconds: float

    def mirrored(self) -> Self:
        """Return the mirror image."""
        return type(self)(
            self.joints[:, list(STANDARD.mirror)] * _X_REFLECTION,
            self.directions[:, MIRRORED_BONE_INDICES] * BONE_REFLECTION,
            self.travel * _X_REFLECTION,
            self.seconds,
        )

    def turned(self, radians: float) -> Self:
        """Return the clip rotated by `radians` about the vertical axis."""
        rotation = compute_facing_rotation(np.array((np.cos(radians), 0.0, np.sin(radians))))
        return type(self)(
            self.joints @ rotation, self.directions @ rotation, self.travel @ rotation, self.seconds
        )


def compute_clip_motion(recording: Recording) -> ClipMotion:
    """Normalise the movement of the person who moves most in `recording`."""
    track = extract_track(recording)
    positions, seconds = _resample_in_time(track)
    bones: FloatArray = _get_palm_bone_matrix(track.layout) @ positions
    lengths = np.median(np.linalg.norm(bones, axis=-1), axis=0)
    size = lengths.sum() / BONE_METRES[lengths > 0].sum() if lengths.any() else 1.0
    travel: FloatArray = get_landmark_weights(track.layout, "MidHip") @ positions / size
    bones /= size * BONE_METRES[:, None]

    rotation = _compute_levelling_rotation(normalize_vectors(bones))
    # A turn can be part of an action, so only the initial heading is removed.
    initial_weights = np.exp(-8 * np.linspace(0, 1, len(bones)))
    rotation = rotation @ compute_facing_rotation(
        normalize_vectors(
            initial_weights @ compute_lateral_axis(normalize_vectors(bones)) @ rotation, np.eye(3)[0]
        )
    )
    bones = np.where(lengths[:, None] > 0, bones @ rotation, REST_DIRECTIONS)
    travel = travel @ rotation

    progress = _compute_progress(compute_joint_positions(bones) + travel[:, None])
    bones, travel = _resample(progress, bones, len(bones)), _resample(progress, travel, len(bones))
    return ClipMotion(
        compute_joint_positions(bones),
        normalize_vectors(bones, REST_DIRECTIONS),
        travel - travel.mean(axis=0),
        seconds,
    )


@lru_cache(maxsize=32)
def _get_palm_bone_matrix(layout: Layout) -> FloatArray:
    """Return `get_bone_matrix` with each wrist averaged with its hand, which reduces noise."""
    palms = np.eye(len(layout))
    for side in SIDES:
        if f"Wrist{side}" in layout and f"Hand{side}" in layout:
            wrist = layout.index(f"Wrist{side}")
            palms[wrist, [wrist, layout.index(f"Hand{side}")]] = 0.5
    return get_bone_matrix(layout) @ palms


def _resample_in_time(track: Track) -> tuple[FloatArray, float]:
    """Return smoothed positions at a constant rate, shape (samples, joints, 3), and their duration."""
    steps = np.diff(track.times).clip(1e-3, MAX_GAP_SECONDS)
    times = np.concatenate(([0.0], np.cumsum(steps)))
    sample_count = int(np.clip(times[-1] * SAMPLE_RATE_HZ, MIN_SAMPLES, MAX_SAMPLES))
    oversampling = -(-len(times) // sample_count)
    positions = _resample(times, track.positions, sample_count * oversampling)
    means = positions.reshape(sample_count, oversampling, -1, 3).mean(axis=1)
    return gaussian_filter1d(means, SMOOTHING_SAMPLES, axis=0, mode="nearest"), float(times[-1])


def _resample(knots: FloatArray, values: FloatArray, count: int) -> FloatArray:
    """Interpolate `values` along axis 0 at `count` equal steps over the increasing `knots`."""
    indices = np.interp(np.linspace(knots[0], knots[-1], count), knots, np.arange(len(knots)))
    before = np.minimum(indices.astype(np.intp), len(knots) - 2)
    fractions = (indices - before).reshape(-1, *[1] * (values.ndim - 1))
    resampled: FloatArray = values[before] * (1 - fractions) + values[before + 1] * fractions
    return resampled


def _compute_levelling_rotation(directions: FloatArray) -> FloatArray:
    """Return R such that `vectors @ R` removes the sensor's tilt, estimated from the straightest poses.

    The correction falls to zero at twice `MAX_TILT_RADIANS`, since such a person is lying down.
    """
    uprights = _UPRIGHT_WEIGHTS @ directions
    scores = np.linalg.norm(uprights, axis=-1) / 0.02 + uprights[:, 1] / 0.1
    up = normalize_vectors(np.exp(scores - scores.max()) @ uprights, np.eye(3)[1])
    lean = np.arccos(up[1].clip(-1, 1))
    angle = np.clip(2 * MAX_TILT_RADIANS - lean, 0, lean)
    axis = normalize_vectors(np.cross(np.eye(3)[1], up))
    rotation: FloatArray = Rotation.from_rotvec(angle * axis).as_matrix()
    return rotation


def _compute_progress(joints: FloatArray) -> FloatArray:
    """Return each sample's progress from 0 to 1, in which pauses are shortened but not removed."""
    smoothed = gaussian_filter1d(joints.reshape(len(joints), -1), 1.0, axis=0, mode="nearest")
    distances = np.linalg.norm(np.diff(smoothed, axis=0), axis=1) + 1e-6
    steps = PATH_WEIGHT * distances / distances.sum() + (1 - PATH_WEIGHT) / len(distances)
    return np.concatenate(([0.0], np.cumsum(steps)))
