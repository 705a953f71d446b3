"""A perceptron that learns which phase of which gesture each tick is in.

A gesture's score is the probability that its action point has just passed, so it fires without waiting
for a peak. It needs hundreds of action points, and is then more accurate and punctual than templates.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import batched, count
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.neural_network import MLPClassifier

from kinact.features.streaming.stream import compute_track_features
from kinact.features.streaming.window import FeatureSettings
from kinact.recognition.network import Layer, Network, WindowNetworks
from kinact.recognition.spotter import Gesture
from kinact.skeleton import Recording, Span
from kinact.training.perceptron.augmentation import augment_recording, seat_performer
from kinact.training.perceptron.distractors import (
    add_tracking_faults,
    append_reversed_clip,
    freeze_one_arm,
    freeze_pose,
    synthesize_sit_to_stand,
)
from kinact.utils.arrays import FloatArray, IntArray
from kinact.utils.console import ProgressCallback

# A one-body recording and its gestures. One without any is background.
type Example = tuple[Recording, tuple[Span, ...]]

_PHASE_EDGE_SECONDS = np.array((-0.7, -0.35, -0.1, 0.1, 0.35, 0.7, 1.2))  # from the action point
_PHASE_WEIGHTS = (0.0, 0.0, 0.6, 1.0, 1.0, 0.4)  # in a gesture's score
_PHASE_COUNT = len(_PHASE_WEIGHTS)
_LABEL_JITTER_SECONDS = 0.05  # action points are marked only roughly; this makes the targets soft
_MAX_VARIANTS = 10  # of each recording
_TICK_FRACTION = 0.25  # neighbouring ticks are nearly alike, so more variants beat more ticks
_MIRROR_PROBABILITY, _SEATED_PROBABILITY, _ONE_ARM_PROBABILITY = 0.35, 0.15, 0.15
_SECONDS_PER_DISTRACTOR = 100
_EXAMPLES_PER_JOB = 32
_HIDDEN_SIZES = (256, 128)
_MAX_EPOCHS = 24  # each over one variant of every recording
_CHUNKS_PER_EPOCH = 4
_DROPOUT, _WEIGHT_DECAY, _BATCH_SIZE = 0.2, 0.03, 512
_THRESHOLD, _MAX_THRESHOLD, _RELEASE_FRACTION = 0.53, 0.99, 0.4


class _Samples(NamedTuple):
    features: FloatArray  # (samples, size), float16
    classes: IntArray  # 0 for no gesture, else 1 + gesture * phases + phase


def train_phase_network(
    examples: Sequence[Example],
    weights: Mapping[str, float],
    either_side: Collection[str],
    progress: ProgressCallback,
) -> WindowNetworks:
    """Train the perceptron.

    Parameters
    ----------
    examples
        The recordings. The gestures to learn are labelled with action points; others count as background.
    weights
        For each gesture to learn, a value above 0 and at most 1. The training effort is proportional to
        the largest, and each gesture's threshold falls from `_MAX_THRESHOLD` as its own rises.
    either_side
        The labels whose mirror image is the same gesture.
    progress
        Called after each variant and each epoch. It may raise to cancel.
    """
    labels, effort = tuple(weights), max(weights.values())
    variant_count, epoch_count = math.ceil(_MAX_VARIANTS * effort), math.ceil(_MAX_EPOCHS * effort)
    steps = count(1)

    def report_step() -> None:
        progress(next(steps), variant_count + epoch_count)

    variants = []
    for samples in _iter_variants(examples, labels, either_side, variant_count):
        variants.append(samples)
        report_step()
    layers = _fit_layers(variants, len(labels), epoch_count, report_step)
    gestures = tuple(
        Gesture(label, _MAX_THRESHOLD + weight * (_THRESHOLD - _MAX_THRESHOLD), _RELEASE_FRACTION)
        for label, weight in weights.items()
    )
    return WindowNetworks(FeatureSettings(), (Network(gestures, layers),))


def _iter_variants(
    examples: Sequence[Example], labels: Sequence[str], either_side: Collection[str], variant_count: int
) -> Iterator[_Samples]:
    starts = range(0, len(examples), _EXAMPLES_PER_JOB)
    jobs = Parallel(n_jobs=-1 if len(starts) > 1 else 1, return_as="generator", max_nbytes=None)(
        delayed(_draw_samples)(
            examples[start : start + _EXAMPLES_PER_JOB], (variant, start), labels, either_side
        )
        for variant in range(variant_count)
        for start in starts
    )
    return map(_concatenate_samples, batched(jobs, len(starts), strict=True))


def _concatenate_samples(parts: Sequence[_Samples]) -> _Samples:
    return _Samples(np.concatenate([p.features for p in parts]), np.concatenate([p.classes for p in parts]))


def _draw_samples(
    examples: Sequence[Example], seed: tuple[int, int], labels: Sequence[str], either_side: Collection[str]
) -> _Samples:
    rng = np.random.default_rng(seed)
    parts = []
    for track, spans in examples:
        if rng.random() < _MIRROR_PROBABILITY and all(span.label in either_side for span in spans):
            track = track.mirrored()
        if rng.random() < _SEATED_PROBABILITY:
            track = seat_performer(track, rng)
        points = tuple(span for span in spans if span.label in labels)
        performance = track if spans else append_reversed_clip(track, rng)
        for example in ((performance, points), *_iter_distractors(track, bool(points), rng)):
            varied, varied_points = augment_recording(*example, rng)
            times, features = compute_track_features(
                varied, FeatureSettings(), lambda times: rng.random(len(times)) < _TICK_FRACTION
            )
            times += rng.normal(0, _LABEL_JITTER_SECONDS, len(times))
            parts.append(_Samples(features.astype(np.float16), _assign_phases(times, varied_points, labels)))
    return _concatenate_samples(parts)


def _iter_distractors(track: Recording, has_gestures: bool, rng: np.random.Generator) -> Iterator[Example]:
    if rng.random() < track.duration / _SECONDS_PER_DISTRACTOR:
        yield freeze_pose(track, int(rng.integers(len(track.positions)))), ()
    if rng.random() < track.duration / _SECONDS_PER_DISTRACTOR:
        # Recordings of gestures begin at rest.
        yield add_tracking_faults(freeze_pose(track, 0) if has_gestures else track, rng), ()
    if has_gestures:
        if rng.random() < _ONE_ARM_PROBABILITY and (one_armed := freeze_one_arm(track, rng)):
            yield one_armed, ()
        yield from ((rising, ()) for rising in synthesize_sit_to_stand(track, rng))


def _assign_phases(times: FloatArray, points: Sequence[Span], labels: Sequence[str]) -> IntArray:
    """Return each tick's class: its phase of the nearest action point."""
    if not points:
        return np.zeros(len(times), np.intp)
    point_times = np.array([span.start for span in points])
    nearest = np.abs(times[:, None] - _PHASE_EDGE_SECONDS.mean() - point_times).argmin(axis=1)
    phases = _PHASE_EDGE_SECONDS.searchsorted(times - point_times[nearest]) - 1
    gestures = np.array([labels.index(span.label) for span in points])[nearest]
    return np.where((phases >= 0) & (phases < _PHASE_COUNT), 1 + gestures * _PHASE_COUNT + phases, 0)


