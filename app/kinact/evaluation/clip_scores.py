"""Training and testing of an estimator on a dataset's clips, fold by fold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.metrics import precision_recall_fscore_support

from kinact.estimators.clip_estimator import ClipEstimator
from kinact.evaluation.clips import Clip, JobLog
from kinact.evaluation.descriptors import ClipDescriptors, compute_descriptors, list_labelled_clips
from kinact.evaluation.protocols import Fold, build_folds, choose_protocol, describe_folds, get_dataset_kind
from kinact.formats import Dataset
from kinact.skeleton import Layout
from kinact.utils.arrays import FloatArray
from kinact.utils.console import ProgressCallback

# Above this, folds run one at a time: each copies its descriptors, and its matrix products use every core.
MAX_PARALLEL_BYTES = 100e6


class Prediction(NamedTuple):
    """A classifier's result for one clip.

    Parameters
    ----------
    clip
        The clip.
    label
        The predicted label.
    probability
        The probability of that label.
    """

    clip: Clip
    label: str
    probability: float

    @property
    def is_correct(self) -> bool:
        """Whether the predicted label is the clip's."""
        return self.label == self.clip.span.label

    def to_record(self) -> dict[str, str | float | None]:
        """Return the values of JSON and CSV output."""
        return self.clip.to_record() | {"predicted": self.label, "probability": self.probability}


@dataclass(frozen=True)
class FoldScore:
    """The result of one fold.

    Parameters
    ----------
    name
        The fold's name.
    train_count
        The number of training clips.
    predictions
        One for each test clip.
    """

    name: str
    train_count: int
    predictions: tuple[Prediction, ...]

    @property
    def accuracy(self) -> float:
        """The fraction of correct predictions."""
        return fmean(prediction.is_correct for prediction in self.predictions)


@dataclass(frozen=True)
class ClipScore:
    """The result of `evaluate_clips`.

    Parameters
    ----------
    protocol
        The protocol's name.
    folds
        The result of each fold.
    log
        What was not used, and notes on the data and the folds.
    """

    protocol: str
    folds: tuple[FoldScore, ...]
    log: JobLog = field(default_factory=JobLog)

    @cached_property
    def predictions(self) -> list[Prediction]:
        """The predictions of all folds."""
        return [prediction for fold in self.folds for prediction in fold.predictions]

    @cached_property
    def test_clip_count(self) -> int:
        """The number of distinct test clips."""
        return len({prediction.clip for prediction in self.predictions})

    @property
    def has_disjoint_folds(self) -> bool:
        """Whether no clip is tested in two folds."""
        return self.test_clip_count == len(self.predictions)

    @property
    def accuracy(self) -> float:
        """The accuracy over all test clips if the folds are disjoint, and otherwise the mean over folds."""
        if self.has_disjoint_folds:
            return fmean(prediction.is_correct for prediction in self.predictions)
        return fmean(fold.accuracy for fold in self.folds)

    @cached_property
    def labels(self) -> list[str]:
        """The true and predicted labels, sorted."""
        return sorted({label for each in self.predictions for label in (each.clip.span.label, each.label)})

    def compute_confusion_matrix(self) -> list[list[int]]:
        """Return the counts over all folds, in the order of `labels`. Rows are true labels."""
        counts = Counter((prediction.clip.span.label, prediction.label) for prediction in self.predictions)
        return [[counts[true, predicted] for predicted in self.labels] for true in self.labels]

    def compute_label_scores(self) -> list[dict[str, Any]]:
        """Return the test count, recall, precision and F1 of each of `labels`."""
        true, predicted = zip(*((each.clip.span.label, each.label) for each in self.predictions), strict=True)
        columns = precision_recall_fscore_support(
            true, predicted, labels=self.labels, average=None, zero_division=0
        )
        return [
            {"label": label, "tested": int(count), "recall": recall, "precision": precision, "f1": f1}
            for label, precision, recall, f1, count in zip(self.labels, *columns, strict=True)
        ]

    def to_record(self) -> dict[str, Any]:
        """Return the results under the keys of `kinact evaluate --json`."""
        return {
            "accuracy": self.accuracy,
            "protocol": self.protocol,
            "folds": [
                {"name": f.name, "accuracy": f.accuracy, "train": f.train_count, "test": len(f.predictions)}
                for f in self.folds
            ],
            "labels": self.labels,
            "confusion_matrix": self.compute_confusion_matrix(),
            "per_label": self.compute_label_scores(),
            "predictions": [
                prediction.to_record() | {"fold": index}
                for index, fold in enumerate(self.folds)
                for prediction in fold.predictions
            ],
        }


