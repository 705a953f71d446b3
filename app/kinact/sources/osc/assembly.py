"""Assembly of packets into frames: segmentation, grouping of bodies, timing and loss concealment."""

import math
from collections.abc import Iterable
from operator import attrgetter

from kinact.skeleton import KINECT_V2, Frame
from kinact.sources.osc.concealment import LossConcealer
from kinact.sources.osc.messages import HandMessage, JointMessage, parse_packet
from kinact.sources.osc.poses import MAX_MISSED_POSES, PoseCollector, ReceivedPose
from kinact.sources.osc.timing import FrameTimer
from kinact.sources.source import FRAME_SECONDS

GROUPING_TIMEOUT_SECONDS = 0.02  # how long a pose waits for the other bodies; between half a frame and one
IDLE_TIMEOUT_SECONDS = 1.0  # senders are silent when nobody is in view; a shorter silence may be a stall
MAX_BODY_COUNT = 12  # two sensors
MAX_COLLECTOR_COUNT = 64


class FrameAssembler:
    """Returns a frame once every body in view has a pose, and empty frames while the sender is silent.

    It uses no socket and no clock. `last_pose_time` is the arrival time of the latest pose, or None.
    """

    def __init__(self) -> None:
        self.last_pose_time: float | None = None
        self._layout = KINECT_V2
        self._message_count = 0
        self._collectors: dict[int, PoseCollector] = {}  # least recently used first
        self._poses: list[ReceivedPose] = []  # finished by the collectors, and not yet grouped
        self._group: dict[int, ReceivedPose] = {}  # the next frame, by body
        self._missed_frame_counts: dict[int, int] = {}  # for each body in view
        self._timer = FrameTimer()
        self._concealer = LossConcealer()
        self._empty_frame_deadline = math.inf

    @property
    def deadline(self) -> float:
        """The time at which to call `add_packets` even if no packet arrives."""
        deadlines = [collector.deadline for collector in self._collectors.values()]
        deadlines += [self._concealer.deadline, self._empty_frame_deadline]
        if self._get_open_sequence_number() == math.inf:
            deadlines.append(self._get_group_deadline() if self._group else self._timer.deadline)
        return min(deadlines)

    def add_packets(self, packets: Iterable[bytes], now: float) -> list[Frame]:
        """Process packets, and return the frames that are ready.

        Parameters
        ----------
        packets
            All UDP payloads received since the last call. There may be none.
        now
            The receiver's monotonic clock in seconds.
        """
        for packet in packets:
            for message in parse_packet(packet):
                self._add_message(message, now)
        for collector in self._collectors.values():
            if now >= collector.deadline:
                collector.flush()
        self._group_poses(now)
        is_idle = now >= self._empty_frame_deadline
        timed_frames = self._timer.release_frames(self._get_settled_time(now))
        frames = self._concealer.release_frames(timed_frames, self._layout, now, is_idle)
        if is_idle:
            self._missed_frame_counts.clear()
            self._empty_frame_deadline = now + FRAME_SECONDS
            frames.append(Frame.empty(self._timer.time_empty_frame(now), self._layout))
        return frames

    def _add_message(self, message: JointMessage | HandMessage, now: float) -> None:
        if message.layout is not self._layout:
            if self._missed_frame_counts or self._poses:
                return  # a second protocol is ignored while the first has bodies in view
            self._layout, self._collectors = message.layout, {}
        collector = self._collectors.pop(message.body, None)
        collector = collector or PoseCollector(message.body, len(message.layout), self._poses)
        self._collectors[message.body] = collector
        if len(self._collectors) > MAX_COLLECTOR_COUNT:
            del self._collectors[
                next(body for body in self._collectors if body not in self._missed_frame_counts)
            ]
        self._message_count += 1
        if isinstance(message, HandMessage):
            collector.add_hand(message)
        else:
            collector.add_joint(message, self._message_count, now)

    def _get_open_sequence_number(self) -> float:
        """Return the sequence number of the earliest unfinished pose of a body in view, or infinity."""
        collectors = filter(None, map(self._collectors.get, self._missed_frame_counts))
        return min((collector.open_sequence_number for collector in collectors), default=math.inf)

    def _get_group_deadline(self) -> float:
        return min(pose.arrival for pose in self._group.values()) + GROUPING_TIMEOUT_SECONDS

    def _get_settled_time(self, now: float) -> float:
        """Return the time up to which the timer has been given every frame."""
        if self._group:
            return min(pose.arrival for pose in self._group.values())
        if self.last_pose_time is not None and self._get_open_sequence_number() < math.inf:
            return self.last_pose_time
        return now

    def _group_poses(self, now: float) -> None:
        """Group finished poses into frames in transmission order, up to the first unfinished pose."""
        open_sequence_number = self._get_open_sequence_number()
        self._poses.sort(key=attrgetter("sequence_number"))
        ready_count = sum(pose.sequence_number < open_sequence_number for pose in self._poses)
        for pose in self._poses[:ready_count]:
            if (
                pose.body not in self._missed_frame_counts
                and len(self._missed_frame_counts) >= MAX_BODY_COUNT
            ):
                continue
            if pose.body in self._group:
                self._end_group()
            self._group[pose.body] = pose
            self._missed_frame_counts[pose.body] = 0
            self.last_pose_time = pose.arrival
            self._empty_frame_deadline = now + IDLE_TIMEOUT_SECONDS
        del self._poses[:ready_count]
        if self._group and (
            len(self._group) == len(self._missed_frame_counts)
            or (self._get_open_sequence_number() == math.inf and now >= self._get_group_deadline())
        ):
            self._end_group()

    def _end_group(self) -> None:
        self._timer.add_frame(list(self._group.values()))
        self._missed_frame_counts = {
            body: 0 if body in self._group else count + 1
            for body, count in self._missed_frame_counts.items()
            if count < MAX_MISSED_POSES
        }
        self._group = {}
