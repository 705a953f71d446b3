"""The signals of a normalised clip, and the statistics that the default recipe's blocks take of them."""

from functools import cached_property, lru_cache

import numpy as np

from kinact.features.clips.motion import ClipMotion
from kinact.skeleton.standard import BONE_INDEX, STANDARD
from kinact.utils.arrays import FloatArray, IntArray

VELOCITY_SAMPLES = 8  # velocities are in metres per this many samples, a quarter of a short clip
PROXIMITY_METRES = 0.25
NOISE_VARIANCE = 1e-4  # prevents the root from amplifying directions without variance

WRIST_INDICES = [STANDARD.index("WristLeft"), STANDARD.index("WristRight")]
ARM_BONES = [BONE_INDEX[f"{side} {bone}"] for side in ("left", "right") for bone in ("upper arm", "forearm")]


class Signals:
    """Time series of a clip, each of shape (samples, ...), scaled to similar magnitudes.

    Parameters
    ----------
    motion
        The normalised clip.
    """

    def __init__(self, motion: ClipMotion) -> None:
        self.motion = motion
        self.joints, self.directions = motion.joints, motion.directions
        self.sample_count = len(motion.joints)
        self.progress = np.linspace(-1, 1, self.sample_count)
        self.ones = np.ones(self.sample_count)
        self.velocities = np.gradient(motion.joints, axis=0) * VELOCITY_SAMPLES
        self.hip_velocity = np.gradient(motion.travel, axis=0) * VELOCITY_SAMPLES
        self.hands = 2 * (motion.joints[:, WRIST_INDICES] - motion.joints[:, [STANDARD.index("Neck")]])
        self.hand_directions = compute_soft_directions(self.velocities[:, WRIST_INDICES], 0.15)
        self.hip_direction = compute_soft_directions(self.hip_velocity, 0.3)

    @cached_property
    def vectors(self) -> FloatArray:
        """The bones, the hands, and the movement directions of hands and hips, shape (samples, 17, 3)."""
        return np.concatenate(
            (self.directions, self.hands, self.hand_directions, self.hip_direction[:, None]), axis=1
        )

    @cached_property
    def height_weights(self) -> FloatArray:
        """Per hand, weights that sum to 1 and fall by e per 15 cm below its highest point, (2, samples)."""
        heights = self.hands[..., 1].T
        weights = np.exp((heights - heights.max(axis=1, keepdims=True)) / 0.3)
        normalized: FloatArray = weights / weights.sum(axis=1, keepdims=True)
        return normalized


def stack_columns(*signals: FloatArray) -> FloatArray:
    """Concatenate `signals`, each of shape (samples, ...), to shape (samples, variables)."""
    return np.concatenate([signal.reshape(len(signal), -1) for signal in signals], axis=1)


def compute_soft_directions(velocities: FloatArray, softening: float) -> FloatArray:
    """Return unit `velocities`, shape (..., d), that shrink to zero below the speed `softening`."""
    directions: FloatArray = velocities / np.sqrt(np.vecdot(velocities, velocities)[..., None] + softening**2)
    return directions


def compress_metres(metres: FloatArray) -> FloatArray:
    """Return the signed square roots of `metres`, flattened. The function is linear below a centimetre."""
    roots: FloatArray = metres / np.sqrt(np.abs(metres) + 0.01)
    return roots.ravel()


@lru_cache(maxsize=1024)
def get_windows(sample_count: int, window_count: int) -> FloatArray:
    """Return evenly spaced Gaussian windows that each sum to 1, shape (`window_count`, `sample_count`)."""
    centres = (np.arange(window_count)[:, None] + 0.5) / window_count
    weights = np.exp(-2 * (window_count * (np.linspace(0, 1, sample_count) - centres)) ** 2)
    windows: FloatArray = weights / weights.sum(axis=1, keepdims=True)
    return windows


def compute_moments(values: FloatArray, weights: FloatArray | None = None) -> FloatArray:
    """Return E[z z^T], shape (..., d, d).

    Parameters
    ----------
    values
        Shape (..., samples, d).
    weights
        Shape (..., samples), summing to 1. Default: uniform.
    """
    weighted = values / values.shape[-2] if weights is None else values * weights[..., None]
    return weighted.swapaxes(-1, -2) @ values


def compute_moment_root(values: FloatArray, weights: FloatArray | None = None) -> FloatArray:
    """Return the flattened matrix cube root of `compute_moments(values, weights)`.

    The root prevents large movements from dominating small ones.
    """
    variances, vectors = np.linalg.eigh(compute_moments(values, weights))
    roots = np.cbrt(variances + NOISE_VARIANCE)
    return flatten_symmetric((vectors * roots[..., None, :]) @ vectors.swapaxes(-1, -2))


def flatten_symmetric(matrices: FloatArray) -> FloatArray:
    """Return the upper triangles of `matrices` as one vector that has their Frobenius norm."""
    rows, columns, factors = _get_triangle_entries(matrices.shape[-1])
    return (matrices[..., rows, columns] * factors).ravel()


@lru_cache
def _get_triangle_entries(size: int) -> tuple[IntArray, IntArray, FloatArray]:
    rows, columns = np.triu_indices(size)
    return rows, columns, np.where(rows == columns, 1.0, np.sqrt(2))