def evaluate_clips(
    dataset: Dataset,
    estimator: ClipEstimator,
    protocol: str | None = None,
    progress: ProgressCallback | None = None,
) -> ClipScore:
    """Score an estimator. Files and folds run in parallel as `joblib.parallel_config` specifies.

    Parameters
    ----------
    dataset
        The recordings and their labels.
    estimator
        It is cloned for each fold.
    protocol
        A value of `--protocol`. None selects the dataset's default.
    progress
        Counts the clips described, and then restarts to count the folds.
    """
    kind, log = get_dataset_kind(dataset), JobLog()
    clips = list_labelled_clips(dataset, log)
    protocol = choose_protocol(kind, clips, protocol)
    build_folds(kind, clips, protocol)  # validates the protocol before the files are read
    described = compute_descriptors(clips, clone(estimator), log, progress, augment=True)
    folds = build_folds(kind, described.clips, protocol)
    log.notes += describe_folds(described.clips, folds)
    return ClipScore(protocol, score_folds(estimator, described, folds, progress), log)


def score_folds(
    estimator: ClipEstimator,
    described: ClipDescriptors,
    folds: Sequence[Fold],
    progress: ProgressCallback | None = None,
) -> tuple[FoldScore, ...]:
    """Train and test a clone of an estimator on each fold.

    Parameters
    ----------
    estimator
        The estimator.
    described
        Its training views of every clip.
    folds
        Masks over `described.clips`.
    progress
        Called with the number of folds completed, and their total.
    """
    views, labels = described.views, described.labels
    parallel = Parallel(
        1 if views.nbytes > MAX_PARALLEL_BYTES else None, prefer="threads", return_as="generator"
    )
    outcomes = parallel(
        delayed(_run_fold)(estimator, views, labels, described.headings, described.layout, fold)
        for fold in folds
    )
    report_progress = progress or (lambda completed_count, total: None)
    report_progress(0, len(folds))
    scores: list[FoldScore] = []
    for fold, (classes, probabilities) in zip(folds, outcomes, strict=True):
        test_clips = [described.clips[index] for index in np.flatnonzero(fold.test).tolist()]
        predictions = create_predictions(test_clips, classes, probabilities)
        scores.append(FoldScore(fold.name, int(fold.train.sum()), predictions))
        report_progress(len(scores), len(folds))
    return tuple(scores)


def create_predictions(
    clips: Sequence[Clip], classes: NDArray[Any], probabilities: FloatArray
) -> tuple[Prediction, ...]:
    """Return the most probable of `classes` for each of `clips`, given `probabilities` (clips, classes)."""
    labels = classes[probabilities.argmax(axis=1)].astype(str).tolist()
    return tuple(map(Prediction, clips, labels, probabilities.max(axis=1).tolist(), strict=True))


def _run_fold(
    estimator: ClipEstimator,
    views: FloatArray,
    labels: NDArray[Any],
    headings: FloatArray,
    layout: Layout,
    fold: Fold,
) -> tuple[NDArray[Any], FloatArray]:
    fitted = clone(estimator).fit_views(views[fold.train], labels[fold.train], headings[fold.train], layout)
    return fitted.classes_, fitted.compute_probabilities(views[fold.test, 0])
