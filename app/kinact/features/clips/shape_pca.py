"""Shape PCA (Körner, Haase and Denzler, 2012): a clip's mean shape and its first modes of variation."""

from functools import lru_cache

import numpy as np
from scipy.ndimage import median_filter

from kinact.features.clips.track import extract_track, normalize_vectors
from kinact.features.modes import compute_principal_modes
from kinact.features.moments import Products
from kinact.skeleton import Recording
from kinact.skeleton.standard import (
    BONE_INDEX,
    REST_DIRECTIONS,
    STANDARD,
    compute_joint_positions,
    compute_lateral_axis,
    get_bone_matrix,
)
from kinact.utils.arrays import FloatArray

# The paper measures shapes in CMU's unit, which sets their weight relative to the unit eigenvectors.
SHAPE_UNIT_METRES = 0.056444
MIN_MODE_VARIANCE = 1e-10


def compute_fixed_skeleton(recording: Recording, median: int = 1) -> FloatArray:
    """Return a clip on the standard body, without the root's position and rotation, shape (frames, 15, 3).

    Parameters
    ----------
    recording
        The clip.
    median
        The length in frames of a temporal median filter, applied first.
    """
    track = extract_track(recording)
    positions = track.positions
    if median > 1:
        positions = median_filter(positions, size=(median, 1, 1), mode="mirror")
    directions = normalize_vectors(get_bone_matrix(track.layout) @ positions)
    up = normalize_vectors(directions[:, BONE_INDEX["torso"]], np.eye(3)[1])
    backward = normalize_vectors(np.cross(compute_lateral_axis(directions), up), np.eye(3)[2])
    root_axes = np.stack((np.cross(up, backward), up, backward), axis=-1)
    return compute_joint_positions(normalize_vectors(directions @ root_axes, REST_DIRECTIONS))


def _stack_history(shapes: FloatArray, history: int, step: int) -> FloatArray:
    """Stack `history` earlier frames, `step` apart, onto each frame: (frames, d) -> (n, (history + 1) d).

    Frames without a full history are dropped, but at most half; the others repeat the first frame.
    """
    frames = np.arange(min(history * step, (len(shapes) - 1) // 2), len(shapes))
    stacked: FloatArray = shapes[(frames[:, None] - step * np.arange(history + 1)).clip(min=0)]
    return stacked.reshape(len(frames), -1)


@lru_cache(maxsize=8)
def _get_all_products(variable_count: int) -> Products:
    return Products([range(variable_count)])


def compute_shape_pca(
    recording: Recording, mode_count: int = 3, history: int = 0, step: int = 10, median: int = 1
) -> FloatArray:
    """Return the mean shape, then the first eigenvectors of the shapes' covariance.

    Each has 45 (history + 1) values. An eigenvector without variance is arbitrary, so it is set to zero.

    Parameters
    ----------
    recording
        The clip.
    mode_count
        The number of eigenvectors.
    history, step
        The number of earlier frames stacked onto each frame, and the frames between them.
    median
        The length in frames of a temporal median filter.
    """
    body = compute_fixed_skeleton(recording, median) / SHAPE_UNIT_METRES
    shapes = _stack_history(body.reshape(len(body), -1), history, step)
    mean = shapes.mean(axis=0)
    products = _get_all_products(len(mean))
    mean_products = (shapes.T @ shapes)[np.triu_indices(len(mean))] / len(shapes)
    covariance = products.compute_covariance(np.concatenate((mean_products, mean)))[
        products.matrix_indices[0]
    ]
    variances, vectors = compute_principal_modes(covariance, mode_count)
    return np.concatenate((mean, (vectors * (variances > MIN_MODE_VARIANCE)[:, None]).ravel()))


@lru_cache(maxsize=8)
def list_shape_pca_names(mode_count: int, history: int) -> tuple[str, ...]:
    """Return the name of each value of `compute_shape_pca` with the same `mode_count` and `history`."""
    return tuple(
        f"{f'mode{mode}' if mode else 'mean'}_lag{lag}_{joint}_{axis}"
        for mode in range(mode_count + 1)
        for lag in range(history + 1)
        for joint in STANDARD.joints
        for axis in "xyz"
    )
