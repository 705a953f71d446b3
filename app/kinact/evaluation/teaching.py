"""Evaluation of teaching from a few takes, for the teacher or for other people."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from kinact.errors import KinactError
from kinact.evaluation.matching import StreamScore
from kinact.evaluation.splicing import splice_clips
from kinact.events import Event
from kinact.formats import Dataset, Item
from kinact.formats.datasets.item import Skipped
from kinact.recognition.recognizer import Recognizer
from kinact.skeleton import BACKGROUND_LABEL, Recording, Span
from kinact.training.performer import select_performers
from kinact.training.pipeline import Learner
from kinact.training.takes import UnlearnableGestureError
from kinact.utils.console import ProgressCallback
from kinact.utils.names import get_natural_sort_key


class StreamRecognizer(Protocol):
    """Anything that finds events in a recording, as `Recognizer` does."""

    def run(self, recording: Recording) -> list[Event]:
        """Return the events of `recording`."""


@dataclass(frozen=True)
class LoadedItem(Item):
    """An item whose one-body `recording` is in memory."""

    recording: Recording = field(kw_only=True)

    def load(self) -> Recording:
        """Return `recording`."""
        return self.recording

    @cached_property
    def labels(self) -> frozenset[str]:
        """The gestures that it shows."""
        return frozenset(span.label for span in self.spans) - {BACKGROUND_LABEL}

    @property
    def is_clip(self) -> bool:
        """Whether one label covers the whole recording."""
        return len(self.spans) == 1 and self.spans[0].start is None


class TestStream(NamedTuple):
    """A `recording` and its `spans`. Events up to `start_seconds` are not scored."""

    recording: Recording
    spans: Sequence[Span]
    start_seconds: float = 0.0


@dataclass
class TeachingScore:
    """The scores on recordings of the `taught` gestures, and on those of `untaught` ones."""

    taught: StreamScore = field(default_factory=StreamScore)
    untaught: StreamScore = field(default_factory=StreamScore)

    def summarize(self) -> dict[str, float | int | None]:
        """Return the figures of `StreamScore`, and the false positives during the untaught gestures."""
        untaught = self.untaught.summary()
        return self.taught.summary() | {
            "untaught_false_per_minute": untaught["false_per_minute"],
            "untaught_minutes": untaught["minutes"],
        }


@dataclass
class TeachingReport:
    """The `total` score, that of each of the `subjects` as a performer, and what was `skipped`."""

    total: TeachingScore = field(default_factory=TeachingScore)
    subjects: dict[str, TeachingScore] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)


def load_items(items: Sequence[Item], skipped: list[Skipped]) -> Iterator[LoadedItem]:
    """Load each performer's part of `items`, and append what cannot be used to `skipped`."""
    for item in items:
        try:
            recording = item.load()
        except KinactError as error:
            skipped.append((item.name, str(error).rstrip(".")))
            continue
        selection = select_performers(item, recording)
        skipped += selection.skipped
        for track in selection.tracks:
            if len(track.recording.positions) > 1:
                spans = tuple(sorted(track.spans, key=lambda span: span.start or 0.0))
                yield LoadedItem(item.name, item.path, item.subject, spans, recording=track.recording)


def select_takes(items: Sequence[LoadedItem], labels: Collection[str], take_count: int) -> list[LoadedItem]:
    """Return `items` reduced to each subject's first `take_count` performances of each of `labels`."""
    counts: Counter[tuple[str | None, str]] = Counter()
    selected = []
    for item in items:
        spans = []
        for span in item.spans:
            counts[item.subject, span.label] += 1
            if span.label in labels and counts[item.subject, span.label] <= take_count:
                spans.append(span)
        if spans:
            excluded = tuple(span for span in item.spans if span not in spans)
            selected.append(replace(item, spans=tuple(spans), excluded_spans=excluded))
    return selected


def build_streams(items: Sequence[LoadedItem]) -> list[TestStream]:
    """Return one subject's continuous `items`, and one stream of their clips in random order."""
    streams = [TestStream(item.recording, item.spans) for item in items if not item.is_clip]
    if clips := [(item.recording, item.spans[0].label) for item in items if item.is_clip]:
        order = np.random.default_rng(len(clips)).permutation(len(clips))
        streams.append(TestStream(*splice_clips([clips[index] for index in order])))
    return streams


