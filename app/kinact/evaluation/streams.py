"""Scoring of a recognizer on continuous recordings, exactly as it would run live."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from kinact.errors import KinactError
from kinact.evaluation.matching import StreamScore
from kinact.formats import Dataset, Item, get_warnings
from kinact.formats.datasets.dataset import Skipped
from kinact.formats.datasets.validation import filter_spans_in_range
from kinact.recognition.model import Model
from kinact.recognition.provenance import compute_fingerprint
from kinact.recognition.recognizer import Recognizer
from kinact.skeleton import Recording
from kinact.utils.console import ProgressCallback
from kinact.utils.names import normalize_name
lazy from kinact.training.pipeline import Learner

type Fold = tuple[Collection[str], Collection[str]]  # the training subjects and the test subjects


@dataclass
class StreamEvaluation:
    """The result of `evaluate_stream`.

    Parameters
    ----------
    total
        The score of every recording.
    subjects
        The score of each subject; the key of the recordings without one is empty.
    seen, unseen
        The scores of the subjects that the model was, and was not, trained on. Both are empty if
        the model does not record its training data.
    seen_subjects
        The keys of `subjects` that count in `seen`.
    skipped
        A (name, reason) for each unreadable or unlabelled recording, each label outside its recording,
        and each take that training did not use.
    notes
        The readers' warnings.
    """

    total: StreamScore = field(default_factory=StreamScore)
    subjects: dict[str, StreamScore] = field(default_factory=dict)
    seen: StreamScore = field(default_factory=StreamScore)
    unseen: StreamScore = field(default_factory=StreamScore)
    seen_subjects: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def evaluate_stream(
    dataset: Dataset,
    folds: Sequence[Fold] | None,
    model: Model | None = None,
    progress: ProgressCallback | None = None,
) -> StreamEvaluation:
    """Run the test subjects' recordings through a recognizer, and score its events.

    A subject counts as seen if the model was trained on one of their recordings, under any file name,
    or on a subject of that name in a dataset of this name.

    Parameters
    ----------
    dataset
        The labelled recordings.
    folds
        The splits by subject. With None, `model` is scored on every recording.
    model
        The model to score. With None, each fold trains one on its training subjects and on the
        recordings without a subject.
    progress
        Called after each recording.
    """
    if folds is None and model is None:
        raise KinactError("folds and model are both None; expected a model, or the subjects to train on.")
    report_progress = progress or (lambda completed_count, total: None)
    splits = (
        [((), dataset.items)]
        if folds is None
        else [
            (training_subjects, [item for item in dataset.items if item.subject in test_subjects])
            for training_subjects, test_subjects in folds
        ]
    )
    sources = () if model is None else model.training_sources
    dataset_name = normalize_name(dataset.directory.resolve().name)
    named_subjects = {
        subject
        for source in sources
        if normalize_name(source.name) == dataset_name
        for subject in source.subjects
    }
    evaluation = StreamEvaluation()
    results: list[tuple[str, bool, StreamScore]] = []
    recording_count = sum(len(items) for _, items in splits)
    for training_subjects, items in splits:
        report_progress(len(results), recording_count)
        recognizer = Recognizer(model or _train_fold(dataset, training_subjects, evaluation))
        for item, recording in _load_recordings(items, evaluation):
            score = StreamScore()
            spans, skipped = filter_spans_in_range(item, recording)
            evaluation.skipped += skipped
            score.add(recognizer.run(recording), spans, recording.duration)
            fingerprint = compute_fingerprint(recording)
            is_seen = item.subject in named_subjects or any(
                fingerprint in each.fingerprints for each in sources
            )
            if is_seen and item.subject:
                evaluation.seen_subjects.add(item.subject)
            results.append((item.subject or "", is_seen, score))
            report_progress(len(results), recording_count)
    evaluation.skipped = list(dict.fromkeys(evaluation.skipped))
    if not results and evaluation.skipped:
        raise KinactError(f"No test recording is usable. {': '.join(evaluation.skipped[-1])}")
    for subject, is_seen, score in results:
        evaluation.total.merge(score)
        evaluation.subjects.setdefault(subject, StreamScore()).merge(score)
        if model is None or sources:
            (evaluation.seen if is_seen or subject in evaluation.seen_subjects else evaluation.unseen).merge(
                score
            )
    return evaluation


def _train_fold(dataset: Dataset, subjects: Collection[str], evaluation: StreamEvaluation) -> Model:
    items = tuple(item for item in dataset.items if item.subject in (None, *subjects))
    result = Learner().train(replace(dataset, items=items, skipped=()))
    evaluation.skipped += result.skipped
    return result.model


def _load_recordings(items: Sequence[Item], evaluation: StreamEvaluation) -> Iterator[tuple[Item, Recording]]:
    for item in items:
        if not item.spans:  # every event in it would count as false
            evaluation.skipped.append((item.name, "it has no label"))
            continue
        try:
            recording = item.load()
        except KinactError as error:
            evaluation.skipped.append((item.name, str(error).rstrip(".")))
            continue
        evaluation.notes += (f"{item.name}: {warning}" for warning in get_warnings(recording))
        yield item, recording
