"""Building a gesture's templates: a few typical takes, each averaged with the takes that resemble it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinact.features.limbs import POSE_ROWS, WINDOW_TICKS, sample_windows
from kinact.features.posture import (
    NEUTRAL_POSTURE,
    compute_limb_distances,
    compute_limb_extents,
    compute_postures,
)
from kinact.recognition.matching.encoder import Encoder
from kinact.recognition.matching.stroke import compute_reach
from kinact.recognition.matching.templates import TaughtGesture, Template
from kinact.skeleton.standard import REST_DIRECTIONS
from kinact.training.segmentation import HOLD_COMMIT_TICKS
from kinact.training.takes import Take, is_action_point
from kinact.utils.arrays import FloatArray

MAX_TEMPLATES = 6  # per side
_MAX_MEDOID_CANDIDATES = 40
_SAMPLE_COUNT = 20
_MIN_STATES, _TICKS_PER_STATE = 5, 1.5
_SPEEDS = (0.6, 1.0, 1.6)  # a take's embedding is the mean over these paces
_MIN_COVERAGE_GAIN = 0.01  # mean cost that a further template must save
_SINGLE_TAKE_COST = 0.12
_BLEND_TEMPERATURE = 0.2
_ATTENTION_TEMPERATURE, _ATTENTION_WIDTH = 0.1, 0.15
_IDLE_ARM_WEIGHT = 0.25
_REST_STATE_WEIGHT = 0.3
_ENTRY_STATE_WEIGHT = 0.12
_BODY_GAIN = 1.6
_CONSISTENCY_POWER = 2.0
_BODY_NOISE_METRES = 0.12
_MIN_RECURRENCE, _MIN_CYCLE_DIP = 0.8, 0.15  # cosines
_MIN_RECURRENT_TICKS, _MIN_RECURRENT_FRACTION, _COMMIT_RECURRENT_TICKS = 6, 0.25, 10


class EmbeddedTake(NamedTuple):
    """A take's stroke, sampled evenly in time plus change of embedding.

    Parameters
    ----------
    embeddings
        Unit vectors, shape (samples, limbs, size).
    progress
        Shape (samples,): the fraction of the whole performance at each sample.
    limb_weights
        Shape (limbs,), summing to 1.
    extents, reach, stroke_ticks, return_ticks, is_hold, is_cyclic
        As in `Template`.
    commit
        The segment's commit tick, or an earlier one if the movement is cyclic.
    """

    embeddings: FloatArray
    progress: FloatArray
    limb_weights: FloatArray
    extents: FloatArray
    reach: FloatArray
    stroke_ticks: int
    return_ticks: int
    is_hold: bool
    is_cyclic: bool
    commit: int


def embed_take(take: Take, encoder: Encoder) -> EmbeddedTake:
    """Embed the stroke of `take` with `encoder`."""
    start, commit, end, hold_start, hold_end = take.segment
    ticks = np.arange(start, commit + 1.0)
    windows = np.concatenate([sample_windows(take.poses, ticks, speed) for speed in _SPEEDS])
    embeddings = encoder.embed_windows(windows).reshape(len(_SPEEDS), len(ticks), 3, -1).mean(axis=0)
    postures = compute_postures(take.poses[start : commit + 1])
    extents = compute_limb_extents(postures)
    limb_weights = _compute_limb_weights(postures, extents)
    # An action point marks one event, so the cycles before it are all part of the stroke.
    may_cycle = hold_start is None and not is_action_point(take.span)
    cycle_end = _find_second_cycle_end(embeddings, limb_weights) if may_cycle else None
    return_ticks = end - (commit if hold_end is None else hold_end)
    if cycle_end is not None:
        commit, ticks, embeddings = start + cycle_end, ticks[: cycle_end + 1], embeddings[: cycle_end + 1]
        extents = compute_limb_extents(postures[: cycle_end + 1])
    changes = np.linalg.norm(np.diff(embeddings, axis=0), axis=2) @ limb_weights
    lengths = np.concatenate(([0], (changes + 0.5 * changes.mean() + 1e-3).cumsum()))
    positions = np.interp(np.linspace(0.03, 1, _SAMPLE_COUNT) * lengths[-1], lengths, np.arange(len(ticks)))
    duration = end - start if hold_start is None else commit - start
    return EmbeddedTake(
        _normalize(_interpolate(embeddings, positions)),
        positions / duration,
        limb_weights,
        extents,
        compute_reach(postures, limb_weights),
        commit - start + 1,
        return_ticks,
        hold_start is not None,
        cycle_end is not None,
        commit,
    )


def _find_second_cycle_end(embeddings: FloatArray, limb_weights: FloatArray) -> int | None:
    """Return the tick by which a stroke has clearly begun to repeat itself, if it does so to its end."""
    unit = _normalize(embeddings)
    similarities = (unit * limb_weights[:, None]).reshape(len(unit), -1) @ unit.reshape(len(unit), -1).T
    # For each tick, the lowest similarity to the ticks since each earlier one.
    dips = np.minimum.accumulate(np.where(np.tri(len(unit), dtype=bool), similarities, 1)[:, ::-1], axis=1)[
        :, ::-1
    ]
    is_recurrence = (
        np.tri(len(unit), k=-4, dtype=bool)
        & (similarities > _MIN_RECURRENCE)
        & (similarities - dips > _MIN_CYCLE_DIP)
    ).any(axis=1)
    counts = is_recurrence.cumsum()
    if counts[-1] < max(_MIN_RECURRENT_TICKS, _MIN_RECURRENT_FRACTION * len(unit)):
        return None
    last_novel = np.flatnonzero(np.convolve(~is_recurrence, np.ones(8))[: len(unit) - 6] == 8)
    return int(max(np.argmax(counts >= min(counts[-1], _COMMIT_RECURRENT_TICKS)), *last_novel[-1:], 0))


def _compute_limb_weights(postures: FloatArray, extents: FloatArray) -> FloatArray:
    """Weight the limbs by their movement. Still legs get none, so that sitting changes nothing."""
    offsets = compute_limb_distances(postures, NEUTRAL_POSTURE).mean(axis=0)
    is_static = extents.max() < 2 * _BODY_NOISE_METRES
    activities = np.maximum(extents, 0.5 * (offsets - 0.2))
    body_size = max(extents[2], offsets[2] - 0.3 if is_static and offsets[:2].max() < 0.45 else 0)
    activities[2] = _BODY_GAIN * max(body_size - min(_BODY_NOISE_METRES, 0.4 * activities[:2].max()), 0)
    weights = activities / max(activities.max(), 1e-6)
    weights[2] = np.interp(weights[2], (0.2, 1), (0, 1))
    weights[:2] = np.maximum(weights[:2] * (1 - 0.5 * weights[2]), _IDLE_ARM_WEIGHT * (1 - 0.6 * weights[2]))
    return np.asarray(weights / weights.sum(), np.float32)


def _interpolate(values: FloatArray, positions: FloatArray) -> FloatArray:
    weights = np.maximum(1 - np.abs(positions[:, None] - np.arange(len(values))), 0)
    return np.tensordot(weights.astype(np.float32), values, axes=1)


def _normalize(vectors: FloatArray) -> FloatArray:
    unit: FloatArray = vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-12)[..., None]
    return unit


def _align_takes(medoid: EmbeddedTake, embeddings: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Softly align takes' `embeddings` to `medoid`: the weights (takes, samples, samples), and the costs."""
    weighted = (medoid.embeddings * medoid.limb_weights[:, None]).reshape(_SAMPLE_COUNT, -1)
    similarities = weighted @ embeddings.reshape(len(embeddings), _SAMPLE_COUNT, -1).mT
    fractions = np.linspace(0, 1, _SAMPLE_COUNT, dtype=np.float32)
    prior = -0.5 * ((fractions[:, None] - fractions) / _ATTENTION_WIDTH) ** 2
    attention = np.exp(similarities / _ATTENTION_TEMPERATURE + prior)
    attention /= attention.sum(axis=2, keepdims=True)
    return attention, 1 - np.vecdot(attention, similarities).mean(axis=1)


