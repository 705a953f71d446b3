"""The features of a sliding window: mean poses, CovP3DJ and shape PCA, all from running moments."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kinact.features.modes import compute_principal_modes, compute_principal_root
from kinact.features.moments import Products, RunningMeans, compute_window_means
from kinact.skeleton.resampling import TICKS_PER_SECOND
from kinact.skeleton.standard import (
    BONES,
    STANDARD,
    compute_facing_rotation,
    compute_joint_positions,
    compute_lateral_axis,
)
from kinact.utils.arrays import FloatArray, IntArray

MODES = 3
EXTREMITIES = ("Head", "WristLeft", "WristRight", "AnkleLeft", "AnkleRight")
JOINT_PAIRS = (("WristLeft", "WristRight"), ("WristLeft", "Head"), ("WristRight", "Head"))
# What is averaged over each span: bone directions, the mid-hip's velocity, pair distances, extremity speeds.
CHANNELS = (
    *(f"{vector} {axis}" for vector in (*BONES, "velocity") for axis in "xyz"),
    *(f"{one} to {other}" for one, other in JOINT_PAIRS),
    *(f"{joint} speed" for joint in EXTREMITIES),
)


def _get_coordinate_indices(joints: Sequence[int]) -> list[int]:
    """Return the indices of the joints' x..., y..., z... in a flattened standard body."""
    return [3 * joint + axis for axis in range(3) for joint in joints]


_EXTREMITY_INDICES = [STANDARD.index(joint) for joint in EXTREMITIES]
_PRODUCTS = Products(
    [*map(_get_coordinate_indices, STANDARD.parts.values()), _get_coordinate_indices(_EXTREMITY_INDICES)]
)
_SHAPE_INDICES = _PRODUCTS.matrix_indices[-1]
_PART_PAIR_COUNT = int(_SHAPE_INDICES.min())
_SHAPE_TRIANGLE = np.flatnonzero(np.triu(np.ones_like(_SHAPE_INDICES)))
_IDENTITY = np.eye(len(STANDARD))
_OFFSET_MATRIX = np.vstack(
    (
        [_IDENTITY[STANDARD.index(a)] - _IDENTITY[STANDARD.index(b)] for a, b in JOINT_PAIRS],
        _IDENTITY[_EXTREMITY_INDICES],
    )
)
_SUM_OF_XYZ = np.ones(3)
# Keeps the root's slope finite at zero, where it would magnify sensor noise and rounding.
_NOISE_FLOOR_SQUARE_METRES = 1e-4


@dataclass(frozen=True)
class FeatureSettings:
    """Window lengths, in ticks.

    Parameters
    ----------
    span_edges
        Increasing ages, between which `CHANNELS` are averaged.
    covariance_windows
        The windows of CovP3DJ. Shape PCA uses the last.
    heading_window
        The window over which the body's heading is averaged.
    """

    span_edges: tuple[int, ...] = (0, 1, 2, 4, 6, 9, 13, 18, 25, 34, 45, 120)
    covariance_windows: tuple[int, ...] = (10, 27)
    heading_window: int = 22

    @property
    def blocks(self) -> dict[str, slice]:
        """The columns of each kind of feature. `means` is (spans, CHANNELS), newest span first."""
        sizes = {
            "means": (len(self.span_edges) - 1) * len(CHANNELS),
            "covp3dj": len(self.covariance_windows) * _PART_PAIR_COUNT,
            "pca": len(_SHAPE_TRIANGLE),
        }
        edges = np.cumsum([0, *sizes.values()]).tolist()
        return {name: slice(*ends) for name, ends in zip(sizes, pairwise(edges), strict=True)}

    @property
    def size(self) -> int:
        """The number of features."""
        return self.blocks["pca"].stop or 0


