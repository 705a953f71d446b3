"""The start of the movement that leads into a held pose."""

from collections.abc import Sequence

import numpy as np

from kinact.skeleton import TRACKED, Frame

MAX_ENTRY_SECONDS = 5.0
_MIN_DISPLACEMENT_METRES = 0.15  # a posture nearer than this to the pose is part of the hold
_MIN_STEP_METRES, _STEP_TIMEOUT_SECONDS = 0.02, 0.3  # slower than this, the body is at rest


def find_movement_onset(frames: Sequence[Frame], body: int, pose_time: float) -> float:
    """Return the time before `pose_time` at which the distance from the pose had its last maximum.

    Only the joint that arrived last is measured, so an earlier movement of another limb is excluded.

    Parameters
    ----------
    frames
        In time order, with one layout.
    body
        The performer's tracking id.
    pose_time
        When the pose was reached, in seconds. It is returned if no movement precedes it.
    """
    rows = [
        (frame.time, frame.positions[index], frame.states[index] == TRACKED)
        for frame in reversed(frames)
        if 0 <= pose_time - frame.time <= MAX_ENTRY_SECONDS and body in frame.bodies
        for index in [frame.bodies.index(body)]
    ]
    onset, max_distance, joint_index = pose_time, _MIN_DISPLACEMENT_METRES, None
    for time, positions, is_tracked in rows:
        if joint_index is not None and onset - time > _STEP_TIMEOUT_SECONDS:
            break
        if not (is_valid := is_tracked & rows[0][2]).any():
            continue
        offsets = positions - rows[0][1]
        translation = np.median(offsets[is_valid], axis=0)
        distances = np.linalg.norm(offsets - translation, axis=1) * is_valid
        index = int(distances.argmax()) if joint_index is None else joint_index
        if distances[index] > max_distance + _MIN_STEP_METRES:
            onset, max_distance, joint_index = time, distances[index], index
    return onset