def build_gesture(
    label: str, takes: Sequence[EmbeddedTake], encoder: Encoder, side_count: int = 1
) -> TaughtGesture:
    """Build the templates of one gesture.

    Parameters
    ----------
    label
        Name of the gesture.
    takes
        One or more. With two sides, the second half holds the mirror images of the first.
    encoder
        The encoder that embedded them.
    side_count
        2 if the gesture may be made with either side, else 1.
    """
    embeddings = np.array([take.embeddings for take in takes])
    take_count = len(takes) // side_count
    own_candidates = np.unique(np.linspace(0, take_count - 1, _MAX_MEDOID_CANDIDATES).round().astype(int))
    candidates = own_candidates[:, None] + take_count * np.arange(side_count)
    costs = np.array([[_align_takes(takes[index], embeddings)[1] for index in sides] for sides in candidates])
    nearest_side = costs.min(axis=1)

    chosen: list[int] = []
    coverage = np.full(len(takes), 2.0)
    while len(chosen) < MAX_TEMPLATES:
        gains = np.maximum(coverage - nearest_side, 0).mean(axis=1)
        if chosen and gains.max() < _MIN_COVERAGE_GAIN / np.sqrt(max(take_count / 12, 1)):
            break
        chosen.append(int(gains.argmax()))
        coverage = np.minimum(coverage, nearest_side[chosen[-1]])

    rest_pose = np.vstack((REST_DIRECTIONS, np.zeros(3))).astype(np.float32)
    rest = encoder.embed_windows(np.broadcast_to(rest_pose, (1, WINDOW_TICKS, POSE_ROWS, 3)))[0]
    templates = tuple(_blend_takes(takes, embeddings, index, rest) for index in candidates[chosen].flat)
    other_costs = np.sort(costs[..., :take_count].min(axis=1), axis=1)[:, 1 : 2 + take_count // 4]
    typical_cost = float(np.clip(other_costs.mean(), 0, 0.6)) if take_count > 1 else _SINGLE_TAKE_COST
    return TaughtGesture(label, templates, take_count, typical_cost)


def _blend_takes(
    takes: Sequence[EmbeddedTake], embeddings: FloatArray, medoid_index: int, rest: FloatArray
) -> Template:
    """Return the template of one medoid. `rest` is the embedding of a body that stands still."""
    attention, costs = _align_takes(takes[medoid_index], embeddings)
    costs[medoid_index] = np.partition(costs, min(1, len(costs) - 1))[min(1, len(costs) - 1)].clip(max=0.2)
    shares = np.exp(-costs / _BLEND_TEMPERATURE)
    shares /= shares.sum()
    attention[medoid_index] = np.eye(_SAMPLE_COUNT)
    mean = np.tensordot(attention * shares[:, None, None], embeddings, axes=((0, 2), (0, 1)))
    limb_weights, extents, reach, stroke_ticks, return_ticks, hold_share, cyclic_share = (
        np.tensordot(shares, np.array(values), axes=1)
        for values in zip(*(take[2:-1] for take in takes), strict=True)
    )
    limb_weights[2] *= limb_weights[2] > 0.08
    progress = shares @ np.vecdot(attention, np.array([take.progress for take in takes])[:, None])
    state_count = int(np.clip(round(float(stroke_ticks) / _TICKS_PER_STATE), _MIN_STATES, _SAMPLE_COUNT))
    positions = np.linspace(0, _SAMPLE_COUNT - 1, state_count)
    mean = _interpolate(mean, positions)
    directions = _normalize(mean)
    # A state counts less where the takes disagree, and where it resembles standing still.
    distinctness = np.clip(1 - np.vecdot(directions, rest), 0, 1) @ limb_weights
    state_weights = _REST_STATE_WEIGHT + distinctness / max(distinctness.max(), 0.1)
    if hold_share >= 0.5:  # people reach the same pose along different paths
        entry_fraction = max(1 - HOLD_COMMIT_TICKS / float(stroke_ticks), 0.1)
        state_weights *= np.interp(
            positions / positions[-1], (0.6 * entry_fraction, entry_fraction), (_ENTRY_STATE_WEIGHT, 1)
        )
    weights = np.vecdot(mean, directions) ** _CONSISTENCY_POWER * limb_weights * state_weights[:, None]
    return Template(
        (directions * (weights / weights.sum())[..., None]).astype(np.float32),
        np.maximum.accumulate(_interpolate(progress, positions)).clip(0, 1).astype(np.float32),
        extents.astype(np.float32),
        reach.astype(np.float32),
        float(stroke_ticks),
        float(return_ticks),
        bool(hold_share >= 0.5),
        bool(cyclic_share >= 0.3 and hold_share < 0.5),
    )
