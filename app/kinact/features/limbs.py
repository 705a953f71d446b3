"""Per-limb features of the last half second, which are the input of the pre-trained encoder.

A pose is one tick of one body, shape (POSE_ROWS, 3): the standard body's bone directions, then the
mid-hip's displacement since the previous tick. The features of a tick depend on its window alone.
"""

import numpy as np

from kinact.skeleton.standard import (
    BONE_INDEX,
    BONE_METRES,
    BONE_REFLECTION,
    BONES,
    MIRRORED_BONE_INDICES,
    compute_facing_rotation,
)
from kinact.utils.arrays import FloatArray

LIMBS = ("left arm", "right arm", "trunk and legs")
POSE_ROWS = len(BONES) + 1
WINDOW_TICKS = 8

# Each row weights the window's ticks, oldest first: the newest pose, the mean pose and three velocities.
_FILTERS = np.array(
    [
        [0, 0, 0, 0, 0, 0, 0, 1],
        [1 / 8] * 8,
        [0, 0, 0, 0, 0, -0.5, 0, 0.5],
        [0, 0, 0, -0.5, 0, 0.5, 0, 0],
        [-1 / 3, 0, 0, 1 / 3, 0, 0, 0, 0],
    ]
)
# Vectors are compressed to v / sqrt(|v|^2 + s^2). A small s leaves mainly the direction of a velocity.
_SOFTENING = np.array([1.5, 1.5, 0.07, 0.07, 0.07])
_STEP_GAIN = 12.0
_MIRRORED_ROWS = [*MIRRORED_BONE_INDICES, len(BONES)]
_ROW_REFLECTION = np.vstack((BONE_REFLECTION, (-1, 1, 1))).astype(np.float32)


def _build_limb_vectors() -> FloatArray:
    """Return the weights (limbs, vectors, POSE_ROWS) that combine a pose into each limb's vectors."""
    unit = dict(zip((*BONES, "step"), np.eye(POSE_ROWS), strict=True))
    bone = {name: unit[name] * BONE_METRES[index] for name, index in BONE_INDEX.items()}
    reach = {side: bone[f"{side} upper arm"] + bone[f"{side} forearm"] for side in ("left", "right")}
    arms = [
        [
            unit[f"{side} upper arm"],
            unit[f"{side} forearm"],
            unit[f"{side} forearm"] - unit[f"{side} upper arm"],
            3 * reach[side],
            3 * (reach[side] + outward * bone["shoulders"] / 2 - bone["head"]),
            2 * (reach[side] + outward * bone["shoulders"] - reach[other]),
            unit["torso"],
            outward * unit["shoulders"],
        ]
        for side, other, outward in (("left", "right", -1), ("right", "left", 1))
    ]
    legs = [unit[f"{side} {name}"] for side in ("left", "right") for name in ("thigh", "shin")]
    return np.array(
        [*arms, [*legs, unit["torso"], unit["head"], unit["shoulders"], _STEP_GAIN * unit["step"]]]
    )


_LIMB_VECTORS = _build_limb_vectors()
FEATURE_COUNT = len(_FILTERS) * _LIMB_VECTORS.shape[1] * 3
# Multiplying the left arm's features by this gives the right arm's features of the mirror image.
FEATURE_REFLECTION = np.tile(np.array((-1, 1, 1), np.float32), FEATURE_COUNT // 3)
_LATERAL_AXIS = np.kron(np.ones(WINDOW_TICKS), [name in ("shoulders", "hips") for name in (*BONES, "step")])
_WINDOW_MATRIX = np.vstack(
    (np.einsum("ft,lvr->lfvtr", _FILTERS, _LIMB_VECTORS).reshape(-1, WINDOW_TICKS * POSE_ROWS), _LATERAL_AXIS)
).astype(np.float32)
_SQUARED_SOFTENING = np.tile(np.repeat(_SOFTENING**2, FEATURE_COUNT // len(_FILTERS)), len(LIMBS)).astype(
    np.float32
)
_SUM_OF_XYZ = np.ones((3, 3), np.float32)


def compute_limb_features(windows: FloatArray) -> FloatArray:
    """Compute the features of windows of poses, in the frame of each window's mean heading.

    Parameters
    ----------
    windows
        Shape (count, WINDOW_TICKS, POSE_ROWS, 3), float32, oldest tick first.

    Returns
    -------
    FloatArray
        Shape (limbs, count, FEATURE_COUNT), float32.
    """
    count = len(windows)
    vectors = _WINDOW_MATRIX @ windows.reshape(count, -1, 3)
    vectors = vectors[:, :-1] @ compute_facing_rotation(vectors[:, -1]).astype(np.float32)
    scales = (vectors * vectors).reshape(-1, 3).dot(_SUM_OF_XYZ).reshape(count, -1)
    scales += _SQUARED_SOFTENING
    features: FloatArray = vectors.reshape(count, -1) / np.sqrt(scales, out=scales)
    return features.reshape(count, len(LIMBS), FEATURE_COUNT).swapaxes(0, 1)


def sample_windows(poses: FloatArray, positions: FloatArray, speed: float = 1.0) -> FloatArray:
    """Interpolate the windows that end at given positions of a clip.

    Parameters
    ----------
    poses
        Shape (ticks, POSE_ROWS, 3). The body is taken to have been still before the first tick.
    positions
        Shape (count,), in ticks; may be fractional.
    speed
        Playback speed: 2 gives the windows of a performance twice as fast.

    Returns
    -------
    FloatArray
        Shape (count, WINDOW_TICKS, POSE_ROWS, 3), float32.
    """
    times = positions[:, None] + speed * np.arange(1.0 - WINDOW_TICKS, 1.0)
    clipped = np.clip(times, 0, len(poses) - 1)
    before = clipped.astype(np.intp)
    fractions = (clipped - before).astype(np.float32)[..., None, None]
    windows = poses[before] * (1 - fractions) + poses[np.minimum(before + 1, len(poses) - 1)] * fractions
    windows[:, :, -1] *= (speed * (times >= 0))[..., None]
    return np.asarray(windows, np.float32)


def mirror_poses(poses: FloatArray) -> FloatArray:
    """Return the mirror image of poses of shape (..., POSE_ROWS, 3)."""
    return poses[..., _MIRRORED_ROWS, :] * _ROW_REFLECTION
