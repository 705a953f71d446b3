"""Principal modes of a shape's covariance."""

import numpy as np

from kinact.utils.arrays import FloatArray


def compute_principal_modes(covariances: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
    """Return the largest variances (..., count), in descending order, and unit eigenvectors (..., count, d).

    An eigenvector's sign is arbitrary, so it is chosen to make the largest entry positive.

    Parameters
    ----------
    covariances
        Symmetric matrices, shape (..., d, d).
    count
        The number of modes.
    """
    variances, vectors = _compute_largest_eigenpairs(covariances, count)
    modes = vectors.swapaxes(-1, -2)
    peaks = np.take_along_axis(modes, np.abs(modes).argmax(axis=-1, keepdims=True), axis=-1)
    return variances, modes * np.sign(peaks)


def compute_principal_root(covariances: FloatArray, count: int) -> FloatArray:
    """Return the sum of sqrt(variance) v v^T over the largest modes, (..., d, d), which no sign affects.

    Parameters
    ----------
    covariances
        Symmetric matrices, shape (..., d, d).
    count
        The number of modes.
    """
    variances, vectors = _compute_largest_eigenpairs(covariances, count)
    return (vectors * np.sqrt(variances)[..., None, :]) @ vectors.swapaxes(-1, -2)


def _compute_largest_eigenpairs(covariances: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
    variances, vectors = np.linalg.eigh(covariances)
    largest = slice(None, -count - 1, -1)
    # Rounding can make a zero variance slightly negative.
    return np.abs(variances[..., largest]), vectors[..., largest]
