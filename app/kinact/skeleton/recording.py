"""Frames and recordings: metres, y up, z away from the sensor, a facing user's right hand at larger x."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from kinact.errors import KinactError
from kinact.skeleton.layout import Layout
from kinact.utils.arrays import BoolArray, FloatArray, IntArray

NOT_TRACKED, INFERRED, TRACKED = 0, 1, 2
HAND_STATES = ("unknown", "not-tracked", "open", "closed", "lasso")  # indexed by Kinect's codes
MAX_POSITION_METRES = 1e4
_XYZ_ONES = np.ones(3)


def has_valid_position(positions: FloatArray) -> BoolArray:
    """Return a mask of shape (...), false for the zeros and NaN that sensors write for missing joints.

    Parameters
    ----------
    positions
        Metres, shape (..., 3).
    """
    l1_norm = np.abs(positions) @ _XYZ_ONES
    return (l1_norm > 0) & (l1_norm < MAX_POSITION_METRES)


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """All tracked bodies at one instant. There may be none.

    Parameters
    ----------
    time
        Seconds since the source's first frame.
    layout
        The joint names, in array order.
    bodies
        The tracking ids.
    positions
        Metres, shape (bodies, joints, 3).
    states
        `NOT_TRACKED`, `INFERRED` or `TRACKED`, shape (bodies, joints).
    hand_states
        Indices into `HAND_STATES` for the left and right hand, shape (bodies, 2); None if not reported.
    """

    time: float
    layout: Layout
    bodies: tuple[int, ...]
    positions: FloatArray
    states: IntArray
    hand_states: IntArray | None = None

    @classmethod
    def empty(cls, time: float, layout: Layout) -> Self:
        """Return a frame without bodies at `time` seconds."""
        return cls(time, layout, (), np.empty((0, len(layout), 3)), np.empty((0, len(layout)), np.uint8))


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """A sequence of frames, stored as one row per body per frame. Create one with `from_rows`.

    Parameters
    ----------
    layout
        The joint names, in array order.
    times
        Seconds since the first frame, in file order, shape (frames,).
    row_frames
        The frame index of each row, non-decreasing, shape (rows,).
    row_bodies
        The uint64 tracking id of each row, shape (rows,).
    positions
        Finite metres, zero for missing joints, shape (rows, joints, 3).
    states
        Tracking states as in `Frame`, shape (rows, joints).
    name
        The display name.
    notes
        The reader's messages about what it inferred or repaired.
    hand_states
        Hand states as in `Frame`, shape (rows, 2), or None.
    clock_origin
        The file's own timestamp at the first frame, in seconds.
    frame_numbers
        The file's own frame counter, shape (frames,), or None.
    """

    layout: Layout
    times: FloatArray
    row_frames: IntArray
    row_bodies: IntArray
    positions: FloatArray
    states: IntArray
    name: str = ""
    notes: tuple[str, ...] = ()
    hand_states: IntArray | None = None
    clock_origin: float = 0.0
    frame_numbers: IntArray | None = None

    @classmethod
    def from_rows(
        cls,
        layout: Layout,
        times: ArrayLike,
        positions: ArrayLike,
        bodies: ArrayLike | None = None,
        states: ArrayLike | None = None,
        name: str = "",
        notes: Sequence[str] = (),
        hand_states: ArrayLike | None = None,
        frame_numbers: ArrayLike | None = None,
    ) -> Self:
        """Group rows into frames. Consecutive rows with equal times share a frame, unless a body repeats.

        Parameters
        ----------
        layout
            The joint names, in array order.
        times
            Seconds from any origin, shape (rows,). The first becomes `clock_origin`.
        positions
            Metres, shape (rows, joints, 3). A row of zeros or NaN gives a frame without bodies.
        bodies
            Tracking ids, shape (rows,). Default: 0.
        states
            Tracking states, shape (rows, joints). Default: `TRACKED` for every valid position.
        name, notes
            As in `Recording`.
        hand_states
            Indices into `HAND_STATES` for the left and right hand, shape (rows, 2).
        frame_numbers
            The file's own frame counter, shape (rows,).
        """
        seconds = np.asarray(times, float)
        points = np.asarray(positions, float)
        if points.shape != (expected_shape := (len(seconds), len(layout), 3)):
            raise KinactError(f"positions has shape {points.shape}; expected {expected_shape}.")
        if not np.isfinite(seconds).all():
            raise KinactError(f"{name or 'The recording'} has a time that is not a number.")
        ids = np.zeros(len(seconds), np.uint64) if bodies is None else np.asarray(bodies, np.uint64)
        is_valid = has_valid_position(points)
        if not is_valid.all():
            points = np.where(is_valid[..., None], points, 0.0)
        tracking = np.where(is_valid, TRACKED if states is None else states, NOT_TRACKED).astype(np.uint8)
        has_body = np.asarray(is_valid.any(axis=1))
        is_frame_start = _find_frame_starts(seconds, ids, has_body)
        retained_rows = slice(None) if has_body.all() else has_body
        return cls(
            layout,
            seconds[is_frame_start] - seconds[:1],
            (np.cumsum(is_frame_start) - 1)[retained_rows],
            ids[retained_rows],
            points[retained_rows],
            tracking[retained_rows],
            name,
            tuple(notes),
            None if hand_states is None else _validate_hand_states(hand_states, len(seconds))[retained_rows],
            float(seconds[0]) if len(seconds) else 0.0,
            None if frame_numbers is None else np.asarray(frame_numbers, np.int64)[is_frame_start],
        )

    @classmethod
    def from_frames(cls, frames: Sequence[Frame], name: str = "") -> Self:
        """Concatenate frames into a recording whose `clock_origin` is 0.

        Parameters
        ----------
        frames
            At least one frame, all with the same layout.
        name
            The display name.
        """
        layout = frames[0].layout
        joint_count = len(layout)
        zero_row = Frame(
            0.0, layout, (0,), np.zeros((1, joint_count, 3)), np.zeros((1, joint_count), np.uint8)
        )
        rows = [frame if frame.bodies else zero_row for frame in frames]
        hand_states = [
            np.zeros((len(row.bodies), 2)) if row.hand_states is None else row.hand_states for row in rows
        ]
        has_hand_states = any(row.hand_states is not None for row in rows)
        return cls.from_rows(
            layout,
            np.repeat([frame.time - frames[0].time for frame in frames], [len(row.bodies) for row in rows]),
            np.concatenate([row.positions for row in rows]),
            np.array([body for row in rows for body in row.bodies], np.uint64),
            np.concatenate([row.states for row in rows]),
            name,
            hand_states=np.concatenate(hand_states) if has_hand_states else None,
        )

    def __repr__(self) -> str:
        return (
            f"<Recording {self.name!r}: {len(self)} frames, {self.duration:.1f} s, {len(self.layout)} joints>"
        )

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Frame]:
        return map(self.frame, range(len(self)))

    @cached_property
    def first_rows(self) -> IntArray:
        """Row offsets, shape (frames + 1,): frame i has the rows `first_rows[i]:first_rows[i + 1]`."""
        return np.searchsorted(self.row_frames, np.arange(len(self) + 1))

    def frame(self, index: int) -> Frame:
        """Return the frame at `index`, which may be negative. Its arrays are views."""
        index = range(len(self))[index]
        rows = slice(self.first_rows[index], self.first_rows[index + 1])
        bodies = tuple(self.row_bodies[rows].tolist())
        hand_states = None if self.hand_states is None else self.hand_states[rows]
        return Frame(
            float(self.times[index]),
            self.layout,
            bodies,
            self.positions[rows],
            self.states[rows],
            hand_states,
        )

    @property
    def duration(self) -> float:
        """Seconds from the first frame to the latest."""
        return float(self.times.max(initial=0.0))

    @property
    def row_times(self) -> FloatArray:
        """The time of each row in seconds, shape (rows,)."""
        return self.times[self.row_frames]

    @property
    def bodies(self) -> tuple[int, ...]:
        """The distinct tracking ids, sorted."""
        return tuple(np.unique(self.row_bodies).tolist())

    def only(self, body: int) -> Self:
        """Return all frames, with only the rows whose tracking id is `body`."""
        return self._select_rows(self.row_bodies == np.uint64(body))

    def main_body(self) -> Self:
        """Return all frames, with only the body that moves most. This excludes bystanders."""
        bodies = self.bodies
        return self if len(bodies) < 2 else max(map(self.only, bodies), key=_compute_total_movement)

    def between(self, start: float, end: float) -> Self:
        """Return a time range, timed from its first frame, without `clock_origin` and `frame_numbers`.

        Parameters
        ----------
        start, end
            Inclusive bounds in seconds.
        """
        in_range = (self.times >= start) & (self.times <= end)
        selected = self._select_rows(in_range[self.row_frames])
        times = self.times[in_range]
        return replace(
            selected,
            times=times - times[:1],
            row_frames=(np.cumsum(in_range) - 1)[selected.row_frames],
            clock_origin=0.0,
            frame_numbers=None,
        )

    def mirrored(self) -> Self:
        """Return the recording reflected in x, with left and right joints and hand states swapped."""
        mirror_indices = list(self.layout.mirror)
        return replace(
            self,
            positions=self.positions[:, mirror_indices] * (-1, 1, 1),
            states=self.states[:, mirror_indices],
            hand_states=None if self.hand_states is None else self.hand_states[:, ::-1],
        )

    def _select_rows(self, mask: BoolArray) -> Self:
        return replace(
            self,
            row_frames=self.row_frames[mask],
            row_bodies=self.row_bodies[mask],
            positions=self.positions[mask],
            states=self.states[mask],
            hand_states=None if self.hand_states is None else self.hand_states[mask],
        )


def _validate_hand_states(hand_states: ArrayLike, row_count: int) -> IntArray:
    codes = np.asarray(hand_states)
    if codes.shape != (row_count, 2) or not np.isin(codes, range(len(HAND_STATES))).all():
        raise KinactError(
            f"hand_states must have shape ({row_count}, 2) and values from 0 to {len(HAND_STATES) - 1}."
        )
    return codes.astype(np.uint8)


def _find_frame_starts(times: FloatArray, bodies: IntArray, has_body: BoolArray) -> BoolArray:
    is_start: BoolArray = np.diff(times, prepend=np.nan) != 0
    frame_bodies: set[int] = set()
    for row in np.flatnonzero(~is_start).tolist():
        if is_start[row - 1]:
            frame_bodies = set()
        if has_body[row - 1]:
            frame_bodies.add(int(bodies[row - 1]))
        is_start[row] = has_body[row] and int(bodies[row]) in frame_bodies
    return is_start


def _compute_total_movement(track: Recording) -> float:
    """Return the absolute deviation from each joint's mean position, summed over joints and frames."""
    is_tracked = (track.states != NOT_TRACKED)[..., None]
    centre = (track.positions * is_tracked).sum(axis=0) / np.maximum(is_tracked.sum(axis=0), 1)
    return float(np.abs((track.positions - centre) * is_tracked).sum())
