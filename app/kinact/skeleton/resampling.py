"""Resampling of frames at any rate to poses on the standard body at one fixed rate.

Arrays are (time, bodies, ...). A pose is the unit direction of each bone, followed by the mid-hip's
step. This code runs for every live frame, where each NumPy call costs more than its arithmetic.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kinact.skeleton.layout import SIDES, Layout
from kinact.skeleton.recording import INFERRED, MAX_POSITION_METRES, TRACKED, has_valid_position
from kinact.skeleton.standard import (
    BONE_METRES,
    BONES,
    REST_DIRECTIONS,
    get_bone_matrix,
    get_landmark_weights,
)
from kinact.utils.arrays import BoolArray, FloatArray, IntArray

TICKS_PER_SECOND = 15
# Ticks fall just before the frames of a regular clock, so that rounding cannot delay them by a frame.
_TICK_LEAD = 0.05
_MAX_METRES_PER_TICK = 6.0 / TICKS_PER_SECOND  # a faster step is the tracker relocating the body
_MAX_SQUARED_METRES = MAX_POSITION_METRES**2 / 3
_EPSILON, _ZERO = np.array(1e-12), np.array(0.0)  # a Python number would be converted at every call
_TRACKED, _INFERRED = np.array(TRACKED, np.uint8), np.array(INFERRED, np.uint8)
_TRACKED_BYTE = _TRACKED.tobytes()

# The bones, then the mid-hip. Until it has been tracked it is so distant that its first step is discarded.
_INITIAL_VECTORS = np.vstack((REST_DIRECTIONS * BONE_METRES[:, None], np.full(3, 1e12)))
_POSE_SHAPE, _POSE_SIZE = _INITIAL_VECTORS.shape, _INITIAL_VECTORS.size

# These act on flattened vectors, shape (count, _POSE_SIZE), so that one body's tick needs no broadcast.
_HIP_MASK = np.repeat([[0.0] * len(BONES) + [1.0]], 3, axis=1)
_POSE_LIMITS = np.where(_HIP_MASK, _MAX_METRES_PER_TICK, np.inf)
_SUM_BY_BONE = np.eye(len(BONES) + 1, len(BONES)).repeat(3, axis=0)
# From the bones' lengths to divisors: a bone's own length, and the body's relative size for the mid-hip.
_DIVISOR_MATRIX = _SUM_BY_BONE.T + _HIP_MASK / BONE_METRES.sum()

# An inferred joint is reliable when a more distal joint of its limb is tracked.
_LIMBS = (("Shoulder", "Elbow", "Wrist"), ("Hip", "Knee", "Ankle"))


class Poses(NamedTuple):
    """The ticks that some frames complete.

    Parameters
    ----------
    times
        Time of the frame that completed each tick, in seconds, shape (ticks,).
    values
        `directions`, then `steps`, shape (ticks, bodies, bones + 1, 3).
    usable
        Which rows of `values` were tracked, shape (ticks, bodies, bones + 1); None if all were.
    """

    times: FloatArray
    values: FloatArray
    usable: BoolArray | None

    @property
    def directions(self) -> FloatArray:
        """Unit bone vectors in the sensor's axes, shape (ticks, bodies, bones, 3)."""
        return self.values[:, :, :-1]

    @property
    def steps(self) -> FloatArray:
        """The mid-hip's displacement, in metres of the standard body, shape (ticks, bodies, 1, 3)."""
        return self.values[:, :, -1:]


class _JointMapping(NamedTuple):
    """How a layout's joints become the bones and the mid-hip. The matrices cover `joints` only."""

    joints: IntArray  # the indices of the joints that are used
    matrix: FloatArray  # (joints * 3, _POSE_SIZE)
    dependencies: BoolArray  # (joints, bones + 1)
    is_absent: BoolArray  # (bones + 1,)
    is_complete: bool
    support: BoolArray  # (joints, joints): whether the row's joint, if tracked, validates the column's


