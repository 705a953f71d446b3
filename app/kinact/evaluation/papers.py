"""The two papers' experiments, with the measured figures beside the published ones."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from kinact.errors import KinactError
from kinact.estimators.clip_estimator import ClipEstimator, stack_descriptors
from kinact.estimators.papers import CovP3DJ, ShapePCA
from kinact.evaluation.clip_scores import ClipScore, evaluate_clips, score_folds
from kinact.evaluation.clips import Clip, JobLog, list_clips, map_clips
from kinact.evaluation.descriptors import ClipDescriptors
from kinact.evaluation.protocols import build_folds, get_dataset_kind
from kinact.evaluation.recipes import create_estimator
from kinact.evaluation.report.builders import POINTS_NOTE
from kinact.evaluation.report.page import Chart, Section, Table, format_percent
from kinact.features.clips.track import compute_mean_heading, extract_track
from kinact.formats import Dataset
from kinact.skeleton import FIFTEEN_JOINTS, KINECT_V1, KINECT_V2, Recording
from kinact.utils.arrays import FloatArray
from kinact.utils.console import ProgressCallback

TITLES = {
    "msr-action3d": "MSR-Action3D",
    "utkinect": "UTKinect",
    "florence3d": "Florence3D",
    "msrc12": "MSRC-12",
    "ntu": "NTU RGB+D",
    "ntu120": "NTU RGB+D 120",
    "cmu": "CMU",
}
OUTLIER_METRES = 1.0
MIN_SHORTFALL_POINTS = 2  # a gap that a different split or solver would not explain
_COMPARISON_COLUMNS = ("CovP3DJ", "Published", "Cov3DJ", "Published")

# El-Ghaish, Shoukry and Hussein, 2018, tables 1 to 7, in percent. Pairs are (CovP3DJ, Cov3DJ).
_PUBLISHED = {"msr-action3d": 90.98, "utkinect": 97.02, "florence3d": 91.00}
_ACTION_SETS = {"AS1": (93.48, 88.04), "AS2": (84.82, 89.29), "AS3": (94.29, 94.29)}
_MSR_TIME_SAVED = 91.5
_PYRAMIDS = ((1, False), (2, False), (2, True))  # levels, overlap
_MSRC12 = {
    "leave-one-subject-out": ((92.33, 92.7), (92.88, 93.6), (93.19, 93.6)),
    "half-subjects": ((90.62, 90.3), (91.63, 91.2), (92.15, 91.7)),
    "one-third": ((97.0, 97.7), (97.34, 97.8), (97.34, 97.9)),
    "two-thirds": ((98.14, 98.6), (98.39, 98.7), (98.45, 98.7)),
}
_MSRC12_TIME_SAVED = (71.33, 80.55, 75.73, 73.57)
_NTU = {"cross-subject": 51.4, "cross-view": 52.88}
_SIZE_SAVED = {FIFTEEN_JOINTS: 78.26, KINECT_V1: 78.68, KINECT_V2: 80.35}
# Körner, Haase and Denzler, 2012, table 5: by frames apart, for one to four earlier frames.
_SHAPE_PCA = 92.45
_HISTORY = {
    5: (92.45, 92.45, 91.82, 91.19),
    10: (93.08, 92.45, 91.82, 92.45),
    15: (91.82, 91.19, 91.82, 91.82),
    30: (90.57, 89.31, 92.45, 89.94),
}


@dataclass(frozen=True)
class _Experiment:
    """A dataset's clips in memory, for scoring many settings. `advance_progress` is called after each."""

    kind: str
    clips: Sequence[Clip]
    recordings: Sequence[Recording]
    headings: FloatArray
    advance_progress: Callable[[], None]

    def score_and_time(self, estimator: ClipEstimator, protocol: str = "paper") -> tuple[ClipScore, float]:
        """Return the score, and the processor seconds spent on descriptors, training and testing."""
        start, clip_count = time.process_time(), len(self.clips)
        views = stack_descriptors(
            (estimator.compute_views(clip, clip_count) for clip in self.recordings), clip_count
        )
        described = ClipDescriptors(self.clips, views, self.headings, self.recordings[0].layout)
        folds = score_folds(estimator, described, build_folds(self.kind, self.clips, protocol))
        self.advance_progress()
        return ClipScore(protocol, folds), time.process_time() - start

    def compute_accuracy(self, estimator: ClipEstimator) -> float:
        return self.score_and_time(estimator)[0].accuracy

    def add_noise(self, noise: Callable[[Recording, np.random.Generator], Recording]) -> _Experiment:
        rng = np.random.default_rng(0)
        return replace(self, recordings=[noise(recording, rng) for recording in self.recordings])