def score_streams(
    recognizer: StreamRecognizer, streams: Sequence[TestStream], labels: Collection[str], *scores: StreamScore
) -> None:
    """Run `recognizer` on `streams`, and add its results for the gestures `labels` to each of `scores`."""
    for recording, spans, start_seconds in streams:
        events = [event for event in recognizer.run(recording) if event.time > start_seconds]
        for score in scores:
            score.add(
                events, [span for span in spans if span.label in labels], recording.duration - start_seconds
            )


def evaluate_teaching(
    dataset: Dataset,
    take_count: int = 3,
    teacher_count: int = 0,
    progress: ProgressCallback | None = None,
    learner: Learner | None = None,
) -> TeachingReport:
    """Score each subject on a random half of the gestures, and then on the other half.

    Parameters
    ----------
    dataset
        Continuous recordings or clips, with subjects.
    take_count
        How many performances of each gesture each teacher gives.
    teacher_count
        How many other subjects teach: those next in natural order. With 0, each subject teaches, and
        is tested on later performances.
    progress
        Called before each subject.
    learner
        Trains the models; None uses the shipped encoder.
    """
    report, learner = TeachingReport(), learner or Learner()
    items: dict[str, list[LoadedItem]] = defaultdict(list)
    for item in load_items(dataset.items, report.skipped):
        items[item.subject or ""].append(item)
    subjects = sorted(items, key=get_natural_sort_key)
    if len(subjects) <= teacher_count:
        raise KinactError(
            f"{dataset.directory} has {len(subjects)} subjects; {teacher_count} teachers need at least "
            f"{teacher_count + 1}. Name the subjects in labels.csv, or use fewer --teachers."
        )
    for index, subject in enumerate(subjects):
        if progress:
            progress(index, len(subjects))
        teachers = [subjects[(index + offset) % len(subjects)] for offset in range(1, teacher_count + 1)]
        teaching_items = [item for teacher in teachers or [subject] for item in items[teacher]]
        labels = _find_testable_labels(teaching_items, items[subject], 0 if teachers else take_count)
        np.random.default_rng(zlib.crc32(subject.encode())).shuffle(labels)
        for half in filter(None, (labels[::2], labels[1::2])):
            takes = select_takes(teaching_items, half, take_count)
            try:
                recognizer = Recognizer(learner.train(replace(dataset, items=tuple(takes))).model)
            except UnlearnableGestureError as error:
                report.skipped.append((f"subject {subject}", str(error).rstrip(".")))
                continue
            scores = report.total, report.subjects.setdefault(subject, TeachingScore())
            taught = [item for item in items[subject] if not item.labels.isdisjoint(half)]
            streams = build_streams(taught) if teachers else build_later_streams(taught, takes)
            score_streams(recognizer, streams, half, *(score.taught for score in scores))
            untaught = build_streams([item for item in items[subject] if item.labels.isdisjoint(half)])
            score_streams(recognizer, untaught, (), *(score.untaught for score in scores))
    if not report.subjects:
        raise KinactError(
            f"No subject in {dataset.directory} has a gesture to test after {take_count} takes. "
            "Use fewer --takes, or --teachers to test other subjects."
        )
    return report


def _find_testable_labels(
    teaching: list[LoadedItem], testing: list[LoadedItem], reserved_count: int
) -> list[str]:
    counts = Counter(span.label for item in testing for span in item.spans)
    return sorted({label for item in teaching for label in item.labels if counts[label] > reserved_count})


def build_later_streams(items: list[LoadedItem], takes: list[LoadedItem]) -> list[TestStream]:
    """Return the streams of the teacher's performances that follow `takes`.

    A gesture that is repeated in the recording that taught it is tested on the rest of that recording only.
    """
    streams, tested_labels = [], set[str]()
    for item in takes:
        last_end = item.spans[-1].end
        later = [
            span for span in item.excluded_spans if last_end is not None and (span.start or 0) > last_end
        ]
        if later and last_end is not None:
            streams.append(TestStream(item.recording, later, (last_end + (later[0].start or 0)) / 2))
            tested_labels |= {span.label for span in later}
    used = {item.recording for item in takes}
    return streams + build_streams(
        [i for i in items if i.recording not in used and not i.labels <= tested_labels]
    )
