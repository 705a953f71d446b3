"""Tracks the bodies in a stream of frames, and resamples their poses to ticks.

Live use, replay, training and evaluation all go through `PoseStream`.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kinact.features.streaming.buffer import TickBuffer
from kinact.features.streaming.window import FeatureSettings, WindowFeatures
from kinact.skeleton import Frame, Layout, Recording
from kinact.skeleton.resampling import TICKS_PER_SECOND, Resampler
from kinact.skeleton.standard import BONES
from kinact.utils.arrays import BoolArray, FloatArray, IntArray

TRACK_TIMEOUT_SECONDS = 1.0  # a longer absence, or a larger jump of the clock, starts a new track
SETTLE_SECONDS = 0.6  # a tracker's first poses of a body are unstable
MAX_OCCLUSION_SECONDS = 0.25  # a body that is missing for longer makes no gesture until it is back
HISTORY_TICKS = 4 * TICKS_PER_SECOND
_MAX_TIME_SECONDS = 1e12
_MAX_BATCH_ROWS = 1024  # keeps a batch in the processor's cache
_NO_LAYOUT = Layout(())

type TickSelector = Callable[[FloatArray], BoolArray]
type BodyListener = Callable[[Sequence[int], FloatArray], None]


@dataclass(slots=True, eq=False)
class BodyTrack:
    """One body's continuous presence.

    Parameters
    ----------
    body
        The tracking id.
    arrival_time
        Time of its first frame, in seconds.
    last_seen
        Time of its last frame if it is occluded; infinite while it is in view.
    """

    body: int
    arrival_time: float
    last_seen: float = math.inf

    def can_gesture(self, time: float) -> bool:
        """Return whether the track has settled, and is not occluded, at `time` seconds."""
        return self.arrival_time + SETTLE_SECONDS <= time <= self.last_seen + MAX_OCCLUSION_SECONDS


class PoseTicks(NamedTuple):
    """Consecutive ticks of the same bodies. The arrays are read-only by convention.

    Parameters
    ----------
    times
        Time of the frame that completed each tick, in seconds, shape (ticks,). Below 15 Hz they repeat.
    tracks
        The bodies, in array order. An occluded body repeats its last pose.
    poses
        `directions`, then `steps`, shape (ticks, bodies, bones + 1, 3).
    usable
        Which bones, and last the mid-hip, were tracked, shape (ticks, bodies, bones + 1); None if all were.
        An untracked bone keeps its last direction, or its rest direction if it was never tracked.
    history
        `poses`, and the `HISTORY_TICKS` before them. Valid until the stream advances.
    """

    times: FloatArray
    tracks: list[BodyTrack]
    poses: FloatArray
    usable: BoolArray | None
    history: TickBuffer

    @property
    def directions(self) -> FloatArray:
        """Unit bone vectors in the sensor's axes, shape (ticks, bodies, bones, 3)."""
        return self.poses[:, :, :-1]

    @property
    def steps(self) -> FloatArray:
        """The mid-hip's displacement, in metres of the standard body, shape (ticks, bodies, 1, 3)."""
        return self.poses[:, :, -1:]