def run_experiments(dataset: Dataset, log: JobLog, progress: ProgressCallback) -> list[Section]:
    """Repeat everything that the papers measured on a dataset.

    Parameters
    ----------
    dataset
        A dataset whose `get_dataset_kind` is in `TITLES`.
    log
        Receives what is not used, and the readers' warnings.
    progress
        Called with the number of settings scored, and their total.
    """
    kind = get_dataset_kind(dataset)
    if kind in ("ntu", "ntu120"):  # too large for memory, and scored with one setting
        score = evaluate_clips(dataset, create_estimator("covp3dj", kind), progress=progress)
        log.skipped += score.log.skipped
        log.notes += score.log.notes
        return [_build_ntu_table(kind, score)]
    recordings = dict(map_clips(list_clips(dataset, log), _validate_clip, log))
    if not recordings:
        raise KinactError(f"No clip in {dataset.directory} is usable. `kinact evaluate` reports the cause.")
    run, setting_count = {"cmu": (_run_shape_pca, 65), "msrc12": (_run_msrc12, 24)}.get(
        kind, (_run_levels, 11)
    )
    counter, headings = count(1), np.array([compute_mean_heading(clip) for clip in recordings.values()])
    experiment = _Experiment(
        kind,
        list(recordings),
        list(recordings.values()),
        headings,
        lambda: progress(next(counter), setting_count),
    )
    return list(run(experiment))


def build_descriptor_size_table() -> Table:
    """Return the sizes of CovP3DJ and Cov3DJ for the paper's three skeletons."""
    rows = []
    for layout, published in _SIZE_SAVED.items():
        clip = Recording.from_rows(layout, (0, 1), np.arange(6.0 * len(layout)).reshape(2, -1, 3))
        parts, whole = (len(CovP3DJ(1, whole_body=whole).compute_descriptor(clip)) for whole in (False, True))
        rows.append(
            (str(len(layout)), str(parts), str(whole), format_percent(1 - parts / whole), f"{published:.2f}")
        )
    return Table(
        "Descriptor size, for one window",
        ("Joints", "CovP3DJ", "Cov3DJ", "Saved %", "Published"),
        rows,
        "The published saving for 25 joints does not follow from 600 and 2,850 values.",
    )


def _validate_clip(recording: Recording) -> Recording:
    extract_track(recording)  # raises if it has no usable body
    return recording


def _format_pyramid(levels: int, overlap: bool) -> str:
    return f"L={levels}, overlap" if overlap else f"L={levels}"


def _compare_with_published(accuracy: float, published: float) -> str:
    gap = published - 100 * accuracy
    shortfall = f" The method as published falls {gap:.1f} points short of its paper."
    comparison = f"CovP3DJ gives {format_percent(accuracy)}, against a published {published:.2f}."
    return comparison + shortfall if gap > MIN_SHORTFALL_POINTS else comparison


