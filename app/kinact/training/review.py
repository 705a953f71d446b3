"""Cross-validation of a library's takes, reported in sentences for its teacher."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kinact.features.streaming.buffer import TickBuffer
from kinact.features.streaming.stream import BodyTrack, PoseTicks
from kinact.recognition.detector import DetectionKind
from kinact.recognition.matching.component import TaughtGestures
from kinact.skeleton import BACKGROUND_LABEL
from kinact.skeleton.resampling import TICKS_PER_SECOND
from kinact.training.takes import Take
from kinact.training.teaching import Teacher, TrainingSet
from kinact.utils.arrays import FloatArray
from kinact.utils.console import ProgressCallback

_TESTED_TAKES_RANGE = (2, 5)  # of each gesture, spaced evenly
_TESTED_TAKES_BUDGET = 120  # over all gestures
RECOMMENDED_TAKES = 3
_TAKES_PER_HELD_OUT = 4  # a round holds out one take of a gesture for each this many
_MAX_BACKGROUND_TICKS = 120 * TICKS_PER_SECOND
_LEAD_TICKS, _TRAIL_TICKS = 3, 8


def review_takes(
    teacher: Teacher, training_set: TrainingSet, progress: ProgressCallback | None = None
) -> list[str]:
    """Test takes on models trained without them, and describe the errors.

    Parameters
    ----------
    teacher
        Trains those models.
    training_set
        The library.
    progress
        Called before each take. It may raise to cancel.
    """
    takes_by_label = training_set.group_takes()
    tested_count = int(np.clip(_TESTED_TAKES_BUDGET // len(takes_by_label), *_TESTED_TAKES_RANGE))
    rounds: dict[int, list[Take]] = defaultdict(list)
    for takes in takes_by_label.values():
        indices = np.unique(np.linspace(0, len(takes) - 1, tested_count).round().astype(int))
        for rank, index in enumerate(indices.tolist() if len(takes) > 1 else ()):
            rounds[rank // max(len(takes) // _TAKES_PER_HELD_OUT, 1)].append(takes[index])
    fired: dict[str, list[set[str]]] = defaultdict(list)  # by label: the labels that each tested take fired
    total = sum(map(len, rounds.values()))
    for held_out in rounds.values():
        retained = [take for take in training_set.takes if take not in held_out]
        component = teacher.fit_gestures(replace(training_set, takes=retained, unlabelled=()))
        for take in held_out:
            if progress:
                progress(sum(map(len, fired.values())), total)
            poses = take.poses[max(take.segment.start - _LEAD_TICKS, 0) : take.segment.end + 1]
            fired[take.label].append(find_fired_labels(component, poses))
    if training_set.background:
        fired[BACKGROUND_LABEL] = list(_test_background(teacher, training_set))

    sentences = [sentence for label in fired for sentence in _describe_errors(label, fired[label])]
    if correct := [
        label for label in takes_by_label if {frozenset(one) for one in fired[label]} == {frozenset([label])}
    ]:
        sentences.append(f"Recognised in every take that was held out of training: {_quote(correct)}.")
    if few := [label for label, takes in takes_by_label.items() if len(takes) < RECOMMENDED_TAKES]:
        sentences.append(f"Record more takes of {_quote(few)}: at least {RECOMMENDED_TAKES} are recommended.")
    return sentences


def _test_background(teacher: Teacher, training_set: TrainingSet) -> Iterator[set[str]]:
    component, remaining_ticks = (
        teacher.fit_gestures(replace(training_set, unlabelled=())),
        _MAX_BACKGROUND_TICKS,
    )
    for poses in training_set.background:
        if remaining_ticks > 0:
            yield find_fired_labels(component, poses[:remaining_ticks])
        remaining_ticks -= len(poses)


def find_fired_labels(component: TaughtGestures, poses: FloatArray) -> set[str]:
    """Return the labels that `component` fires on `poses` (ticks, POSE_ROWS, 3), followed by stillness."""
    poses = np.pad(poses, ((0, _TRAIL_TICKS), (0, 0), (0, 0)), mode="edge")[:, None]
    poses[-_TRAIL_TICKS:, :, -1] = 0
    detector = component.create_detector()
    detector.update_bodies([], poses[0, :, :-1])
    times = np.arange(len(poses)) / TICKS_PER_SECOND
    ticks = PoseTicks(times, [BodyTrack(0, -math.inf)], poses, None, TickBuffer(0, ()))
    return {detection.label for detection in detector.detect(ticks) if detection.kind is DetectionKind.EVENT}


def _describe_errors(label: str, fired: Sequence[set[str]]) -> Iterator[str]:
    for other, count in Counter(other for one in fired for other in sorted(one - {label})).most_common(2):
        if label == BACKGROUND_LABEL:
            yield f"“{other}” fires on movement that is not a gesture. Record more of that movement."
        else:
            yield (
                f"“{label}” was confused with “{other}” in {count} of {len(fired)} takes. "
                "Make the two more different, or record more of both."
            )
    if label != BACKGROUND_LABEL and (missed_count := sum(not one for one in fired)):
        yield f"“{label}” was missed in {missed_count} of {len(fired)} takes. Record more."


def _quote(labels: Sequence[str]) -> str:
    return ", ".join(f"“{label}”" for label in labels)
