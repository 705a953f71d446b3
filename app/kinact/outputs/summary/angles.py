"""Joint angles during one repetition, and the choice of an exercise's main joint.

Angles are in degrees from the anatomical position: upright, with straight limbs pointing down.
"""

from collections.abc import Mapping, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from kinact.skeleton import NOT_TRACKED, TRACKED, Layout
from kinact.skeleton.layout import SIDES
from kinact.utils.arrays import FloatArray, IntArray

MEDIAN_RADIUS_SECONDS = 0.08  # two frames on each side at 30 Hz, which removes spikes of up to two frames
MIN_SAMPLE_COUNT = 3
MIN_TRACKED_FRACTION = 0.5  # a segment that is mostly inferred, as a leg behind a desk is, is not measured
# A segment that turns this far in one frame, and this fast, has been flipped by the tracker.
MIN_FLIP_DEGREES, MIN_FLIP_DEGREES_PER_SECOND = 70.0, 1800.0
MAX_FLIP_SECONDS = 0.5  # a flip that lasts longer makes the segment unmeasurable
MIN_ROTATION_ELBOW_DEGREES = 50.0  # with a straighter elbow, the forearm does not show shoulder rotation
# Bending the trunk changes the hip and shoulder angles by as much, so the trunk wins a near tie.
TRUNK_WEIGHT = 1.4
SIDE_SWITCH_RATIO = 1.5  # a repetition uses the set's other side if that moves this many times as much
_UP = np.array([0.0, 1.0, 0.0])
_DOWN, _FORWARD, _RIGHTWARD = -_UP, np.array([0.0, 0.0, -1.0]), np.array([1.0, 0.0, 0.0])


class Joint(NamedTuple):
    """A measured joint.

    Parameters
    ----------
    kind
        `trunk`, `shoulder`, `shoulder rotation`, `elbow`, `hip` or `knee`.
    side
        `left`, `right`, or empty for the trunk.
    """

    kind: str
    side: str = ""

    def __str__(self) -> str:
        return f"{self.side} {self.kind}".strip()


class AngleRange(NamedTuple):
    """The extremes of a joint's angle.

    Parameters
    ----------
    minimum, maximum
        In degrees.
    """

    minimum: float
    maximum: float

    @property
    def degrees(self) -> float:
        """The range of motion."""
        return self.maximum - self.minimum


def compute_angle_ranges(
    layout: Layout, times: FloatArray, positions: FloatArray, states: IntArray
) -> dict[Joint, AngleRange]:
    """Return the angle range of each joint that was tracked well enough.

    Parameters
    ----------
    layout
        The joints of `positions`.
    times
        Shape (frames,), in seconds, ascending.
    positions
        One body's joints, shape (frames, joints, 3), in metres.
    states
        Tracking states, shape (frames, joints).
    """
    if len(times) < MIN_SAMPLE_COUNT:
        return {}
    segments = _Segments(layout, times, positions, states)
    trunk = segments.compute_direction(["HipLeft", "HipRight"], ["ShoulderLeft", "ShoulderRight"])
    # A picture from the chest up has no hips, so the arms are then measured against the vertical.
    upward = np.where(np.isnan(trunk), _UP, trunk)
    chest_axes = _compute_axes(upward, segments.compute_direction(["ShoulderLeft"], ["ShoulderRight"]))
    pelvis_axes = _compute_axes(trunk, segments.compute_direction(["HipLeft"], ["HipRight"]))
    angles = {Joint("trunk"): _compute_planar_angles(trunk, _UP)}
    for side in SIDES:
        wrist = f"Wrist{side}" if f"Wrist{side}" in layout else f"Hand{side}"
        ankle = f"Ankle{side}" if f"Ankle{side}" in layout else f"Foot{side}"
        upper_arm = segments.compute_direction([f"Shoulder{side}"], [f"Elbow{side}"])
        forearm = segments.compute_direction([f"Elbow{side}"], [wrist])
        thigh = segments.compute_direction([f"Hip{side}"], [f"Knee{side}"])
        shin = segments.compute_direction([f"Knee{side}"], [ankle])
        upper_arm, forearm = np.matvec(chest_axes, upper_arm), np.matvec(chest_axes, forearm)
        side_angles = {
            "shoulder": _compute_planar_angles(upper_arm, _DOWN),
            "shoulder rotation": _compute_rotation_angles(upper_arm, forearm),
            "elbow": _compute_bend_angles(upper_arm, forearm),
            "hip": _compute_planar_angles(np.matvec(pelvis_axes, thigh), _DOWN),
            "knee": _compute_bend_angles(thigh, shin),
        }
        angles |= {Joint(kind, side.lower()): values for kind, values in side_angles.items()}
    return {
        joint: AngleRange(float(values.min()), float(values.max()))
        for joint, values in angles.items()
        if len(values) >= MIN_SAMPLE_COUNT
    }


