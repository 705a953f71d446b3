"""Kernel ridge classification that also learns the mirror image of every clip."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.linalg import cholesky, inv, solve, solve_triangular

from kinact.recognition.schema import Field, pack_array
from kinact.utils.arrays import CHUNK_ROWS, BoolArray, FloatArray, IntArray, iter_chunks, sample_balanced

MAX_EXACT_ROWS = 8192  # above this many training rows, the kernel is approximated through landmarks
LANDMARK_COUNT = 5000
MIRROR_SIMILARITY = 0.95  # below 1, so that the performing side remains weak evidence
MIN_ONE_SIDED_FRACTION = 0.9
VARIANCE_FLOOR = 1e-4
MAX_VALIDATION_CLIPS = 400
LOGIT_SCALE = 12.0  # minimises the log loss on held-out subjects, averaged over datasets


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """One-versus-rest ridge regression with the kernel exp(gamma (cosine - 1)).

    Parameters
    ----------
    mean, scale
        Shape (features,). A descriptor becomes `(descriptor - mean) * scale`, normalised to unit length.
    landmarks
        Normalised training rows, shape (rows, features), rounded to half precision as in a file.
    coefficients
        Shape (rows, classes), for descriptors that are not mirrored.
    gamma
        The kernel's inverse width.
    """

    KIND: ClassVar[str] = "kernel-ridge"

    mean: FloatArray
    scale: FloatArray
    landmarks: FloatArray
    coefficients: FloatArray
    gamma: float

    def compute_scores(self, descriptors: FloatArray) -> FloatArray:
        """Return scores near 1 for a match and 0 for a mismatch: (clips, features) -> (clips, classes)."""
        # Double precision makes a clip's scores independent of the other clips in its batch.
        class_count = self.coefficients.shape[1]
        scores: FloatArray = np.full((len(descriptors), class_count), 1 / class_count)
        for rows in iter_chunks(len(descriptors)):
            normalized = _normalize(descriptors[rows], self.mean, self.scale).astype(float)
            for columns in iter_chunks(len(self.landmarks)):
                kernel = _compute_kernel(normalized, self.landmarks[columns], self.gamma)
                scores[rows] += kernel @ self.coefficients[columns]
        return scores

    def compute_logits(self, descriptors: FloatArray) -> FloatArray:
        """Return unnormalised log probabilities: (clips, features) -> (clips, classes)."""
        return LOGIT_SCALE * self.compute_scores(descriptors)

    def to_data(self) -> dict[str, Any]:
        """Return the stored form."""
        return {
            "mean": pack_array(self.mean),
            "scale": pack_array(self.scale),
            "landmarks": pack_array(self.landmarks, "float16"),
            "coefficients": pack_array(self.coefficients),
            "gamma": float(self.gamma),
        }

    @classmethod
    def from_data(cls, stored: Field, feature_count: int, class_count: int) -> Self:
        """Validate `stored` against `feature_count` and `class_count`, and rebuild the classifier."""
        landmarks = stored["landmarks"].as_array(None, feature_count)
        return cls(
            stored["mean"].as_array(feature_count),
            stored["scale"].as_array(feature_count),
            landmarks,
            stored["coefficients"].as_array(len(landmarks), class_count),
            stored["gamma"].as_float(0),
        )


def fit_kernel_ridge(
    views: FloatArray,
    codes: IntArray,
    block_sizes: Sequence[int],
    candidate_weights: FloatArray,
    first_discount: float,
    alpha: float,
    gamma: float,
) -> KernelRidge:
    """Train a `KernelRidge`. Above `MAX_EXACT_ROWS` rows the cost is linear in their number.

    Parameters
    ----------
    views
        Descriptors, shape (clips, copies, sides, features). A second side is the mirror image.
    codes
        Each clip's class, numbered from zero, shape (clips,).
    block_sizes
        The length of each block of features.
    candidate_weights
        The total variance to which each block is scaled, shape (candidates, blocks). The candidate with
        the lowest leave-one-out error is used.
    first_discount
        A factor on the first candidate's error. Below 1, it favours that candidate.
    alpha
        The ridge penalty.
    gamma
        The kernel's inverse width.
    """
    _, copy_count, side_count, feature_count = views.shape
    rows = views.reshape(-1, feature_count)
    mean, scales = _fit_scaling(rows, block_sizes, candidate_weights)
    classes = np.arange(codes.max() + 1)
    mirror_classes = _find_mirror_classes(views, codes, mean, scales[-1]) if side_count == 2 else classes
    row_codes = np.tile(np.column_stack((codes, mirror_classes[codes]))[:, :side_count], copy_count).ravel()
    targets = np.eye(len(classes))[row_codes] - 1 / len(classes)
    is_mirrored = np.arange(len(rows)) % side_count == 1

    sample = sample_balanced(codes, MAX_VALIDATION_CLIPS)
    sample_views = views[sample].mean(axis=1)
    sample_targets = targets.reshape(len(views), -1, len(classes))[sample, :side_count]
    errors = [
        _compute_leave_one_out_error(_normalize(sample_views, mean, scale), sample_targets, alpha, gamma)
        for scale in scales
    ]
    errors[0] *= first_discount
    scale = scales[np.argmin(errors)]

    is_exact = len(rows) <= MAX_EXACT_ROWS
    indices = slice(None) if is_exact else sample_balanced(row_codes, LANDMARK_COUNT)
    landmarks = _normalize(rows[indices], mean, scale).astype(np.float16).astype(np.float32)

    def compute_sided_kernel(normalized: FloatArray, are_mirrored: BoolArray) -> FloatArray:
        kernel = _compute_kernel(normalized, landmarks, gamma)
        np.multiply(
            kernel, MIRROR_SIMILARITY, out=kernel, where=are_mirrored[:, None] != is_mirrored[indices]
        )
        return kernel

    kernel = compute_sided_kernel(landmarks, is_mirrored[indices]).astype(float)
    if is_exact:
        coefficients = _solve_ridge(kernel, targets, alpha)
    else:  # the Nystroem method, whitened first so that single precision is sufficient
        kernel[np.diag_indices_from(kernel)] += 1e-3
        whitening = solve_triangular(cholesky(kernel, overwrite_a=True), np.eye(len(kernel)))
        whitening = whitening.astype(np.float32)
        gram, projected = np.zeros_like(kernel), np.zeros((len(kernel), len(classes)))
        for chunk in iter_chunks(len(rows)):
            features = (
                compute_sided_kernel(_normalize(rows[chunk], mean, scale), is_mirrored[chunk]) @ whitening
            )
            gram += features.T @ features
            projected += features.T @ targets[chunk]
        coefficients = whitening @ _solve_ridge(gram, projected, alpha)
    coefficients[is_mirrored[indices]] *= MIRROR_SIMILARITY
    return KernelRidge(mean, scale, landmarks, coefficients.astype(np.float32), gamma)


def _fit_scaling(
    rows: FloatArray, block_sizes: Sequence[int], block_weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and, per row of `block_weights`, the factors that give the blocks those variances."""
    mean = rows.mean(axis=0, dtype=float).astype(np.float32)
    squares = np.sum([np.square(rows[chunk] - mean).sum(axis=0) for chunk in iter_chunks(len(rows))], axis=0)
    variances = np.add.reduceat(squares / len(rows), np.cumsum((0, *block_sizes[:-1])))
    factors = np.sqrt(block_weights / (variances + VARIANCE_FLOOR))
    return mean, np.repeat(factors, block_sizes, axis=1).astype(np.float32)


