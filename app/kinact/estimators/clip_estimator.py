"""The base class of the scikit-learn estimators on lists of recordings."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from kinact.errors import KinactError
from kinact.estimators.classifiers.protocol import DescriptorClassifier
from kinact.features.clips.track import compute_mean_heading
from kinact.skeleton import Layout, Recording
from kinact.utils.arrays import FloatArray, IntArray


class LabelError(KinactError, ValueError):
    """The labels cannot be trained on. scikit-learn expects a `ValueError`."""


class ClipEstimator(ClassifierMixin, TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A descriptor of one clip, and a classifier of descriptors.

    A descriptor does not depend on other clips, so an evaluation computes each once for all of its folds.

    Attributes
    ----------
    classes_
        The sorted labels, in the order of the columns of `predict_proba`.
    classifier_
        The trained classifier of descriptors.
    layout_
        The joints of the first training clip.
    """

    classes_: NDArray[Any]
    classifier_: DescriptorClassifier
    layout_: Layout

    @abstractmethod
    def compute_descriptor(self, recording: Recording) -> FloatArray:
        """Return the descriptor of the person who moves most in `recording`, shape (features,)."""

    @abstractmethod
    def list_feature_names(self, layout: Layout | None) -> Sequence[str]:
        """Return the name of each feature of a clip with the joints `layout`, which is None if unknown."""

    @abstractmethod
    def fit_classifier(
        self, views: FloatArray, codes: IntArray, headings: FloatArray
    ) -> DescriptorClassifier:
        """Train on class `codes` numbered from zero. `views` and `headings` are as in `fit_views`."""

    def compute_views(self, recording: Recording, clip_count: int) -> FloatArray:
        """Return a training clip's descriptor, then those of its augmented copies, shape (views, features).

        Parameters
        ----------
        recording
            The clip.
        clip_count
            The size of its dataset, on which the augmentation may depend.
        """
        return self.compute_descriptor(recording)[None]

    def check_layout(self, recording_name: str, layout: Layout, expected_layout: Layout) -> None:
        """Raise a `KinactError` for `recording_name` if the two layouts give different features."""
        if layout == expected_layout:
            return
        if self.list_feature_names(layout) != self.list_feature_names(expected_layout):
            raise KinactError(
                f"{recording_name or 'A clip'} has different joints ({len(layout)}) from the first training "
                f"clip ({len(expected_layout)}), so their descriptors cannot be compared. Use one kind of "
                "skeleton, or the default recipe (ActionClassifier), which accepts any mix."
            )

    def fit(self, X: Iterable[Recording], y: ArrayLike | None = None) -> Self:
        """Train the classifier.

        Parameters
        ----------
        X
            The clips.
        y
            A label per clip. With None, only `transform` and `get_feature_names_out` are available.
        """
        clips = _validate_recordings(X)
        for clip in clips:
            self.check_layout(clip.name, clip.layout, clips[0].layout)
        if y is None:
            if hasattr(self, "classifier_"):
                del self.classifier_, self.classes_
            self.layout_ = clips[0].layout
            return self
        views = stack_descriptors((self.compute_views(clip, len(clips)) for clip in clips), len(clips))
        return self.fit_views(
            views, y, np.array([compute_mean_heading(clip) for clip in clips]), clips[0].layout
        )

    def fit_views(self, views: FloatArray, y: ArrayLike, headings: FloatArray, layout: Layout) -> Self:
        """Train the classifier on precomputed descriptors.

        Parameters
        ----------
        views
            The `compute_views` of each clip, shape (clips, views, features).
        y
            A label per clip.
        headings
            The `compute_mean_heading` of each clip, shape (clips,).
        layout
            The joints of the clips.
        """
        labels = column_or_1d(y, warn=True)
        if len(labels) != len(views):
            raise LabelError(f"There are {len(views)} clips but {len(labels)} labels; expected one per clip.")
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise LabelError(
                f"The training clips have one class, '{classes[0]}'. Add clips of a second action."
            )
        self.classifier_ = self.fit_classifier(views, codes, headings)
        self.classes_, self.layout_ = classes, layout
        return self

    def transform(self, X: Iterable[Recording]) -> FloatArray:
        """Return the descriptors of the clips `X`, shape (clips, features), float32. It needs no `fit`."""
        return self._compute_descriptors(X)

    def fit_transform(self, X: Iterable[Recording], y: ArrayLike | None = None) -> FloatArray:
        """Return the descriptors of the clips `X`. As a pipeline step it ignores `y`, and trains nothing."""
        clips = _validate_recordings(X)
        return self.fit(clips)._compute_descriptors(clips)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """Return the names of the columns of `transform`. `input_features` is ignored."""
        return np.array(self.list_feature_names(getattr(self, "layout_", None)), object)

    def predict(self, X: Iterable[Recording]) -> NDArray[Any]:
        """Return the most probable label of each of the clips `X`, shape (clips,)."""
        probabilities = self.predict_proba(X)
        labels: NDArray[Any] = self.classes_[probabilities.argmax(axis=1)]
        return labels

    def predict_proba(self, X: Iterable[Recording]) -> FloatArray:
        """Return the probability of each of `classes_` for the clips `X`, shape (clips, classes)."""
        self.get_classifier()
        return self.compute_probabilities(self._compute_descriptors(X))

    def compute_probabilities(self, descriptors: FloatArray) -> FloatArray:
        """Return `predict_proba` of precomputed `descriptors`: (clips, features) -> (clips, classes)."""
        probabilities: FloatArray = softmax(self.get_classifier().compute_logits(descriptors), axis=1)
        return probabilities

    def get_classifier(self) -> DescriptorClassifier:
        """Return `classifier_`, or raise `NotFittedError`."""
        if not hasattr(self, "classifier_"):
            raise NotFittedError(f"{type(self).__name__} is not fitted. Call fit(recordings, labels) first.")
        return self.classifier_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False  # `transform` is stateless
        tags.target_tags.required = False
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _compute_descriptors(self, X: Iterable[Recording]) -> FloatArray:
        """Compute `transform` as an array, whatever container `set_output` has selected."""
        clips = _validate_recordings(X)
        for clip in clips:
            self.check_layout(clip.name, clip.layout, getattr(self, "layout_", clips[0].layout))
        return stack_descriptors(map(self.compute_descriptor, clips), len(clips))

    def _check_integer_parameters(self, **ranges: tuple[int, int]) -> None:
        for name, (minimum, maximum) in ranges.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or not minimum <= int(value) <= maximum:
                raise KinactError(f"{name} is {value!r}; expected an integer from {minimum} to {maximum}.")


def stack_descriptors(descriptors: Iterable[FloatArray], max_count: int) -> FloatArray:
    """Stack arrays as float32, without holding a second copy of them.

    Parameters
    ----------
    descriptors
        Arrays of one shape.
    max_count
        An upper bound of their number.
    """
    rows, count = np.empty((0, 0), np.float32), 0
    for count, descriptor in enumerate(descriptors, 1):
        if count == 1:
            rows = np.empty((max_count, *descriptor.shape), np.float32)
        rows[count - 1] = descriptor
    return rows[:count]


def _validate_recordings(clips: Iterable[Recording]) -> list[Recording]:
    if isinstance(clips, Recording):
        raise KinactError("X is one Recording; expected a list of Recordings.")
    recordings = list(clips)
    if not recordings:
        raise KinactError("X is empty; expected at least one Recording.")
    for clip in recordings:
        if not isinstance(clip, Recording):
            raise KinactError(
                f"X contains a {type(clip).__name__}; expected Recordings. "
                "Create each with kinact.read or Recording.from_rows."
            )
    return recordings