def select_main_joints(repetitions: Sequence[Mapping[Joint, AngleRange]]) -> list[Joint | None]:
    """Return the joint to report for each repetition of a set, or None where it was not measured.

    All have the same kind: that with the largest median range. The side changes only if the performer's does.

    Parameters
    ----------
    repetitions
        The result of `compute_angle_ranges` for each repetition.
    """
    if not (joints := sorted({joint for ranges in repetitions for joint in ranges})):
        return [None] * len(repetitions)
    degrees = np.array(
        [[ranges[j].degrees if j in ranges else 0.0 for j in joints] for ranges in repetitions]
    )
    kinds = np.array([joint.kind for joint in joints])

    def compute_score(kind: str) -> tuple[float, float]:
        values = degrees[:, kinds == kind].max(axis=1) * (TRUNK_WEIGHT if kind == "trunk" else 1)
        return float(np.median(values)), float(values.mean())

    degrees *= kinds == max(dict.fromkeys(kinds.tolist()), key=compute_score)
    main_index = int(degrees.sum(axis=0).argmax())
    # Without this floor, a resting limb would be reported where the moving one was not tracked.
    floor = np.median(degrees.max(axis=1)) / 2
    selected = [
        joints[row.argmax() if row.max() > max(row[main_index] * SIDE_SWITCH_RATIO, floor) else main_index]
        for row in degrees
    ]
    return [joint if joint in ranges else None for joint, ranges in zip(selected, repetitions, strict=True)]


class _Segments:
    """Median-filtered directions between the joints of one body."""

    def __init__(self, layout: Layout, times: FloatArray, positions: FloatArray, states: IntArray) -> None:
        self._layout, self._times, self._positions, self._states = layout, times, positions, states

    def compute_direction(self, start_joints: list[str], end_joints: list[str]) -> FloatArray:
        """Return unit vectors between the groups' centres, shape (frames, 3); NaN where not measurable."""
        directions = np.full((len(self._times), 3), np.nan)
        if not all(joint in self._layout for joint in start_joints + end_joints):
            return directions
        starts, ends = (
            [self._layout.index(joint) for joint in group] for group in (start_joints, end_joints)
        )
        states = self._states[:, starts + ends].min(axis=1)
        if np.mean(states == TRACKED) >= MIN_TRACKED_FRACTION:
            vectors = self._positions[:, ends].mean(axis=1) - self._positions[:, starts].mean(axis=1)
            mask = (states != NOT_TRACKED) & np.isfinite(vectors).all(axis=1)
            if mask.sum() >= MIN_SAMPLE_COUNT:
                times = self._times[mask]
                directions[mask] = _mask_flips(times, _normalize(_apply_median_filter(times, vectors[mask])))
        return directions


