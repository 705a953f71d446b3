"""Random differences between people, postures and sensors, applied to a batch of clips."""

import numpy as np

from kinact.training.pretraining.kinematics import LEFT_ARM, RIGHT_ARM
from kinact.training.pretraining.perturbation import (
    add_camera_errors,
    add_jitter,
    draw_drift,
    draw_indices,
    draw_normal,
    hide_hips,
    normalize_bones,
    offset_bones,
    rotate_sensor,
)
from kinact.utils.arrays import FloatArray

_FOREARMS = [LEFT_ARM.stop - 1, RIGHT_ARM.stop - 1]
_AMPLITUDE_DEVIATION = 0.12  # of the logarithm
_TILT_RADIANS = (0.2, 0.1, 0.05)
_LAP_OFFSET = np.array((0, 0.3, -0.8), np.float32)


def vary_clips(clips: FloatArray, is_arm: bool, rng: np.random.Generator) -> FloatArray:
    """Return a random variant of each clip.

    Parameters
    ----------
    clips
        Shape (clips, samples, POSE_ROWS, 3), facing the sensor.
    is_arm
        Whether the clips train the arm network, which must also work when the hips are out of view.
    rng
        The source of randomness.
    """
    count, sample_count = clips.shape[:2]
    origin = clips[:, :1].copy()
    origin[:, :, -1] = 0
    poses = origin + (clips - origin) * np.exp(draw_normal(rng, _AMPLITUDE_DEVIATION, count, 1, 1, 1))
    offset_bones(poses, rng, 0.07)

    # A seated person's forearms rest on the lap, and an idle arm may be anywhere.
    is_seated = rng.random((count, 1, 1, 1)) < 0.25
    hanging = np.clip(-2.5 * poses[:, :, _FOREARMS, 1:2] - 1.2, 0, 1)
    poses[:, :, _FOREARMS] += hanging * (is_seated * (draw_normal(rng, 0.3, count, 1, 2, 3) + _LAP_OFFSET))
    idle = np.flatnonzero((clips[:, :, _FOREARMS[0], 1].max(axis=1) < -0.6) & (rng.random(count) < 0.3))
    poses[idle, :, LEFT_ARM] += draw_normal(rng, 0.5, len(idle), 1, 2, 3)

    add_camera_errors(poses, rng, 0.2)
    bones = poses[:, :, :-1]
    bones += 0.04 * draw_drift(rng, count, sample_count, bones[0, 0].size, 8).reshape(bones.shape)
    add_jitter(poses, rng, 0.014)
    rotate_sensor(poses, rng, _TILT_RADIANS)
    normalize_bones(poses)
    if is_arm:
        hide_hips(poses, draw_indices(rng, count, 0.15))
    return poses
