"""Random variants of a recording, as from another person or sensor."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from kinact.skeleton import NOT_TRACKED, Layout, Recording, Span
from kinact.skeleton.layout import SIDES
from kinact.skeleton.standard import (
    compute_facing_rotation,
    compute_lateral_axis,
    get_bone_matrix,
    get_landmark_weights,
)
from kinact.utils.arrays import FloatArray

LEGS = tuple(joint + side for side in SIDES for joint in ("Hip", "Knee", "Ankle"))
_TEMPO_KNOT_SECONDS = 1.5
_MAX_STATIONARY_METRES = 0.2
_SEATED_LEG = np.array([(0.0, -0.12, -0.38), (0.0, -0.38, 0.03)])  # thigh and shin, facing the sensor


# Standard deviations of the variation.
_LOG_SPEED_DEVIATION, _LOG_AMPLITUDE_DEVIATION = 0.18, 0.10
_TILT_DEGREES, _ROLL_DEGREES = 7.0, 2.5
_JOINT_OFFSET_METRES, _NOISE_METRES = 0.02, 0.004
_HIP_OFFSET_FRACTION = 0.15  # of the torso: Kinect v1's hips are far higher than v2's


def augment_recording(
    track: Recording, spans: tuple[Span, ...], rng: np.random.Generator
) -> tuple[Recording, tuple[Span, ...]]:
    """Return a random variant of the one-body recording `track`, and its `spans` at their new times."""
    knots = np.arange(0, track.duration + 2 * _TEMPO_KNOT_SECONDS, _TEMPO_KNOT_SECONDS)
    time_scales = np.exp(_LOG_SPEED_DEVIATION * (0.8 * rng.normal() + 0.6 * rng.normal(size=len(knots) - 1)))
    warped = np.concatenate(([0.0], np.cumsum(time_scales) * _TEMPO_KNOT_SECONDS))

    def warp_time(time: float | None) -> float | None:
        return None if time is None else float(np.interp(time, knots, warped))

    positions = _vary_positions(track, rng)
    degrees = rng.normal(0, (_TILT_DEGREES, _ROLL_DEGREES))
    rotation = Rotation.from_euler("xz", degrees, degrees=True).as_matrix()
    positions = (positions.reshape(-1, 3) @ rotation).reshape(positions.shape)
    return (
        replace(track, times=np.interp(track.times, knots, warped), positions=positions),
        tuple(Span(span.label, warp_time(span.start), warp_time(span.end)) for span in spans),
    )


def _vary_positions(track: Recording, rng: np.random.Generator) -> FloatArray:
    layout, positions = track.layout, track.positions
    complete_rows = (track.states != NOT_TRACKED).all(axis=1)
    if not complete_rows.any():
        return positions
    hip = compute_landmark(layout, positions, "MidHip")
    pose = positions - hip
    rest = np.median(pose[complete_rows][:: 1 + len(pose) // 100], axis=0)
    pose = rest + np.exp(rng.normal(0, _LOG_AMPLITUDE_DEVIATION)) * (pose - rest)
    hips = [layout.index(joint) for joint in ("HipLeft", "HipRight") if joint in layout]
    pose[:, hips] += (
        rng.normal(-0.5, 1) * _HIP_OFFSET_FRACTION * compute_landmark(layout, pose, "MidShoulder")
    )
    pose += rng.normal(0, _JOINT_OFFSET_METRES, rest.shape) * _get_offset_scales(layout)
    # Uniform noise of the same variance is several times faster to draw.
    noise = rng.random(pose.shape, np.float32) - 0.5
    varied: FloatArray = hip + pose + noise * (12**0.5 * _NOISE_METRES * rng.exponential())
    return varied


def _get_offset_scales(layout: Layout) -> FloatArray:
    """Return the scale of each joint's offset.

    Hips and shoulders get less: the short bones between them give the body's heading.
    """
    return np.array([[0.4 if joint.startswith(("Hip", "Shoulder")) else 1.0] for joint in layout.joints])


def compute_landmark(layout: Layout, positions: FloatArray, name: str) -> FloatArray:
    """Return the position of the landmark `name`, (frames, joints, 3) -> (frames, 1, 3)."""
    return get_landmark_weights(layout, name)[None] @ positions


def seat_performer(track: Recording, rng: np.random.Generator) -> Recording:
    """Return `track` performed on a chair, or `track` itself if its legs or trunk move."""
    return (
        replace(track, positions=compute_seated_positions(track, rng))
        if _are_joints_stationary(track, "Head", *LEGS)
        else track
    )


def _are_joints_stationary(track: Recording, *joints: str) -> bool:
    """Return whether `track` has all of `joints`, and each moves less than `_MAX_STATIONARY_METRES`."""
    complete_rows = track.positions[(track.states != NOT_TRACKED).all(axis=1)]
    if not len(complete_rows) or not all(joint in track.layout for joint in joints):
        return False
    selected = complete_rows[:, list(map(track.layout.index, joints))]
    return bool(np.ptp(np.percentile(selected, (2, 98), axis=0), axis=0).max() <= _MAX_STATIONARY_METRES)


def compute_seated_positions(track: Recording, rng: np.random.Generator) -> FloatArray:
    """Return the positions of `track` with the thighs forward, the shins down and the hips unchanged."""
    layout, positions = track.layout, track.positions.copy()
    rotation = compute_facing_rotation(
        np.median(compute_lateral_axis(get_bone_matrix(layout) @ positions), axis=0)
    )
    for leg in (LEGS[:3], LEGS[3:]):
        hip, knee, ankle = map(layout.index, leg)
        thigh, shin = (_SEATED_LEG + rng.normal(0, 0.08, (2, 3))) @ rotation.T
        positions[:, knee] = positions[:, hip] + thigh
        positions[:, ankle] = positions[:, knee] + shin
    return positions