class PoseStream:
    """Turns frames into `PoseTicks`. Any division of a stream into calls gives the same ticks.

    Parameters
    ----------
    update_bodies
        Called, before the next ticks, whenever `tracks` has changed. It receives the previous indices
        of the retained bodies, and the first bone directions of the new ones, (new_body_count, bones, 3).

    Attributes
    ----------
    tracks
        The current bodies.
    time
        Time of the last accepted frame, in seconds.
    history
        The bodies' recent poses.
    """

    def __init__(self, update_bodies: BodyListener) -> None:
        self.tracks: list[BodyTrack] = []
        self.time = math.nan
        self.history = TickBuffer(HISTORY_TICKS, (len(BONES) + 1, 3))
        self._notify_listener = update_bodies
        self._resampler = Resampler(_NO_LAYOUT)
        self._aligned_bodies: tuple[int, ...] | None = ()  # the tracks' ids, if the last frame had just them

    def push(self, frame: Frame) -> PoseTicks | None:
        """Return the ticks that `frame` completes, if any."""
        times = [float(frame.time)]
        return self._advance(frame.layout, frame.bodies, times, frame.positions[None], frame.states[None])

    def iter_ticks(self, recording: Recording) -> Iterator[PoseTicks]:
        """Yield the ticks of `recording`, in batches. Use each batch before taking the next."""
        first_rows = recording.first_rows
        for batch_start, batch_stop in pairwise(_find_batch_edges(recording)):
            batch_rows = slice(first_rows[batch_start], first_rows[batch_start + 1])
            bodies = tuple(recording.row_bodies[batch_rows].tolist())
            timeouts = self._find_timeouts(bodies, recording.times[batch_start:batch_stop])
            for start, stop in pairwise(
                sorted({batch_start + i for i in timeouts} | {batch_start, batch_stop})
            ):
                rows = slice(first_rows[start], first_rows[stop])
                shape = (stop - start, len(bodies), len(recording.layout))
                positions, states = recording.positions[rows].reshape(*shape, 3), recording.states[rows]
                times = recording.times[start:stop].tolist()
                if ticks := self._advance(recording.layout, bodies, times, positions, states.reshape(shape)):
                    yield ticks

    def remove_bodies(self) -> None:
        """End every track."""
        if self.tracks:
            self._resampler, self._aligned_bodies = Resampler(self._resampler.layout), ()
            self._replace_tracks([], [], np.empty((0, len(BONES), 3)))

    def _find_timeouts(self, bodies: tuple[int, ...], times: FloatArray) -> list[int]:
        """Return the indices of the frames at which absent bodies expire, as they would frame by frame."""
        return [
            int(np.count_nonzero(times - min(track.last_seen, self.time) <= TRACK_TIMEOUT_SECONDS))
            for track in self.tracks
            if track.body not in bodies
        ]

    def _advance(
        self,
        layout: Layout,
        bodies: tuple[int, ...],
        times: list[float],
        positions: FloatArray,
        states: IntArray,
    ) -> PoseTicks | None:
        """Process frames of the same bodies, at increasing times with no long gap."""
        start_time = times[0]
        if not abs(start_time) < _MAX_TIME_SECONDS:
            return None
        if not (
            (layout is self._resampler.layout or layout == self._resampler.layout)
            and abs(start_time - self.time) <= TRACK_TIMEOUT_SECONDS
        ):
            self.remove_bodies()
            self._resampler, self._aligned_bodies = Resampler(layout), ()
        elif start_time <= self.time:
            late_count = bisect_right(times, self.time)
            times, positions, states = times[late_count:], positions[late_count:], states[late_count:]
            if not times:
                return None
        if bodies != self._aligned_bodies:
            positions, states = self._align_bodies(bodies, times[0], positions, states)
        self.time = times[-1]
        poses = self._resampler.advance(times, positions, states) if self.tracks else None
        if poses is None:
            return None
        self.history.extend(poses.values)
        return PoseTicks(poses.times, self.tracks, poses.values, poses.usable, self.history)

    def _align_bodies(
        self, bodies: tuple[int, ...], time: float, positions: FloatArray, states: IntArray
    ) -> tuple[FloatArray, IntArray]:
        """Update the tracks, and order the arrays like them. An occluded body repeats its last frame."""
        columns = {body: column for column, body in enumerate(bodies)}
        retained_indices = []
        for index, track in enumerate(self.tracks):
            track.last_seen = min(track.last_seen, self.time)
            if time - track.last_seen <= TRACK_TIMEOUT_SECONDS:
                retained_indices.append(index)
                if track.body in columns:
                    track.last_seen = math.inf
        retained_bodies = {self.tracks[index].body for index in retained_indices}
        new_bodies = sorted(columns.keys() - retained_bodies, key=columns.__getitem__)
        if new_bodies or len(retained_indices) < len(self.tracks):
            new_columns = [columns[body] for body in new_bodies]
            directions = self._resampler.update_bodies(
                retained_indices, time, positions[0, new_columns], states[0, new_columns]
            )
            self.time = time
            self._replace_tracks(retained_indices, [BodyTrack(body, time) for body in new_bodies], directions)
        self._aligned_bodies = bodies if bodies == tuple(track.body for track in self.tracks) else None
        if self._aligned_bodies is not None:
            return positions, states

        visible_indices = [index for index, track in enumerate(self.tracks) if track.body in columns]
        order = [columns[self.tracks[index].body] for index in visible_indices]
        all_positions, all_states = self._resampler.repeat_last_frame(len(positions))
        all_positions[:, visible_indices], all_states[:, visible_indices] = (
            positions[:, order],
            states[:, order],
        )
        return all_positions, all_states

    def _replace_tracks(
        self, retained_indices: list[int], new_tracks: list[BodyTrack], directions: FloatArray
    ) -> None:
        self.tracks = [self.tracks[index] for index in retained_indices] + new_tracks
        self.history.update_bodies(retained_indices, create_still_poses(directions))
        self._notify_listener(retained_indices, directions)


def create_still_poses(directions: FloatArray) -> FloatArray:
    """Append a zero step to each body's bone `directions`: (bodies, bones, 3) -> (bodies, bones + 1, 3)."""
    return np.concatenate((directions, np.zeros((len(directions), 1, 3))), axis=1)


def _find_batch_edges(recording: Recording) -> list[int]:
    """Return the frame indices that bound runs of the same bodies, at increasing times with no long gap."""
    first_rows, times = recording.first_rows, recording.times
    body_counts, steps = first_rows[1:] - first_rows[:-1], times[1:] - times[:-1]
    blocks = first_rows[:-1] // _MAX_BATCH_ROWS
    is_edge = np.ones(len(times) + 1, bool)
    is_edge[1:-1] = (steps <= 0) | (steps > TRACK_TIMEOUT_SECONDS)
    is_edge[1:-1] |= (body_counts[1:] != body_counts[:-1]) | (blocks[1:] != blocks[:-1])
    previous_rows = np.arange(len(recording.row_frames)) - body_counts[recording.row_frames]
    is_edge[recording.row_frames[recording.row_bodies != recording.row_bodies[previous_rows]]] = True
    edges: list[int] = is_edge.nonzero()[0].tolist()
    return edges


def compute_track_features(
    track: Recording, settings: FeatureSettings, select_ticks: TickSelector | None = None
) -> tuple[FloatArray, FloatArray]:
    """Return the times (ticks,) and window features (ticks, size) at which one body could gesture.

    Parameters
    ----------
    track
        A one-body recording.
    settings
        The window lengths.
    select_ticks
        Given the times of some ticks, returns which of them to compute. None selects all.
    """
    windows = WindowFeatures(settings)
    times: list[FloatArray] = [np.empty(0)]
    features: list[FloatArray] = [np.empty((0, settings.size), np.float32)]
    for ticks in PoseStream(windows.update_bodies).iter_ticks(track):
        windows.extend(ticks.directions, ticks.steps)
        mask = np.array([ticks.tracks[0].can_gesture(time) for time in ticks.times.tolist()])
        if select_ticks is not None:
            mask &= select_ticks(ticks.times)
        times.append(ticks.times[mask])
        features.append(windows.compute_features(len(mask) - 1 - np.flatnonzero(mask))[:, 0])
    return np.concatenate(times), np.concatenate(features)
