"""The interface of a trained classifier of descriptors."""

from typing import Any, ClassVar, Protocol, Self

from kinact.recognition.schema import Field
from kinact.utils.arrays import FloatArray


class DescriptorClassifier(Protocol):
    """A trained classifier whose classes are numbered from zero.

    Attributes
    ----------
    KIND
        Its name in a file.
    """

    KIND: ClassVar[str]

    def compute_logits(self, descriptors: FloatArray) -> FloatArray:
        """Return unnormalised log probabilities: (clips, features) -> (clips, classes)."""

    def to_data(self) -> dict[str, Any]:
        """Return the stored form."""

    @classmethod
    def from_data(cls, stored: Field, feature_count: int, class_count: int) -> Self:
        """Validate `stored` against `feature_count` and `class_count`, and rebuild the classifier."""
