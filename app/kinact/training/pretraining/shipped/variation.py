"""Differences in posture and sensor that the shipped models must ignore."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from kinact.skeleton.standard import REST_DIRECTIONS
from kinact.training.pretraining import perturbation
from kinact.training.pretraining.kinematics import LEFT_ARM, RIGHT_ARM, compute_wrists
from kinact.training.pretraining.perturbation import (
    SHINS,
    THIGHS,
    TORSO,
    draw_drift,
    draw_indices,
    draw_normal,
)
from kinact.training.pretraining.shipped.clips import Clip
from kinact.utils.arrays import BoolArray, FloatArray, IntArray

_ARMS = (LEFT_ARM, RIGHT_ARM)
_SEATED_THIGH, _SEATED_SHIN = np.array((0, -0.3, -0.95), np.float32), np.array((0, -1, 0.1), np.float32)
_LAP_OFFSET = np.array((0, 0.4, -0.8), np.float32)
_TILT_RADIANS = (0.13, 0.12, 0.04)  # standard deviations about x, y and z
_TWO_HANDED_LABELS = ("goggles", "had-enough", "lift-arms", "t-pose")


def vary_clip(
    clip: Clip, resting_bodies: Sequence[FloatArray], leg_labels: Collection[str], rng: np.random.Generator
) -> Clip:
    """Return `clip` at another amplitude, and sometimes with another person's limbs.

    Parameters
    ----------
    clip
        An excerpt, whose poses are overwritten.
    resting_bodies
        Poses of people at rest, each of shape (ticks, bones + 1, 3).
    leg_labels
        The gestures whose legs must not be replaced.
    rng
        The source of randomness.
    """
    poses, marks = clip.poses, clip.marks
    donor = resting_bodies[int(rng.integers(len(resting_bodies)))]
    donor = donor[np.minimum(np.arange(len(poses)) * len(donor) // len(poses), len(donor) - 1)]
    origin = poses[0, :-1].copy()
    poses[:, :-1] = origin + (poses[:, :-1] - origin) * np.float32(np.exp(rng.normal(0, 0.08)))
    poses[:, -1] *= np.exp(rng.normal(0, 0.2))
    uses_legs = any(mark.label in leg_labels for mark in marks)
    if rng.random() < 0.25:
        # The gesture's limbs stay, and the others are replaced.
        if not uses_legs:
            rows = [*THIGHS, *SHINS, -1, *[TORSO] * (rng.random() < 0.5)]
            poses[:, rows] = donor[:, rows]
        else:
            for arm in _ARMS:
                poses[:, arm] = donor[:, arm]
    if marks and all(mark.label in _TWO_HANDED_LABELS for mark in marks) and rng.random() < 0.07:
        arm = _ARMS[rng.integers(2)]
        poses[:, arm] = donor[:, arm]
        return replace(clip, marks=())  # with one arm it is a near miss
    heights = compute_wrists(poses)[:, :, 1].max(axis=0)
    if heights.min() < -0.35 and rng.random() < 0.25:  # the idle arm may be on a hip, or hold something
        offsets = draw_normal(rng, 0.35, 2, 3)
        offsets[1] += _LAP_OFFSET * rng.random()
        poses[:, _ARMS[heights.argmin()]] += offsets
    return clip


def vary_sequences(poses: FloatArray, uses_legs: BoolArray, rng: np.random.Generator) -> None:
    """Give each sequence another body, chair and sensor, in place.

    Parameters
    ----------
    poses
        Shape (sequences, ticks, bones + 1, 3), float32.
    uses_legs
        Which sequences must keep their legs, shape (sequences,).
    rng
        The source of randomness.
    """
    count, tick_count = poses.shape[:2]
    upper_body_indices = np.flatnonzero(~uses_legs)
    fraction = len(upper_body_indices) / count + 1e-9

    def choose_upper_body(probability: float) -> IntArray:
        return upper_body_indices[draw_indices(rng, len(upper_body_indices), probability / fraction)]

    _seat_bodies(poses, choose_upper_body(0.12), rng)
    perturbation.offset_bones(poses, rng, 0.06)
    poses[:, :, :-1] += 0.025 * draw_drift(rng, count, tick_count, 36, 8).reshape(count, tick_count, -1, 3)
    perturbation.add_camera_errors(poses, rng, 0.3)
    _add_tracking_faults(poses, draw_indices(rng, count, 0.15), rng)
    perturbation.add_jitter(poses, rng, 0.012)
    perturbation.rotate_sensor(poses, rng, _TILT_RADIANS)
    perturbation.normalize_bones(poses)
    _crop_picture(poses, choose_upper_body(0.2), rng)


def _seat_bodies(poses: FloatArray, indices: IntArray, rng: np.random.Generator) -> None:
    for bones, direction in ((THIGHS, _SEATED_THIGH), (SHINS, _SEATED_SHIN)):
        for bone in bones:
            poses[indices, :, bone] = direction + draw_normal(rng, 0.2, len(indices), 1, 3)
    poses[indices, :, -1] *= 0.2
    for arm in _ARMS:
        forearms = poses[indices, :, arm.stop - 1]
        hanging = np.clip(-2.5 * forearms[:, :, 1:2] - 1.2, 0, 1)
        poses[indices, :, arm.stop - 1] += hanging * (
            _LAP_OFFSET + draw_normal(rng, 0.25, len(indices), 1, 3)
        )


def _add_tracking_faults(poses: FloatArray, indices: IntArray, rng: np.random.Generator) -> None:
    """Make limbs jump away, flail or freeze for a moment, as they do when they are occluded."""
    for index in np.repeat(indices, 4).tolist():
        start, length = rng.integers(poses.shape[1]), rng.integers(1, 6)
        first_bone = 2 * rng.integers(6)
        affected = poses[index, start : start + length, first_bone : first_bone + rng.choice((2, 2, 4, 13))]
        if rng.random() < 0.4:
            affected[:] = affected[0]
        else:
            bones = affected[:, : 12 - first_bone]
            bones += draw_normal(rng, rng.uniform(0, 0.6), int(rng.choice((1, len(bones)))), *bones.shape[1:])


def _crop_picture(poses: FloatArray, indices: IntArray, rng: np.random.Generator) -> None:
    """Hide the legs, as a desk does; and for most, the hips and lowered arms, as a laptop's camera does."""
    perturbation.hide_legs(poses, indices)
    indices = indices[draw_indices(rng, len(indices), 0.75)]
    perturbation.hide_hips(poses, indices)
    poses[indices, :, -1] *= rng.integers(2, size=(len(indices), 1, 1))
    edges = rng.uniform(-0.5, -0.15, (len(indices), 1, 1))
    is_below = compute_wrists(poses[indices])[..., 1] < edges
    for side, arm in enumerate(_ARMS):
        hides_elbow = rng.random((len(indices), 1, 1, 1)) < 0.6
        mask = is_below[:, :, side, None, None] & (hides_elbow | np.array([[False], [True]]))
        poses[indices, :, arm] = np.where(mask, REST_DIRECTIONS[arm], poses[indices, :, arm])
