"""Negative examples for the perceptron, synthesised from real recordings."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kinact.features.clips.track import normalize_vectors
from kinact.skeleton import PARTS, Recording
from kinact.skeleton.layout import SIDES
from kinact.skeleton.standard import BONE_INDEX, get_bone_matrix, get_landmark_weights
from kinact.training.perceptron.augmentation import LEGS, compute_seated_positions

_STILL_SECONDS = 6.0
_FRAMES_PER_SECOND = 30
_FAULT_SECONDS = (0.03, 0.6)
_FAULT_INTERVAL_SECONDS = 1.5
_FAULT_METRES = 0.25
_PAUSE_SECONDS = (0.7, 2.0)
_MIN_WRIST_RANGE_METRES, _MAX_HEAD_RANGE_METRES = 0.35, 0.15
_BENT_COSINE, _STRAIGHT_COSINE, _MIN_BENT_FRACTION = 0.8, 0.9, 0.1
_STAND_UP_COUNT = 5  # from one recording
_STAND_UP_SECONDS = (1.8, 1.6)  # before and after the bend
_CHAIR_DROP_METRES = (0.2, 0.45)


def freeze_pose(track: Recording, row: int) -> Recording:
    """Return the pose at `row` of `track`, held. A pose held since arrival is not a gesture."""
    times = np.arange(0, _STILL_SECONDS, 1 / _FRAMES_PER_SECOND)
    rows = np.full(len(times), row)
    return Recording.from_rows(track.layout, times, track.positions[rows], states=track.states[rows])


def append_reversed_clip(track: Recording, rng: np.random.Generator) -> Recording:
    """Return `track` between pauses, followed by its reverse: sitting down becomes standing up.

    Published clips begin mid-movement, while a body that has just appeared cannot gesture yet.
    """
    times = track.row_times - track.row_times[0]
    rows = np.arange(len(times))[:: rng.choice((1, -1))]
    row_blocks = []
    for order in (rows, rows[::-1]):
        pause = np.full(round(rng.uniform(*_PAUSE_SECONDS) * _FRAMES_PER_SECOND), order[0])
        row_blocks += [pause, order]
    rows = np.concatenate(row_blocks)
    steps = np.abs(np.diff(times[rows], prepend=times[rows[0]]))
    new_times = np.cumsum(np.where(steps > 0, steps, 1 / _FRAMES_PER_SECOND))
    return Recording.from_rows(track.layout, new_times, track.positions[rows], states=track.states[rows])


def freeze_one_arm(track: Recording, rng: np.random.Generator) -> Recording | None:
    """Return the two-armed gesture `track` with one arm at rest, or None for any other gesture."""
    layout, positions = track.layout, track.positions.copy()
    landmarks = np.array([get_landmark_weights(layout, name) for name in ("Head", "WristLeft", "WristRight")])
    head, *wrists = np.ptp(np.percentile(landmarks @ positions, (3, 97), axis=0), axis=0)[:, 1]
    if head > _MAX_HEAD_RANGE_METRES or min(wrists) < max(_MIN_WRIST_RANGE_METRES, 0.85 * max(wrists)):
        return None
    shoulder, *arm = layout.parts[f"{rng.choice(SIDES).lower()} arm"]
    positions[:, arm] = positions[:, [shoulder]] + (positions[0, arm] - positions[0, shoulder])
    return replace(track, positions=positions)


def synthesize_sit_to_stand(track: Recording, rng: np.random.Generator) -> Iterator[Recording]:
    """Yield stand-ups from a chair, made from the parts of `track` in which it bows over straight legs.

    Both bend forward and straighten, and the published stand-ups are few and stiff.
    """
    if not all(joint in track.layout for joint in LEGS):
        return
    heights = normalize_vectors(get_bone_matrix(track.layout) @ track.positions)[..., 1]
    thighs = heights[:, [BONE_INDEX["left thigh"], BONE_INDEX["right thigh"]]].max(axis=1)
    bent = (heights[:, BONE_INDEX["torso"]] < _BENT_COSINE) & (thighs < -_STRAIGHT_COSINE)
    times = track.row_times
    for time in rng.choice(times[bent], _STAND_UP_COUNT) if bent.mean() > _MIN_BENT_FRACTION else ():
        clip = track.between(time - _STAND_UP_SECONDS[0], time + _STAND_UP_SECONDS[1])
        lift_off = min(time, _STAND_UP_SECONDS[0]) + rng.uniform(-0.3, 0.2)
        sitting = np.clip(1 - (clip.row_times - lift_off) / rng.uniform(0.5, 1.0), 0, 1)[:, None, None]
        # A tracker often draws the legs of somebody seated straighter than they are.
        leg_offsets = rng.uniform(0.1, 1) * (compute_seated_positions(clip, rng) - clip.positions)
        drop = np.array((0, rng.uniform(*_CHAIR_DROP_METRES), 0))
        yield replace(clip, positions=clip.positions + sitting * (leg_offsets - drop))


def add_tracking_faults(track: Recording, rng: np.random.Generator) -> Recording:
    """Return `track` with brief random displacements of its limbs, as under occlusion."""
    positions, times = track.positions.copy(), track.row_times
    for start in rng.uniform(0, track.duration, 1 + int(track.duration / _FAULT_INTERVAL_SECONDS)):
        rows = np.flatnonzero((times >= start) & (times < start + rng.uniform(*_FAULT_SECONDS)))
        parts = rng.choice(PARTS, rng.integers(1, len(PARTS)), replace=False)
        joints = [joint for part in parts for joint in track.layout.parts[part][rng.integers(2) :]]
        offsets = rng.normal(size=(rng.choice((1, len(rows))), len(joints), 3))
        positions[rows[:, None], joints] += offsets * rng.uniform(0, _FAULT_METRES)
    return replace(track, positions=positions)
