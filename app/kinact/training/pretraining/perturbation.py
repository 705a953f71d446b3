"""Random differences between people and sensors, applied in place to a batch of pose sequences.

`poses` is always float32, of shape (sequences, ticks, bones + 1, 3): bone directions, then the mid-hip's
step, with the body facing the sensor. Call `normalize_bones` after the last perturbation.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from kinact.skeleton.standard import BONE_INDEX, REST_DIRECTIONS
from kinact.training.pretraining.kinematics import LEFT_ARM, RIGHT_ARM, normalize
from kinact.utils.arrays import FloatArray, IntArray

TORSO, HEAD, HIPS = BONE_INDEX["torso"], BONE_INDEX["head"], BONE_INDEX["hips"]
THIGHS = [BONE_INDEX["left thigh"], BONE_INDEX["right thigh"]]
SHINS = [BONE_INDEX["left shin"], BONE_INDEX["right shin"]]


def draw_normal(rng: np.random.Generator, deviation: float, *shape: int) -> FloatArray:
    """Return float32 Gaussian noise of standard deviation `deviation` and shape `shape`."""
    return np.float32(deviation) * rng.standard_normal(shape, np.float32)


def draw_indices(rng: np.random.Generator, count: int, probability: float) -> IntArray:
    """Return each index below `count` with the given `probability`."""
    return np.flatnonzero(rng.random(count) < probability)


def draw_drift(
    rng: np.random.Generator, count: int, tick_count: int, width: int, period: float
) -> FloatArray:
    """Return unit noise (count, tick_count, width) that is linear between knots `period` ticks apart."""
    knots = np.arange(int(tick_count / period) + 2)
    basis = np.maximum(1 - np.abs(np.arange(tick_count)[:, None] / period - knots), 0).astype(np.float32)
    drift: FloatArray = basis @ draw_normal(rng, 1, count, len(knots), width)
    return drift


def normalize_bones(poses: FloatArray) -> None:
    """Restore the unit length of the bone directions in `poses`."""
    poses[:, :, :-1] = normalize(poses)[:, :, :-1]


def offset_bones(poses: FloatArray, rng: np.random.Generator, deviation: float) -> None:
    """Add a constant offset of standard deviation `deviation` to each bone, and twice that to the head."""
    offsets = draw_normal(rng, deviation, len(poses), 1, *poses.shape[2:])
    offsets[:, :, HEAD] *= 2
    offsets[:, :, -1] = 0
    poses += offsets


def add_jitter(poses: FloatArray, rng: np.random.Generator, deviation: float) -> None:
    """Add white noise, whose standard deviation varies between sequences around `deviation`."""
    scales = np.repeat(rng.exponential(deviation * 12**0.5, (len(poses), 1, 1, 1)), poses.shape[2], axis=2)
    scales[:, :, -1] *= 0.15
    poses += (rng.random(poses.shape, np.float32) - np.float32(0.5)) * scales.astype(np.float32)


def rotate_sensor(poses: FloatArray, rng: np.random.Generator, radians: tuple[float, float, float]) -> None:
    """Rotate each sequence, with the standard deviations `radians` about x, y and z."""
    rotations = Rotation.from_rotvec(rng.normal(0, radians, (len(poses), 3))).as_matrix().astype(np.float32)
    poses[...] = (poses.reshape(len(poses), -1, 3) @ rotations).reshape(poses.shape)


def add_camera_errors(poses: FloatArray, rng: np.random.Generator, probability: float) -> None:
    """Give a fraction `probability` of the sequences the errors of pose estimation from one camera.

    Depth is the weak axis: it is biased, compressed and drifting, and a forearm behind the body
    may be reported in front of it.
    """
    indices = draw_indices(rng, len(poses), probability)
    depths, count = poses[indices, :, :, 2], len(indices)
    depths[:, :, [TORSO, HEAD]] -= 0.1 + draw_normal(rng, 0.15, count, 1, 1)
    depths[:, :, SHINS] += draw_normal(rng, 0.2, count, 1, 1)
    for arm in (LEFT_ARM, RIGHT_ARM):
        arm_depths = depths[:, :, arm]
        arm_depths[:, :, 1] -= np.maximum(arm_depths[:, :, 1], 0) * rng.uniform(0, 2, (count, 1))
        arm_depths *= rng.uniform(0.45, 1.2, (count, 1, 2))
        arm_depths += draw_normal(rng, 0.2, count, 1, 2) - 0.08
        arm_depths += draw_drift(rng, count, poses.shape[1], 2, 4) * rng.uniform(0, 0.2, (count, 1, 1))
    drift = draw_drift(rng, count, poses.shape[1], poses.shape[2], 5)
    depths[:, :, :-1] += 0.06 * drift[:, :, :-1]
    depths[:, :, -1] += 0.01 * drift[:, :, -1]
    poses[indices, :, :, 2] = depths


def hide_legs(poses: FloatArray, indices: IntArray) -> None:
    """Put the legs of the sequences `indices` in the rest pose, as the resampler does if untracked."""
    for bone in (*THIGHS, *SHINS):
        poses[indices, :, bone] = REST_DIRECTIONS[bone]


def hide_hips(poses: FloatArray, indices: IntArray) -> None:
    """Make the torso of the sequences `indices` upright, as in a picture that is cropped above the hips."""
    for bone in (TORSO, HIPS):
        poses[indices, :, bone] = REST_DIRECTIONS[bone]
