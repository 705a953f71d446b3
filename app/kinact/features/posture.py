"""Joint positions of a clip of poses, and distances between them in metres of the standard body."""

import numpy as np

from kinact.skeleton.standard import (
    BONES,
    REST_DIRECTIONS,
    STANDARD,
    compute_facing_rotation,
    compute_joint_positions,
    compute_lateral_axis,
)
from kinact.utils.arrays import BoolArray, FloatArray

# Each arm's two points, and the shoulder that they are measured from.
_ARM_JOINTS = (
    ("WristLeft", "ElbowLeft", "ShoulderLeft"),
    ("WristRight", "ElbowRight", "ShoulderRight"),
)
_BODY_JOINTS = ("Head", "KneeLeft", "KneeRight", "AnkleLeft", "AnkleRight")
POINT_NAMES = (*(joint for *joints, _ in _ARM_JOINTS for joint in joints), *_BODY_JOINTS, "HipHeight")
_JOINT = dict(zip(STANDARD.joints, np.eye(len(STANDARD)), strict=True))
# Turns bone directions (bones, 3) into a posture's points, of which the last is left at zero.
POINT_MATRIX = np.array(
    [_JOINT[joint] - _JOINT[root] for *joints, root in _ARM_JOINTS for joint in joints]
    + [_JOINT[joint] for joint in _BODY_JOINTS]
    + [np.zeros(len(STANDARD))]
) @ compute_joint_positions(np.eye(len(BONES)))
NEUTRAL_POSTURE = POINT_MATRIX @ REST_DIRECTIONS
LIMB_FIRST_POINTS = np.array([0, 2, 4])
POINT_LIMBS = np.array([0, 0, 1, 1, 2, 2, 2, 2, 2, 2])
WRIST_POINTS = [0, 2]
_MIN_ONSET_STEP_FRACTION = 0.04
HIP_HEIGHT_GAIN = 2.0  # a jump moves the whole body, but not far


def compute_postures(poses: FloatArray) -> FloatArray:
    """Compute the points that describe each tick's posture, whichever way the body faces.

    Parameters
    ----------
    poses
        Shape (ticks, POSE_ROWS, 3).

    Returns
    -------
    FloatArray
        Shape (ticks, 10, 3): each arm's wrist and elbow from its shoulder; the head, knees and ankles
        from the mid-hip; and the mid-hip's change of height.
    """
    directions = poses[:, :-1]
    rotations = compute_facing_rotation(smooth_ticks(compute_lateral_axis(directions), 3))
    postures = POINT_MATRIX @ directions @ rotations
    postures[:, -1, 1] = HIP_HEIGHT_GAIN * poses[:, -1, 1].cumsum()
    return smooth_ticks(postures, 1)


def smooth_ticks(values: FloatArray, radius: int) -> FloatArray:
    """Return the moving average along axis 0 over `radius` ticks on each side, repeating the edges."""
    sums = values.take(np.arange(-radius - 1, len(values) + radius), axis=0, mode="clip").cumsum(axis=0)
    return np.asarray((sums[2 * radius + 1 :] - sums[: len(values)]) / (2 * radius + 1))


def compute_limb_distances(postures: FloatArray, reference: FloatArray) -> FloatArray:
    """Return how far each limb's farthest point is from `reference`: (..., 10, 3) -> (..., limbs)."""
    offsets = postures - reference
    distances: FloatArray = np.maximum.reduceat(np.vecdot(offsets, offsets), LIMB_FIRST_POINTS, axis=-1)
    return np.sqrt(distances)


def compute_distances(postures: FloatArray, reference: FloatArray) -> FloatArray:
    """Return how far the farthest point is from `reference`: (..., 10, 3) -> (...)."""
    distances: FloatArray = compute_limb_distances(postures, reference).max(axis=-1)
    return distances


def compute_limb_extents(postures: FloatArray) -> FloatArray:
    """Return each limb's range of motion: the largest diagonal of its points' bounding boxes, (limbs,)."""
    return compute_limb_distances(postures.max(axis=0), postures.min(axis=0))


def find_onset(postures: FloatArray, index: int, limb_weights: FloatArray) -> int:
    """Return the tick at which the movement that is under way at tick `index` began.

    Parameters
    ----------
    postures
        Shape (ticks, 10, 3), ending where the movement is complete.
    index
        The result is at most this.
    limb_weights
        Shape (limbs,): how much each limb counts.
    """
    mean_posture = postures[index:].sum(axis=0) / (len(postures) - index)
    distances = compute_limb_distances(postures, mean_posture).dot(limb_weights).tolist()
    min_step = _MIN_ONSET_STEP_FRACTION * max(distances)
    while index > 0 and distances[index - 1] > distances[index] + min_step:
        index -= 1
    return index


def select_moving_points(limb_weights: FloatArray) -> BoolArray:
    """Return which points (10,) belong to the limbs with the largest `limb_weights`."""
    return np.asarray(limb_weights[POINT_LIMBS] >= 0.6 * limb_weights.max())
