"""Descriptor blocks in the frame of the clip's estimated heading. Each maps `Signals` to a flat vector."""

import numpy as np

from kinact.features.clips.signals import (
    ARM_BONES,
    PROXIMITY_METRES,
    WRIST_INDICES,
    Signals,
    compress_metres,
    compute_moment_root,
    compute_moments,
    flatten_symmetric,
    get_windows,
    stack_columns,
)
from kinact.features.clips.track import normalize_vectors
from kinact.features.modes import compute_principal_root
from kinact.skeleton.standard import BONE_INDEX, STANDARD
from kinact.utils.arrays import FloatArray

LAG_SAMPLES = 5

_PARTS = np.array(list(STANDARD.parts.values()))
_HEAD = [STANDARD.index("Head")]
_THIGHS = [BONE_INDEX["left thigh"], BONE_INDEX["right thigh"]]


def compute_parts(clip: Signals) -> FloatArray:
    """Return CovP3DJ with progress as a variable, which distinguishes a movement from its reverse."""
    values = np.array([stack_columns(clip.joints[:, part], 0.3 * clip.progress) for part in _PARTS])
    return compute_moment_root(values - values.mean(axis=1, keepdims=True))


def compute_modes(clip: Signals) -> FloatArray:
    """Return the mean shape, and the first three PCA modes in a form that is invariant to their signs."""
    shapes = stack_columns(clip.joints)
    mean = shapes.mean(axis=0)
    return np.concatenate(
        (mean / 2, flatten_symmetric(compute_principal_root(compute_moments(shapes - mean), 3)))
    )


def compute_coordination(clip: Signals) -> FloatArray:
    """Return the covariance across parts: bones, hands, and the movement directions of hands and hips."""
    values = stack_columns(
        clip.directions, clip.hands, clip.hand_directions, clip.hip_direction, clip.progress
    )
    return compute_moment_root(values - values.mean(axis=0))


def compute_posture(clip: Signals) -> FloatArray:
    """Return the uncentred moments of arms, trunk and hands in each half of the clip."""
    trunk = clip.directions[:, BONE_INDEX["torso"]], clip.directions[:, _THIGHS].sum(axis=1)
    values = stack_columns(
        clip.directions[:, ARM_BONES], *trunk, clip.hands, clip.hand_directions, clip.hip_direction, clip.ones
    )
    return compute_moment_root(values, get_windows(clip.sample_count, 2))


def compute_hand_paths(clip: Signals) -> FloatArray:
    """Return each hand's moments with its own earlier and later samples."""
    lagged = (np.arange(clip.sample_count)[:, None] + (-LAG_SAMPLES, 0, LAG_SAMPLES)).clip(
        0, clip.sample_count - 1
    )
    paths = np.concatenate((clip.hands, clip.hand_directions), axis=-1)[lagged]
    return compute_moment_root(
        np.array([stack_columns(paths[:, :, hand], clip.ones, clip.progress) for hand in (0, 1)])
    )


def compute_raised_hands(clip: Signals) -> FloatArray:
    """Return each arm's moments, weighted towards the samples in which its hand is high."""
    values = [
        stack_columns(
            1.5 * clip.hands[:, hand],
            clip.directions[:, ARM_BONES[2 * hand : 2 * hand + 2]],
            clip.hand_directions[:, hand],
            clip.hands[:, 1 - hand],
            clip.ones,
            clip.progress,
        )
        for hand in (0, 1)
    ]
    return compute_moment_root(np.array(values), clip.height_weights)


def compute_bearings(clip: Signals) -> FloatArray:
    """Return the moments of each hand's direction and proximity to the head and the other hand."""
    wrists = clip.joints[:, WRIST_INDICES]
    offsets = np.concatenate((wrists - clip.joints[:, _HEAD], wrists[:, :1] - wrists[:, 1:]), axis=1)
    proximity = 2 * np.exp(-np.linalg.norm(offsets, axis=-1) / PROXIMITY_METRES)
    head_and_shoulders = clip.directions[:, [BONE_INDEX["head"], BONE_INDEX["shoulders"]]]
    return compute_moment_root(
        stack_columns(normalize_vectors(offsets), head_and_shoulders, proximity, clip.ones)
    )


def compute_own_view(clip: Signals) -> FloatArray:
    """Return the moments of the arms in each sample's own torso frame."""
    up, shoulders = clip.directions[:, BONE_INDEX["torso"]], clip.directions[:, BONE_INDEX["shoulders"]]
    backward = normalize_vectors(np.cross(shoulders, up))
    axes = np.stack((np.cross(up, backward), up, backward), axis=-1)
    vectors = np.concatenate((clip.directions[:, ARM_BONES], clip.hands, clip.hand_directions), axis=1)
    return compute_moment_root(stack_columns(vectors @ axes, clip.ones, clip.progress))


def compute_travel(clip: Signals) -> FloatArray:
    """Return the path of the hips, to which the other blocks are relative."""
    path = clip.motion.travel
    metres = np.vstack(
        [*(get_windows(clip.sample_count, count) @ path for count in (2, 4, 8)), 2 * np.ptp(path, axis=0)]
    )
    return compress_metres(metres)
