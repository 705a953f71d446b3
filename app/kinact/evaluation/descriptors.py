"""The descriptors of many clips, and a classifier trained on all clips of a dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from kinact.errors import KinactError
from kinact.estimators.clip_estimator import ClipEstimator, stack_descriptors
from kinact.evaluation.clips import Clip, JobLog, list_clips, map_clips
from kinact.features.clips.track import compute_mean_heading
from kinact.formats import Dataset
from kinact.skeleton import Layout, Recording
from kinact.utils.arrays import FloatArray
from kinact.utils.console import ProgressCallback


@dataclass(frozen=True, eq=False)
class ClipDescriptors:
    """The descriptors of the usable clips.

    Parameters
    ----------
    clips
        The clips.
    views
        Shape (clips, views, features), float32. View 0 is the clip itself, and any others are augmented.
    headings
        The `compute_mean_heading` of each clip, shape (clips,).
    layout
        The joints that determine the features.
    """

    clips: Sequence[Clip]
    views: FloatArray
    headings: FloatArray
    layout: Layout

    @property
    def labels(self) -> NDArray[np.str_]:
        """The label of each clip."""
        return np.array([clip.span.label for clip in self.clips])


def compute_descriptors(
    clips: Sequence[Clip],
    estimator: ClipEstimator,
    log: JobLog,
    progress: ProgressCallback | None = None,
    *,
    augment: bool = False,
) -> ClipDescriptors:
    """Load and describe clips, in parallel as `joblib.parallel_config` specifies.

    Parameters
    ----------
    clips
        At least one clip.
    estimator
        Defines the descriptor. If it is fitted, the clips must have compatible joints.
    log
        Receives the clips that cannot be used, and the readers' warnings.
    progress
        Called with the number of clips processed, and their total.
    augment
        Whether to add the estimator's training views.
    """
    usable_clips: list[Clip] = []
    headings: list[float] = []
    layout: Layout | None = getattr(estimator, "layout_", None)
    # An unfitted copy keeps a large classifier out of the jobs that are sent to workers.
    function = partial(_compute_views, clone(estimator), len(clips) if augment else None)

    def iter_views() -> Iterator[FloatArray]:
        nonlocal layout
        for clip, (clip_layout, heading, views) in map_clips(clips, function, log, progress):
            layout = layout or clip_layout
            estimator.check_layout(clip.name, clip_layout, layout)
            usable_clips.append(clip)
            headings.append(heading)
            yield views

    views = stack_descriptors(iter_views(), len(clips))
    if layout is None or not usable_clips:
        name, reason = log.skipped[-1]
        raise KinactError(f"No clip is usable ({len(clips):,} listed). {name}: {reason}")
    return ClipDescriptors(usable_clips, views, np.array(headings), layout)


def list_labelled_clips(dataset: Dataset, log: JobLog) -> list[Clip]:
    """Return `list_clips(dataset, log)`, or raise a `KinactError` if it is empty."""
    if not (clips := list_clips(dataset, log)):
        raise KinactError(
            f"{dataset.directory} has no labelled actions. List them in a labels.csv (file,label,subject), "
            "or put each class in its own subdirectory."
        )
    return clips


def train_on_dataset(
    dataset: Dataset, estimator: ClipEstimator, log: JobLog, progress: ProgressCallback | None = None
) -> int:
    """Fit an estimator to every labelled action as one fold of an evaluation would, and return their number.

    Parameters
    ----------
    dataset
        The recordings and their labels.
    estimator
        An unfitted estimator, which is fitted in place.
    log
        Receives what is not used, and the readers' warnings.
    progress
        Called with the number of clips processed, and their total.
    """
    described = compute_descriptors(list_labelled_clips(dataset, log), estimator, log, progress, augment=True)
    estimator.fit_views(described.views, described.labels, described.headings, described.layout)
    return len(described.clips)


def _compute_views(
    estimator: ClipEstimator, clip_count: int | None, recording: Recording
) -> tuple[Layout, float, FloatArray]:
    views = (
        estimator.compute_descriptor(recording)[None]
        if clip_count is None
        else estimator.compute_views(recording, clip_count)
    )
    return recording.layout, compute_mean_heading(recording), views.astype(np.float32)
