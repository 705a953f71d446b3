"""One person's joint positions in a clip, with gaps interpolated: the input of every clip descriptor."""

from dataclasses import dataclass, replace

import numpy as np

from kinact.errors import KinactError
from kinact.skeleton import Layout, Recording
from kinact.skeleton.identity import group_rows_by_person
from kinact.skeleton.recording import has_valid_position
from kinact.skeleton.standard import compute_lateral_axis, get_bone_matrix
from kinact.utils.arrays import FloatArray

MIN_BONE_METRES = 1e-6


@dataclass(frozen=True)
class Track:
    """One person's movement.

    Parameters
    ----------
    layout
        The joints that were tracked at least once.
    times
        Non-decreasing seconds from the first frame, shape (frames,).
    positions
        Metres, shape (frames, joints, 3).
    """

    layout: Layout
    times: FloatArray
    positions: FloatArray


def extract_track(recording: Recording) -> Track:
    """Return the person who moves most, in the frames that show them.

    Parameters
    ----------
    recording
        A clip. Changes of tracking id are joined, and a joint's gaps are interpolated linearly.
    """
    body = _select_main_person(recording)
    if len(body.positions) < 2:
        raise KinactError(
            f"{recording.name or 'A clip'} shows a body in {len(body.positions)} of its {len(recording)} "
            "frames, and a movement needs two. Remove it, or check its start and end."
        )
    layout, positions, is_valid = body.layout, body.positions, has_valid_position(body.positions)
    if not is_valid.all():
        tracked_joints = np.flatnonzero(is_valid.any(axis=0))
        layout = Layout(tuple(layout.joints[joint] for joint in tracked_joints))
        positions, is_valid = positions[:, tracked_joints].copy(), is_valid[:, tracked_joints]
        for joint in np.flatnonzero(~is_valid.all(axis=0)):
            valid_frames = np.flatnonzero(is_valid[:, joint])
            for values in positions[:, joint].T:
                values[:] = np.interp(np.arange(len(values)), valid_frames, values[valid_frames])
    if not get_bone_matrix(layout).any():
        raise KinactError(
            f"{recording.name or 'A clip'} has no tracked bone. It needs both end joints of at least one, "
            "under Kinect's names, such as ShoulderLeft and WristLeft."
        )
    steps = np.diff(body.row_times, prepend=body.row_times[0]).clip(min=0)
    return Track(layout, np.cumsum(steps), positions)


def compute_mean_heading(recording: Recording) -> float:
    """Return the mean angle in radians between the main person of `recording` and facing the sensor."""
    track = extract_track(recording)
    x, _, z = compute_lateral_axis(normalize_vectors(get_bone_matrix(track.layout) @ track.positions)).mean(
        axis=0
    )
    return float(np.arctan2(z, x))


def _select_main_person(recording: Recording) -> Recording:
    people = group_rows_by_person(recording)
    if len(people) == 1 and len(recording.bodies) == 1:
        return recording
    person_numbers = np.zeros(len(recording.row_bodies), np.uint64)  # 0 marks a duplicate of another row
    for number, rows in enumerate(people, 1):
        person_numbers[rows] = number
    return replace(recording, row_bodies=person_numbers).main_body()


def normalize_vectors(vectors: FloatArray, fallback: FloatArray | float = 0.0) -> FloatArray:
    """Return `vectors`, shape (..., 3), at unit length, or `fallback` where their length is zero."""
    lengths = np.sqrt(np.square(vectors) @ np.ones(3))[..., None]
    return np.where(lengths > MIN_BONE_METRES, vectors / lengths.clip(MIN_BONE_METRES), fallback)
