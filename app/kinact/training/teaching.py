"""Learning `TaughtGestures` from takes, reusing the work that earlier calls did for the same takes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, product, zip_longest
from weakref import WeakKeyDictionary

import numpy as np

from kinact.recognition.matching.component import TaughtGestures
from kinact.recognition.matching.confidence import EVIDENCE_NAMES
from kinact.recognition.matching.encoder import Encoder
from kinact.recognition.matching.templates import Aligner, TaughtGesture
from kinact.training.prototypes import EmbeddedTake, build_gesture, embed_take
from kinact.training.takes import Take, is_action_point
from kinact.training.verification import (
    VIEWS,
    NegativeSource,
    describe_distortions,
    describe_take,
    fit_verifier,
    mine_negatives,
    select_distortions,
)
from kinact.utils.arrays import FloatArray
from kinact.utils.console import ProgressCallback

# Fitted by `python -m tests.benchmarks.calibration`, on classes and subjects that its encoder had not seen.
CALIBRATION = frozendict(
    constant=-3.48,
    cost=-6.69,
    rival_advantage=-6.33,
    own_score=2.46,
    rival_score=-1.46,
    distorted_score=-0.14,
    partial_score=-0.6,
    background_score=-4.5,
    negative_lead=-9.0,
    shortfall=-0.91,
    reach_shortfall=-7.0,
    arm_excess=-0.25,
    body_excess=-1.26,
    pace=-0.58,
    log_duration=0.43,
    typical_cost=1.82,
    sequence_fraction=1.15,
    few_points=-2.7,
    few_takes=1.83,
    few_gestures=-0.39,
    repetition_similarity=2.0,
    repetition_shortfall=-12.0,
    repetition_overlap=-5.0,
)
_MAX_GESTURE_REFERENCES, _MAX_PARTIAL_NEGATIVES, _MAX_BACKGROUND_NEGATIVES = 1000, 150, 300
_TAKE_MARGIN_TICKS, _COMMIT_TOLERANCE = 3, 0.25  # a match that ends further from a take's commit is wrong
_MAX_DISTORTED_TAKES = 4
_MIN_HOLD_TICKS = 7
_CACHED_VERSIONS = 8  # of each gesture: the review builds one for each of its rounds


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """What a `Teacher` learns from.

    Parameters
    ----------
    labels
        The gestures, in the model's order.
    takes
        At least one of each gesture.
    background
        Pose sequences that are labelled as no gesture.
    unlabelled
        Pose sequences between the takes, which count as background too.
    either_side
        The labels whose mirror image is the same gesture.
    """

    labels: Sequence[str]
    takes: Sequence[Take]
    background: Sequence[FloatArray] = ()
    unlabelled: Sequence[FloatArray] = ()
    either_side: Collection[str] = ()

    def group_takes(self) -> dict[str, list[Take]]:
        """Return the takes of each label."""
        takes_by_label: dict[str, list[Take]] = {label: [] for label in self.labels}
        for take in self.takes:
            takes_by_label[take.label].append(take)
        return takes_by_label


@dataclass
class _TakeCache:
    embedded: dict[bool, EmbeddedTake] = field(default_factory=dict)  # by whether it is mirrored
    descriptors: dict[tuple[int, bool], FloatArray] = field(default_factory=dict)
    distortions: dict[bool, list[FloatArray]] = field(default_factory=dict)


class Teacher:
    """Fits taught gestures with `encoder`. The result depends only on the arguments of `fit_gestures`."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._take_caches: WeakKeyDictionary[Take, _TakeCache] = WeakKeyDictionary()
        self._gestures: dict[str, dict[tuple[int, tuple[Take, ...]], TaughtGesture]] = {}

    def fit_gestures(
        self, training_set: TrainingSet, progress: ProgressCallback | None = None
    ) -> TaughtGestures:
        """Learn the gestures of `training_set`. `progress` is called before each, and may raise to cancel."""
        labels, takes_by_label = training_set.labels, training_set.group_takes()
        self._gestures = {label: self._gestures.get(label, {}) for label in labels}
        max_references = max(_MAX_GESTURE_REFERENCES // len(labels), 2)
        gestures = []
        descriptors: list[list[FloatArray]] = []
        distortions: list[list[FloatArray]] = []
        for index, label in enumerate(labels):
            if progress:
                progress(index, len(labels))
            sides = (False, True) if label in training_set.either_side else (False,)
            own = takes_by_label[label]
            point_fraction = sum(is_action_point(take.span) for take in own) / len(own)
            sequence_fraction = sum(take.is_in_sequence for take in own) / len(own)
            gestures.append(
                replace(
                    self._get_gesture(label, own, sides),
                    sequence_fraction=sequence_fraction,
                    point_fraction=point_fraction,
                )
            )
            spaced = np.unique(np.linspace(0, len(own) - 1, max_references // len(sides)).round().astype(int))
            views = islice(product(range(len(VIEWS)), spaced, sides), max_references)
            descriptors.append([self._get_descriptor(own[take], view, side) for view, take, side in views])
            distorted_takes = own[:: -(-len(own) // min(max(max_references // 8, 1), _MAX_DISTORTED_TAKES))]
            distortions.append(
                [
                    row
                    for take in distorted_takes
                    for side in sides
                    for row in self._get_distortions(take, side)
                ]
            )
        descriptors.append(select_distortions(distortions, descriptors))
        aligner = Aligner([gesture.templates for gesture in gestures])
        takes_in_turn = filter(None, chain.from_iterable(zip_longest(*takes_by_label.values())))
        for sources, max_count in (
            (map(self._get_partial_source, takes_in_turn), _MAX_PARTIAL_NEGATIVES),
            (
                map(NegativeSource, (*training_set.background, *training_set.unlabelled)),
                _MAX_BACKGROUND_NEGATIVES,
            ),
        ):
            descriptors.append(mine_negatives(sources, self._encoder, aligner, max_count))
        calibration = np.array([CALIBRATION[name] for name in EVIDENCE_NAMES], np.float32)
        return TaughtGestures(
            self._encoder, tuple(gestures), fit_verifier(descriptors), calibration, _MIN_HOLD_TICKS
        )

    def _get_partial_source(self, take: Take) -> NegativeSource:
        """Return `take` as a source of the matches that end well before or after its commit point."""
        start, commit, end, _, hold_end = take.segment
        stroke_end, first = self._get_embedded(take, False).commit, max(start - _TAKE_MARGIN_TICKS, 0)
        margin = max(_TAKE_MARGIN_TICKS, int(_COMMIT_TOLERANCE * (stroke_end - start)))
        ignored = slice(max(stroke_end - margin - first, 0), (hold_end or commit) + margin + 1 - first)
        return NegativeSource(take.poses[first : end + 1], ignored)

    def _get_gesture(self, label: str, takes: list[Take], sides: tuple[bool, ...]) -> TaughtGesture:
        versions, key = self._gestures[label], (len(sides), tuple(takes))
        gesture = versions.pop(key, None) or build_gesture(
            label,
            [self._get_embedded(take, side) for side in sides for take in takes],
            self._encoder,
            len(sides),
        )
        versions[key] = gesture
        if len(versions) > _CACHED_VERSIONS:
            del versions[next(iter(versions))]
        return gesture

    def _get_embedded(self, take: Take, is_mirrored: bool) -> EmbeddedTake:
        cache = self._take_caches.setdefault(take, _TakeCache()).embedded
        if is_mirrored not in cache:
            cache[is_mirrored] = embed_take(
                take.create_mirror_image() if is_mirrored else take, self._encoder
            )
        return cache[is_mirrored]

    def _get_descriptor(self, take: Take, view_index: int, is_mirrored: bool) -> FloatArray:
        cache, key = self._take_caches.setdefault(take, _TakeCache()).descriptors, (view_index, is_mirrored)
        if key not in cache:
            cache[key] = describe_take(
                take.create_mirror_image() if is_mirrored else take,
                self._get_embedded(take, is_mirrored).commit,
                view_index,
            )
        return cache[key]

    def _get_distortions(self, take: Take, is_mirrored: bool) -> list[FloatArray]:
        cache = self._take_caches.setdefault(take, _TakeCache()).distortions
        if is_mirrored not in cache:
            commit = self._get_embedded(take, is_mirrored).commit
            cache[is_mirrored] = describe_distortions(
                take.create_mirror_image() if is_mirrored else take, commit
            )
        return cache[is_mirrored]