class WindowFeatures:
    """Features of each body's recent past. Arrays are (ticks, bodies, ...).

    Parameters
    ----------
    settings
        The window lengths.
    """

    def __init__(self, settings: FeatureSettings) -> None:
        self._heading = RunningMeans([(0, settings.heading_window)], 3)
        self._spans = RunningMeans(list(pairwise(settings.span_edges)), len(CHANNELS))
        windows = [(0, ticks) for ticks in settings.covariance_windows]
        self._moments = RunningMeans(windows, len(_PRODUCTS) + 3 * len(STANDARD))
        self._offsets: FloatArray = np.empty((1, 0, len(_OFFSET_MATRIX), 3))

    def update_bodies(self, retained_indices: Sequence[int], directions: FloatArray) -> None:
        """Retain the bodies at `retained_indices`, and append one per row of bone `directions`."""
        axis = compute_lateral_axis(directions)
        vectors = np.concatenate((directions, np.zeros_like(directions[:, :1])), axis=1)
        vectors = (vectors @ compute_facing_rotation(axis))[None]
        joints = compute_joint_positions(vectors[:, :, :-1])
        offsets = _OFFSET_MATRIX @ joints
        self._heading.update_bodies(retained_indices, axis)
        self._spans.update_bodies(retained_indices, _compute_channels(vectors, offsets, offsets)[0])
        self._moments.update_bodies(retained_indices, _compute_terms(joints)[0])
        self._offsets = np.concatenate((self._offsets[:, list(retained_indices)], offsets), axis=1)

    def extend(self, directions: FloatArray, steps: FloatArray) -> None:
        """Append ticks: the `directions` and `steps` of some `Poses`."""
        self._heading.extend(compute_lateral_axis(directions))
        rotation = compute_facing_rotation(
            self._heading.compute_means(np.arange(len(directions) - 1, -1, -1))[:, :, 0]
        )
        vectors = np.concatenate((directions, steps * TICKS_PER_SECOND), axis=2) @ rotation
        joints = compute_joint_positions(vectors[:, :, :-1])
        offsets = np.concatenate((self._offsets, _OFFSET_MATRIX @ joints))
        self._offsets = offsets[-1:]
        self._spans.extend(_compute_channels(vectors, offsets[1:], offsets[:-1]))
        self._moments.extend(_compute_terms(joints))

    def compute_features(self, ages: IntArray) -> FloatArray:
        """Return the features `ages` ticks ago, within the last `extend`: (ages, bodies, size), float32."""
        means = self._spans.compute_means(ages)
        covariances = _PRODUCTS.compute_covariance(self._moments.compute_means(ages))
        parts = covariances[..., :_PART_PAIR_COUNT]
        roots = parts / np.sqrt(np.abs(parts) + _NOISE_FLOOR_SQUARE_METRES)
        shape = compute_principal_root(covariances[:, :, -1].take(_SHAPE_INDICES, axis=-1), MODES)
        blocks = (
            _flatten_rows(means),
            _flatten_rows(roots),
            _flatten_rows(shape).take(_SHAPE_TRIANGLE, axis=-1),
        )
        return np.concatenate(blocks, axis=-1, dtype=np.float32)


def _flatten_rows(values: FloatArray) -> FloatArray:
    tick_count, body_count, row_count, column_count = values.shape
    return values.reshape(tick_count, body_count, row_count * column_count)


def _compute_terms(joints: FloatArray) -> FloatArray:
    return _PRODUCTS.compute_terms(_flatten_rows(joints))


_IS_DISPLACEMENT = np.array([0.0] * len(JOINT_PAIRS) + [1.0] * len(EXTREMITIES))[:, None]
_PER_SECOND = np.array([1.0] * len(JOINT_PAIRS) + [TICKS_PER_SECOND] * len(EXTREMITIES))


def _compute_channels(vectors: FloatArray, offsets: FloatArray, previous_offsets: FloatArray) -> FloatArray:
    differences = offsets - _IS_DISPLACEMENT * previous_offsets
    lengths = np.sqrt((differences * differences) @ _SUM_OF_XYZ) * _PER_SECOND
    return np.concatenate((_flatten_rows(vectors), lengths), axis=-1)


@dataclass(frozen=True, eq=False)
class Inspection:
    """One body's CovP3DJ covariances and shape PCA, for display.

    Parameters
    ----------
    covariances
        One for each of `PARTS`, in square metres, shape (5, 9, 9).
    mean_shape
        The joints of the standard body, in metres, shape (15, 3).
    modes
        Unit vectors in which only the extremities move, shape (3, 15, 3).
    variances
        Of the modes, in square metres, shape (3,).
    """

    covariances: FloatArray
    mean_shape: FloatArray
    modes: FloatArray
    variances: FloatArray


def compute_inspection(directions: FloatArray) -> Inspection:
    """Return the covariances and PCA modes of the default settings' longest window.

    Parameters
    ----------
    directions
        One body's latest bone directions, shape (ticks, bones, 3). They must cover that window, and
        the heading window before it.
    """
    settings = FeatureSettings()
    tick_count = settings.covariance_windows[-1]
    stops = np.arange(len(directions) - tick_count, len(directions)) + 1
    headings = compute_window_means(compute_lateral_axis(directions), stops - settings.heading_window, stops)
    joints = compute_joint_positions(directions[-tick_count:] @ compute_facing_rotation(headings))
    terms = _PRODUCTS.compute_terms(joints.reshape(tick_count, -1)).mean(axis=0)
    covariances = _PRODUCTS.compute_covariance(terms)
    variances, vectors = compute_principal_modes(covariances[_SHAPE_INDICES], MODES)
    modes = np.zeros((MODES, len(STANDARD), 3))
    modes[:, _EXTREMITY_INDICES] = vectors.reshape(MODES, 3, -1).swapaxes(1, 2)
    return Inspection(
        covariances[np.array(_PRODUCTS.matrix_indices[:-1])], joints.mean(axis=0), modes, variances
    )