def _run_levels(experiment: _Experiment) -> Iterator[Section]:
    title, published = TITLES[experiment.kind], _PUBLISHED[experiment.kind]
    runs = {
        setting: [experiment.score_and_time(CovP3DJ(*setting, whole_body=whole)) for whole in (False, True)]
        for setting in (*_PYRAMIDS, (3, False), (3, True))
    }
    paper_setting = (create_estimator("covp3dj", experiment.kind).get_params()["levels"], True)
    rows = [
        (
            _format_pyramid(*setting),
            *(format_percent(score.accuracy) for score, _ in pair),
            f"{published:.2f}" if setting == paper_setting else "",
        )
        for setting, pair in runs.items()
    ]
    (parts, parts_seconds), (whole, whole_seconds) = runs[paper_setting]
    default = experiment.compute_accuracy(create_estimator("kinact", experiment.kind))
    note = _compare_with_published(parts.accuracy, published)
    note += f" Kinact's default recipe gives {format_percent(default)}."
    yield Table(
        f"{title}: accuracy by level, %", ("Pyramid", "CovP3DJ", "Cov3DJ", "Published CovP3DJ"), rows, note
    )
    if experiment.kind == "msr-action3d":
        folds = [
            (own.name, *_format_pairs((own.accuracy, other.accuracy), _ACTION_SETS[own.name]))
            for own, other in zip(parts.folds, whole.folds, strict=True)
        ]
        yield Table(f"{title}: accuracy by action set, %", ("Set", *_COMPARISON_COLUMNS), folds)
        yield _build_time_table(title, {"AS1 to AS3": (parts_seconds, whole_seconds)}, [_MSR_TIME_SAVED])


def _format_pairs(accuracies: Sequence[float], published: Sequence[float]) -> list[str]:
    pairs = zip(accuracies, published, strict=True)
    return [cell for measured, reference in pairs for cell in (format_percent(measured), f"{reference:.2f}")]


def _build_time_table(
    title: str, seconds: Mapping[str, Sequence[float]], published: Sequence[float]
) -> Table:
    rows = [
        (
            name,
            f"{parts:.2f}",
            f"{whole:.2f}",
            f"{100 * (1 - parts / max(whole, 1e-3)):.0f}",
            f"{reference:.0f}",
        )
        for (name, (parts, whole)), reference in zip(seconds.items(), published, strict=True)
    ]
    return Table(
        f"{title}: time saved over Cov3DJ",
        ("Protocol", "CovP3DJ, s", "Cov3DJ, s", "Saved %", "Published"),
        rows,
        "Processor time to describe, train and test, without reading files.",
    )


def _run_msrc12(experiment: _Experiment) -> Iterator[Section]:
    rows, seconds = [], {}
    for protocol, figures in _MSRC12.items():
        for setting, published in zip(_PYRAMIDS, figures, strict=True):
            runs = [
                experiment.score_and_time(CovP3DJ(*setting, whole_body=whole), protocol)
                for whole in (False, True)
            ]
            rows.append(
                (
                    protocol,
                    _format_pyramid(*setting),
                    *_format_pairs([s.accuracy for s, _ in runs], published),
                )
            )
            seconds[protocol] = [elapsed for _, elapsed in runs]  # the paper timed the last setting
    subject_count = len({clip.item.subject for clip in experiment.clips})
    note = (
        f"{len(experiment.clips):,} clips of {subject_count} subjects; the paper had 30, "
        f"and start and end marks that are not part of the dataset. {POINTS_NOTE}"
    )
    yield Table(
        "MSRC-12: accuracy, %", ("Protocol", "Pyramid", *_COMPARISON_COLUMNS), rows, note, text_column_count=2
    )
    yield _build_time_table("MSRC-12", seconds, _MSRC12_TIME_SAVED)


def _build_ntu_table(kind: str, score: ClipScore) -> Table:
    published = {name: f"{percent:.2f}" for name, percent in _NTU.items() if kind == "ntu"}
    rows = [(fold.name, format_percent(fold.accuracy), published.get(fold.name, "")) for fold in score.folds]
    note = "L=1 with a random forest. The paper first normalised the camera's view, and does not say how."
    return Table(f"{TITLES[kind]}: accuracy, %", ("Protocol", *_COMPARISON_COLUMNS[:2]), rows, note)