def _apply_median_filter(times: FloatArray, vectors: FloatArray) -> FloatArray:
    """Filter `vectors`, shape (frames, 3). Mirroring at the ends removes a spike in the first frame too."""
    interval = max(float(np.median(np.diff(times))), 1e-3)
    radius = min(int(MEDIAN_RADIUS_SECONDS / interval), len(times) - 1)
    padded = np.pad(vectors, ((radius, radius), (0, 0)), mode="reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * radius + 1, axis=0)
    return np.sort(windows, axis=-1)[..., radius]


def _mask_flips(times: FloatArray, directions: FloatArray) -> FloatArray:
    """Replace the frames of a brief flip with NaN, or all frames if it is unclear which are right."""
    steps = np.degrees(np.arccos(np.vecdot(directions[1:], directions[:-1]).clip(-1, 1)))
    is_jump = (steps > MIN_FLIP_DEGREES) & (steps > MIN_FLIP_DEGREES_PER_SECOND * np.diff(times))
    for flip in batched((np.flatnonzero(is_jump) + 1).tolist(), 2, strict=False):
        if len(flip) == 1 or times[flip[1]] - times[flip[0]] > MAX_FLIP_SECONDS:
            return np.full_like(directions, np.nan)
        directions[flip[0] : flip[1]] = np.nan
    return directions


def _normalize(vectors: FloatArray) -> FloatArray:
    """Return unit vectors; NaN in place of a zero vector."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    unit_vectors: FloatArray = vectors / np.where(lengths > 1e-9, lengths, np.nan)
    return unit_vectors


def _compute_axes(upward: FloatArray, rightward: FloatArray) -> FloatArray:
    """Return the rotations from the sensor's axes to a body part's, shape (frames, 3, 3)."""
    rightward = _normalize(rightward - np.vecdot(rightward, upward)[:, None] * upward)
    return np.stack([rightward, upward, np.cross(rightward, upward)], axis=1)


def _compute_bend_angles(proximal: FloatArray, distal: FloatArray) -> FloatArray:
    """Return the flexion of a hinge joint in the frames that have both segments."""
    cosines = np.vecdot(proximal, distal)
    angles: FloatArray = np.degrees(np.arccos(cosines[np.isfinite(cosines)].clip(-1, 1)))
    return angles


def _compute_planar_angles(directions: FloatArray, neutral: FloatArray) -> FloatArray:
    """Return a ball joint's signed angle from `neutral` in the best-fitting plane of its movement.

    Unlike an unsigned angle, this gives the whole range of a swing to both sides of `neutral`.
    """
    directions = directions[np.isfinite(directions).all(axis=1)]
    if len(directions) < MIN_SAMPLE_COUNT:
        return np.empty(0)
    # The faint extra sample selects the plane through `neutral` for a segment that is at rest.
    _, eigenvectors = np.linalg.eigh(
        directions.T @ directions / len(directions) + 1e-3 * np.outer(neutral, neutral)
    )
    return _compute_angles_about_axis(directions, eigenvectors[:, 0], [neutral, _FORWARD])


def _compute_rotation_angles(upper_arm: FloatArray, forearm: FloatArray) -> FloatArray:
    """Return the forearm's angle about the upper arm, or no angles unless the elbow stays bent."""
    cosines = np.vecdot(upper_arm, forearm)
    mask = np.abs(cosines) < np.cos(np.radians(MIN_ROTATION_ELBOW_DEGREES))
    if mask.mean() < 0.9:
        return np.empty(0)
    upper_arm, forearm = upper_arm[mask], (forearm - cosines[:, None] * upper_arm)[mask]
    axis = _normalize(upper_arm.mean(axis=0))
    # Undo the upper arm's own swing: rotate each frame by the shortest arc from the upper arm to `axis`.
    scales = (forearm @ axis) / np.maximum(1 + upper_arm @ axis, 1e-6)
    return _compute_angles_about_axis(forearm - scales[:, None] * (upper_arm + axis), axis, [_FORWARD, _UP])


def _compute_angles_about_axis(
    vectors: FloatArray, axis: FloatArray, references: list[FloatArray]
) -> FloatArray:
    """Return unwrapped angles from the first reference not along `axis`; the larger side is positive."""
    reference = next((each for each in references if abs(each @ axis) < 0.8), _RIGHTWARD)
    zero = _normalize(reference - (reference @ axis) * axis)
    angles = np.degrees(np.unwrap(np.arctan2(vectors @ np.cross(axis, zero), vectors @ zero)))
    angles -= 360 * np.round((angles.min() + angles.max()) / 720)
    signed_angles: FloatArray = angles if angles.max() >= -angles.min() else -angles
    return signed_angles
