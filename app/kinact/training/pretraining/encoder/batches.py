"""Batches for contrastive training: two performances of each of many real or synthetic classes."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from kinact.features.limbs import WINDOW_TICKS, compute_limb_features, sample_windows
from kinact.skeleton.standard import BONE_INDEX
from kinact.training.pretraining.encoder.clips import ARM, CLIP_SAMPLES, Clip, ClipPool
from kinact.training.pretraining.encoder.synthetic import (
    draw_workspace_centre,
    synthesize_arm_pair,
    synthesize_body_pair,
)
from kinact.training.pretraining.encoder.variation import vary_clips
from kinact.training.pretraining.kinematics import RIGHT_ARM
from kinact.training.pretraining.perturbation import HEAD, SHINS, THIGHS, TORSO
from kinact.utils.arrays import BoolArray, FloatArray

SEQUENCE_LENGTH = 14
_REAL_FRACTION, _UNLABELLED_FRACTION = 0.55, 0.06
_IDLE_PAIRS = 2
_ABORTED_PAIRS = 3  # real movements that turn back half way, as negatives of the whole ones
_CLASSES_PER_CENTRE = 4
_PARTNER_CANDIDATES = 3  # people interpret a prompt differently: the most similar of these is the partner
_SPEED_DEVIATION = 0.33  # of the logarithm
_MIN_CLASS_DISTANCE = 0.16  # RMS over a limb's bone directions; closer classes are no negatives
_ARM_ROWS = list(range(RIGHT_ARM.start, RIGHT_ARM.stop))
_BODY_ROWS = [TORSO, HEAD, BONE_INDEX["shoulders"], *THIGHS, *SHINS]

type _Pair = tuple[list[FloatArray], list[float]]  # two clips' poses, and their durations in ticks


class Batch(NamedTuple):
    """The input of one training step of one network.

    Parameters
    ----------
    features
        Shape (classes, 2, SEQUENCE_LENGTH, FEATURE_COUNT).
    is_ambiguous
        Shape (classes, classes): pairs of different classes that may be the same movement.
    """

    features: FloatArray
    is_ambiguous: BoolArray


def _abort_pair(pair: _Pair, rows: list[int]) -> _Pair:
    """Return the clips up to 45% of the displacement of the bones `rows`, followed by the same backwards."""
    clips = []
    for poses in pair[0]:
        distances = np.linalg.norm(poses[:, rows] - poses[0, rows], axis=2).sum(axis=1)
        turn = int(np.argmax(distances >= 0.45 * distances.max()))
        phases = np.linspace(0, np.pi, CLIP_SAMPLES)
        clip = sample_windows(poses, turn * np.sin(phases))[:, -1]
        clip[:, -1] *= np.cos(phases)[:, None]
        clips.append(clip)
    return clips, [0.7 * tick_count for tick_count in pair[1]]


class BatchSampler:
    """Draws batches of `class_count` classes for one network (`ARM` or `BODY`) from its `pool`."""

    def __init__(self, pool: ClipPool, network: int, class_count: int, rng: np.random.Generator) -> None:
        self._pool, self._is_arm, self._class_count, self._rng = pool, network == ARM, class_count, rng
        self._classes = [clips for clips in pool.classes.values() if len({c.subject for c in clips}) > 1]
        self._unlabelled = pool.unlabelled or [clip for clips in pool.classes.values() for clip in clips]
        # A class that uses the limb in only a few clips is drawn less often.
        sizes = np.minimum([len({clip.subject for clip in clips}) for clips in self._classes], 6) ** 2
        self._probabilities = sizes / max(sizes.sum(), 1)

    def draw_batch(self) -> Batch:
        """Draw the next batch."""
        rng, count = self._rng, self._class_count
        real_count = min(int(count * _REAL_FRACTION), len(self._classes))
        chosen = rng.choice(len(self._classes), real_count, False, self._probabilities) if real_count else ()
        pairs = [self._to_pair(self._draw_clips(self._pool.idle, 2)) for _ in range(_IDLE_PAIRS)]
        pairs += [self._derive_class(self._draw_real_pair(self._classes[index])) for index in chosen]
        rows = _ARM_ROWS if self._is_arm else _BODY_ROWS
        pairs += [_abort_pair(pair, rows) for pair in pairs[_IDLE_PAIRS:][:_ABORTED_PAIRS]]
        for clip in self._draw_clips(self._unlabelled, int(count * _UNLABELLED_FRACTION)):
            pairs.append(self._to_pair([clip, clip]))
        for index in range(count - len(pairs)):
            if index % _CLASSES_PER_CENTRE == 0:
                centre = draw_workspace_centre(rng)
            bodies = [clip.poses for clip in self._draw_clips(self._pool.idle, 2)]
            poses, ticks = (
                synthesize_arm_pair(centre, bodies, rng)
                if self._is_arm
                else synthesize_body_pair(bodies, rng)
            )
            pairs.append((poses, [ticks, ticks]))

        clips = np.array([poses for poses, _ in pairs], np.float32)
        paths = clips[:, :, ::4, rows].mean(axis=1).reshape(count, -1)
        distances = np.linalg.norm(paths[:, None] - paths, axis=2) / np.sqrt(paths.shape[1] / 3)
        is_ambiguous = distances < _MIN_CLASS_DISTANCE * (1 if self._is_arm else 0.4)
        is_ambiguous[:_IDLE_PAIRS, :_IDLE_PAIRS] = True
        np.fill_diagonal(is_ambiguous, False)
        varied = vary_clips(clips.reshape(-1, *clips.shape[2:]), self._is_arm, rng)
        windows = self._sample_windows(varied, np.ravel([ticks for _, ticks in pairs]), rows)
        features = compute_limb_features(windows)[1 if self._is_arm else 2]
        return Batch(features.reshape(count, 2, SEQUENCE_LENGTH, -1), is_ambiguous)

    def _draw_clips(self, clips: list[Clip], count: int) -> list[Clip]:
        return [clips[index] for index in self._rng.integers(len(clips), size=count)]

    def _to_pair(self, clips: list[Clip]) -> _Pair:
        return [clip.poses for clip in clips], [clip.tick_count for clip in clips]

    def _draw_real_pair(self, clips: list[Clip]) -> _Pair:
        anchor = clips[self._rng.integers(len(clips))]
        others = [clip for clip in clips if clip.subject != anchor.subject]
        # The trunk and legs have each clip's mirror image in the same class, which doubles the candidates.
        candidates = self._draw_clips(others, _PARTNER_CANDIDATES * (1 if self._is_arm else 2))
        return self._to_pair([anchor, min(candidates, key=lambda c: np.abs(c.path - anchor.path).sum())])

    def _derive_class(self, pair: _Pair) -> _Pair:
        """At random, turn a real class into a new one by changing both of its clips in the same way."""
        rng, poses = self._rng, np.array(pair[0])
        if rng.random() < 0.25:
            poses = poses[:, ::-1]
            poses[:, :, -1] *= -1
        if self._is_arm and rng.random() < 0.35:
            rotation = Rotation.from_rotvec(rng.normal(0, (0.3, 0.55, 0.3))).as_matrix()
            poses[:, :, RIGHT_ARM] = poses[:, :, RIGHT_ARM] @ rotation
        return list(poses), pair[1]

    def _sample_windows(self, clips: FloatArray, tick_counts: FloatArray, rows: list[int]) -> FloatArray:
        """Sample each clip at a random speed, at positions spaced evenly in time plus path length."""
        rng, count = self._rng, len(clips)
        lengths = np.linalg.norm(
            (clips[:, 2:, rows] - clips[:, :-2, rows]).reshape(count, CLIP_SAMPLES - 2, -1), axis=2
        )
        lengths = np.pad(lengths / lengths.mean(axis=1, keepdims=True) + 1, ((0, 0), (1, 0)), mode="edge")
        progress = np.pad(lengths.cumsum(axis=1), ((0, 0), (1, 0))) / lengths.sum(axis=1, keepdims=True)
        targets = np.linspace(
            rng.uniform(0.03, 0.15, count), rng.uniform(0.88, 1, count), SEQUENCE_LENGTH, axis=1
        )
        positions = np.array(
            [np.interp(t, p, np.arange(CLIP_SAMPLES)) for t, p in zip(targets, progress, strict=True)]
        )
        speeds = np.exp(rng.normal(0, _SPEED_DEVIATION, count))
        lags = (speeds * (CLIP_SAMPLES - 1) / tick_counts)[:, None, None] * np.arange(1 - WINDOW_TICKS, 1)
        times = np.clip(positions[..., None] + lags, 0, CLIP_SAMPLES - 1.001)
        before = times.astype(np.intp) + CLIP_SAMPLES * np.arange(count)[:, None, None]
        clips[:, :, -1] *= speeds[:, None, None]
        flat = clips.reshape(-1, *clips.shape[2:])
        windows = flat[before]
        windows += (flat[before + 1] - windows) * (times % 1).astype(np.float32)[..., None, None]
        return np.asarray(windows.reshape(-1, *windows.shape[2:]))
