"""Descriptor blocks that are invariant to rotation about the vertical. Each maps `Signals` to a flat vector.

They do not depend on the heading, whose estimate is unreliable for a person seen from the side or behind.
"""

import numpy as np

from kinact.features.clips.signals import (
    PROXIMITY_METRES,
    VELOCITY_SAMPLES,
    Signals,
    compress_metres,
    compute_moment_root,
    compute_soft_directions,
    get_windows,
    stack_columns,
)
from kinact.skeleton.layout import SIDES
from kinact.skeleton.standard import BONE_INDEX, STANDARD
from kinact.utils.arrays import FloatArray


def _get_joint_indices(*names: str) -> list[int]:
    return [STANDARD.index(name) for name in names]


_EXTREMITIES = _get_joint_indices("WristLeft", "WristRight", "Head", "AnkleLeft", "AnkleRight")
_JOINT_PAIRS = np.array(
    [_get_joint_indices(f"{joint}Left", f"{joint}Right") for joint in ("Wrist", "Elbow", "Knee", "Ankle")]
    + [
        _get_joint_indices(*pair)
        for own, other in (SIDES, SIDES[::-1])
        for pair in (
            *((f"Wrist{own}", f"{joint}{own}") for joint in ("Shoulder", "Hip", "Ankle")),
            *((f"Wrist{own}", joint) for joint in ("Head", f"Shoulder{other}", f"Elbow{other}")),
            (f"Elbow{own}", f"Hip{own}"),
            (f"Ankle{own}", f"Hip{own}"),
            (f"Knee{own}", "Head"),
        )
    ]
)
_BONE_PAIRS = np.array(
    [
        (BONE_INDEX[first.format(side)], BONE_INDEX[second.format(side)])
        for side in ("left", "right")
        for first, second in (
            ("{} upper arm", "{} forearm"),
            ("{} thigh", "{} shin"),
            *(("torso", bone) for bone in ("{} upper arm", "{} forearm", "{} thigh")),
            *(("shoulders", bone) for bone in ("{} upper arm", "{} forearm")),
        )
    ]
    + [(BONE_INDEX[f"left {bone}"], BONE_INDEX[f"right {bone}"]) for bone in ("upper arm", "forearm")]
    + [(BONE_INDEX["torso"], BONE_INDEX["head"])]
)


def compute_angles(clip: Signals) -> FloatArray:
    """Return the moments of 17 angles between bones, and of the vertical movement of hands and hips."""
    cosines = (clip.directions[:, _BONE_PAIRS[:, 0]] * clip.directions[:, _BONE_PAIRS[:, 1]]).sum(axis=-1)
    vertical_components = (
        clip.directions[:, BONE_INDEX["torso"], 1],
        clip.hip_direction[:, 1],
        clip.hand_directions[..., 1],
    )
    return compute_moment_root(stack_columns(cosines, *vertical_components, clip.ones, clip.progress))


def compute_distances(clip: Signals) -> FloatArray:
    """Return 22 joint distances and their proximities: per quarter of the clip, and their extremes."""
    metres = _compute_joint_distances(clip)
    values = stack_columns(metres, 3 * np.exp(-metres / PROXIMITY_METRES))
    return np.vstack(
        (get_windows(clip.sample_count, 4) @ values, values.min(axis=0), values.max(axis=0))
    ).ravel()


def compute_pace(clip: Signals) -> FloatArray:
    """Return quantiles of the speeds of hands, head, feet and hips in metres per second."""
    velocities = np.concatenate((clip.velocities[:, _EXTREMITIES], clip.hip_velocity[:, None]), axis=1)
    speeds = (
        np.linalg.norm(velocities, axis=-1) * clip.sample_count / (VELOCITY_SAMPLES * clip.motion.seconds)
    )
    quantiles = (np.array((0.25, 0.5, 0.75, 0.95)) * clip.sample_count).astype(np.intp)
    logs: FloatArray = np.log(np.sort(speeds, axis=0)[quantiles] + 0.1)
    return logs.ravel()


def compute_cylindrical(clip: Signals) -> FloatArray:
    """Return the moments of the height and the horizontal length of each of `clip.vectors`."""
    x, y, z = np.moveaxis(clip.vectors, -1, 0)
    return compute_moment_root(stack_columns(y, np.hypot(x, z), clip.ones, clip.progress))


def compute_horizontal(clip: Signals) -> FloatArray:
    """Return the covariance of `clip.vectors` under the horizontal inner product."""
    centred = clip.vectors - clip.vectors.mean(axis=0)
    return compute_moment_root(np.concatenate((centred[..., 0], centred[..., 2])))


def compute_distance_rates(clip: Signals) -> FloatArray:
    """Return the moments of the rates at which the 22 joint distances change."""
    rates = np.gradient(_compute_joint_distances(clip), axis=0)[..., None] * VELOCITY_SAMPLES
    return compute_moment_root(
        stack_columns(compute_soft_directions(rates, 0.14), clip.hands[..., 1], clip.progress, clip.ones)
    )


def compute_locomotion(clip: Signals) -> FloatArray:
    """Return the hips' speed, height and distance from their start and end, in each quarter of the clip."""
    path, velocity = clip.motion.travel, clip.hip_velocity
    lengths = np.linalg.norm(np.stack((velocity, path - path[0], path - path[-1]), axis=1)[..., ::2], axis=-1)
    return compress_metres(
        get_windows(clip.sample_count, 4) @ stack_columns(lengths, 2 * path[:, 1], 2 * velocity[:, 1])
    )


def _compute_joint_distances(clip: Signals) -> FloatArray:
    offsets = clip.joints[:, _JOINT_PAIRS[:, 0]] - clip.joints[:, _JOINT_PAIRS[:, 1]]
    metres: FloatArray = np.sqrt(np.vecdot(offsets, offsets))
    return metres
