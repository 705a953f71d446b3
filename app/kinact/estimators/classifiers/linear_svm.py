"""A linear support vector machine for each pair of classes."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import logsumexp
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from kinact.recognition.schema import Field, pack_array
from kinact.utils.arrays import FloatArray, IntArray

LOGIT_SCALE = 5.0  # minimises the log loss on held-out subjects, averaged over datasets
_CHUNK_ROWS = 256


@dataclass(frozen=True, eq=False)
class LinearSVM:
    """One-versus-one linear SVMs, whose margins are coupled into one probability per class.

    Parameters
    ----------
    window_count
        The number of equal segments of a descriptor. Each is normalised to the same length.
    weights, intercepts
        Shapes (pairs, features) and (pairs,), in `np.triu_indices` order. A positive margin favours the
        first class of the pair.
    class_count
        The number of classes.
    """

    KIND: ClassVar[str] = "linear-svm"

    window_count: int
    weights: FloatArray
    intercepts: FloatArray
    class_count: int

    def compute_logits(self, descriptors: FloatArray) -> FloatArray:
        """Return unnormalised log probabilities: (clips, features) -> (clips, classes).

        The logit of class i is -log sum_j exp(-LOGIT_SCALE margin_ij), a soft minimum of its margins.
        """
        first, second = np.triu_indices(self.class_count, 1)
        logits, weights = [], self.weights.T.astype(float)  # in float32, margins would depend on the batch
        for start in range(0, len(descriptors), _CHUNK_ROWS):
            rows = _normalize_windows(descriptors[start : start + _CHUNK_ROWS], self.window_count)
            margins = np.zeros((len(rows), self.class_count, self.class_count))
            margins[:, first, second] = rows.astype(float) @ weights + self.intercepts
            logits.append(-logsumexp(LOGIT_SCALE * (margins.swapaxes(1, 2) - margins), axis=2))
        return np.concatenate(logits)

    def to_data(self) -> dict[str, Any]:
        """Return the stored form."""
        return {
            "window_count": self.window_count,
            "weights": pack_array(self.weights),
            "intercepts": pack_array(self.intercepts),
        }

    @classmethod
    def from_data(cls, stored: Field, feature_count: int, class_count: int) -> Self:
        """Validate `stored` against `feature_count` and `class_count`, and rebuild the classifier."""
        window_count, pair_count = stored["window_count"].as_int(1), class_count * (class_count - 1) // 2
        if feature_count % window_count:
            stored["window_count"].reject(f"a divisor of {feature_count}")
        weights = stored["weights"].as_array(pair_count, feature_count)
        return cls(window_count, weights, stored["intercepts"].as_array(pair_count), class_count)


def fit_linear_svm(descriptors: FloatArray, codes: IntArray, window_count: int, penalty: float) -> LinearSVM:
    """Train a `LinearSVM`.

    Parameters
    ----------
    descriptors
        Shape (clips, features).
    codes
        Each clip's class, numbered from zero, shape (clips,).
    window_count
        The number of equal segments of a descriptor.
    penalty
        The SVM's C.
    """
    rows = _normalize_windows(descriptors, window_count)
    svm = SVC(kernel="precomputed", C=penalty).fit(rows @ rows.T, codes)  # much faster than libsvm's kernel
    class_count = len(svm.classes_)
    sign = -1 if class_count == 2 else 1  # scikit-learn negates a binary problem's coefficients
    # Per class, its support vectors' contribution to the pair with each other class.
    contributions = [
        svm.dual_coef_[:, is_member].astype(np.float32) @ rows[svm.support_[is_member]]
        for is_member in codes[svm.support_] == svm.classes_[:, None]
    ]
    pairs = zip(*np.triu_indices(class_count, 1), strict=True)
    weights = np.array([contributions[i][j - 1] + contributions[j][i] for i, j in pairs], np.float32)
    return LinearSVM(window_count, sign * weights, sign * svm.intercept_.astype(np.float32), class_count)


def _normalize_windows(descriptors: FloatArray, window_count: int) -> FloatArray:
    """Return descriptors of unit length in which every window has the same norm."""
    windows: FloatArray = normalize(descriptors.reshape(len(descriptors) * window_count, -1))
    return windows.reshape(descriptors.shape) / np.float32(np.sqrt(window_count))
