"""Packet loss concealment: lost joints are interpolated between the frames before and after them."""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kinact.skeleton import INFERRED, NOT_TRACKED, Frame, Layout
from kinact.sources.osc.poses import MAX_MISSED_POSES, ReceivedPose
from kinact.sources.osc.timing import TimedPoses
from kinact.utils.arrays import FloatArray, IntArray

MAX_LOOKAHEAD_FRAMES = 4  # how long a frame waits for a later value of a lost joint
HAND_TIMEOUT_SECONDS = 0.005  # how long a frame waits for the hand messages that follow its joints
HISTORY_SECONDS = 1.0  # an older pose is not used to fill in joints


class _DeliveredPose(NamedTuple):
    time: float
    values: FloatArray  # (joints, 4): position and tracking state
    missed_counts: IntArray  # (joints,): consecutive poses that lacked the joint


class LossConcealer:
    """Builds frames from poses. Only a frame with a lost joint waits for later ones."""

    def __init__(self) -> None:
        self.deadline = math.inf  # when to call `release_frames` if no message arrives
        self._queue: deque[TimedPoses] = deque()
        self._delivered: dict[int, _DeliveredPose] = {}

    def release_frames(
        self, timed_frames: Iterable[TimedPoses], layout: Layout, now: float, is_final: bool
    ) -> list[Frame]:
        """Queue `timed_frames`, and return the frames that are ready.

        Parameters
        ----------
        timed_frames
            The next frames, in time order.
        layout
            The sender's joints.
        now
            The receiver's clock in seconds.
        is_final
            Whether the stream has ended, so that nothing is worth waiting for.
        """
        self._queue.extend(timed_frames)
        self.deadline = math.inf
        frames = []
        while self._queue and (is_final or self._is_first_ready(now)):
            frames.append(self._build_frame(self._queue.popleft(), layout))
        if is_final:
            self._delivered.clear()
        return frames

    def _is_first_ready(self, now: float) -> bool:
        if len(self._queue) > MAX_LOOKAHEAD_FRAMES:
            return True
        poses = self._queue[0].poses
        for pose in poses:
            if not all(self._find_later_value(pose.body, index) for index in self._get_lost_joints(pose)):
                return False
        deadline = max(
            (pose.arrival + HAND_TIMEOUT_SECONDS for pose in poses if pose.awaits_hands), default=now
        )
        if now < deadline and len(self._queue) == 1:
            self.deadline = deadline
            return False
        return True

    def _get_lost_joints(self, pose: ReceivedPose) -> list[int]:
        """Return the joints that `pose` lacks, and that the body's previous pose had."""
        previous = self._delivered.get(pose.body)
        if previous is None or len(pose.joints) == len(previous.values):
            return []
        tracked_joints: list[int] = np.flatnonzero(previous.values[:, 3] != NOT_TRACKED).tolist()
        return [index for index in tracked_joints if index not in pose.joints]

    def _find_later_value(self, body: int, index: int) -> tuple[float, tuple[float, ...]] | None:
        for time, poses in self._queue:
            for pose in poses:
                if pose.body == body and index in pose.joints:
                    return time, pose.joints[index]
        return None

    def _build_frame(self, timed: TimedPoses, layout: Layout) -> Frame:
        time, poses = timed
        self._delivered = {
            body: pose
            for body, pose in self._delivered.items()
            if time - pose.time < HISTORY_SECONDS and len(pose.values) == len(layout)
        }
        values = np.array([self._fill_pose(pose, time, len(layout)) for pose in poses])
        hand_states = None
        if any(pose.hand_states for pose in poses):
            hand_states = np.array([pose.hand_states or (0, 0) for pose in poses], np.uint8)
        bodies = tuple(pose.body for pose in poses)
        return Frame(time, layout, bodies, values[..., :3], values[..., 3].astype(np.uint8), hand_states)

    def _fill_pose(self, pose: ReceivedPose, time: float, joint_count: int) -> FloatArray:
        values, missed_counts = np.zeros((joint_count, 4)), np.zeros(joint_count, np.int64)
        values[list(pose.joints)] = list(pose.joints.values())
        for index in self._get_lost_joints(pose):
            previous = self._delivered[pose.body]
            earlier, missed_counts[index] = previous.values[index], previous.missed_counts[index] + 1
            later_time, later = self._find_later_value(pose.body, index) or (math.inf, None)
            if later is not None and later[3] != NOT_TRACKED:
                fraction = (time - previous.time) / (later_time - previous.time)
                values[index] = earlier + fraction * (later - earlier)
                values[index, 3] = min(earlier[3], later[3])
            elif missed_counts[index] <= MAX_MISSED_POSES:
                values[index] = (*earlier[:3], INFERRED)
        self._delivered[pose.body] = _DeliveredPose(time, values, missed_counts)
        return values
