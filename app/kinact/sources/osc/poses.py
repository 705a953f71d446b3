"""Segmentation of one body's joint messages into poses.

KinectV2-OSC sends no timestamp, sequence number or frame delimiter, and UDP may delay, duplicate, reorder
or lose any message. The boundaries are therefore inferred from repeated joints, pauses and the joint order.
"""

import math
from collections import deque
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from kinact.sources.osc.messages import HandMessage, JointMessage, JointValues

MIN_JOINT_COUNT = 8  # of a pose; fewer messages are late or early parts of an adjacent pose
BOUNDARY_COLLISION_COUNT = 4  # joints that have a second value once the next pose has certainly begun
PAUSE_SECONDS = 0.012  # a pause this long ends an incomplete pose
MAX_MISSED_POSES = 6  # a joint that is absent from more consecutive poses is no longer expected
DUPLICATE_HISTORY_LENGTH = 32  # values per joint
STATIC_TIMEOUT_SECONDS = 0.1  # after this long without a new value, a repeated value is no duplicate
MAX_LATENESS_SECONDS = 1.0  # a timestamp further in the past means that the sender's clock was set


@dataclass(slots=True, eq=False)
class ReceivedPose:
    """The joints of one body at one instant. Late messages are added until its frame is delivered.

    Parameters
    ----------
    body
        The tracking id.
    joints
        The values by joint index. Lost joints are absent.
    sequence_number
        The rank of the pose's start among all received messages.
    arrival
        The receiver's clock at that message, in seconds.
    timestamp
        The sender's clock in seconds, or None.
    hand_states
        The left and right hand's state, or None if the sender has sent none.
    awaits_hands
        Whether the hand messages that follow the joints are still expected.
    """

    body: int
    joints: dict[int, JointValues]
    sequence_number: int
    arrival: float
    timestamp: float | None
    hand_states: list[int] | None
    awaits_hands: bool


class _Entry(NamedTuple):
    joint_index: int
    values: JointValues
    is_new: bool  # False for a value seen recently: a duplicate, or a joint that does not move
    sequence_number: int
    arrival: float