def _fit_layers(
    variants: Sequence[_Samples],
    label_count: int,
    epoch_count: int,
    report_epoch: Callable[[], None],
) -> tuple[Layer, ...]:
    rng = np.random.default_rng(0)
    mean = variants[0].features.mean(axis=0, dtype=np.float32)
    scale = variants[0].features.std(axis=0, dtype=np.float32)
    scale += 0.3 * np.median(scale)  # otherwise features that hardly vary would be all noise
    classes = np.arange(1 + label_count * _PHASE_COUNT)
    perceptron = MLPClassifier(_HIDDEN_SIZES, alpha=_WEIGHT_DECAY, random_state=0)
    snapshots: list[list[FloatArray]] = []  # the mean of the later weights generalises better than the last
    for epoch in range(epoch_count):
        samples = variants[epoch % len(variants)]
        for rows in np.array_split(rng.permutation(len(samples.classes)), _CHUNKS_PER_EPOCH):
            inputs = samples.features[rows] - mean
            inputs /= scale * np.float32(1 - _DROPOUT)
            inputs *= rng.random(inputs.shape, np.float32) >= _DROPOUT
            perceptron.set_params(batch_size=min(_BATCH_SIZE, len(rows)))
            perceptron.partial_fit(inputs, samples.classes[rows], classes=classes)
            if epoch >= epoch_count // 2:
                snapshots.append([array.copy() for array in (*perceptron.coefs_, *perceptron.intercepts_)])
        report_epoch()

    averages = [np.mean(arrays, axis=0) for arrays in zip(*snapshots, strict=True)]
    weights, biases = averages[: len(averages) // 2], averages[len(averages) // 2 :]
    weights[0] = weights[0] / scale[:, None]
    biases[0] = biases[0] - mean @ weights[0]
    activations = ["relu"] * len(_HIDDEN_SIZES) + ["softmax"]
    readout = np.vstack((np.zeros(label_count), np.kron(np.eye(label_count), np.c_[list(_PHASE_WEIGHTS)])))
    return (
        *map(Layer.from_arrays, activations, weights, biases, strict=True),
        Layer.from_arrays("linear", readout, np.zeros(label_count)),
    )
