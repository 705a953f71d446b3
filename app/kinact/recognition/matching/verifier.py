"""Verification of a matched segment by its covariance descriptor and kernel ridge regression."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from kinact.features.limbs import LIMBS
from kinact.features.posture import POINT_NAMES
from kinact.recognition.schema import Field, pack_array
from kinact.skeleton.layout import SIDES
from kinact.utils.arrays import FloatArray

_SAMPLE_COUNT = 20
_LAG_SAMPLES = 3
_VARIABLE_COUNT = 14
_TRIANGLE = np.flatnonzero(np.tri(_VARIABLE_COUNT).T)  # flat indices of the upper triangle
LIMB_DESCRIPTOR_SIZE = len(_TRIANGLE)
_NOISE_VARIANCE = 1e-3
_STILL_METRES = 0.04  # per sample; slower movement has no direction
KERNEL_GAMMA = 0.6
NEGATIVE_CLASS_COUNT = 3
# The weight of each limb's squared distance in the exponent of the arms' kernel, and of the whole body's.
_LIMB_EXPONENTS = -KERNEL_GAMMA * np.array([[1, 1, 0], [0.4, 0.4, 1]], np.float32)

# Per limb, the posture's points that give two positions, and the point whose direction of travel counts.
_POINT = dict(zip(POINT_NAMES, np.eye(len(POINT_NAMES)), strict=True))
_POSITION_MATRIX = np.array(
    [
        *((2 * _POINT[f"Wrist{side}"], 2 * _POINT[f"Elbow{side}"], _POINT[f"Wrist{side}"]) for side in SIDES),
        (
            *(_POINT[f"Knee{side}"] + _POINT[f"Ankle{side}"] for side in SIDES),
            _POINT["Head"] + _POINT["HipHeight"],
        ),
    ]
)
_POINT_PROJECTIONS = np.kron(_POSITION_MATRIX.mT, np.eye(3))  # the same, for a flattened posture
_FRACTIONS = np.linspace(0, 1, _SAMPLE_COUNT)
_CONSTANTS = np.broadcast_to(
    np.c_[2 * _FRACTIONS - 1, np.ones(_SAMPLE_COUNT)], (len(LIMBS), _SAMPLE_COUNT, 2)
)
_DIFFERENCE = np.gradient(np.eye(_SAMPLE_COUNT), axis=0)
_LAGGED = np.maximum(np.arange(_SAMPLE_COUNT) - _LAG_SAMPLES, 0)


@lru_cache(maxsize=256)
def _get_sample_weights(tick_count: int) -> FloatArray:
    """Return the matrix (_SAMPLE_COUNT, tick_count) that interpolates evenly spaced samples."""
    distances = np.abs(_FRACTIONS[:, None] * (tick_count - 1) - np.arange(tick_count))
    weights: FloatArray = np.maximum(1 - distances, 0)
    return weights


def compute_descriptor(postures: FloatArray) -> FloatArray:
    """Describe a segment by each limb's second moments, as CovP3DJ does for each body part.

    The variables are two joint positions, the direction of travel now and shortly before, the progress
    and a constant. The matrix's cube root rescales its principal modes, so that small ones count.

    Parameters
    ----------
    postures
        Shape (ticks, 10, 3), from `compute_postures`.

    Returns
    -------
    FloatArray
        Shape (limbs, LIMB_DESCRIPTOR_SIZE), float32.
    """
    samples = _get_sample_weights(len(postures)).dot(postures.reshape(len(postures), -1))
    points = samples @ _POINT_PROJECTIONS
    velocities = _DIFFERENCE @ points[..., 6:]
    courses = velocities / np.sqrt(np.vecdot(velocities, velocities) + _STILL_METRES**2)[..., None]
    variables = np.concatenate((points[..., :6], courses, courses.take(_LAGGED, 1), _CONSTANTS), axis=2)
    variances, modes = np.linalg.eigh(variables.mT @ variables / _SAMPLE_COUNT)
    roots: FloatArray = (modes * np.cbrt(np.abs(variances) + _NOISE_VARIANCE)[:, None]) @ modes.mT
    return roots.reshape(len(LIMBS), -1).take(_TRIANGLE, 1).astype(np.float32)


def compute_kernels(descriptors: FloatArray, references: FloatArray, squared_norms: FloatArray) -> FloatArray:
    """Return the Gaussian kernels of the arms alone and of the whole body, shape (2, count, references).

    Parameters
    ----------
    descriptors
        Shape (limbs, count, LIMB_DESCRIPTOR_SIZE).
    references
        Shape (limbs, references, LIMB_DESCRIPTOR_SIZE).
    squared_norms
        Of `references`, shape (limbs, references).
    """
    distances = np.vecdot(descriptors, descriptors)[..., None] + squared_norms[:, None]
    distances -= 2 * descriptors @ references.mT
    kernels: FloatArray = np.exp(_LIMB_EXPONENTS.dot(distances.reshape(len(LIMBS), -1)))
    return kernels.reshape(2, *distances.shape[1:])


@dataclass(frozen=True, eq=False)
class Verifier:
    """Scores a segment for each gesture, then as a distorted gesture, a part of one and background.

    Parameters
    ----------
    references
        Descriptors of training segments, shape (limbs, references, LIMB_DESCRIPTOR_SIZE).
    coefficients
        Shape (2, references, gestures + NEGATIVE_CLASS_COUNT): one regression on the arms alone, and
        one on the whole body.
    """

    references: FloatArray
    coefficients: FloatArray

    @cached_property
    def _squared_norms(self) -> FloatArray:
        norms: FloatArray = np.vecdot(self.references, self.references)
        return norms

    def compute_scores(self, descriptor: FloatArray, uses_legs: bool) -> FloatArray:
        """Return each class's score, which is near 1 for the class of the segment with this `descriptor`."""
        kernels = compute_kernels(descriptor[:, None], self.references, self._squared_norms)
        scores: FloatArray = kernels[int(uses_legs), 0] @ self.coefficients[int(uses_legs)]
        return scores

    def to_data(self) -> dict[str, Any]:
        """Return the stored form."""
        return {"references": pack_array(self.references), "coefficients": pack_array(self.coefficients)}

    @classmethod
    def from_data(cls, stored: Field, gesture_count: int) -> Self:
        """Validate `stored` for a model of `gesture_count` gestures, and rebuild the verifier."""
        references = stored["references"].as_array(len(LIMBS), None, LIMB_DESCRIPTOR_SIZE)
        return cls(
            references,
            stored["coefficients"].as_array(2, references.shape[1], gesture_count + NEGATIVE_CLASS_COUNT),
        )