class PoseCollector:
    """Buffers one body's messages, and appends each finished pose to `poses`.

    Parameters
    ----------
    body
        The tracking id.
    joint_count
        The number of joints in the sender's layout.
    poses
        The output list.
    """

    def __init__(self, body: int, joint_count: int, poses: list[ReceivedPose]) -> None:
        self.deadline = math.inf  # when to call `flush` if no message arrives
        self._body, self._joint_count, self._poses = body, joint_count, poses
        self._buffer: list[_Entry] = []
        self._new_joints: set[int] = set()  # those with a new value in the buffer
        self._collision_count = 0  # new values in the buffer beyond one per joint
        self._awaited_joints = set(range(joint_count))
        self._static_joints: set[int] = set()  # those whose value in the previous pose was a repeat
        self._history: dict[int, deque[JointValues]] = {}
        self._change_times = [-math.inf] * joint_count
        self._last_pose_numbers = [-MAX_MISSED_POSES] * joint_count
        self._last_entry_numbers = [0] * joint_count
        self._pose_count = self._entry_count = 0
        self._previous: ReceivedPose | None = None
        self._timestamp: float | None = None
        self._hand_states: list[int] | None = None

    @property
    def open_sequence_number(self) -> float:
        """The sequence number of the pose that is being received, or infinity."""
        is_open = self.deadline < math.inf and len(self._buffer) >= MIN_JOINT_COUNT
        return self._buffer[MIN_JOINT_COUNT - 1].sequence_number if is_open else math.inf

    def add_joint(self, message: JointMessage, sequence_number: int, now: float) -> None:
        """Buffer `message`, the receiver's `sequence_number`-th, which arrived at `now` seconds."""
        if message.timestamp is not None and not self._accept_timestamp(message, message.timestamp):
            return
        index, values = message.joint_index, message.values
        if index not in self._history:
            self._history[index] = deque(maxlen=DUPLICATE_HISTORY_LENGTH)
        if message.timestamp is None:
            is_new = values not in self._history[index]
        else:
            is_new = index not in self._new_joints
        if is_new:
            self._history[index].append(values)
            self._change_times[index] = now
        elif self._is_duplicate(index, values, now):
            return
        self._entry_count += 1
        self._last_entry_numbers[index] = self._entry_count
        self._append_entry(_Entry(index, values, is_new, sequence_number, now))
        self.deadline = now + PAUSE_SECONDS
        if self._collision_count >= BOUNDARY_COLLISION_COUNT or len(self._buffer) > 4 * self._joint_count:
            self._commit_entries(self._find_boundary())
        elif not (self._awaited_joints or self._collision_count or self._may_span_two_poses()):
            self._commit_entries(len(self._buffer))

    def add_hand(self, message: HandMessage) -> None:
        """Apply `message` to the pose whose joints it follows, and to later poses."""
        self._hand_states = self._hand_states or [0, 0]
        self._hand_states[message.side_index] = message.state
        if self._previous is not None and len(self._buffer) < MIN_JOINT_COUNT:
            self._previous.hand_states = self._hand_states.copy()
            self._previous.awaits_hands &= message.side_index == 0

    def flush(self) -> None:
        """End the buffered pose, because the sender has paused."""
        if self._collision_count:
            self._commit_entries(self._find_boundary())
        self._commit_entries(len(self._buffer))
        self.deadline = math.inf

    def _is_duplicate(self, index: int, values: JointValues, now: float) -> bool:
        """Return whether a repeated value is a copy of a message, and not a joint that has not moved."""
        if (
            index in self._new_joints
            or self._entry_count - self._last_entry_numbers[index] < MIN_JOINT_COUNT - 1
        ):
            return True
        return values != self._history[index][-1] and now - self._change_times[index] < STATIC_TIMEOUT_SECONDS

    def _accept_timestamp(self, message: JointMessage, timestamp: float) -> bool:
        """End the buffered pose at a new timestamp. Return False for a message of an earlier pose."""
        if self._previous is not None and timestamp == self._previous.timestamp:
            self._previous.joints[message.joint_index] = message.values
            return False
        if self._timestamp is not None and timestamp != self._timestamp:
            if 0 < self._timestamp - timestamp < MAX_LATENESS_SECONDS:
                return False
            self.flush()
            self._reset_buffer([])
        self._timestamp = timestamp
        return True

    def _append_entry(self, entry: _Entry) -> None:
        self._buffer.append(entry)
        if entry.is_new:
            self._collision_count += entry.joint_index in self._new_joints
            self._new_joints.add(entry.joint_index)
        if entry.is_new or entry.joint_index in self._static_joints:
            self._awaited_joints.discard(entry.joint_index)

    def _reset_buffer(self, entries: list[_Entry]) -> None:
        self._buffer, self._new_joints, self._collision_count = [], set(), 0
        oldest = self._pose_count - MAX_MISSED_POSES
        self._awaited_joints = {
            index for index, number in enumerate(self._last_pose_numbers) if number > oldest
        } or set(range(self._joint_count))
        for entry in entries:
            self._append_entry(entry)
        if not entries:
            self.deadline = math.inf

    def _may_span_two_poses(self) -> bool:
        """Return whether the joint order restarts inside the buffer, and is otherwise ascending."""
        indices = [entry.joint_index for entry in self._buffer if entry.is_new]
        return sum(first - second > self._joint_count // 2 for first, second in pairwise(indices)) == 1

    def _find_boundary(self) -> int:
        """Return the buffer index that splits it with the fewest collisions.

        Ties go to a pause, then to a restart of an ascending joint order, then to the latest index.
        """
        entries = self._buffer
        if not self._collision_count:
            return len(entries)
        separated_counts = [0] * len(entries)
        last_positions: dict[int, int] = {}
        for position, entry in enumerate(entries):
            if entry.is_new:
                for boundary in range(last_positions.get(entry.joint_index, position) + 1, position + 1):
                    separated_counts[boundary] += 1
                last_positions[entry.joint_index] = position
        steps = [second.joint_index - first.joint_index for first, second in pairwise(entries)]
        is_ascending = sum(abs(step) > self._joint_count // 3 for step in steps) < len(steps) / 4

        def rank_boundary(boundary: int) -> tuple[int, bool, int, int]:
            is_pause = entries[boundary].arrival - entries[boundary - 1].arrival > PAUSE_SECONDS
            return separated_counts[boundary], is_pause, -steps[boundary - 1] * is_ascending, boundary

        return max(range(1, len(entries)), key=rank_boundary)

    def _commit_entries(self, count: int) -> None:
        """Make the first `count` entries a new pose, or add them to the previous one. Retain the others."""
        entries, remainder = self._buffer[:count], self._buffer[count:]
        new_entries: dict[int, list[_Entry]] = {}
        for entry in entries:
            if entry.is_new:
                new_entries.setdefault(entry.joint_index, []).append(entry)
        repeats = {
            entry.joint_index: entry.values for entry in entries if entry.joint_index not in new_entries
        }
        is_new_pose = self._is_new_pose(entries, set(new_entries), set(repeats))
        for index, candidates in new_entries.items():
            # A surplus value is a late part of the previous pose, if that has no new value of its own.
            has_surplus = len(candidates) > (1 if is_new_pose else 0)
            if (
                has_surplus
                and self._previous
                and (index not in self._previous.joints or index in self._static_joints)
            ):
                self._static_joints.discard(index)
                self._previous.joints[index] = candidates.pop(0).values
                self._last_pose_numbers[index] = self._pose_count
        if is_new_pose:
            joints = repeats | {index: candidates.pop(0).values for index, candidates in new_entries.items()}
            self._static_joints = set(repeats)
            self._append_pose(joints, entries[MIN_JOINT_COUNT - 1])
        # An unused value is an early part of the next pose, unless that pose has its own.
        superseded = {entry.joint_index for entry in remainder if entry.is_new}
        unused = [values[-1] for index, values in new_entries.items() if values and index not in superseded]
        self._reset_buffer(unused + remainder)

    def _is_new_pose(self, entries: list[_Entry], new_joints: set[int], repeated_joints: set[int]) -> bool:
        joints, previous = new_joints | repeated_joints, self._previous
        if len(joints) < MIN_JOINT_COUNT:
            return False
        if previous is None or self._timestamp is not None:
            return True
        if new_joints and len(new_joints & previous.joints.keys()) <= len(new_joints) / 3:
            return False  # mostly the joints that the previous pose lacks
        if new_joints and len(new_joints | repeated_joints & self._static_joints) >= MIN_JOINT_COUNT:
            return True
        # Repeated values are duplicates if they follow closely. Otherwise the joints have stopped moving.
        return entries[MIN_JOINT_COUNT - 1].arrival - previous.arrival > 2 * PAUSE_SECONDS

    def _append_pose(self, joints: dict[int, JointValues], entry: _Entry) -> None:
        self._pose_count += 1
        for index in joints:
            self._last_pose_numbers[index] = self._pose_count
        hand_states = self._hand_states and self._hand_states.copy()
        self._previous = ReceivedPose(
            self._body,
            joints,
            entry.sequence_number,
            entry.arrival,
            self._timestamp,
            hand_states,
            awaits_hands=hand_states is not None,
        )
        self._poses.append(self._previous)
