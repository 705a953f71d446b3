"""The work that follows a change to the library: train, save, check the takes, and review."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from kinact.errors import KinactError
from kinact.formats import LabelRow, read_dataset
from kinact.recognition.model import Model
from kinact.recognition.recognizer import Recognizer
from kinact.skeleton import Recording
from kinact.skeleton.activity import get_span_interval
from kinact.training.pipeline import Learner, TrainingResult
from kinact.training.takes import UnlearnableGestureError
from kinact.utils.cache import get_file_status
from kinact.utils.console import ProgressCallback
from kinact.utils.names import normalize_name
from kinact_recorder.capture.checks import TakeChecker
from kinact_recorder.library.library import Library
from kinact_recorder.library.loading import CachedItem
from kinact_recorder.library.model_file import SaveResult
from kinact_recorder.library.store import TakeKey
from kinact_recorder.training.messages import (
    Checked,
    Progress,
    Reviewed,
    Saved,
    Trained,
    TrainingMessage,
    TrainingRequest,
)

OVERLAP_TAKE_COUNT = 3  # the latest takes of each gesture that are run through the shipped model
OVERLAP_CONTEXT_SECONDS = 0.5
MAX_DETAIL_COUNT = 10  # of the messages about skipped or repaired files

type Send = Callable[[TrainingMessage], None]


class TrainingJob:
    """Trains on one library repeatedly, reusing the work for unchanged takes.

    Parameters
    ----------
    library
        The library.
    """

    def __init__(self, library: Library) -> None:
        self._library = library
        self._checker = TakeChecker(library)
        self._learner = Learner()
        self._completed: tuple[object, Model] | None = None  # the inputs and the model of the last run

    def run(self, request: TrainingRequest, send: Send) -> None:
        """Train and review, or only save the model if nothing but the sensitivity has changed.

        Parameters
        ----------
        request
            The settings.
        send
            Receives each result as it is ready. It may raise, to cancel the run.
        """
        library, settings = self._library, request.settings
        inputs = get_file_status(library.store.labels_path), settings.beside_shipped, settings.shipped_model
        if self._completed and self._completed[0] == inputs and request.is_save_only:
            send(Saved(self._save_model(self._completed[1], request)))
            return
        self._completed = None
        library.refresh()
        if not library.labels:
            send(Trained(None))
            library.model_file.discard()
            send(Saved(SaveResult(None)))
            return
        shipped = Model.load(settings.shipped_model) if settings.beside_shipped else None
        label_order = library.compute_label_order()
        try:
            result, warnings = self._train(label_order, _throttle_progress(send))
        except KinactError:
            send(Checked(self._check_takes(send)))  # it flags the takes that caused the error
            raise
        model = result.model.merge_gestures(shipped) if shipped else result.model
        model = replace(model, label_order=label_order, sensitivity=settings.sensitivity)
        send(Trained(model, len(result.model.labels), warnings))
        send(Saved(self._save_model(model, request)))
        send(Checked(self._check_takes(send)))
        overlaps = list(self._find_overlaps(shipped, result.model.labels, send)) if shipped else []
        send(Reviewed([*overlaps, *result.review(lambda completed_count, total: send(Progress(1.0)))]))
        self._completed = inputs, model

    def _train(
        self, label_order: Sequence[str], progress: ProgressCallback
    ) -> tuple[TrainingResult, list[str]]:
        """Train on every usable take, and return a warning for whatever is left out."""
        dataset = read_dataset(self._library.directory)
        dataset = replace(dataset, items=tuple(map(CachedItem.from_item, dataset.items)))
        labels = [label for label in label_order if label in self._library.labels]
        warnings = []
        while True:
            try:
                result = self._learner.train(dataset, progress, labels)
                break
            except UnlearnableGestureError as error:
                remaining_labels = [label for label in labels if label not in error.labels]
                if remaining_labels in ([], labels):
                    raise
                warnings.append(str(error))
                labels = remaining_labels
        details = [*(f"Skipped {name}: {reason}." for name, reason in result.skipped), *result.warnings]
        warnings += details[:MAX_DETAIL_COUNT]
        if len(details) > MAX_DETAIL_COUNT:
            warnings.append(f"There are {len(details)} such messages. `kinact train` prints them all.")
        return result, warnings

    def _save_model(self, model: Model, request: TrainingRequest) -> SaveResult:
        library = self._library
        # After an edit by hand, the existing model can lack a gesture though this window changed nothing.
        latest = None if request.has_changed else library.model_file.find_latest()
        has_changed = not latest or not set(model.examples) <= set(latest[1].labels)
        result = library.model_file.save(
            replace(model, sensitivity=request.settings.sensitivity), has_changed
        )
        if result.path is not None:
            with library.store.lock():
                order = dict.fromkeys((*library.compute_label_order(), *model.labels))
                library.update_settings(label_order=tuple(order))
        return result

    def _check_takes(self, send: Send) -> dict[TakeKey, str]:
        warnings: dict[TakeKey, str] = {}
        for takes in self._library.gestures.values():
            send(Progress(1.0))
            warnings |= self._checker.check_takes(takes)
        return warnings

    def _find_overlaps(self, shipped: Model, taught_labels: Collection[str], send: Send) -> Iterator[str]:
        """Yield a sentence for each shipped gesture that fires on most of a taught gesture's takes."""
        recognizer, taught_names = Recognizer(shipped), set(map(normalize_name, taught_labels))
        for label in taught_labels:
            send(Progress(1.0))
            takes = self._library.gestures.get(label, [])[-OVERLAP_TAKE_COUNT:]
            counts: Counter[str] = Counter()
            for take in takes:
                with suppress(KinactError):
                    counts.update({event.label for event in recognizer.run(self._load_clip(take))})
            for other, count in counts.items():
                if normalize_name(other) not in taught_names and 2 * count > len(takes):
                    yield f"“{label}” also fires the shipped “{other}”."

    def _load_clip(self, take: LabelRow) -> Recording:
        loaded = self._library.load_take(take)
        start, end = get_span_interval(loaded.span, loaded.track.duration)
        return loaded.track.between(start - OVERLAP_CONTEXT_SECONDS, end + OVERLAP_CONTEXT_SECONDS)


def _throttle_progress(send: Send) -> ProgressCallback:
    """Return a callback that sends `Progress` only when the whole percentage changes."""
    last_percent = -1

    def report_progress(completed_count: int, total: int) -> None:
        nonlocal last_percent
        percent = 100 * completed_count // max(total, 1)
        if percent != last_percent:
            last_percent = percent
            send(Progress(percent / 100))

    return report_progress