def _normalize(rows: FloatArray, mean: FloatArray, scale: FloatArray) -> FloatArray:
    normalized: FloatArray = rows - mean
    normalized *= scale
    normalized /= np.sqrt(np.vecdot(normalized, normalized))[..., None] + 1e-12
    return normalized


def _compute_kernel(normalized: FloatArray, landmarks: FloatArray, gamma: float) -> FloatArray:
    kernel = normalized @ landmarks.T
    kernel -= 1
    kernel *= gamma
    np.exp(kernel, out=kernel)
    return kernel


def _compute_leave_one_out_error(
    normalized: FloatArray, targets: FloatArray, alpha: float, gamma: float
) -> float:
    """Return the squared error of predicting each clip from the others, without its own mirror image.

    `normalized` has shape (clips, sides, features), and `targets` (clips, sides, classes). With
    G = (K + alpha I)^-1, the residuals of a clip's rows I are G[I, I]^-1 (G targets)[I].
    """
    clip_count, side_count, _ = normalized.shape
    indices = np.arange(clip_count * side_count).reshape(clip_count, side_count)
    rows, sides = normalized.reshape(indices.size, -1), indices.ravel() % side_count
    kernel = _compute_kernel(rows, rows, gamma) * np.where(sides[:, None] == sides, 1, MIRROR_SIMILARITY)
    inverse = inv(kernel + alpha * np.eye(len(rows)), assume_a="pos")
    coefficients = inverse @ targets.reshape(len(rows), -1)
    residuals = np.linalg.solve(inverse[indices[:, :, None], indices[:, None]], coefficients[indices])
    return float(np.square(residuals[:, 0]).sum())


def _find_mirror_classes(views: FloatArray, codes: IntArray, mean: FloatArray, scale: FloatArray) -> IntArray:
    """Return the class of each class's mirror image: itself, except in pairs such as left and right kicks."""
    classes = np.arange(codes.max() + 1)
    centroids, is_one_sided = np.empty((len(classes), *views.shape[2:])), np.empty(len(classes), bool)
    for code in classes:
        members = _normalize(views[np.flatnonzero(codes == code)[:CHUNK_ROWS]].mean(axis=1), mean, scale)
        centroids[code] = members.mean(axis=0)
        asymmetry = members[:, 0] - members[:, 1]
        agreement = np.vecdot(asymmetry, asymmetry.sum(axis=0) - asymmetry)
        is_one_sided[code] = np.mean(agreement >= 0) >= MIN_ONE_SIDED_FRACTION
    distances = np.array([np.square(centroids[:, 0] - mirrored).sum(axis=1) for mirrored in centroids[:, 1]])
    nearest = distances.argmin(axis=1)
    is_close = is_one_sided & (distances[classes, nearest] < distances[classes, classes] / 2)
    return np.where((nearest[nearest] == classes) & is_close & is_close[nearest], nearest, classes)


def _solve_ridge(matrix: FloatArray, targets: FloatArray, alpha: float) -> FloatArray:
    """Return (matrix + alpha I)^-1 targets. `matrix` is overwritten."""
    matrix[np.diag_indices_from(matrix)] += alpha
    solution: FloatArray = solve(matrix.T, targets, assume_a="pos", overwrite_a=True)
    return solution
