"""Joining single-gesture clips into a continuous recording."""

from collections.abc import Sequence

import numpy as np

from kinact.errors import KinactError
from kinact.skeleton import NOT_TRACKED, Recording, Span

_FRAME_SECONDS = 1 / 30
_EDGE_SECONDS = 1.0


def splice_clips(
    clips: Sequence[tuple[Recording, str]], blend_seconds: float = 0.6, pause_seconds: float = 0.3
) -> tuple[Recording, list[Span]]:
    """Join clips end to end, and label each with an interval.

    Parameters
    ----------
    clips
        One-body recordings of one layout, each with its label. Each is moved to where the previous ended.
    blend_seconds
        Duration of the interpolation from one clip's last pose to the next one's first.
    pause_seconds
        How long each of those two poses is held.
    """
    layout = clips[0][0].layout
    times, positions, states, spans = [], [], [], []
    time_offset = 0.0

    def append_transition(
        row_positions: np.ndarray, row_states: np.ndarray, seconds: float, target: np.ndarray
    ) -> None:
        nonlocal time_offset
        count = round(seconds / _FRAME_SECONDS)
        fractions = (1 - np.cos(np.pi * np.arange(1, count + 1) / (count + 1)))[:, None, None] / 2
        times.append(time_offset + _FRAME_SECONDS * np.arange(count))
        positions.append(row_positions + fractions * (target - row_positions))
        states.append(np.tile(row_states, (count, 1)))
        time_offset += count * _FRAME_SECONDS

    last: tuple[np.ndarray, np.ndarray] | None = None
    for clip, label in clips:
        if clip.layout != layout:
            raise KinactError(
                f"{clip.name} has other joints than {clips[0][0].name}, so they cannot be joined."
            )
        points = clip.positions
        if last is not None:
            shared_states = np.minimum(last[1], clip.states[0])
            if (is_shared := shared_states != NOT_TRACKED).any():
                points = points + np.median((last[0] - points[0])[is_shared], axis=0)
            append_transition(*last, pause_seconds, last[0])
            append_transition(last[0], shared_states, blend_seconds, points[0])
        append_transition(
            points[0], clip.states[0], _EDGE_SECONDS if last is None else pause_seconds, points[0]
        )
        times.append(time_offset + clip.row_times - clip.row_times[0])
        positions.append(points)
        states.append(clip.states)
        spans.append(Span(label, time_offset, float(times[-1][-1])))
        time_offset, last = float(times[-1][-1]) + _FRAME_SECONDS, (points[-1], clip.states[-1])
    append_transition(positions[-1][-1], states[-1][-1], _EDGE_SECONDS, positions[-1][-1])
    all_states = np.concatenate(states)
    all_positions = np.concatenate(positions) * (all_states != NOT_TRACKED)[..., None]
    return Recording.from_rows(layout, np.concatenate(times), all_positions, states=all_states), spans
