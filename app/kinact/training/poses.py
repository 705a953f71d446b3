"""Conversion of a one-body recording to poses at the tick rate."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kinact.features.streaming.stream import TRACK_TIMEOUT_SECONDS
from kinact.skeleton import Recording
from kinact.skeleton.resampling import Resampler
from kinact.utils.arrays import FloatArray


class PoseSequence(NamedTuple):
    """One uninterrupted stay in view.

    Parameters
    ----------
    times
        Shape (ticks,), in seconds of the recording.
    poses
        Shape (ticks, POSE_ROWS, 3), float32.
    """

    times: FloatArray
    poses: FloatArray


def iter_pose_sequences(track: Recording) -> Iterator[PoseSequence]:
    """Resample the one-body recording `track` as the live path does, splitting it at long gaps."""
    times = track.row_times
    gaps = np.flatnonzero(np.abs(np.diff(times)) > TRACK_TIMEOUT_SECONDS) + 1
    for rows in np.split(np.arange(len(times)), gaps) if len(times) else ():
        rows = rows[np.diff(np.maximum.accumulate(times[rows]), prepend=-np.inf) > 0]
        positions, states = track.positions[rows, None], track.states[rows, None]
        resampler = Resampler(track.layout)
        resampler.update_bodies([], float(times[rows[0]]), positions[0], states[0])
        ticks = resampler.advance(times[rows], positions, states)
        if ticks is not None and len(ticks.times) > 1:
            poses = np.concatenate((ticks.directions, ticks.steps), axis=2, dtype=np.float32)[:, 0]
            yield PoseSequence(ticks.times, poses)
