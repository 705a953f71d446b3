"""Nearest-neighbour classification with probabilities from distances."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.metrics import euclidean_distances

from kinact.recognition.schema import Field, pack_array
from kinact.utils.arrays import FloatArray, IntArray, iter_chunks

DISTANCE_EXPONENT = 7.0  # minimises the log loss on held-out subjects, averaged over datasets
_MIN_DISTANCE = 0.01  # above the rounding error of a distance, and far below that between two takes


@dataclass(frozen=True, eq=False)
class NearestNeighbors:
    """A majority vote of the nearest training clips. The nearer class wins a tie.

    Parameters
    ----------
    descriptors
        The training clips, shape (clips, features).
    codes
        Their classes, shape (clips,). Every number from zero to the largest occurs.
    neighbor_count
        The number of votes.
    """

    KIND: ClassVar[str] = "nearest-neighbors"

    descriptors: FloatArray
    codes: IntArray
    neighbor_count: int

    def compute_logits(self, descriptors: FloatArray) -> FloatArray:
        """Return unnormalised log probabilities: (clips, features) -> (clips, classes).

        If the majority has m votes, a class's probability is a negative power of the distance to its m-th
        nearest clip. That distance is smallest for the majority.
        """
        return np.concatenate(
            [self._compute_chunk(descriptors[rows]) for rows in iter_chunks(len(descriptors))]
        )

    def _compute_chunk(self, descriptors: FloatArray) -> FloatArray:
        distances = euclidean_distances(descriptors, self.descriptors).astype(float)
        ranked = np.full((len(distances), self.codes.max() + 1, self.neighbor_count), np.inf)
        for code in range(ranked.shape[1]):
            nearest = np.sort(distances[:, self.codes == code], axis=1)[:, : self.neighbor_count]
            ranked[:, code, : nearest.shape[1]] = nearest
        radii = np.partition(distances, self.neighbor_count - 1, axis=1)[:, self.neighbor_count - 1]
        majority_votes = (ranked <= radii[:, None, None]).sum(axis=2).max(axis=1)
        class_distances = ranked[np.arange(len(ranked)), :, majority_votes - 1]
        logits: FloatArray = -DISTANCE_EXPONENT * np.log(class_distances + _MIN_DISTANCE)
        return logits

    def to_data(self) -> dict[str, Any]:
        """Return the stored form."""
        return {
            "descriptors": pack_array(self.descriptors),
            "codes": pack_array(self.codes.astype(np.float32)),
            "neighbor_count": int(self.neighbor_count),
        }

    @classmethod
    def from_data(cls, stored: Field, feature_count: int, class_count: int) -> Self:
        """Validate `stored` against `feature_count` and `class_count`, and rebuild the classifier."""
        descriptors = stored["descriptors"].as_array(None, feature_count)
        codes = stored["codes"].as_array(len(descriptors))
        if not np.array_equal(np.unique(codes), np.arange(class_count)):
            stored["codes"].reject(f"every integer from 0 to {class_count - 1}, and no other value")
        return cls(descriptors, codes.astype(np.intp), stored["neighbor_count"].as_int(1, len(codes)))
