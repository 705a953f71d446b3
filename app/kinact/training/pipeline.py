"""Training a model from a dataset of any size."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from kinact.errors import KinactError
from kinact.formats import Dataset, Item, get_warnings
from kinact.formats.datasets.item import Skipped
from kinact.formats.datasets.validation import describe_span
from kinact.recognition.detector import DEFAULT_SENSITIVITY
from kinact.recognition.matching.component import TaughtGestures
from kinact.recognition.matching.encoder import Encoder, load_encoder
from kinact.recognition.model import Model
from kinact.recognition.provenance import TrainingSource, compute_fingerprint
from kinact.skeleton import BACKGROUND_LABEL, Recording, Span
from kinact.training.perceptron.weighting import compute_network_weight, compute_template_penalty
from kinact.training.performer import PerformerResolver, select_performers
from kinact.training.review import review_takes
from kinact.training.takes import CutRecording, Take, UnlearnableGestureError, cut_takes, is_action_point
from kinact.training.teaching import Teacher, TrainingSet
from kinact.utils.arrays import FloatArray
from kinact.utils.console import ProgressCallback
lazy from kinact.training.perceptron.phase_network import train_phase_network

_EXAMPLE_MARGIN_SECONDS = 0.4
_MAX_EXAMPLE_SECONDS = 8.0
_MAX_WARNED_NAMES = 5


class _PreparedItem(NamedTuple):
    cut: CutRecording
    skipped: tuple[Skipped, ...]
    warnings: tuple[str, ...]
    fingerprint: bytes


@dataclass(frozen=True, eq=False)
class TrainingResult:
    """The result of `Learner.train`.

    Parameters
    ----------
    model
        The trained model.
    skipped
        A (name, reason) for each file, row or take that was not used, including `Dataset.skipped`.
    warnings
        What the readers repaired or dropped, each after its file's name.
    """

    model: Model
    skipped: tuple[Skipped, ...]
    warnings: tuple[str, ...]
    _teacher: Teacher = field(repr=False)
    _training_set: TrainingSet = field(repr=False)

    def review(self, progress: ProgressCallback | None = None) -> list[str]:
        """Return sentences on which gestures are missed or confused. `progress` may raise to cancel."""
        return review_takes(self._teacher, self._training_set, progress)


class Learner:
    """Trains models, and caches the work done on each recording for as long as that object exists.

    Parameters
    ----------
    encoder
        The pre-trained encoder; None is the shipped one.
    """

    def __init__(self, encoder: Encoder | None = None) -> None:
        self._teacher = Teacher(encoder or load_encoder())
        self._prepared: WeakKeyDictionary[Recording, dict[tuple[tuple[Span, ...], ...], _PreparedItem]] = (
            WeakKeyDictionary()
        )

    def train(
        self, dataset: Dataset, progress: ProgressCallback | None = None, labels: Sequence[str] | None = None
    ) -> TrainingResult:
        """Learn the gestures of a dataset. The same dataset always gives the same model.

        Parameters
        ----------
        dataset
            Labelled with action points, intervals or whole files.
        progress
            Called for each recording, and then for each gesture. It may raise to cancel.
        labels
            The gestures to learn, in the model's order; None is `dataset.labels`. Other takes are ignored.

        Raises
        ------
        UnlearnableGestureError
            If a gesture has no usable take.
        """
        labels = tuple(dataset.labels if labels is None else labels)
        if not labels:
            raise KinactError(
                f"{dataset.directory} has no take of a gesture. Record one, or add a labels.csv."
            )
        report = progress or (lambda completed_count, total: None)
        total = len(dataset.items) + len(labels)
        prepared: dict[Item, _PreparedItem] = {}
        failures: dict[str, str] = {}  # by label: why one of its takes was not used
        skipped = list(dataset.skipped)
        resolver = PerformerResolver(dataset.items)
        for index, item in enumerate(dataset.items):
            report(index, total)
            try:
                recording = item.load()
            except KinactError as error:
                skipped.append((item.name, str(error).rstrip(".")))
                failures |= {span.label: ": ".join(skipped[-1]) for span in item.spans}
                continue
            item = resolver.resolve_item(item, recording)
            prepared[item] = self._prepare_item(item, recording)
            skipped += prepared[item].skipped
            failures |= _find_failures(item, prepared[item].skipped)

        first_takes = {
            take.label: (item, take)
            for item, one in reversed(prepared.items())
            for take in one.cut.takes[::-1]
        }
        if missing := [label for label in labels if label not in first_takes]:
            causes = (
                f"“{label}” has no usable take ({failures.get(label, 'none is labelled')})."
                for label in missing
            )
            raise UnlearnableGestureError(
                f"{' '.join(causes)} Record it again, or correct its labels.", missing
            )
        training_set = _collect_training_set(prepared, labels, dataset.either_side)
        component = self._teacher.fit_gestures(
            training_set, lambda done, _: report(len(dataset.items) + done, total)
        )
        model = Model(
            (_add_network(component, list(prepared), training_set, report),),
            DEFAULT_SENSITIVITY if dataset.sensitivity is None else dataset.sensitivity,
            {label: _extract_example(*first_takes[label]) for label in labels},
            (
                TrainingSource.from_fingerprints(
                    dataset.directory.resolve().name,
                    ((item.subject, one.fingerprint) for item, one in prepared.items()),
                ),
            ),
        )
        notes = tuple(f"{item.name}: {warning}" for item, one in prepared.items() for warning in one.warnings)
        return TrainingResult(model, tuple(skipped), notes, self._teacher, training_set)

    def _prepare_item(self, item: Item, recording: Recording) -> _PreparedItem:
        versions, key = self._prepared.setdefault(recording, {}), (item.spans, item.excluded_spans)
        if key not in versions:
            selection, cut = select_performers(item, recording), CutRecording()
            for track in selection.tracks:
                cut.extend(cut_takes(track.recording, track.spans))
            rejected = ((describe_span(item, span), reason) for span, reason in cut.rejected)
            versions[key] = _PreparedItem(
                cut,
                (*selection.skipped, *rejected),
                tuple(get_warnings(recording)),
                compute_fingerprint(recording),
            )
        return versions[key]


def train(dataset: Dataset, progress: ProgressCallback | None = None) -> Model:
    """Learn the gestures of a dataset, and warn about any file, row or take that was not used.

    Parameters
    ----------
    dataset
        From `read_dataset`, labelled with action points, intervals or whole files.
    progress
        Called with the completed count and the total. It may raise to cancel.
    """
    result = Learner().train(dataset, progress)
    if result.skipped:
        names = "; ".join(f"{name}: {reason}" for name, reason in result.skipped[:_MAX_WARNED_NAMES])
        warnings.warn(f"Training skipped {len(result.skipped)} files or takes. {names}.", stacklevel=2)
    return result.model


def _find_failures(item: Item, skipped: Sequence[Skipped]) -> dict[str, str]:
    reasons = dict(skipped)
    names = {describe_span(item, span): span.label for span in item.spans} if reasons else {}
    return {label: f"{name}: {reasons[name]}" for name, label in names.items() if name in reasons}


def _collect_training_set(
    prepared: dict[Item, _PreparedItem], labels: tuple[str, ...], either_side: frozenset[str]
) -> TrainingSet:
    takes = [take for one in prepared.values() for take in one.cut.takes if take.label in labels]
    declared: list[FloatArray] = []
    unlabelled: list[FloatArray] = []
    for item, one in prepared.items():
        is_declared = any(span.label == BACKGROUND_LABEL for span in item.spans)
        (declared if is_declared else unlabelled).extend(one.cut.background)
    return TrainingSet(labels, takes, declared, unlabelled, either_side)


def _add_network(
    component: TaughtGestures, items: Sequence[Item], training_set: TrainingSet, progress: ProgressCallback
) -> TaughtGestures:
    """Return `component` with a perceptron for the gestures whose action points give it any weight."""
    point_counts = Counter(take.label for take in training_set.takes if is_action_point(take.span))
    weights = {
        label: weight for label in component.labels if (weight := compute_network_weight(point_counts[label]))
    }
    if not weights:
        return component
    examples = [
        (track.recording, tuple(span for span in track.spans if span.label != BACKGROUND_LABEL))
        for item in items
        for track in select_performers(item, item.load()).tracks
        if len(track.recording.positions) > 1
        and all(is_action_point(span) for span in track.spans if span.label in weights)
    ]
    gestures = (
        replace(one, penalty=compute_template_penalty(point_counts[one.label])) for one in component.gestures
    )
    network = train_phase_network(examples, weights, training_set.either_side, progress)
    return replace(component, gestures=tuple(gestures), network=network)


def _extract_example(item: Item, take: Take) -> Recording:
    """Return the frames of `take`, for the Guide."""
    track = next(track for track in select_performers(item, item.load()).tracks if take.span in track.spans)
    end = min(take.end_seconds, take.start_seconds + _MAX_EXAMPLE_SECONDS)
    return track.recording.between(
        take.start_seconds - _EXAMPLE_MARGIN_SECONDS, end + _EXAMPLE_MARGIN_SECONDS
    )