def _run_shape_pca(experiment: _Experiment) -> Iterator[Section]:
    class_count = len({clip.span.label for clip in experiment.clips})
    yield Table(
        "CMU: leave-one-out accuracy, %",
        ("Method", "Measured", "Published"),
        [
            ("Shape PCA", *_format_pairs([experiment.compute_accuracy(ShapePCA())], [_SHAPE_PCA])),
            (
                "Kinact's default recipe",
                format_percent(experiment.compute_accuracy(create_estimator("kinact", "cmu"))),
                "",
            ),
        ],
        f"Measured on {len(experiment.clips)} trials in {class_count} classes. The paper had 159 in 8, "
        "so these figures and those below compare in shape only.",
    )
    counts = (0, 1, 2, 3, 4, 6, 8, 10, 12)
    curve = [experiment.compute_accuracy(ShapePCA(n_components=count)) for count in counts]
    note = f"Published: a peak of {_SHAPE_PCA} at three."
    yield Chart("CMU: number of eigenvectors", "Eigenvectors", counts, {"Shape PCA": curve}, note)
    neighbours = [count for count in (1, 3, 5, 10, 20, 40, 60, 90) if count < len(experiment.clips)]
    curve = [experiment.compute_accuracy(ShapePCA(n_neighbors=count)) for count in neighbours]
    note = "Published: best with one, and falling with more."
    yield Chart("CMU: number of neighbours", "Neighbours", neighbours, {"Shape PCA": curve}, note)

    rows = []
    for step, published in _HISTORY.items():
        accuracies = [
            experiment.compute_accuracy(ShapePCA(history=lag_count, history_step=step))
            for lag_count in (1, 2, 3, 4)
        ]
        rows.append((str(step), *_format_pairs(accuracies, published)))
    columns = (name for lag_count in (1, 2, 3, 4) for name in (f"{lag_count} earlier", "Published"))
    yield Table("CMU: temporal history, %", ("Frames apart", *columns), rows)

    centimetres = (0, 1, 2, 5, 10, 20)
    curve = [
        experiment.add_noise(partial(_add_gaussian_noise, cm / 100)).compute_accuracy(ShapePCA())
        for cm in centimetres
    ]
    note = "Added to every coordinate of every joint. Published: no loss of accuracy."
    yield Chart("CMU: Gaussian noise", "Deviation, cm", centimetres, {"Shape PCA": curve}, note)
    fractions, medians = (0, 0.1, 0.3, 0.5, 0.7, 0.9), (1, 3, 5, 15)
    noisy_experiments = (
        experiment.add_noise(partial(_add_salt_and_pepper, fraction)) for fraction in fractions
    )
    grid = np.array(
        [
            [noisy.compute_accuracy(ShapePCA(median=median)) for median in medians]
            for noisy in noisy_experiments
        ]
    )
    yield Chart(
        "CMU: salt-and-pepper noise",
        "Fraction of values",
        fractions,
        {f"median of {m}" if m > 1 else "no filter": grid[:, i].tolist() for i, m in enumerate(medians)},
        f"Coordinates jump to {OUTLIER_METRES:g} m either side of the body's centre. "
        "Published: only a small loss at 0.7 with a median of 15.",
    )


def _add_gaussian_noise(metres: float, clip: Recording, rng: np.random.Generator) -> Recording:
    return replace(clip, positions=clip.positions + rng.normal(0, metres, clip.positions.shape))


def _add_salt_and_pepper(fraction: float, clip: Recording, rng: np.random.Generator) -> Recording:
    """Use the same extremes for every clip, since a clip's own range would leak its class."""
    points = clip.positions - clip.positions.mean(axis=1, keepdims=True)
    draws = rng.random(points.shape)
    extremes = np.where(draws < fraction / 2, -OUTLIER_METRES, OUTLIER_METRES)
    return replace(clip, positions=np.where(draws < fraction, extremes, points))