@lru_cache(maxsize=32)
def _get_joint_mapping(layout: Layout) -> _JointMapping:
    matrix = np.vstack((get_bone_matrix(layout), get_landmark_weights(layout, "MidHip")))
    support = np.zeros((len(layout), len(layout)), bool)
    for side in SIDES:
        for limb in _LIMBS:
            indices = [layout.index(joint + side) for joint in limb if joint + side in layout]
            for position, index in enumerate(indices):
                support[index, indices[:position]] = True
    joints = np.flatnonzero(matrix.any(axis=0) | support.any(axis=1))
    matrix = matrix[:, joints]
    is_absent = ~matrix.any(axis=1)
    return _JointMapping(
        joints,
        np.kron(matrix.T, np.eye(3)),
        (matrix != 0).T,
        is_absent,
        not is_absent.any(),
        support[joints][:, joints],
    )


class Resampler:
    """Interpolates between frames. A bone whose joints are not reliable keeps its last direction.

    Parameters
    ----------
    layout
        The joints of the frames.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._mapping = _get_joint_mapping(layout)
        self._clock = math.nan  # of the last frame, in ticks
        self._positions: FloatArray = np.empty((1, 0, len(layout), 3))  # of the last frame
        self._states: IntArray = np.empty((1, 0, len(layout)), np.uint8)
        self._vectors: FloatArray = np.empty((0, _POSE_SIZE))  # of the last tick

    def update_bodies(
        self, retained_indices: Sequence[int], time: float, positions: FloatArray, states: IntArray
    ) -> FloatArray:
        """Retain some bodies and append new ones, whose bone directions (new bodies, bones, 3) are returned.

        Parameters
        ----------
        retained_indices
            The bodies that remain.
        time
            Time of the new bodies' first frame, in seconds.
        positions, states
            That frame, with shapes (new bodies, joints, 3) and (new bodies, joints).
        """
        if not retained_indices:
            self._clock = math.nextafter(time, -math.inf) * TICKS_PER_SECOND + _TICK_LEAD
        vectors, usable = self._compute_vectors(positions[None], states[None])
        if usable is not None:
            vectors = np.where(usable[0].repeat(3, axis=1), vectors, _INITIAL_VECTORS.ravel())
        self._vectors = np.concatenate((self._vectors.take(retained_indices, 0), vectors))
        self._positions = np.concatenate((self._positions.take(retained_indices, 1), positions[None]), axis=1)
        self._states = np.concatenate((self._states.take(retained_indices, 1), states[None]), axis=1)
        return _compute_poses(vectors, vectors).reshape(-1, *_POSE_SHAPE)[:, :-1]

    def repeat_last_frame(self, frame_count: int) -> tuple[FloatArray, IntArray]:
        """Return `frame_count` copies of the last frame's positions and states."""
        return self._positions.repeat(frame_count, axis=0), self._states.repeat(frame_count, axis=0)

    def advance(
        self, times: Sequence[float] | FloatArray, positions: FloatArray, states: IntArray
    ) -> Poses | None:
        """Return the ticks that some frames complete, if any.

        Parameters
        ----------
        times
            Increasing seconds, one per frame. A list is faster than an array.
        positions, states
            Shapes (frames, bodies, joints, 3) and (frames, bodies, joints).
        """
        previous_clock, self._clock = self._clock, times[-1] * TICKS_PER_SECOND + _TICK_LEAD
        first_tick, last_tick = math.floor(previous_clock) + 1, math.floor(self._clock)
        if last_tick < first_tick:
            self._positions, self._states = positions[-1:].astype(np.float64), states[-1:].copy()
            return None
        positions = np.concatenate((self._positions, positions))
        states = np.concatenate((self._states, states))
        self._positions, self._states = positions[-1:], states[-1:]

        clocks = [previous_clock, *[time * TICKS_PER_SECOND + _TICK_LEAD for time in times]]
        frame_pairs: list[int] = []
        weights: list[float] = []
        tick_times = []
        for tick in range(first_tick, last_tick + 1):
            after = bisect_left(clocks, tick)
            fraction = (tick - clocks[after - 1]) / (clocks[after] - clocks[after - 1])
            frame_pairs += after - 1, after
            weights += 1 - fraction, fraction
            tick_times.append(times[after - 1])
        vectors, usable = self._compute_vectors(positions, states)
        if usable is not None:
            usable = usable.take(frame_pairs[::2], 0) & usable.take(frame_pairs[1::2], 0)
        poses = self._interpolate_poses(vectors.reshape(len(clocks), -1), frame_pairs, weights, usable)
        return Poses(np.array(tick_times), poses.reshape(len(tick_times), -1, *_POSE_SHAPE), usable)

    def _interpolate_poses(
        self, vectors: FloatArray, frame_pairs: list[int], weights: list[float], usable: BoolArray | None
    ) -> FloatArray:
        """Return the poses (ticks * bodies, _POSE_SIZE) between `frame_pairs`, which index `vectors`."""
        previous = self._vectors
        if len(vectors) == len(weights) == 2:  # one live frame that completes one tick
            current = np.array(weights).dot(vectors).reshape(-1, _POSE_SIZE)
            if usable is not None:
                current = np.where(usable[0].repeat(3, axis=1), current, previous)
            self._vectors = current
            return _compute_poses(current, previous)
        pairs = vectors.take(frame_pairs, 0).reshape(-1, 2, previous.size)
        rows = np.concatenate((previous, (np.reshape(weights, (-1, 1, 2)) @ pairs).reshape(-1, _POSE_SIZE)))
        if usable is not None:
            rows = _hold_unusable(rows, usable)
        self._vectors = rows[-len(previous) :]
        return _compute_poses(rows[len(previous) :], rows[: -len(previous)])

    def _compute_vectors(
        self, positions: FloatArray, states: IntArray
    ) -> tuple[FloatArray, BoolArray | None]:
        """Return the bones and mid-hip (frames * bodies, _POSE_SIZE), and their `Poses.usable` mask."""
        mapping = self._mapping
        positions, states = positions.take(mapping.joints, 2), states.take(mapping.joints, 2)
        row_shape = states.shape[0] * states.shape[1], len(mapping.matrix)
        if (  # a sufficient condition, and much cheaper than the exact one below
            mapping.is_complete
            and states.tobytes() == _TRACKED_BYTE * states.size
            and np.count_nonzero(positions) == positions.size
            and np.vdot(positions, positions) < _MAX_SQUARED_METRES
        ):
            return positions.reshape(row_shape).dot(mapping.matrix), None
        is_valid = has_valid_position(positions)
        is_tracked = is_valid & (states == _TRACKED)
        is_reliable = is_tracked | (is_valid & (states == _INFERRED) & (is_tracked @ mapping.support))
        if mapping.is_complete and np.count_nonzero(is_reliable) == is_reliable.size:
            return positions.reshape(row_shape).dot(mapping.matrix), None
        usable = ~((~is_reliable @ mapping.dependencies) | mapping.is_absent)
        return np.where(is_reliable[..., None], positions, _ZERO).reshape(row_shape).dot(
            mapping.matrix
        ), usable


def _hold_unusable(vectors: FloatArray, usable: BoolArray) -> FloatArray:
    """Fill each unusable vector from the last usable one. `vectors` starts one tick before `usable`."""
    source_ticks = np.zeros((len(usable) + 1, *usable.shape[1:]), np.intp)
    np.multiply(usable, np.arange(1, len(source_ticks))[:, None, None], out=source_ticks[1:])
    last_ticks = np.maximum.accumulate(source_ticks).reshape(len(source_ticks), -1)
    filled: FloatArray = vectors.reshape(*last_ticks.shape, 3)[last_ticks, np.arange(last_ticks.shape[1])]
    return filled.reshape(vectors.shape)


def _compute_poses(vectors: FloatArray, previous_vectors: FloatArray) -> FloatArray:
    """Return the poses of `vectors`, given those one tick earlier. All have shape (count, _POSE_SIZE)."""
    lengths = np.sqrt((vectors * vectors).dot(_SUM_BY_BONE) + _EPSILON)
    poses: FloatArray = (vectors - previous_vectors * _HIP_MASK) / lengths.dot(_DIVISOR_MATRIX)
    poses[np.abs(poses) >= _POSE_LIMITS] = _ZERO
    return poses
