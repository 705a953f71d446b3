"""Recordings of the simulated performer: movement sequences, idling, and several bodies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from kinact.errors import KinactError
from kinact.skeleton import KINECT_V2, Recording, Span
from kinact.sources.performer.kinematics import LIMB_PARAMETER_COUNT, compute_joint_positions
from kinact.sources.performer.motion import add_sensor_noise, generate_sway, interpolate_keyframes
from kinact.sources.performer.movements import (
    DEFAULT_MOVEMENTS,
    OTHER_MOVEMENTS,
    REST,
    SITTING,
    STEP_SECONDS,
    Movement,
    create_walk_keyframes,
)
from kinact.utils.arrays import FloatArray
from kinact.utils.names import normalize_keyword
lazy from kinact.sources.replay import Replay

PERFORMER_NAME = "Simulated performer"
GESTURES = tuple(DEFAULT_MOVEMENTS)  # the default model's labels
CONTROL_GESTURES = ("swipe-left", "swipe-right", "wave", "raise-hand", "push", "jump", "t-pose")
OTHER_GESTURES = tuple(OTHER_MOVEMENTS)  # every movement that is not in GESTURES
MOVEMENT_NAMES = GESTURES + OTHER_GESTURES
FRAME_RATE = 30.0
DEFAULT_POSITION = (0.0, 2.6)
EMPTY_SCENE_SECONDS = 0.5
DEMO_HOLD_SECONDS = frozendict({"t-pose": 3.0, "raise-hand": 3.0})  # long enough to show the hold timer
_MOVEMENTS = DEFAULT_MOVEMENTS | OTHER_MOVEMENTS
_ARM_PARAMETER_COUNT = LIMB_PARAMETER_COUNT // 2

type _Timeline = list[tuple[float, FloatArray]]


def perform_gestures(
    gestures: Sequence[str] = GESTURES,
    *,
    seed: int = 0,
    repetitions: int = 1,
    rest: float = 1.8,
    pause: float | None = None,
    hold: float | Mapping[str, float] | None = None,
    tempo: float = 1.0,
    amplitude: float = 1.0,
    variation: float = 1.0,
    noise: float = 1.0,
    body: int = 1,
    position: tuple[float, float] = DEFAULT_POSITION,
    walk: bool = False,
    intervals: bool = False,
) -> tuple[Recording, tuple[Span, ...]]:
    """Return a recording of a sequence of movements, and one span per repetition.

    Parameters
    ----------
    gestures
        Names from `MOVEMENT_NAMES`.
    seed
        Seeds the variation and the noise.
    repetitions
        How many times in a row each movement is performed.
    rest
        Seconds of standing before, between and after the movements.
    pause
        Seconds of standing between repetitions of one movement; 0 gives a continuous set. Default: `rest`.
    hold
        Seconds for which the final pose is held, whatever the tempo: for all movements, or by name.
        Default: each movement's own.
    tempo
        The speed factor.
    amplitude
        The fraction of the full range of motion; 0.5 gives half repetitions.
    variation
        The scale of the differences in speed and style between repetitions.
    noise
        The scale of postural sway and sensor jitter.
    body
        The tracking id.
    position
        The body's (x, z) in metres.
    walk
        Whether the body walks into an empty scene first, and out of it last.
    intervals
        Whether spans cover whole movements. Otherwise they are action points.
    """
    rng = np.random.default_rng(seed)
    rest_pose = REST.to_vector()
    timeline: _Timeline = []
    now = 0.0
    if walk:
        timeline += _create_walk_timeline(EMPTY_SCENE_SECONDS, arriving=True)
        now = timeline[-1][0] + STEP_SECONDS
    timeline.append((now, rest_pose))
    spans = []
    for label in gestures:
        hold_seconds = hold.get(label) if isinstance(hold, Mapping) else hold
        for repetition in range(repetitions):
            delay = pause if repetition and pause is not None else rest
            start = now + delay
            time_scale = np.exp(0.08 * variation * rng.uniform(-1, 1)) / tempo
            pose_scale = amplitude * (1 + 0.06 * variation * rng.uniform(-1, 1))
            offset = np.zeros_like(rest_pose)
            offset[:_ARM_PARAMETER_COUNT] = 0.04 * variation * rng.standard_normal(_ARM_PARAMETER_COUNT)
            movement = _get_movement(label, None if hold_seconds is None else hold_seconds / time_scale)
            now = start + time_scale * movement.duration
            timeline += [(start, rest_pose)] if delay > 0 else []
            timeline += [
                (start + time_scale * time, rest_pose + pose_scale * (pose.to_vector() - rest_pose) + offset)
                for time, pose in movement.keyframes
            ]
            timeline.append((now, rest_pose))
            point = float(start + time_scale * movement.action_point)
            spans.append(Span(label, float(start), float(now)) if intervals else Span(label, point, point))
    now += max(rest, 1 / FRAME_RATE)
    timeline.append((now, rest_pose))
    if walk:
        timeline += _create_walk_timeline(now + STEP_SECONDS, arriving=False)
    return _render_timeline(timeline, rng, noise, body, position), tuple(spans)


def perform_idle(
    seconds: float,
    *,
    sitting: bool = False,
    seed: int = 0,
    noise: float = 1.0,
    body: int = 1,
    position: tuple[float, float] = DEFAULT_POSITION,
) -> Recording:
    """Return a recording of a body at rest.

    Parameters
    ----------
    seconds
        The duration.
    sitting
        Whether the body sits. Otherwise it stands.
    seed, noise, body, position
        As in `perform_gestures`.
    """
    pose = (SITTING if sitting else REST).to_vector()
    timeline = [(0.0, pose), (seconds, pose)]
    return _render_timeline(timeline, np.random.default_rng(seed), noise, body, position)


def create_demonstration(label: str) -> Recording:
    """Return one noise-free repetition whose last frame equals its first, so that it can loop.

    Parameters
    ----------
    label
        A name from `MOVEMENT_NAMES`.
    """
    return replace(perform_gestures([label], rest=0.4, variation=0, noise=0)[0], name=label)


def create_demo_source(labels: Iterable[str] = GESTURES) -> Replay:
    """Return a looping, simulated source that performs a model's gestures in turn.

    Parameters
    ----------
    labels
        The model's labels, which are matched to `MOVEMENT_NAMES` regardless of case and punctuation.
        Others are skipped; if none matches, `GESTURES` are used.
    """
    names = {normalize_keyword(name): name for name in MOVEMENT_NAMES}
    labels_by_name = {names[key]: label for label in labels if (key := normalize_keyword(label)) in names}
    recording, spans = perform_gestures(list(labels_by_name) or GESTURES, hold=DEMO_HOLD_SECONDS)
    spans = tuple(replace(span, label=labels_by_name.get(span.label, span.label)) for span in spans)
    return Replay(recording, spans, simulated=True)


def merge_recordings(*recordings: Recording, delays: Sequence[float] | None = None) -> Recording:
    """Return one recording with the bodies of several.

    Parameters
    ----------
    *recordings
        Recordings of the performer, each with a different tracking id.
    delays
        The start of each recording, in seconds. Default: all start at 0.
    """
    offsets = [round(delay * FRAME_RATE) for delay in delays or [0] * len(recordings)]
    pairs = list(zip(recordings, offsets, strict=True))
    row_frames = np.concatenate([recording.row_frames + offset for recording, offset in pairs])
    frame_count = max(len(recording) + offset for recording, offset in pairs)
    order = np.argsort(row_frames, kind="stable")
    return Recording(
        KINECT_V2,
        np.arange(frame_count) / FRAME_RATE,
        row_frames[order],
        np.concatenate([recording.row_bodies for recording in recordings])[order],
        np.concatenate([recording.positions for recording in recordings])[order],
        np.concatenate([recording.states for recording in recordings])[order],
        PERFORMER_NAME,
    )


def _get_movement(label: str, hold_seconds: float | None) -> Movement:
    """Return the movement named `label`, with its hold set to `hold_seconds` unless that is None."""
    if label not in _MOVEMENTS:
        raise KinactError(f"The performer has no movement {label!r}. Choose from {', '.join(_MOVEMENTS)}.")
    movement = _MOVEMENTS[label]
    if hold_seconds is None:
        return movement
    times, poses = zip(*movement.keyframes, strict=True)
    index = max((index for index in range(1, len(poses)) if poses[index] == poses[index - 1]), default=0)
    if not index:
        raise KinactError(f"hold cannot be set for {label!r}, which has no static pose.")
    hold_start, hold_end = times[index - 1], times[index]
    shift = hold_start + max(hold_seconds, 1 / FRAME_RATE) - hold_end
    action_point = movement.action_point
    return Movement(
        movement.duration + shift,
        action_point + shift if action_point > hold_end else min(action_point, hold_end + shift),
        tuple((time + shift if time >= hold_end else time, pose) for time, pose in movement.keyframes),
    )


def _create_walk_timeline(start: float, arriving: bool) -> _Timeline:
    return [(start + time, pose.to_vector()) for time, pose in create_walk_keyframes(arriving)]


def _render_timeline(
    timeline: _Timeline, rng: np.random.Generator, noise: float, body: int, position: tuple[float, float]
) -> Recording:
    """Sample `timeline`. The scene is empty before the first keyframe, and equally long after the last."""
    key_times = np.array([time for time, _ in timeline])
    times = np.arange(int((key_times[-1] + key_times[0]) * FRAME_RATE) + 1) / FRAME_RATE
    poses = interpolate_keyframes(key_times, np.array([pose for _, pose in timeline]), times)
    positions = compute_joint_positions(poses + noise * generate_sway(times, rng), position)
    positions, states = add_sensor_noise(positions, noise, rng)
    positions[(times < key_times[0]) | (times > key_times[-1] + 1e-9)] = 0
    bodies = np.full(len(times), body, np.uint64)
    return Recording.from_rows(KINECT_V2, times, positions, bodies, states, PERFORMER_NAME)
