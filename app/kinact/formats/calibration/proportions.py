"""The size of a skeleton, and how far its proportions are from a human's."""

import math
from functools import lru_cache
from statistics import median
from typing import NamedTuple

import numpy as np

from kinact.formats.text.grid import sample_evenly
from kinact.skeleton import Layout
from kinact.skeleton.standard import BONE_INDEX, BONE_METRES, BONES, get_bone_matrix
from kinact.utils.arrays import CHUNK_ROWS, FloatArray

MAX_PROPORTION_ERROR = 0.95  # real people are below 0.5, and a wrong joint order gives 1 or more
STANDARD_HEIGHT_METRES = 1.75
# The variation of each bone's length among sensors and people, as a log ratio.
_LENGTH_TOLERANCES = np.array([{"hips": 0.7, "head": 0.45}.get(name, 0.2) for name in BONES])
_PARALLEL_BONES = ([BONE_INDEX["torso"], BONE_INDEX["shoulders"]], [BONE_INDEX["head"], BONE_INDEX["hips"]])
_EXTREMITIES = ("Hand", "Thumb", "Foot")
_MAX_EXTREMITY_METRES, _MAX_SPINE_BONE_METRES = 0.22, 0.42
_SAMPLE_ROWS = 32
_ONES = np.ones(3)


class Proportions(NamedTuple):
    """Measurements of a skeleton.

    Parameters
    ----------
    size
        A multiple of the standard body in metres, or NaN if no bone was measured.
    error
        0 for a human, plus about 1 for each bone with a wrong length or direction.
    bone_count
        The number of standard bones that were measured.
    is_flat
        Whether the skeleton has almost no extent along one axis.
    """

    size: float
    error: float
    bone_count: int
    is_flat: bool = False


def sample_rows(values: FloatArray) -> FloatArray:
    """Return up to 32 evenly spaced rows among those with the most non-zero values.

    Parameters
    ----------
    values
        Shape (row_count, ...), with at least one row.
    """
    chunks = (values[start : start + CHUNK_ROWS] for start in range(0, len(values), CHUNK_ROWS))
    counts = np.concatenate([(np.abs(chunk) > 0).reshape(len(chunk), -1).sum(axis=1) for chunk in chunks])
    full_rows = np.flatnonzero(counts >= 0.6 * counts.max())
    return values[full_rows[sample_evenly(range(len(full_rows)), _SAMPLE_ROWS)]]


def mask_missing_joints(points: FloatArray) -> FloatArray:
    """Return the points with NaN in all coordinates of each one that is zero or not finite.

    Parameters
    ----------
    points
        Shape (..., 3), in any unit.
    """
    norms = np.abs(points) @ _ONES
    is_valid = (norms > 0) & (norms < 1e12)
    return points if is_valid.all() else np.where(is_valid[..., None], points, np.nan)


def compute_nanmedian(values: FloatArray) -> FloatArray:
    """Return the lower median over the first axis, ignoring NaN. On small arrays it is faster than NumPy's.

    Parameters
    ----------
    values
        Shape (count, ...), with count at least 1.
    """
    ordered = np.sort(values.reshape(len(values), -1), axis=0)
    indices = np.maximum((ordered == ordered).sum(axis=0) - 1, 0) // 2
    medians: FloatArray = ordered[indices, np.arange(len(indices))].reshape(values.shape[1:])
    return medians


def combine_joints(weights: FloatArray, points: FloatArray) -> FloatArray:
    """Return `weights @ points`, with NaN only where a joint with a non-zero weight is NaN.

    Parameters
    ----------
    weights
        Shape (result_count, joint_count). A row of NaN gives NaN.
    points
        Shape (frame_count, joint_count, 3).
    """
    is_missing = np.isnan(points)
    if not is_missing.any():
        return weights @ points
    return np.where(np.abs(weights) @ is_missing > 0, np.nan, weights @ np.where(is_missing, 0.0, points))


@lru_cache(maxsize=64)
def _get_bone_weights(layout: Layout) -> tuple[FloatArray, FloatArray]:
    """Return weights and reference lengths for the standard bones, then for spine and extremity bones."""
    standard = get_bone_matrix(layout)
    weights = list(np.where(standard.any(axis=1, keepdims=True), standard, np.nan))
    metres, identity = list(BONE_METRES), np.eye(len(layout))
    for parent, child in layout.bones:
        is_extremity = layout.joints[child].startswith(_EXTREMITIES)
        is_limb = layout.joints[parent].startswith(("Elbow", "Knee"))
        if (is_extremity or child in layout.parts["spine"]) and not is_limb:
            weights.append(identity[child] - identity[parent])
            metres.append(_MAX_EXTREMITY_METRES if is_extremity else _MAX_SPINE_BONE_METRES)
    return np.array(weights), np.array(metres)


def measure_proportions(layout: Layout, sample: FloatArray) -> Proportions:
    """Measure a skeleton.

    Parameters
    ----------
    layout
        Its joints.
    sample
        Positions in any unit, shape (frame_count, joint_count, 3).
    """
    points = mask_missing_joints(sample)
    weights, reference_metres = _get_bone_weights(layout)
    vectors = combine_joints(weights, points)
    lengths = np.sqrt(vectors**2 @ _ONES) + 1e-12
    first, second = _PARALLEL_BONES
    cosines = (vectors[:, first] * vectors[:, second]) @ _ONES / (lengths[:, first] * lengths[:, second])
    coordinates = np.ascontiguousarray(points.transpose(1, 0, 2))
    extents = np.fmax.reduce(coordinates) - np.fmin.reduce(coordinates)
    medians = compute_nanmedian(np.hstack([np.log(lengths / reference_metres), cosines, extents]))
    log_ratios, standard_count = medians[: len(weights)], len(BONES)
    measured = list(filter(math.isfinite, log_ratios[:standard_count].tolist()))
    if not measured:
        return Proportions(np.nan, 0.0, 0)
    log_size = median(measured)
    errors = np.append(log_ratios - log_size, 0.5 - medians[len(weights) : -3])
    errors[:standard_count] = np.abs(errors[:standard_count]) - _LENGTH_TOLERANCES
    size = math.exp(log_size)
    error = float(np.minimum(errors[errors > 0], 1).sum())
    return Proportions(size, error, len(measured), bool(medians[-3:].min() < 0.02 * size))
