"""Training batches: random splices of clips, varied in pace, posture and sensor, with per-tick targets."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kinact.recognition.convolution import HEADING_LAGS, INPUT_SIZE, OUTPUTS_PER_GESTURE, compute_inputs
from kinact.training.pretraining.kinematics import compute_wrists
from kinact.training.pretraining.perturbation import THIGHS, TORSO
from kinact.training.pretraining.shipped.clips import Ambiguity, Clip, Mark
from kinact.training.pretraining.shipped.controls_labels import count_lead_in_ticks
from kinact.training.pretraining.shipped.recipes import Recipe
from kinact.training.pretraining.shipped.synthesis import synthesize_clip
from kinact.training.pretraining.shipped.variation import vary_clip, vary_sequences
from kinact.utils.arrays import FloatArray

SEQUENCE_TICKS = 160
_SCORE, _ACTIVITY, _PROGRESS = range(OUTPUTS_PER_GESTURE)
_FIRING_TICKS, _SUSTAIN_TICKS, _DECAY_TICKS = 7, 20, 5
_REST_TICKS = 14
_MAX_REPLAYS, _REPLAY_QUEUE_LENGTH = 3, 400
_PACE_DEVIATION = 0.2  # of the logarithm
_TICKS = np.arange(SEQUENCE_TICKS)
_HEADING_ROWS = np.maximum(_TICKS[:, None] - HEADING_LAGS, 0)


class Batch(NamedTuple):
    """The data of one optimiser step, float32.

    Parameters
    ----------
    inputs
        Shape (sequences, ticks, INPUT_SIZE).
    targets, weights
        The expected outputs, and their weights in the loss; shape (sequences, ticks, 3, gestures).
    """

    inputs: FloatArray
    targets: FloatArray
    weights: FloatArray


class BatchSampler:
    """Draws batches from labelled clips.

    Parameters
    ----------
    clips
        Recorded clips, labelled by `recipe`.
    recipe
        The model's labels and sampling weights.
    rng
        The source of randomness.
    """

    def __init__(self, clips: Sequence[Clip], recipe: Recipe, rng: np.random.Generator) -> None:
        self._recipe, self._rng = recipe, rng
        self._label_indices = {label: index for index, label in enumerate(recipe.labels)}
        self._label_indices |= {a: self._label_indices[b] for a, b in recipe.ambiguity_aliases.items()}
        self._mirrored_labels = set(recipe.labels) - set(recipe.one_sided_labels)
        self._pools: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            if clip.marks:
                self._pools[f"{clip.dataset}/*"].append(clip)
            else:  # in proportion to its length
                self._pools[clip.dataset] += [clip] * (1 + len(clip.poses) // recipe.excerpt_ticks[1])
            for label in dict.fromkeys(mark.label for mark in clip.marks):
                self._pools[f"{clip.dataset}/{label}"].append(clip)
        self._sources = [name for name in recipe.source_weights if name == "synthetic" or name in self._pools]
        self._cumulative_weights = np.cumsum([recipe.source_weights[name] for name in self._sources])
        self._last_draws: list[tuple[Clip, int]] = []  # with how often each has been replayed
        self._replay_queue: list[tuple[Clip, int]] = []
        self._resting_bodies = [
            excerpt for clip in clips if (excerpt := _find_rest(clip.poses, rng)) is not None
        ]

    def draw_batch(self, sequence_count: int) -> Batch:
        """Return `sequence_count` random sequences."""
        shape = (sequence_count, SEQUENCE_TICKS, OUTPUTS_PER_GESTURE, len(self._recipe.gestures))
        targets, weights = np.zeros(shape, np.float32), np.ones(shape, np.float32)
        weights[:, :, _PROGRESS] = 0
        self._last_draws = [self._draw_or_replay_sequence() for _ in range(sequence_count)]
        sequences = [sequence for sequence, _ in self._last_draws]
        poses = np.stack([sequence.poses for sequence in sequences])
        leg_labels = self._recipe.leg_labels
        uses_legs = np.array([any(mark.label in leg_labels for mark in each.marks) for each in sequences])
        vary_sequences(poses, uses_legs, self._rng)
        for index, sequence in enumerate(sequences):
            self._fill_targets(sequence, targets[index], weights[index])
        lagged_poses = poses.take(_HEADING_ROWS, axis=1).reshape(poses[:, :, 0, 0].size, -1)
        inputs = compute_inputs(poses.reshape(-1, *poses.shape[2:]), lagged_poses)
        return Batch(inputs.astype(np.float32).reshape(sequence_count, -1, INPUT_SIZE), targets, weights)

    def report_losses(self, losses: FloatArray) -> None:
        """Queue the harder half of the last batch for replay, given each sequence's loss in `losses`."""
        for index in np.argsort(losses)[len(losses) // 2 :].tolist():
            sequence, replay_count = self._last_draws[index]
            if replay_count < _MAX_REPLAYS:
                self._replay_queue.append((sequence, replay_count + 1))

    def _draw_or_replay_sequence(self) -> tuple[Clip, int]:
        if len(self._replay_queue) > _REPLAY_QUEUE_LENGTH:
            return self._replay_queue.pop(self._rng.integers(len(self._replay_queue)))
        return self._draw_sequence(), 0

    def _draw_clip(self) -> Clip:
        rng = self._rng
        position = rng.uniform(0, self._cumulative_weights[-1])
        source = self._sources[self._cumulative_weights.searchsorted(position)]
        resting_body = self._resting_bodies[rng.integers(len(self._resting_bodies))]
        if source == "synthetic":
            clip = self._recipe.relabel_synthetic(synthesize_clip(resting_body, rng))
        else:
            clip = self._pools[source][rng.integers(len(self._pools[source]))]
        if rng.random() < 0.5:
            clip = clip.mirror(self._mirrored_labels)
        return clip

    def _draw_sequence(self) -> Clip:
        """Splice excerpts of clips, with a short transition between each and the next."""
        rng = self._rng
        parts: list[FloatArray] = []
        marks: list[Mark] = []
        ambiguities: list[Ambiguity] = []
        length = 0
        while length < SEQUENCE_TICKS:
            excerpt = self._cut_excerpt(self._draw_clip(), is_first=not parts)
            excerpt = vary_clip(excerpt, self._resting_bodies, self._recipe.leg_labels, rng)
            if parts:
                parts.append(_interpolate_transition(parts[-1][-1], excerpt.poses[0], rng))
                length += len(parts[-1])
            marks += [
                Mark(label, a + length, b + length, c + length, s) for label, a, b, c, s in excerpt.marks
            ]
            ambiguities += [Ambiguity(label, a + length, b + length) for label, a, b in excerpt.ambiguities]
            parts.append(excerpt.poses)
            length += len(excerpt.poses)
        marks = [mark for mark in marks if mark.start < SEQUENCE_TICKS]
        return Clip(np.concatenate(parts)[:SEQUENCE_TICKS], tuple(marks), tuple(ambiguities))

    def _cut_excerpt(self, clip: Clip, *, is_first: bool) -> Clip:
        """Return part of `clip` at a random pace. Only a sequence's first excerpt may start mid-gesture."""
        first, last = self._choose_range(clip, is_first)
        positions = self._draw_positions(clip, first, last)
        before = np.minimum(positions.astype(np.intp), len(clip.poses) - 2)
        fractions = (positions - before).astype(np.float32)[:, None, None]
        poses = clip.poses[before] * (1 - fractions) + clip.poses[before + 1] * fractions
        poses[1:, -1] *= np.diff(positions)[:, None]
        poses[0, -1] = 0

        # Ticks outside the excerpt continue at the original pace.
        source_ticks = np.concatenate(([first - 1000], positions, [last + 1000]))
        ticks = np.concatenate(([-1000], np.arange(len(poses)), [len(poses) + 1000]))
        marks, ambiguities = [], []
        for mark in clip.marks:
            if mark.end > first and mark.start < last:
                start, point, end = np.interp(mark[1:4], source_ticks, ticks).tolist()
                is_whole = mark.start > first - 0.25 * (mark.action_point - mark.start) or (
                    first < 1 and not is_first
                )
                if is_whole and point < len(poses) + 2:
                    marks.append(Mark(mark.label, start, point, min(end, len(poses) + 4), mark.slack))
                elif not is_first or point > 3:  # a pose in which a body arrives is background
                    ambiguities.append(Ambiguity(mark.label, start, min(end, len(poses)) + 15))
        for label, *limits in clip.ambiguities:
            if limits[1] > first and limits[0] < last:
                start, end = np.interp(limits, source_ticks, ticks).tolist()
                ambiguities.append(Ambiguity(label, max(start, -5), min(end, len(poses) + 10)))
        return replace(clip, poses=poses, marks=tuple(marks), ambiguities=tuple(ambiguities))

    def _choose_range(self, clip: Clip, is_first: bool) -> tuple[float, float]:
        rng, last = self._rng, len(clip.poses) - 1.0
        first = 0.0 if is_first and rng.random() < 0.5 else float(min(count_lead_in_ticks(clip), last - 5))
        tick_count = rng.uniform(*self._recipe.excerpt_ticks)
        if last - first <= self._recipe.excerpt_ticks[1]:
            return (rng.uniform(first, last - 5) if is_first and rng.random() < 0.25 else first), last
        if not clip.marks:
            first = rng.uniform(first, last - tick_count)
            return first, first + tick_count
        # From between two repetitions to between two later ones.
        first = max(first, clip.marks[rng.integers(len(clip.marks))].start - rng.uniform(2, 15))
        later_marks = [mark for mark in clip.marks if mark.action_point > first]
        ends = [mark.end for mark in later_marks if mark.end < first + tick_count] or [later_marks[0].end]
        return first, min(last, ends[-1] + rng.uniform(1, 10))

    def _draw_positions(self, clip: Clip, first: float, last: float) -> FloatArray:
        """Return the increasing source tick of each output tick, with pauses at held poses."""
        rng = self._rng
        # A jump lasts as long as gravity allows, and synthetic clips already vary in pace.
        is_fixed = not clip.dataset or any(mark.label == "jump" for mark in clip.marks)
        deviation = _PACE_DEVIATION * (0.5 if is_fixed else 1)
        knots = np.linspace(first, last, int((last - first) / 15) + 2)
        slowness = np.exp(deviation * (0.85 * rng.normal() + 0.55 * rng.normal(size=len(knots) - 1)))
        ticks = np.concatenate(([0], (slowness * (knots[1] - knots[0])).cumsum()))
        positions: FloatArray = np.interp(np.arange(max(ticks[-1], 2)), ticks, knots)
        for mark in clip.marks:
            if mark.label in self._recipe.holdable_labels and rng.random() < 0.08:
                index = int(positions.searchsorted(mark.action_point + 3))
                if 0 < index < len(positions) - 1:
                    hold = np.linspace(positions[index], positions[index + 1], rng.integers(10, 70))
                    positions = np.concatenate((positions[:index], hold, positions[index + 2 :]))
        return positions

    def _fill_targets(self, sequence: Clip, targets: FloatArray, weights: FloatArray) -> None:
        def select(start: float, stop: float) -> slice:
            return slice(max(round(start), 0), max(round(stop), 0))

        for label, start, end in sequence.ambiguities:
            if label in self._label_indices:
                weights[select(start, end), :, self._label_indices[label]] = 0
        for label, start, point, end, slack in sequence.marks:
            index = self._label_indices[label]
            stop, decay_stop = point + _FIRING_TICKS, point + _FIRING_TICKS + _DECAY_TICKS
            if label == "wave":
                stop, decay_stop = max(stop, end), max(stop, end) + 2 * _DECAY_TICKS
            elif label in self._recipe.sustained_labels:
                stop = max(stop, min(end, point + _SUSTAIN_TICKS))
                decay_stop = stop + 2 * _DECAY_TICKS
            elif label in self._recipe.rapid_labels:
                stop, decay_stop = point + 3, point + 5
            weights[select(point - slack, decay_stop), _SCORE, index] = 0
            weights[select(start - 3, max(end, stop) + _DECAY_TICKS), _ACTIVITY, index] = 0
            active = select(start + 0.25 * (point - start), min(max(end, stop), stop + 3))
            for output, ticks in ((_SCORE, select(point, stop)), (_ACTIVITY, active)):
                targets[ticks, output, index] = weights[ticks, output, index] = 1
            ticks = select(start, stop)
            targets[ticks, _PROGRESS, index] = np.clip((_TICKS[ticks] - start) / max(point - start, 1), 0, 1)
            weights[ticks, _PROGRESS, index] = 1


def _interpolate_transition(start: FloatArray, end: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Return poses from `start` to `end`, more slowly if they differ more, sometimes with a pause at each."""
    tick_count = int(3 + 7 * np.abs(end - start).max() * rng.uniform(0.8, 1.6))
    pauses = rng.integers(20, size=2) * (rng.random(2) < 0.2)
    phases = np.clip((np.arange(1, tick_count + pauses.sum()) - pauses[0]) / tick_count, 0, 1)
    poses: FloatArray = start + (phases**2 * (3 - 2 * phases)).astype(np.float32)[:, None, None] * (
        end - start
    )
    poses[:, -1] = 0
    return poses


def _find_rest(poses: FloatArray, rng: np.random.Generator) -> FloatArray | None:
    """Return a random excerpt in which the arms are down and the legs and trunk keep still, if any."""
    for start in rng.permutation(np.arange(0, len(poses) - _REST_TICKS, 4))[:12].tolist():
        excerpt = poses[start : start + _REST_TICKS]
        is_still = np.ptp(excerpt[:, [TORSO, *THIGHS]], axis=0).max() < 0.15
        wrists = compute_wrists(excerpt)
        is_down = wrists[:, :, 1].max() < -0.3 and np.ptp(wrists, axis=0).max() < 0.12
        if is_still and is_down and excerpt[0, TORSO, 1] > 0.85:
            return excerpt
    return None
