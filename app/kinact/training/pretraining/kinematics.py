"""Synthetic arm movement: smooth wrist paths, and the arm poses that follow them."""

import numpy as np

from kinact.skeleton.standard import BONE_INDEX, BONE_METRES
from kinact.utils.arrays import FloatArray

LEFT_ARM = slice(BONE_INDEX["left upper arm"], BONE_INDEX["left forearm"] + 1)
RIGHT_ARM = slice(BONE_INDEX["right upper arm"], BONE_INDEX["right forearm"] + 1)
_UPPER_ARM_METRES, _FOREARM_METRES = BONE_METRES[RIGHT_ARM]
ARM_METRES = float(_UPPER_ARM_METRES + _FOREARM_METRES)
_MIN_REACH_METRES = 0.12


def normalize(vectors: FloatArray) -> FloatArray:
    """Scale `vectors`, of shape (..., 3), to unit length."""
    unit: FloatArray = vectors / np.sqrt((vectors * vectors) @ np.ones((3, 1), vectors.dtype) + 1e-9)
    return unit


def compute_wrists(poses: FloatArray) -> FloatArray:
    """Return the left and right wrist relative to its shoulder, in metres: (..., rows, 3) -> (..., 2, 3)."""
    return np.stack([BONE_METRES[arm] @ poses[..., arm, :] for arm in (LEFT_ARM, RIGHT_ARM)], axis=-2)


def solve_arm(wrists: FloatArray, elbow_pole: FloatArray) -> FloatArray:
    """Return the directions of the upper arm and forearm, (samples, 2, 3), by two-link inverse kinematics.

    Parameters
    ----------
    wrists
        Positions relative to the shoulder, in metres, shape (samples, 3). The reach saturates
        smoothly at the arm's length.
    elbow_pole
        The direction towards which the elbow bends, shape (3,).
    """
    reach = np.linalg.norm(wrists, axis=1, keepdims=True)
    axis = wrists / (reach + 1e-9)
    reach = np.maximum(reach / (1 + (reach / ARM_METRES) ** 8) ** (1 / 8), _MIN_REACH_METRES)
    along = (_UPPER_ARM_METRES**2 - _FOREARM_METRES**2 + reach**2) / (2 * reach)
    elbow_side = normalize(elbow_pole - axis * (axis @ elbow_pole)[:, None])
    elbows = axis * along + elbow_side * np.sqrt(np.maximum(_UPPER_ARM_METRES**2 - along**2, 0))
    return normalize(np.stack((elbows, axis * reach - elbows), axis=1))
